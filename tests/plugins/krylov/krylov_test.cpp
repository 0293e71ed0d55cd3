// Tests the Krylov methods against textbook versions, and on the inputs that make each one fail.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "tests/support/grids.hpp"
#include "tests/support/textbook_krylov.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(Krylov);

// ---- Matrices ----

/// Returns a matrix that every method solves. Its size is odd, and its diagonal varies.
Csr definite() {
  return mapped(make_problem("poisson2d:9"),
                [](int i, int j, double value) { return i == j ? value + 0.5 + i % 7 * 0.5 : value; });
}

Csr indefinite() {
  return mapped(definite(), [](int i, int j, double value) { return i == j && i % 3 == 0 ? -value : value; });
}

Csr unsymmetric() {
  return mapped(definite(), [](int i, int j, double value) { return i < j ? value / 4 : value; });
}

/// Returns a 121 by 81 matrix whose columns differ in scale.
Csr tall() {
  Csr a = unsymmetric();
  const Csr more = ragged(std::vector(40, 4), a.cols, 1);
  for (int i = 0; i < more.rows; ++i) a.row_start.push_back(a.row_start[a.rows] + more.row_start[i + 1]);
  a.columns.insert(a.columns.end(), more.columns.begin(), more.columns.end());
  for (const double value : more.values) a.values.push_back(std::round(64 * value) / 16);
  a.rows += more.rows;
  return mapped(a, [](int, int j, double value) { return j % 2 == 0 ? 2 * value : value; });
}

/// Returns a Laplacian whose null space is the constants.
Csr walled() {
  const Csr a = make_problem("poisson2d:7");
  const Vector sums = a.times(Vector(a.cols, 1));
  return mapped(a, [&](int i, int j, double value) { return i == j ? value - sums[i] : value; });
}

Csr cyclic_shift(int n) {
  std::vector<Vector> rows(n, Vector(n));
  for (int j = 0; j < n; ++j) rows[(j + 1) % n][j] = 1;
  return dense(rows);
}

