// Provides the matrices and the textbook iterates that the Krylov suites share.
#pragma once

#include <algorithm>
#include <cmath>

#include "tests/support/grids.hpp"
#include "tests/support/textbook_krylov.hpp"

namespace tenon::test {

// ---- Matrices ----

/// Returns a matrix that every method solves. Its size is odd, and its diagonal varies.
inline Csr definite() {
  return mapped(make_problem("poisson2d:9"),
                [](int i, int j, double value) { return i == j ? value + 0.5 + i % 7 * 0.5 : value; });
}

inline Csr indefinite() {
  return mapped(definite(), [](int i, int j, double value) { return i == j && i % 3 == 0 ? -value : value; });
}

inline Csr unsymmetric() {
  return mapped(definite(), [](int i, int j, double value) { return i < j ? value / 4 : value; });
}

/// Returns a 121 by 81 matrix whose columns differ in scale.
inline Csr tall() {
  Csr a = unsymmetric();
  const Csr more = ragged(std::vector(40, 4), a.cols, 1);
  for (int i = 0; i < more.rows; ++i) a.row_start.push_back(a.row_start[a.rows] + more.row_start[i + 1]);
  a.columns.insert(a.columns.end(), more.columns.begin(), more.columns.end());
  for (const double value : more.values) a.values.push_back(std::round(64 * value) / 16);
  a.rows += more.rows;
  return mapped(a, [](int, int j, double value) { return j % 2 == 0 ? 2 * value : value; });
}

/// Returns a Laplacian whose null space is the constants.
inline Csr walled() {
  const Csr a = make_problem("poisson2d:7");
  const Vector sums = a.times(Vector(a.cols, 1));
  return mapped(a, [&](int i, int j, double value) { return i == j ? value - sums[i] : value; });
}

inline Csr cyclic_shift(int n) {
  std::vector<Vector> rows(n, Vector(n));
  for (int j = 0; j < n; ++j) rows[(j + 1) % n][j] = 1;
  return dense(rows);
}

/// Returns complex values that keep a symmetric matrix symmetric, but not Hermitian.
inline Numbers damped_values(const Csr &a, bool complex) {
  const Csr imaginary =
      mapped(a, [](int i, int j, double value) { return value * ((i + j) % 3 + (i == j ? 1 : 0)) / 8; });
  Numbers values;
  for (std::size_t k = 0; k < a.values.size(); ++k)
    values.emplace_back(a.values[k], complex ? imaginary.values[k] : 0);
  return values;
}

// ---- Methods ----

/// Pairs a method with the hardest kind of matrix that it is made for.
struct Method {
  std::string yaml;
  Textbook textbook;
  Csr (*matrix)();
  Numbers (*values)(const Csr &, bool);
};

inline const std::vector<Method> &methods() {
  static const std::vector<Method> all{
      {"{type: cg, preconditioner: jacobi}", conjugate_gradients(true), definite, hermitian_values},
      {"{type: cocg, preconditioner: jacobi}", conjugate_gradients(false), definite, damped_values},
      {"{type: bicgstab, preconditioner: jacobi}", bicgstab, unsymmetric, damped_values},
      {"{type: gmres, preconditioner: jacobi}", gmres(30), unsymmetric, damped_values},
      {"{type: gmres, preconditioner: jacobi, restart: 1}", gmres(1), unsymmetric, damped_values},
      {"{type: gmres, preconditioner: jacobi, restart: 4}", gmres(4), unsymmetric, damped_values},
      {"{type: gmres, preconditioner: jacobi, restart: 200}", gmres(200), indefinite, damped_values},
      {"{type: minres, preconditioner: {type: jacobi, absolute: true}}", minres, indefinite,
       hermitian_values},
      {"{type: lsqr, scaling: none}", lsqr, unsymmetric, damped_values},
      {"{type: richardson, preconditioner: jacobi, damping: 0.875}", richardson, unsymmetric, damped_values},
  };
  return all;
}

/// These methods need no preconditioner.
inline constexpr std::array plain_methods{"cg", "cocg", "bicgstab", "gmres", "minres", "lsqr"};

// ---- What the tests share ----

/// Holds a problem in one scalar type, and a system for it.
template <class T>
struct Posed : Problem {
  Posed(const std::string &device, const std::string &method, const Csr &pattern, const Numbers &values)
      : Problem{DenseMatrix(pattern, values), {}, {}}, system({{"device", device}, {"method", method}}) {
    std::mt19937 random(1);
    b = random_numbers(a.rows, random, Calls<T>::is_complex);
    guess = random_numbers(a.cols, random, Calls<T>::is_complex);
    EXPECT_EQ(system.set_pattern(pattern), TENON_OK);
    EXPECT_EQ(Calls<T>::set_values(system, narrowed<T>(values).data()), TENON_OK);
  }
  Posed(const std::string &device, const Method &method)
      : Posed(device, method.yaml, method.matrix(), method.values(method.matrix(), Calls<T>::is_complex)) {}

  Numbers solved(const std::string &rule = "{norm: 2}", int status = TENON_OK) const {
    std::vector<T> x = narrowed<T>(guess);
    EXPECT_TRUE(fails(tenon_set_option(system, "stop", rule.c_str()), TENON_OK));
    EXPECT_TRUE(fails(Calls<T>::solve(system, narrowed<T>(b).data(), x.data()), status));
    return widened(x);
  }

  System system;
};

struct Sizes {
  double one = 0, two = 0, max = 0;

  explicit Sizes(const Numbers &v) : two(two_norm(v)) {
    for (const Number element : v) {
      one += std::abs(element);
      max = std::max(max, std::abs(element));
    }
  }
};

struct Iterate {
  Numbers x;
  Sizes r;
  double change;
  int number;
};

/// Returns the iterates from the guess down to a relative residual of `rtol`.
inline std::vector<Iterate> iterates_of(const Stepper &next, const Problem &p, double rtol) {
  std::vector<Iterate> all{{p.guess, Sizes(p.a.residual(p.b, p.guess)), INFINITY, 0}};
  while (all.back().r.two > rtol * two_norm(p.b) && all.size() < 300) {
    const Numbers x = next();
    all.push_back(
        {x, Sizes(p.a.residual(p.b, x)), Sizes(plus(x, -1, all.back().x)).max, static_cast<int>(all.size())});
  }
  return all;
}

inline Vector history_of(const System &system) {
  Vector history(1000);
  std::int64_t length = 0;
  EXPECT_EQ(tenon_get_history(system, history.data(), std::ssize(history), &length), TENON_OK);
  history.resize(length);
  return history;
}

/// Checks that the solve ends with that status within so many iterations, and with an x no worse than the
/// guess.
inline testing::AssertionResult gives_up(const System &system, const Csr &a, const Vector &b,
                                         const Vector &guess, int status, int within) {
  Vector x = guess;
  if (testing::AssertionResult named = fails(system.solve(b, x), status); !named) return named;
  const double before = a.relative_residual(b, guess), after = a.relative_residual(b, x);
  if (!std::ranges::all_of(x, [](double element) { return std::isfinite(element); }))
    return testing::AssertionFailure() << "x is not finite";
  if (!(after <= before * (1 + 1e-14)))
    return testing::AssertionFailure() << "the residual rose from " << before << " to " << after;
  if (system.integer("iterations") > within)
    return testing::AssertionFailure() << "it took " << system.integer("iterations") << " iterations";
  return testing::AssertionSuccess();
}

}  // namespace tenon::test
