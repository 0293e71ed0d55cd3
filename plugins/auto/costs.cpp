#include "plugins/auto/costs.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tenon::automatic {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// Information must cross the graph, one link in each iteration, and a contrast in the coefficients slows it.
double iterations_by_extent(const Facts &facts, Extent extent) {
  const double contrast =
      std::clamp(facts.traits.diagonal.value * facts.traits.inverse_diagonal.value, 1.0, 1e100);
  return 0.15 * facts.digits * extent.layers * std::pow(contrast, 0.18);
}

/// Estimates the iterations with Jacobi. They are infinite where it cannot be trusted.
double jacobi_iterations(const Facts &facts, Extent extent) {
  if (facts.traits.empty.found()) return never;
  // Jacobi hardly moves a zone behind weak links, and its small steps say nothing about the error.
  if (facts.is_nearly_cut() || facts.bounds_change) return iterations_by_dominance(facts);
  return std::min(iterations_by_dominance(facts), iterations_by_extent(facts, extent));
}

/// Estimates one iteration of CG.
double iteration_of(Kind kind, const Facts &facts) {
  const double rows = facts.rows, entries = facts.entries;
  if (kind == Kind::jacobi)
    return facts.on_gpu ? 1e4 + 0.004 * entries + 0.035 * rows : 1000 + 0.9 * entries + 3.5 * rows;
  if (facts.on_gpu) return 8e4 + 0.02 * entries + 0.15 * rows;
  return kind == Kind::ilu ? 1200 + 1.6 * entries + 4 * rows : 4000 + 7 * entries + 10 * rows;
}

}  // namespace

double digits_for(double tolerance) { return tolerance > 0 ? std::min(2 - std::log10(tolerance), 8.0) : 8; }

// With ρ the largest Σⱼ≠ᵢ|aᵢⱼ| / |aᵢᵢ|, Gershgorin gives κ ≤ (1 + ρ) / (1 − ρ), and CG takes at most
// ½ √κ ln(2 / 1e-8) iterations for eight digits.
double iterations_by_dominance(const Facts &facts) {
  const double rho = facts.traits.balance.value;
  if (rho >= 1 || facts.traits.empty.found()) return never;
  return 9.5 * (facts.digits / 8) * std::sqrt((1 + rho) / (1 - rho));
}

Effort Effort::of(Kind kind, const Facts &facts, Extent extent) {
  const double entries = facts.entries, per_entry = facts.on_gpu ? 0.0025 : 1;
  if (kind == Kind::old_factors) {
    const Effort fresh = of(Kind::direct, facts, extent);
    return {fresh.analysis, fresh.setup, fresh.iteration + iteration_of(Kind::jacobi, facts), 0.5};
  }
  // cuDSS orders on the host. A smaller matrix goes to dense LU, which has no such costs.
  if (kind == Kind::direct && facts.on_gpu && facts.rows > few_rows) {
    const double solve = 1e6 + 0.2 * entries;
    return {2e8 + 60 * entries, 6 * solve + extent.factor_operations(facts.rows) / 5e3, solve, 0};
  }
  if (kind == Kind::direct || kind == Kind::qr) {
    constexpr double to_load_library = 2e7;
    const double factors = (kind == Kind::qr ? 2 : 1) * Costs::of_factors(facts, extent);
    return {to_load_library + factors / 2, factors, 0.06 * factors, 0};
  }
  // An iteration of BiCGStab is two of CG, and gains nearly as much as they do.
  const double steps = facts.may_be_semidefinite() ? 1 : 2, iteration = steps * iteration_of(kind, facts);
  const double share = steps == 1 ? 1 : 0.6, of_multigrid = facts.is_nearly_dominant() ? 1.8 : 4;
  const double of_jacobi =
      std::min(iterations_by_dominance(facts), iterations_by_extent(facts, extent)) / facts.digits;
  if (kind == Kind::jacobi) return {0, 2 * iteration_of(kind, facts), iteration, share * of_jacobi};
  if (kind == Kind::multigrid) {
    // On a GPU the rival is Jacobi, for smooth runs in which most steps keep the hierarchy.
    const double refresh = facts.on_gpu ? (5e5 + 0.15 * entries) / 3 : 2e5 + 100 * entries;
    return {1e6 + 100 * per_entry * entries, refresh, iteration, share * of_multigrid};
  }
  // A short time step makes a problem far easier than its graph suggests, so ILU gets the benefit of the
  // doubt.
  const double hope = of_multigrid * std::max(1.5, extent.layers / 100);
  return {50 * per_entry * entries, 15 * per_entry * entries, iteration,
          share * std::min(of_jacobi / 3, hope)};
}

// The exponent is below 1 because a factor with larger dense blocks takes less time for each operation.
// Sparse LU goes over a dense row again for every few pivots.
double Costs::of_factors(const Facts &facts, Extent extent) {
  const double of_dense_row = facts.may_be_definite() ? 0 : 0.3 * facts.rows * facts.traits.longest.value;
  return of_dense_row + 170.0 * facts.entries + 200 * std::pow(extent.factor_operations(facts.rows), 0.7);
}

Costs Costs::of_elliptic(const Facts &facts, Extent extent) {
  const double rows = facts.rows, entries = facts.entries;
  // Elements that are far from dominant slow Jacobi more than multigrid.
  const bool is_stiff = !facts.is_nearly_dominant();
  const double products =
      (is_stiff ? 3.5 : 1) * jacobi_iterations(facts, extent) * (facts.is_hermitian() ? 1 : 1.2);
  const double hierarchies = is_stiff ? 2 : 1;
  const double product = facts.on_gpu ? iteration_of(Kind::jacobi, facts) : 3e3 + entries + 8 * rows;
  const double multigrid =
      hierarchies * (0.5 + facts.digits / 16) *
      (facts.on_gpu ? 2.2e6 + 0.6 * entries + 6 * rows : 5e5 + 150 * entries + 2000 * rows);
  const double direct = facts.on_gpu ? never : of_factors(facts, extent);

  if (!is_stiff)
    return {products * product, multigrid, direct,
            100 + static_cast<int>(std::min(5 * extent.layers, 5000.0)), 200};

  // The estimates cannot see flat elements, which stop Jacobi, or plates, which stop multigrid too. So a
  // factorisation wins a close call, and each iteration may spend only about what the next solver would.
  constexpr double usual_iterations = 60;
  return {products * product, multigrid, direct / 1.5, static_cast<int>(multigrid / product),
          static_cast<int>(std::clamp(usual_iterations * direct / multigrid, 100.0, 400.0))};
}

}  // namespace tenon::automatic