/// Returns complex values that keep a symmetric matrix symmetric, but not Hermitian.
Numbers damped_values(const Csr &a, bool complex) {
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

const std::vector<Method> &methods() {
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
constexpr std::array plain_methods{"cg", "cocg", "bicgstab", "gmres", "minres", "lsqr"};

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
std::vector<Iterate> iterates_of(const Stepper &next, const Problem &p, double rtol) {
  std::vector<Iterate> all{{p.guess, Sizes(p.a.residual(p.b, p.guess)), INFINITY, 0}};
  while (all.back().r.two > rtol * two_norm(p.b) && all.size() < 300) {
    const Numbers x = next();
    all.push_back(
        {x, Sizes(p.a.residual(p.b, x)), Sizes(plus(x, -1, all.back().x)).max, static_cast<int>(all.size())});
  }
  return all;
}

Vector history_of(const System &system) {
  Vector history(1000);
  std::int64_t length = 0;
  EXPECT_EQ(tenon_get_history(system, history.data(), std::ssize(history), &length), TENON_OK);
  history.resize(length);
  return history;
}

/// Checks that the solve ends with that status within so many iterations, and with an x no worse than the
/// guess.
testing::AssertionResult gives_up(const System &system, const Csr &a, const Vector &b, const Vector &guess,
                                  int status, int within) {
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

// ---- Every method ----

TEST_P(Krylov, EachMethodFollowsTheTextbookInEachType) {
  for_each_type([]<class T>(T) {
    for (const Method &method : methods()) {
      SCOPED_TRACE(method.yaml);
      const Posed<T> p(device(), method);
      const std::vector<Iterate> expected = iterates_of(method.textbook(p), p, Calls<T>::default_rtol);
      EXPECT_LE(p.relative_residual(p.solved()), Calls<T>::default_rtol);
      // Short recurrences lose orthogonality, which the textbook's minimiser keeps.
      EXPECT_NEAR(p.system.integer("iterations"), expected.back().number, 1 + 0.05 * expected.back().number);
      EXPECT_TRUE(close(p.solved("{iterations: 5}"), expected.at(5).x, 10 * Calls<T>::rounding));
    }
  });
}

TEST_P(Krylov, WithoutTheGuardEachRuleEndsAtTheFirstIterateThatMeetsIt) {
  for (const Method &method : methods()) {
    SCOPED_TRACE(method.yaml);
    Posed<double> p(device(), method);
    for (Number &element : p.b) element *= 1000;  // A large b exposes a bound that is not rescaled with b.
    for (Number &element : p.guess) element *= 500;
    const std::vector<Iterate> iterates = iterates_of(method.textbook(p), p, 1e-7);
    const Sizes b(p.b), first = iterates[0].r;
    using I = const Iterate &;
    const std::vector<std::pair<const char *, std::function<bool(I)>>> rules{
        {"{rtol: 1e-3}", [&](I i) { return i.r.two <= 1e-3 * b.two; }},
        {"{norm: 1, atol: 20}", [&](I i) { return i.r.one <= 20; }},
        {"{norm: max, atol: 20}", [&](I i) { return i.r.max <= 20; }},
        {"{norm: max, rtol: 1e-3}", [&](I i) { return i.r.max <= 1e-3 * b.max; }},
        {"{norm: 1, reduction: 0.01}", [&](I i) { return i.r.one <= 0.01 * first.one; }},
        {"{rtol: 0.005, reference: 7000}", [&](I i) { return i.r.two <= 35; }},
        {"{max_change: 0.5}", [&](I i) { return i.change <= 0.5; }},
        {"{atol: 900, max_change: 0.5}", [&](I i) { return i.r.two <= 900 && i.change <= 0.5; }},
        {"{atol: 5, max_change: 50}", [&](I i) { return i.r.two <= 5 && i.change <= 50; }},
        {"{atol: 5, max_change: 50, require: any}", [&](I i) { return i.r.two <= 5 || i.change <= 50; }},
        {"{atol: 1e30}", [&](I) { return true; }},
        {"{atol: 1e30, max_change: 1e30}", [&](I i) { return i.number == 1; }},
        {"{atol: 1e30, min_iterations: 6}", [&](I i) { return i.number == 6; }},
        {"{rtol: 1e-3, min_iterations: 2}", [&](I i) { return i.r.two <= 1e-3 * b.two; }},
        {"{iterations: 7}", [&](I i) { return i.number == 7; }},
        {"{iterations: 0}", [&](I) { return true; }},
    };
    for (const auto &[rule, holds] : rules) {
      SCOPED_TRACE(rule);
      const Iterate &expected = iterates.at(std::ranges::find_if(iterates, holds) - iterates.begin());
      // On the old system, this rule would be added to the previous one.
      Posed<double> fresh(device(), method);
      fresh.b = p.b;
      fresh.guess = p.guess;
      ASSERT_EQ(tenon_set_option(fresh.system, "stop.guard", "false"), TENON_OK);
      EXPECT_TRUE(close(fresh.solved(rule), expected.x, 1e-6));
      EXPECT_EQ(fresh.system.integer("iterations"), expected.number);
      if (contains(rule, "max_change")) {
        EXPECT_NEAR(fresh.system.real("last_change"), expected.change, 1e-3 * expected.change);
      }
    }
  }
}

TEST_P(Krylov, TheHistoryHoldsTheTrueResidualsInEachNorm) {
  constexpr int cap = 7;
  for (const Method &method : methods()) {
    const Posed<Number> p(device(), method);
    const std::vector<Iterate> iterates = iterates_of(method.textbook(p), p, 1e-8);
    for (const auto &[norm, size] : {std::pair{"1", &Sizes::one}, {"2", &Sizes::two}, {"max", &Sizes::max}}) {
      SCOPED_TRACE(method.yaml + " in norm " + norm);
      const std::string rule = "{max_iterations: " + std::to_string(cap) + ", norm: " + norm + "}";
      EXPECT_TRUE(close(p.solved(rule, TENON_NOT_CONVERGED), iterates.at(cap).x, 1e-10));
      Vector expected;
      for (int k = 0; k <= cap; ++k) expected.push_back(iterates[k].r.*size);
      EXPECT_TRUE(near(history_of(p.system), expected, 1e-9));
    }
  }
}

TEST_P(Krylov, NothingIsDoneForASolvedSystemAndOneStepForAMultipleOfTheIdentity) {
  for (const Method &method : methods()) {
    SCOPED_TRACE(method.yaml);
    const System system = system_for(tridiagonal(), {{"method", method.yaml}});
    Vector x{1, 2, 3};
    EXPECT_TRUE(fails(system.solve({6, 12, 14}, x), TENON_OK));
    EXPECT_EQ(x, (Vector{1, 2, 3}));
    EXPECT_EQ(system.integer("iterations"), 0);
    EXPECT_EQ(system.solved({0, 0, 0}), Vector(3));
    EXPECT_EQ(system.integer("iterations"), 0);
  }
  std::vector<std::string> names(plain_methods.begin(), plain_methods.end());
  names.emplace_back("{type: richardson, preconditioner: jacobi}");
  for (const std::string &method : names) {
    const System system = system_for(dense({{3, 0, 0}, {0, 3, 0}, {0, 0, 3}}), {{"method", method}});
    EXPECT_TRUE(near(system.solved({6, 12, 15}), {2, 4, 5})) << method;
    EXPECT_EQ(system.integer("iterations"), 1) << method;
  }
}

TEST_P(Krylov, IterationsPastTheSolutionDoNoHarm) {
  const Vector t{6, 12, 14}, solution{1, 2, 3}, zero(3);
  for (const Method &method : methods()) {
    for (const char *rule : {"{iterations: 90}", "{min_iterations: 90}"}) {
      const System system = system_for(tridiagonal(), {{"method", method.yaml}, {"stop", rule}});
      for (auto [b, x, expected] :
           {std::tuple{t, zero, solution}, {t, solution, solution}, {zero, zero, zero}}) {
        SCOPED_TRACE(testing::Message() << method.yaml << rule << ", b from " << b[0] << ", x from " << x[0]);
        EXPECT_TRUE(fails(system.solve(b, x), TENON_OK));
        EXPECT_TRUE(near(x, expected));
        EXPECT_EQ(system.integer("iterations"), 90);
      }
    }
  }
}

TEST_P(Krylov, EachMethodTakesAnIluAndTheVendorsProduct) {
  const Csr a = definite();
  const Vector b = random_vector(a.rows, 1);
  for (const char *method : {"cg", "cocg", "bicgstab", "gmres", "minres", "richardson"}) {
    const System weak = system_for(a, {{"method", method}, {"preconditioner", "jacobi"}});
    EXPECT_LE(a.relative_residual(b, weak.solved(b)), 1e-8) << method;
    for (const char *product : {"adaptive", "cusparse"}) {
      SCOPED_TRACE(std::string(method) + " with " + product);
      const System system =
          system_for(a, {{"method", method}, {"preconditioner", "ilu0"}, {"product", product}});
      EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-8);
      EXPECT_LE(2 * system.integer("iterations"), weak.integer("iterations"));
    }
  }
}

TEST_P(Krylov, TheScaleOfTheSystemChangesNothing) {
  const Csr a = definite();
  const Vector b = random_vector(a.rows, 2);
  for (const char *method : plain_methods) {
    const System plain = system_for(a, {{"method", method}});
    const Vector expected = plain.solved(b);
    for (const auto &[of_a, of_b] : {std::pair{330, 0}, {-330, 0}, {0, 660}, {0, -660}, {-330, -330}}) {
      SCOPED_TRACE(testing::Message() << method << ", A times 2^" << of_a << ", b times 2^" << of_b);
      const System system = system_for(scaled(a, std::ldexp(1, of_a)), {{"method", method}});
      Vector scaled_b = b, x(a.cols);
      for (double &element : scaled_b) element = std::ldexp(element, of_b);
      EXPECT_TRUE(fails(system.solve(scaled_b, x), TENON_OK));
      for (double &element : x) element = std::ldexp(element, of_a - of_b);
      EXPECT_TRUE(near(x, expected, 1e-10));
      EXPECT_EQ(system.integer("iterations"), plain.integer("iterations"));
    }
  }
}

TEST_P(Krylov, ItGoesOnWhenTheRecurrenceDisagreesWithTheTrueResidual) {
  for (const Method &method : methods()) {
    SCOPED_TRACE(method.yaml);
    Posed<double> p(device(), method);
    EXPECT_LE(p.relative_residual(p.solved()), 1e-8);
    EXPECT_EQ(p.system.integer("refinements"), 0);
    ASSERT_EQ(tenon_set_option(p.system, "start", "guess"), TENON_OK);
    // The rounding errors of so large a guess stay in the true residual.
    for (Number &element : p.guess) element *= 1.1e12;
    EXPECT_LE(p.relative_residual(p.solved()), 1e-8);
    EXPECT_GE(p.system.integer("refinements"), 1);
    EXPECT_EQ(std::ssize(history_of(p.system)), p.system.integer("iterations") + 1);
  }
}

TEST_P(Krylov, AToleranceBelowRoundingEndsWithTheBestSolution) {
  for (const Method &method : methods()) {
    SCOPED_TRACE(method.yaml);
    const Posed<double> p(device(), method);
    EXPECT_LE(p.relative_residual(p.solved("{rtol: 1e-30, max_iterations: 5000}", TENON_ACCURACY_LIMIT)),
              1e-14);
    EXPECT_LT(p.system.integer("iterations"), 1000);
  }
}

TEST_P(Krylov, EachMethodKeepsOutOfANullSpace) {
  const Csr a = walled();
  const Vector consistent = a.times(random_vector(a.cols, 3));
  Vector inconsistent = consistent;
  for (double &element : inconsistent) element += 0.25;
  for (const Method &method : methods()) {
    SCOPED_TRACE(method.yaml);
    const System system =
        system_for(a, {{"method", method.yaml}, {"null_space", "constant"}, {"stop.max_iterations", "5000"}});
    const Vector x = system.solved(consistent);
    EXPECT_LE(a.relative_residual(consistent, x), 1e-8);
    EXPECT_NEAR(std::accumulate(x.begin(), x.end(), 0.0), 0, 1e-10);
    EXPECT_TRUE(gives_up(system, a, inconsistent, Vector(a.cols), TENON_SINGULAR, 4999));
    ASSERT_EQ(tenon_set_option(system, "project_rhs", "true"), TENON_OK);
    EXPECT_TRUE(near(system.solved(inconsistent), x, 1e-6));
  }
}

TEST_P(Krylov, FixedRowsMayKeepTheirColumnsAndHaveTheOtherSign) {
  const Csr a = mapped(definite(), [](int i, int j, double value) {
    if (i % 10 == 0) return i == j ? 1.0 : 0.0;
    return -value;
  });
  const Vector expected = random_vector(a.cols, 4), b = a.times(expected);
  for (const Method &method : methods()) {
    SCOPED_TRACE(method.yaml);
    const System system = system_for(a, {{"method", method.yaml}, {"stop.rtol", "1e-10"}});
    const Vector x = system.solved(b);
    EXPECT_TRUE(near(x, expected, 1e-8));
    if (!contains(method.yaml, "cg,") && !contains(method.yaml, "minres")) continue;
    EXPECT_EQ(system.integer("method.fixed_rows"), 9);
    for (int i = 0; i < a.rows; i += 10) EXPECT_EQ(x[i], expected[i]);
  }
}

TEST_P(Krylov, OverflowStopsAtOnceUnderItsOwnName) {
  // With Jacobi, M⁻¹A is beyond the range of a double.
  const Csr a =
      mapped(definite(), [](int i, int j, double value) { return value * (i == j ? 1e-200 : 1e200); });
  const Vector b = random_vector(a.rows, 5);
  for (const Method &method : methods()) {
    SCOPED_TRACE(method.yaml);
    const System system = system_for(a, {{"method", method.yaml}});
    EXPECT_TRUE(gives_up(system, a, b, Vector(a.cols, 1e-201), TENON_NOT_FINITE, 2));
    ASSERT_EQ(tenon_set_values(system, definite().values.data()), TENON_OK);
    EXPECT_LE(definite().relative_residual(b, system.solved(b)), 1e-8);
  }
}

TEST_P(Krylov, AMinimisingMethodAtTheCapIsNoWorseThanTheGuess) {
  // The diagonal varies so much that the norm which MINRES lowers is far from the 2-norm.
  const Csr a = mapped(make_problem("poisson2d:9"),
                       [](int i, int j, double value) { return i == j ? std::pow(-10, i % 5 - 3) : value; });
  const Vector b = random_vector(a.rows, 6), guess = random_vector(a.cols, 7);
  for (const char *method : {"gmres", "{type: gmres, restart: 9, preconditioner: jacobi}", "minres",
                             "{type: minres, preconditioner: {type: jacobi, absolute: true}}", "lsqr"}) {
    const System system = system_for(a, {{"method", method}});
    for (int cap = 0; cap < 12; ++cap) {
      ASSERT_EQ(tenon_set_option_real(system, "stop.max_iterations", cap), TENON_OK);
      EXPECT_TRUE(gives_up(system, a, b, guess, TENON_NOT_CONVERGED, cap)) << method << ", cap " << cap;
    }
  }
}

// ---- Single methods ----

TEST_P(Krylov, ACancellingDivisorIsABreakdownAtAnyScale) {
  for (const char *method : {"cg", "cocg"}) {
    for (const double scale : {1.0, 0x1p330, 0x1p-330}) {
      // bᵀAb is not zero, but is only as large as one rounding error in its terms.
      const Csr a = scaled(dense({{2, 1}, {1, -4 + 0x1p-51}}), scale);
      EXPECT_TRUE(gives_up(system_for(a, {{"method", method}}), a, {1, 1}, {0, 0}, TENON_BREAKDOWN, 0))
          << method << " at " << scale;
    }
  }
}

TEST_P(Krylov, CocgBreaksDownOnAVectorThatIsOrthogonalToItself) {
  Posed<Number> p(device(), "cocg", tridiagonal(), widened(tridiagonal().values));
  p.b = {1, {0, 1}, 0};
  p.guess = Numbers(3);
  EXPECT_EQ(p.solved("{norm: 2}", TENON_BREAKDOWN), p.guess);
}

TEST_P(Krylov, BicgstabRecoversWhereItsFirstDivisorIsZero) {
  const Csr skew = mapped(make_problem("tridiag:8"), [](int i, int j, double) { return j - i; });
  for (const double scale : {1.0, 1e100, 1e-100}) {
    for (const Csr &plain : {dense({{0, 1}, {1, 0}}), dense({{0, 1}, {-1, 0}}), skew}) {
      SCOPED_TRACE(testing::Message()
                   << plain.rows << " rows, ending in " << plain.values.back() << ", at " << scale);
      const Csr a = scaled(plain, scale);
      Vector b(a.rows), x(a.cols);
      b[0] = 1;
      const System system = system_for(a, {{"method", "bicgstab"}});
      EXPECT_TRUE(fails(system.solve(b, x), TENON_OK));
      EXPECT_LE(a.relative_residual(b, x), 1e-8);
      EXPECT_LE(system.integer("iterations"), 4 * a.rows);
    }
  }
}

TEST_P(Krylov, BicgstabRaisesASmallOmegaToItsLeastCosine) {
  // For A = [1 3; -3 1] and b = e₁, the first half step gives x = e₁ and s = 3e₂. Then t = (9, 3), and the
  // cosine is 1 / √10.
  const Csr a{2, 2, {0, 2, 4}, {0, 1, 0, 1}, {1, 3, -3, 1}};
  for (const auto &[least, cosine] :
       {std::pair{"0", std::sqrt(0.1)}, {"0.2", std::sqrt(0.1)}, {"0.7", 0.7}}) {
    const System system =
        system_for(a, {{"method", "bicgstab"}, {"method.min_cosine", least}, {"stop.iterations", "1"}});
    EXPECT_TRUE(near(system.solved({1, 0}), {1, 3 * cosine * std::sqrt(0.1)}, 1e-14)) << least;
  }
}

TEST_P(Krylov, BicgstabBreaksDownWhereNoShadowHelps) {
  const Csr a = dense({{1, -1}, {-1, 1}});
  EXPECT_TRUE(gives_up(system_for(a, {{"method", "bicgstab"}}), a, {1, 1}, {2, 2}, TENON_BREAKDOWN, 3));
}

TEST_P(Krylov, GmresStagnatesOnACyclicShiftUnlessOneCycleSpansIt) {
  const Csr a = cyclic_shift(21);
  Vector b(a.rows);
  b[0] = 1;
  for (const int restart : {1, 5, 20}) {
    const System system = system_for(a, {{"method", "gmres"}, {"method.restart", std::to_string(restart)}});
    EXPECT_TRUE(gives_up(system, a, b, Vector(a.cols), TENON_STAGNATED, restart)) << restart;
  }
  for (const char *restart : {"21", "1000"}) {
    const System system = system_for(a, {{"method", "gmres"}, {"method.restart", restart}});
    EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-14);
    EXPECT_EQ(system.integer("iterations"), 21);
  }
}

TEST_P(Krylov, GmresKeepsItsBasisOrthogonalOnAnIllConditionedMatrix) {
  const Csr a = mapped(make_problem("tridiag:41"), [](int i, int j, double) {
    return std::pow(10, std::min(i, j) / 5.0) * (i == j ? 1 : 0.1);
  });
  const Vector b = random_vector(a.rows, 8);
  const System system = system_for(a, {{"method", "{type: gmres, restart: 100}"}, {"stop.rtol", "1e-7"}});
  EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-7);
  EXPECT_LE(system.integer("iterations"), a.rows);
}

