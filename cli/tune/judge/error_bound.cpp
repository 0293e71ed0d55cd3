#include "cli/tune/judge/error_bound.hpp"

#include <algorithm>
#include <cmath>

#include "io/numbers.hpp"

namespace tenon::cli {
namespace {

// Even in a sound iteration, the error exceeds the last change of x, and exceeds the residual by up to the
// condition number. These factors allow for that.
constexpr double error_per_residual = 1000, error_per_change = 10;
constexpr double loosest = 0.5;  // With this cap on the relative error, an x that stays at zero never passes.

std::optional<double> stop_option(const SolverKeys &keys, const char *option) {
  return parse_real(option_in(keys, "stop", option));
}

double norm_of(VectorView b, const std::string &norm) {
  double total = 0;
  for (const Number element : b) {
    const double size = std::abs(element);
    total = norm == "1" ? total + size : norm == "max" ? std::max(total, size) : std::hypot(total, size);
  }
  return total;
}

/// Returns the relative residual that the stopping rule allows in a solve from zero, or nothing if the rule
/// does not test the residual.
std::optional<double> residual_tolerance(const Tolerances &rule, VectorView b) {
  const double b_norm = norm_of(b, rule.norm);
  std::vector<double> tests;
  if (b_norm == 0) return 0;
  if (rule.rtol > 0) tests.push_back(rule.rtol * rule.reference.value_or(b_norm) / b_norm);
  if (rule.reduction > 0) tests.push_back(rule.reduction);
  if (rule.atol > 0) tests.push_back(rule.atol / b_norm);
  if (tests.empty()) return std::nullopt;
  return rule.require == "all" ? std::ranges::min(tests) : std::ranges::max(tests);
}

double allowed_error(const Tolerances &rule, std::optional<double> tolerance, double size) {
  const double relative = tolerance.value_or(0), of_change = error_per_change * rule.max_change;
  double allowed = std::min(error_per_residual * relative, std::sqrt(relative)) * size;
  if (rule.max_change > 0)
    allowed =
        tolerance && rule.require != "any" ? std::min(allowed, of_change) : std::max(allowed, of_change);
  return std::clamp(allowed, error_per_residual * rule.least * size, loosest * size);
}

}  // namespace

Tolerances::Tolerances(const SolverKeys &keys, bool single_vectors)
    : norm(option_in(keys, "stop", "norm")),
      require(option_in(keys, "stop", "require")),
      reference(stop_option(keys, "reference")),
      reduction(stop_option(keys, "reduction").value_or(0)),
      atol(stop_option(keys, "atol").value_or(0)),
      max_change(stop_option(keys, "max_change").value_or(0)),
      least(single_vectors ? 1e-7 : 1e-12) {
  const bool has_other_test = reduction > 0 || atol > 0 || max_change > 0;
  rtol = stop_option(keys, "rtol").value_or(has_other_test && !reference ? 0 : single_vectors ? 1e-4 : 1e-8);
}

ErrorBound::ErrorBound(const Matrix &a, VectorView b, std::vector<Number> solutions,
                       const Tolerances &tolerances)
    : solutions_(std::move(solutions)) {
  for (std::size_t column = 0; column * a.cols < solutions_.size(); ++column) {
    const VectorView one_b = b.subspan(column * a.rows, a.rows);
    const PartSizes parts = part_sizes(a, one_b, VectorView(solutions_).subspan(column * a.cols, a.cols));
    const std::optional<double> tolerance = residual_tolerance(tolerances, one_b);
    const double largest = std::ranges::max(parts.sizes);
    for (const double own : parts.sizes) {
      // A part that is zero has no scale of its own.
      const double size = own <= parts.negligible ? largest : own;
      sizes_.push_back(size);
      allowed_.push_back(allowed_error(tolerances, tolerance, size));
    }
  }
}

Deviation ErrorBound::deviation_of(VectorView x) const {
  Deviation worst;
  double most_excess = 0, relative_error = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double distance = std::abs(x[i] - solutions_[i]),
                 error = std::isnan(distance) ? INFINITY : distance;
    if (error == 0) continue;
    relative_error = std::max(relative_error, error / sizes_[i]);
    if (error / allowed_[i] <= most_excess) continue;
    most_excess = error / allowed_[i];
    worst = {error, allowed_[i], std::abs(solutions_[i]), i};
  }
  worst.relative_error = relative_error;
  return worst;
}

}  // namespace tenon::cli
