// Provides matrices for the tests of direct methods.
#pragma once

#include "tests/support/grids.hpp"
#include "tests/support/typed.hpp"

namespace tenon::test {

/// Negates every third diagonal entry. A symmetric, diagonally dominant matrix stays so, but is indefinite.
inline Csr with_mixed_signs(const Csr &a) {
  return mapped(a, [](int i, int j, double value) { return i == j && i % 3 == 0 ? -value : value; });
}

inline Csr skewed(const Csr &a) {
  return mapped(a, [](int i, int j, double value) { return i < j ? value / 2 : value; });
}

inline Csr shifted(const Csr &a, double shift) {
  return mapped(a, [=](int i, int j, double value) { return i == j ? value - shift : value; });
}

/// The factors of this matrix fill in completely in the natural order, and not at all in a good one.
inline Csr with_full_first_row_and_column(int n) {
  cli::Entries a{n, n};
  for (int j = 0; j < n; ++j) a.list.push_back({0, j, j == 0 ? n : 1});
  for (int i = 1; i < n; ++i) a.list.insert(a.list.end(), {{i, 0, 1}, {i, i, 2}});
  return a.to_csr();
}

/// Gives the system the values of `a`, and checks that it solves by that factorisation.
inline testing::AssertionResult solves_by(const char *factorisation, const System &system, const Csr &a) {
  const Vector b = random_vector(a.rows, 1);
  Vector x(a.cols);
  if (tenon_set_values(system, a.values.data()) != TENON_OK || system.solve(b, x) != TENON_OK)
    return testing::AssertionFailure() << tenon_last_error();
  const double residual = a.relative_residual(b, x);
  const std::string used = system.text("method.factorisation");
  if (residual <= 1e-10 && used == factorisation) return testing::AssertionSuccess();
  return testing::AssertionFailure() << used << " left a residual of " << residual;
}

}  // namespace tenon::test