TEST_P(Krylov, EachMethodSolvesASystemOfManyChunks) {
  const Csr a = mapped(make_problem("poisson3d:27"),
                       [](int i, int j, double value) { return i == j ? value + 2 + i % 3 : value; });
  const Vector b = random_vector(a.rows, 9);
  for (const Method &method : methods()) {
    const System system = system_for(a, {{"method", method.yaml}});
    EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-8) << method.yaml;
    EXPECT_EQ(system.integer("refinements"), 0) << method.yaml;
  }
}

TEST_P(Krylov, MinresTakesAPreconditionerOfEitherSign) {
  const Csr a = definite(), negative = scaled(a, -1);
  const Vector b = random_vector(a.rows, 10);
  for (const char *preconditioner : {"jacobi", "ic0", "sgs"}) {
    const Options options{{"method", "minres"}, {"preconditioner", preconditioner}};
    const System one = system_for(a, options), other = system_for(negative, options);
    EXPECT_LE(a.relative_residual(b, one.solved(b)), 1e-8) << preconditioner;
    EXPECT_LE(negative.relative_residual(b, other.solved(b)), 1e-8) << preconditioner;
    EXPECT_EQ(one.integer("iterations"), other.integer("iterations")) << preconditioner;
  }
}

TEST_P(Krylov, MinresBreaksDownOnAnIndefinitePreconditionerAtAnyScale) {
  for (const double scale : {1.0, 1e100, 1e-100}) {
    const Csr a = scaled(indefinite(), scale);
    const System system = system_for(a, {{"method", "minres"}, {"preconditioner", "jacobi"}});
    EXPECT_TRUE(
        gives_up(system, a, random_vector(a.rows, 11), Vector(a.cols, 1 / scale), TENON_BREAKDOWN, 10))
        << scale;
    EXPECT_TRUE(contains(system.text("message"), "absolute: true"));
  }
}

