// Tests how `method: auto` follows a run: when it plans anew, and when it changes to a cheaper solver.
#include <cmath>

#include "tests/support/grids.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(Controller);

/// Returns I + dt·K, the matrix of an implicit time step.
Csr time_step(const Csr &k, double dt) {
  return mapped(k, [=](int row, int column, double value) { return (row == column ? 1 : 0) + dt * value; });
}

/// Solves for a known x with new values, checks x, and returns the name of the solver that answered.
std::string step(const System &system, const Csr &a, unsigned seed = 1, double tolerance = 1e-5) {
  EXPECT_EQ(tenon_set_values(system, a.values.data()), TENON_OK);
  const Vector x = random_vector(a.cols, seed);
  EXPECT_TRUE(near(system.solved(a.times(x)), x, tolerance));
  return system.text("solver");
}

TEST_P(Controller, NoticesALossOfSymmetryInOneEntryBeforeItSolves) {
  Csr a = time_step(make_problem("poisson2d:100"), 1);
  const System system = system_for(a, {});
  EXPECT_EQ(step(system, a), "default/jacobi-cg");
  a.values[a.row_start[5000]] *= 0.5;
  EXPECT_EQ(step(system, a), "default/jacobi-bicgstab");
  EXPECT_EQ(system.integer("attempts"), 1);
  EXPECT_TRUE(contains(system.text("method_reason"), "no longer symmetric"));
}

TEST_P(Controller, RoundingAndFixedRowsAreNoLossOfSymmetry) {
  const Csr a = time_step(make_problem("poisson2d:100"), 1);
  const System system = system_for(a, {});
  step(system, a);
  const Csr rounded =
      mapped(a, [](int i, int j, double value) { return i < j ? value * (1 + 1e-15) : value; });
  EXPECT_EQ(step(system, rounded), "default/jacobi-cg");
  EXPECT_EQ(step(system, with_fixed(a, [](int row) { return row % 11 == 0; }, true)), "default/jacobi-cg");
  EXPECT_EQ(system.integer("analyses"), 1);
}

TEST_P(Controller, NoticesALossOfDominanceOrOfTheDiagonal) {
  const Csr k = make_problem("poisson2d:150");
  const System system = system_for(time_step(k, 1), {});
  EXPECT_EQ(step(system, time_step(k, 1)), "default/jacobi-cg");
  step(system, time_step(k, 1e6), 1, 1e-3);
  EXPECT_EQ(system.integer("attempts"), 1);
  EXPECT_TRUE(contains(system.text("method_reason"), "no longer strongly diagonally dominant"));
  EXPECT_EQ(step(system, mapped(k, [](int i, int j, double value) { return i == j && i == 77 ? 0 : value; })),
            "default/direct");
  EXPECT_EQ(system.integer("attempts"), 1);
}

TEST_P(Controller, OneOddStepLeavesNoFactorsBehind) {
  const Csr k = make_problem("poisson3d:20"), ordinary = time_step(k, 1);
  const Csr indefinite =
      mapped(ordinary, [](int i, int j, double value) { return i == j && i % 9 == 0 ? -value : value; });
  const System plain = system_for(ordinary, {});
  const std::string usual = step(plain, ordinary);
  for (const Csr &odd : {time_step(k, 0), indefinite}) {
    for (const bool comes_first : {true, false}) {
      const System system = system_for(odd, {});
      if (!comes_first) step(system, ordinary);
      step(system, odd);
      for (const double dt : {1.0, 1.1}) step(system, time_step(k, dt));
      EXPECT_EQ(step(system, ordinary), usual);
      EXPECT_LE(system.integer("memory_bytes"), 2 * plain.integer("memory_bytes"));
    }
  }
}

TEST_P(Controller, AMatrixThatWaversIsNotAnalysedInEveryStep) {
  const Csr symmetric = time_step(make_problem("poisson2d:80"), 1);
  const Csr skewed =
      mapped(symmetric, [](int i, int j, double value) { return i < j ? 0.9 * value : value; });
  const System system = system_for(symmetric, {});
  for (unsigned i = 0; i < 40; ++i) {
    step(system, i % 4 == 3 ? skewed : symmetric, i);
    ASSERT_EQ(system.integer("attempts"), 1) << i;
  }
  EXPECT_LE(system.integer("analyses"), 6);
}

