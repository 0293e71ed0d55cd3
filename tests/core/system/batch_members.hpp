// Provides the batches, and the systems for them, that the batch suites share.
#pragma once

#include <algorithm>
#include <cmath>

#include "tests/support/products.hpp"

namespace tenon::test {

inline constexpr double untouched = 77;
inline constexpr std::array block_methods{"cg", "cocg", "bicgstab", "gmres", "minres", "richardson"};

enum class Kind { hermitian, symmetric, general };

inline Kind kind_for(const std::string &method) {
  if (method == "cg" || method == "minres") return Kind::hermitian;
  return method == "cocg" ? Kind::symmetric : Kind::general;
}

/// Returns an entry of a matrix so near the identity that even Richardson's method converges.
inline Number entry(Kind kind, int member, int i, int j) {
  if (i == j) return 1 + 0.15 * std::sin(member + i);
  const double phase =
      0.37 * member + 1.7 * std::min(i, j) + 2.9 * std::max(i, j) + (kind == Kind::general && i > j ? 1 : 0);
  return {0.1 * std::sin(phase), (kind == Kind::hermitian && i > j ? -0.1 : 0.1) * std::cos(3 * phase)};
}

inline const Csr &grid() {
  static const Csr a = make_problem("poisson2d:5");
  return a;
}

/// Holds the arrays of a batch. The gaps between members hold NaN in the input, and 77 in x.
template <class T = double>
struct Members {
  explicit Members(int size, Kind kind = Kind::hermitian, int gap = 0, Csr given = grid())
      : a(std::move(given)),
        count(size),
        values_leading(a.row_start.back() + gap),
        b_leading(a.rows + 2 * gap),
        x_leading(a.cols + 3 * gap) {
    for (int m = 0; m < count; ++m) {
      for (int i = 0; i < a.rows; ++i) {
        for (int k = a.row_start[i]; k < a.row_start[i + 1]; ++k)
          values[m * values_leading + k] = narrowed<T>(entry(kind, m, i, a.columns[k]));
        b[m * b_leading + i] = narrowed<T>(Number(std::cos(m + 2.0 * i), std::sin(m - i)));
      }
      std::fill_n(&x[m * x_leading], a.cols, T{});
    }
  }

  int solve(const System &system) {
    constexpr auto call =
        Calls<T>::pick(tenon_solve_batch, tenon_solve_batch_s, tenon_solve_batch_z, tenon_solve_batch_c);
    return call(system, count, values.data(), values_leading, b.data(), b_leading, x.data(), x_leading,
                statuses.data(), iterations.data(), residuals.data());
  }

  T &value(int m, int i, int j) {
    const auto place = std::find(a.columns.begin() + a.row_start[i], a.columns.end(), j);
    return values[m * values_leading + (place - a.columns.begin())];
  }
  std::vector<T> b_of(int m) const { return {&b[m * b_leading], &b[m * b_leading] + a.rows}; }
  std::vector<T> x_of(int m) const { return {&x[m * x_leading], &x[m * x_leading] + a.cols}; }

  Numbers residual(int m) const {
    Numbers r = widened(b_of(m));
    for (int i = 0; i < a.rows; ++i) {
      for (int k = a.row_start[i]; k < a.row_start[i + 1]; ++k)
        r[i] -= Number(values[m * values_leading + k]) * Number(x[m * x_leading + a.columns[k]]);
    }
    return r;
  }
  double relative_residual(int m) const { return two_norm(residual(m)) / two_norm(widened(b_of(m))); }

  testing::AssertionResult is_solved(int m, double rtol = Calls<T>::default_rtol) const {
    const double own = relative_residual(m);
    if (statuses[m] == TENON_OK && own <= rtol && std::abs(residuals[m] - own) <= Calls<T>::rounding / 10)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "member " << m << " is " << tenon_status_name(statuses[m])
                                       << " with the residual " << own << ", reported as " << residuals[m];
  }
  testing::AssertionResult are_solved(double rtol = Calls<T>::default_rtol) const {
    for (int m = 0; m < count; ++m) {
      if (testing::AssertionResult solved = is_solved(m, rtol); !solved) return solved;
    }
    return testing::AssertionSuccess();
  }
  testing::AssertionResult solved_by(const System &system, double rtol = Calls<T>::default_rtol) {
    const testing::AssertionResult ran = succeeds(solve(system));
    return ran ? are_solved(rtol) : ran;
  }

  Csr a;
  int count, values_leading, b_leading, x_leading;
  std::vector<T> values = std::vector<T>(count * values_leading, narrowed<T>(nan));
  std::vector<T> b = std::vector<T>(count * b_leading, narrowed<T>(nan));
  std::vector<T> x = std::vector<T>(count * x_leading, narrowed<T>(untouched));
  Indices statuses = Indices(count, -99), iterations = statuses;
  Vector residuals = Vector(count, -99);
};

/// Returns a system on the device that has no matrix yet.
inline System on(const std::string &device, Options options) {
  options.emplace_back("device", device);
  return System(options);
}

/// Returns a system that has a pattern but no values yet.
inline System with_pattern(const std::string &device, const Options &options, const Csr &a = grid()) {
  System system = on(device, options);
  EXPECT_TRUE(succeeds(system.set_pattern(a)));
  return system;
}

inline const Options jacobi_cg{{"preset", "jacobi-cg"}}, ilu_cg{{"preset", "ilu-cg"}};

inline Options with(Options options, const Options &more) {
  options.insert(options.end(), more.begin(), more.end());
  return options;
}

}  // namespace tenon::test