TEST_P(Krylov, AnInconsistentSystemIsCalledSingularAtAnyScale) {
  for (const char *method : {"lsqr", "{type: lsqr, scaling: none}"}) {
    for (const double scale : {1.0, 1e100, 1e-100}) {
      for (const Csr &plain : {dense({{1, -1, 0}, {-1, 5, -4}, {0, -4, 4}}), walled()}) {
        const Csr a = scaled(plain, scale);
        Vector b = random_vector(a.rows, 12);
        for (double &element : b) element += 1;
        EXPECT_TRUE(
            gives_up(system_for(a, {{"method", method}}), a, b, Vector(a.cols), TENON_SINGULAR, 4 * a.rows))
            << method << ", " << a.rows << " rows at " << scale;
      }
    }
  }
}

TEST_P(Krylov, MinresDoesNotTakePenaltyRowsForASingularMatrix) {
  Csr a = make_problem("poisson2d:24");
  for (int row = 0; row < 24; ++row) {
    for (int k = a.row_start[row]; k < a.row_start[row + 1]; ++k)
      a.values[k] += a.columns[k] == row ? 1e16 : 0;
  }
  const Vector b = random_vector(a.rows, 14);
  Vector x(a.cols);
  EXPECT_NE(system_for(a, {{"method", "minres"}}).solve(b, x), TENON_SINGULAR);
  EXPECT_LE(
      a.relative_residual(b, system_for(a, {{"method", "minres"}, {"preconditioner", "jacobi"}}).solved(b)),
      1e-8);
}