TEST_P(Controller, MovesToAStrongerSolverAsTheIterationsGrowAndBackAsTheyFall) {
  const Csr k = make_problem("poisson2d:130");
  const System system = system_for(k, {{"past_solutions", "0"}});
  unsigned seed = 0;
  const auto run = [&](const Csr &a, int steps) {
    for (int i = 0; i < steps; ++i) {
      step(system, a, ++seed);
      EXPECT_EQ(system.integer("attempts"), 1) << "step " << seed;
    }
    return system.text("solver");
  };
  if (device() == "cpu") {
    EXPECT_EQ(run(time_step(k, 0.2), 3), "default/jacobi-cg");
    EXPECT_NE(run(time_step(k, 12), 25), "default/jacobi-cg");
  } else {
    // Jacobi is so quick on a GPU that it loses only after the dominance has gone.
    EXPECT_EQ(run(time_step(k, 55), 1), "default/jacobi-cg");
    EXPECT_EQ(run(time_step(k, 1e4), 40), "default/amg-cg");
  }
  EXPECT_TRUE(contains(system.text("method_reason"), "of the work of"));
  EXPECT_EQ(run(time_step(k, 0.001), 60), "default/jacobi-cg");
}

TEST_P(Controller, TriesAFailedSolverAgainButEverMoreRarely) {
  const Csr k = make_problem("poisson3d:14");
  const auto helmholtz = [&](double shift) {
    return mapped(k, [=](int i, int j, double value) { return i == j ? value - shift : value; });
  };
  const System system = system_for(k, {{"stop.max_iterations", "40"}});
  int failures = 0;
  for (unsigned i = 0; i < 30; ++i) {
    step(system, helmholtz(1.5 + 1e-3 * i), i);
    failures += system.integer("attempts") > 1 ? 1 : 0;
  }
  EXPECT_EQ(system.text("method"), "direct");
  EXPECT_LE(failures, 10);
  for (unsigned i = 0; i < 200 && system.text("method") == "direct"; ++i)
    step(system, helmholtz(1e-4 * i), i);
  EXPECT_EQ(system.text("method"), "cg");
}

TEST_P(Controller, ALooseSolveOfADominantMatrixGetsNoFactorisation) {
  const Csr a = time_step(convection({30, 30, 1}, 5, true), 1);
  const System system = system_for(a, {{"stop.reduction", "0.01"}});
  EXPECT_EQ(step(system, a, 1, 0.3), "default/jacobi-bicgstab");
}

TEST_P(Controller, TheSameCallsGiveTheSameBits) {
  const Csr k = make_problem("poisson2d:60");
  const auto run = [&] {
    const System system = system_for(time_step(k, 0.1), {});
    Vector x(k.cols);
    for (unsigned i = 0; i < 30; ++i) {
      Csr a = time_step(k, 0.1 * std::pow(1.3, i));
      if (i >= 25) a.values[1] *= 0.5;
      EXPECT_EQ(tenon_set_values(system, a.values.data()), TENON_OK);
      EXPECT_EQ(system.solve(random_vector(k.rows, i), x), TENON_OK);
    }
    EXPECT_GT(system.integer("analyses"), 1);
    return x;
  };
  EXPECT_TRUE(same_bits(run(), run()));
}

TEST_P(Controller, ASmallSystemMovesToTheGpuOnceTheRunIsLong) {
  const Csr k = make_problem("poisson2d:280");
  const bool has_gpu = device() == "cuda";
  const System system({{"device", has_gpu ? "auto" : "cpu"}});
  system.load(k);
  unsigned steps = 0;
  do {
    step(system, time_step(k, steps % 2 == 0 ? 1e3 : 1e4), steps);
  } while (++steps < (has_gpu ? 100 : 40) && system.text("device") == "cpu");
  EXPECT_GT(steps, 10);
  EXPECT_EQ(system.text("device"), device());
  EXPECT_EQ(contains(system.text("device_reason"), "long enough"), has_gpu);
  step(system, time_step(k, 1e3));
  EXPECT_EQ(system.text("device"), device());
}

}  // namespace
}  // namespace tenon::test
