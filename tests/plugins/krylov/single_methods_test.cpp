// Tests each Krylov method on the inputs that are special to it, or that make it fail.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "tests/plugins/krylov/problems.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(SingleMethods);

TEST_P(SingleMethods, ACancellingDivisorIsABreakdownAtAnyScale) {
  for (const char *method : {"cg", "cocg"}) {
    for (const double scale : {1.0, 0x1p330, 0x1p-330}) {
      // bᵀAb is not zero, but is only as large as one rounding error in its terms.
      const Csr a = scaled(dense({{2, 1}, {1, -4 + 0x1p-51}}), scale);
      EXPECT_TRUE(gives_up(system_for(a, {{"method", method}}), a, {1, 1}, {0, 0}, TENON_BREAKDOWN, 0))
          << method << " at " << scale;
    }
  }
}

TEST_P(SingleMethods, CocgBreaksDownOnAVectorThatIsOrthogonalToItself) {
  Posed<Number> p(device(), "cocg", tridiagonal(), widened(tridiagonal().values));
  p.b = {1, {0, 1}, 0};
  p.guess = Numbers(3);
  EXPECT_EQ(p.solved("{norm: 2}", TENON_BREAKDOWN), p.guess);
}

TEST_P(SingleMethods, BicgstabRecoversWhereItsFirstDivisorIsZero) {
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

TEST_P(SingleMethods, BicgstabRaisesASmallOmegaToItsLeastCosine) {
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

TEST_P(SingleMethods, BicgstabBreaksDownWhereNoShadowHelps) {
  const Csr a = dense({{1, -1}, {-1, 1}});
  EXPECT_TRUE(gives_up(system_for(a, {{"method", "bicgstab"}}), a, {1, 1}, {2, 2}, TENON_BREAKDOWN, 3));
}

TEST_P(SingleMethods, GmresStagnatesOnACyclicShiftUnlessOneCycleSpansIt) {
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

TEST_P(SingleMethods, GmresKeepsItsBasisOrthogonalOnAnIllConditionedMatrix) {
  const Csr a = mapped(make_problem("tridiag:41"), [](int i, int j, double) {
    return std::pow(10, std::min(i, j) / 5.0) * (i == j ? 1 : 0.1);
  });
  const Vector b = random_vector(a.rows, 8);
  const System system = system_for(a, {{"method", "{type: gmres, restart: 100}"}, {"stop.rtol", "1e-7"}});
  EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-7);
  EXPECT_LE(system.integer("iterations"), a.rows);
}

TEST_P(SingleMethods, EachMethodSolvesASystemOfManyChunks) {
  const Csr a = mapped(make_problem("poisson3d:27"),
                       [](int i, int j, double value) { return i == j ? value + 2 + i % 3 : value; });
  const Vector b = random_vector(a.rows, 9);
  for (const Method &method : methods()) {
    const System system = system_for(a, {{"method", method.yaml}});
    EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-8) << method.yaml;
    EXPECT_EQ(system.integer("refinements"), 0) << method.yaml;
  }
}

TEST_P(SingleMethods, MinresTakesAPreconditionerOfEitherSign) {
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

TEST_P(SingleMethods, MinresBreaksDownOnAnIndefinitePreconditionerAtAnyScale) {
  for (const double scale : {1.0, 1e100, 1e-100}) {
    const Csr a = scaled(indefinite(), scale);
    const System system = system_for(a, {{"method", "minres"}, {"preconditioner", "jacobi"}});
    EXPECT_TRUE(
        gives_up(system, a, random_vector(a.rows, 11), Vector(a.cols, 1 / scale), TENON_BREAKDOWN, 10))
        << scale;
    EXPECT_TRUE(contains(system.text("message"), "absolute: true"));
  }
}

TEST_P(SingleMethods, AnInconsistentSystemIsCalledSingularAtAnyScale) {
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

TEST_P(SingleMethods, MinresDoesNotTakePenaltyRowsForASingularMatrix) {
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

TEST_P(SingleMethods, TheOtherMethodsGiveUpOnAnInconsistentSystemBeforeTheCap) {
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

TEST_P(SingleMethods, LsqrSolvesTallAndSquareSystemsInEachType) {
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

TEST_P(SingleMethods, LsqrFollowsTheTextbookOnATallSystem) {
  const Posed<Number> p(device(), "{type: lsqr, scaling: none}", tall(), damped_values(tall(), true));
  const Stepper next = lsqr(p);
  for (int cap = 1; cap < 10; ++cap)
    EXPECT_TRUE(
        close(p.solved("{max_iterations: " + std::to_string(cap) + "}", TENON_NOT_CONVERGED), next(), 1e-11));
}

TEST_P(SingleMethods, LsqrWithScalingIsBlindToTheSizesOfColumns) {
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

TEST_P(SingleMethods, LsqrTakesDependentAndEmptyColumns) {
  const Csr a = dense({{1, 0, 2, 0}, {0, 1, 0, 0}, {2, 0, 4, 0}, {3, 0, 6, 0}, {0, 1, 0, 0}});
  const Vector b{5, 1, 10, 15, 3};  // The best fit has x₀ + 2x₂ = 5 and x₁ = 2.
  EXPECT_TRUE(near(system_for(a, {{"method", "{type: lsqr, scaling: none}"}}).solved(b), {1, 2, 2, 0}));
  EXPECT_TRUE(near(system_for(a, {{"method", "lsqr"}}).solved(b), {2.5, 2, 1.25, 0}));
  // This b is orthogonal to every column.
  EXPECT_EQ(system_for(a, {{"method", "lsqr"}}).solved({0, 1, 0, 0, -1}), Vector(4));
}

TEST_P(SingleMethods, RichardsonDivergesUnlessItIsDampedEnough) {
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