TEST_P(Krylov, TheOtherMethodsGiveUpOnAnInconsistentSystemBeforeTheCap) {
  const Csr a = walled();
  Vector b = random_vector(a.rows, 12);
  for (double &element : b) element += 1;
  for (const char *method : {"cg", "cocg", "minres", "bicgstab", "gmres", "{type: gmres, restart: 5}"}) {
    const System system = system_for(a, {{"method", method}});
    Vector x(a.cols);
    EXPECT_GT(system.solve(b, x), TENON_ACCURACY_LIMIT) << tenon_last_error();
    EXPECT_LE(a.relative_residual(b, x), 1) << method;
  }
}

TEST_P(Krylov, LsqrSolvesTallAndSquareSystemsInEachType) {
  for_each_type([]<class T>(T) {
    constexpr double rtol = Calls<T>::default_rtol;
    for (const char *method : {"{type: lsqr, scaling: columns}", "{type: lsqr, scaling: none}"}) {
      SCOPED_TRACE(method);
      const Posed<T> square(device(), method, unsymmetric(),
                            damped_values(unsymmetric(), Calls<T>::is_complex));
      EXPECT_LE(square.relative_residual(square.solved()), rtol);

      Posed<T> p(device(), method, tall(), damped_values(tall(), Calls<T>::is_complex));
      const auto normal = [&](const Numbers &r) { return two_norm(p.a.times(r, TENON_CONJUGATE_TRANSPOSE)); };
      const Numbers fitted = p.solved();
      EXPECT_LE(normal(p.a.residual(p.b, fitted)), rtol * normal(p.b));
      EXPECT_GT(p.relative_residual(fitted), 0.1);
      EXPECT_NEAR(p.system.real("relative_residual"), p.relative_residual(fitted), Calls<T>::rounding);

      const Numbers expected = std::exchange(p.guess, Numbers(p.a.cols));
      p.b = p.a.times(expected);
      EXPECT_TRUE(close(p.solved(), expected, 100 * rtol));
    }
  });
}

