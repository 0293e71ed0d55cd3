// Tests what all Krylov methods have in common, against textbook versions.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "tests/plugins/krylov/problems.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(Krylov);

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

// The methods cannot fuse their sums into the vendor's product, and so take other kernels.
TEST_P(Krylov, EachMethodFollowsTheTextbookWithTheVendorsProduct) {
  for (const Method &method : methods()) {
    SCOPED_TRACE(method.yaml);
    const Posed<Number> p(device(), method);
    ASSERT_EQ(tenon_set_option(p.system, "product", "cusparse"), TENON_OK);
    const std::vector<Iterate> expected = iterates_of(method.textbook(p), p, 1e-8);
    EXPECT_TRUE(close(p.solved("{iterations: 5}"), expected.at(5).x, 10 * Calls<Number>::rounding));
  }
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

}  // namespace
}  // namespace tenon::test