TEST_P(Krylov, LsqrFollowsTheTextbookOnATallSystem) {
  const Posed<Number> p(device(), "{type: lsqr, scaling: none}", tall(), damped_values(tall(), true));
  const Stepper next = lsqr(p);
  for (int cap = 1; cap < 10; ++cap)
    EXPECT_TRUE(
        close(p.solved("{max_iterations: " + std::to_string(cap) + "}", TENON_NOT_CONVERGED), next(), 1e-11));
}

TEST_P(Krylov, LsqrWithScalingIsBlindToTheSizesOfColumns) {
  const auto size = [](int j) { return std::ldexp(1, j % 9 * 3); };
  const Csr a = unsymmetric(), uneven = mapped(a, [&](int, int j, double value) { return size(j) * value; });
  const Vector b = random_vector(a.rows, 13);
  const System plain = system_for(a, {{"method", "lsqr"}}), system = system_for(uneven, {{"method", "lsqr"}});
  Vector x = system.solved(b);
  for (int j = 0; j < a.cols; ++j) x[j] *= size(j);
  EXPECT_TRUE(near(x, plain.solved(b), 1e-10));
  EXPECT_EQ(system.integer("iterations"), plain.integer("iterations"));

  const System unscaled =
      system_for(uneven, {{"method", "{type: lsqr, scaling: none}"}, {"stop.max_iterations", "200"}});
  EXPECT_TRUE(gives_up(unscaled, uneven, b, Vector(a.cols), TENON_NOT_CONVERGED, 200));
}

TEST_P(Krylov, LsqrTakesDependentAndEmptyColumns) {
  const Csr a = dense({{1, 0, 2, 0}, {0, 1, 0, 0}, {2, 0, 4, 0}, {3, 0, 6, 0}, {0, 1, 0, 0}});
  const Vector b{5, 1, 10, 15, 3};  // The best fit has x₀ + 2x₂ = 5 and x₁ = 2.
  EXPECT_TRUE(near(system_for(a, {{"method", "{type: lsqr, scaling: none}"}}).solved(b), {1, 2, 2, 0}));
  EXPECT_TRUE(near(system_for(a, {{"method", "lsqr"}}).solved(b), {2.5, 2, 1.25, 0}));
  // This b is orthogonal to every column.
  EXPECT_EQ(system_for(a, {{"method", "lsqr"}}).solved({0, 1, 0, 0, -1}), Vector(4));
}

TEST_P(Krylov, RichardsonDivergesUnlessItIsDampedEnough) {
  const Csr a = definite();
  const Vector b = random_vector(a.rows, 14);
  const System system = system_for(a, {{"method", "richardson"}});
  EXPECT_TRUE(gives_up(system, a, b, random_vector(a.cols, 15), TENON_DIVERGED, 30));
  ASSERT_EQ(tenon_set_option(system, "method.damping", "0.15"), TENON_OK);
  EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-8);
  ASSERT_EQ(tenon_set_option(system, "method.damping", "0"), TENON_OK);
  EXPECT_TRUE(gives_up(system, a, b, random_vector(a.cols, 15), TENON_STAGNATED, 60));
}

}  // namespace
}  // namespace tenon::test
