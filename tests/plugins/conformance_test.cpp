// Tests what every solver must do, whichever plugin provides it. The lists come from the loaded plugins.
#include <omp.h>

#include "tests/support/support.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(Conformance);

TEST_P(Conformance, SolversMeetTheRuleThatTheyReport) {
  for (const Csr &a : {dense({{5}}), make_problem("poisson2d:31"), make_problem("aquifer3d:11"),
                       make_problem("mesh3d:9"), arrow(301)}) {
    const Vector b = random_vector(a.rows, 8);
    for (const Solver &solver : all_solvers(device())) {
      SCOPED_TRACE(solver.name + " on " + std::to_string(a.rows) + " rows");
      const System system = system_for(a, solver.options);
      const double residual = a.relative_residual(b, system.solved(b));
      EXPECT_LE(residual, 1e-8);
      EXPECT_NEAR(system.real("relative_residual"), residual, 1e-12);
      EXPECT_EQ(system.text("device"), device());
      EXPECT_EQ(system.integer("repeatable"), solver.repeatable);
    }
  }
}

TEST_P(Conformance, SolversFollowNewValuesOnOneAnalysisWithoutAllocating) {
  for (const Solver &solver : all_solvers(device())) {
    SCOPED_TRACE(solver.name);
    Csr a = make_problem("poisson2d:9");
    const Vector b = random_vector(a.rows, 9), original = a.values;
    const System system = system_for(a, solver.options);
    ASSERT_EQ(tenon_set_option(system, "reuse.refresh", "always"), TENON_OK);
    Vector x = system.solved(b);
    const std::int64_t allocations = system.integer("allocations"), bytes = system.integer("memory_bytes");
    for (int step = 2; step <= 100; ++step) {
      for (std::size_t k = 0; k < original.size(); ++k)
        a.values[k] = original[k] + (original[k] > 0 ? 0.01 * step : 0);
      ASSERT_EQ(tenon_set_values(system, a.values.data()), TENON_OK);
      ASSERT_EQ(system.solve(b, x), TENON_OK) << tenon_last_error();
      ASSERT_LE(a.relative_residual(b, x), 1e-8);
    }
    EXPECT_EQ(system.integer("analyses"), 1);
    EXPECT_EQ(system.integer("setups"), 100);
    EXPECT_EQ(system.integer("allocations"), allocations);
    EXPECT_EQ(system.integer("memory_bytes"), bytes);
  }
}

TEST_P(Conformance, SolversDoNotMindTheScaleOfTheSystem) {
  const Csr unscaled = make_problem("poisson2d:7");
  for (const Solver &solver : all_solvers(device())) {
    for (const auto &[of_a, of_b] : {std::pair{1.0, 1e-250}, {1.0, 1e250}, {1e-100, 1.0}, {1e100, 1e-100}}) {
      SCOPED_TRACE(testing::Message() << solver.name << ", A times " << of_a << ", b times " << of_b);
      Csr a = unscaled;
      for (double &value : a.values) value *= of_a;
      const Vector b(a.rows, of_b);
      EXPECT_LE(a.relative_residual(b, system_for(a, solver.options).solved(b)), 1e-8);
    }
  }
}

TEST_P(Conformance, SolversTakeAnEmptySystemAndAZeroRightHandSide) {
  for (const Solver &solver : all_solvers(device())) {
    SCOPED_TRACE(solver.name);
    EXPECT_EQ(tenon_solve(system_for(Csr{}, solver.options), nullptr, nullptr), TENON_OK)
        << tenon_last_error();
    Vector x{7, 8, 9};
    EXPECT_EQ(system_for(tridiagonal(), solver.options).solve({0, 0, 0}, x), TENON_OK);
    EXPECT_TRUE(same_bits(x, {0, 0, 0}));
  }
}

TEST_P(Conformance, SolversNeverClaimAnInconsistentSystem) {
  const Vector b{1, 2, 4};
  for (const Csr &a : {dense({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}}), dense({{2, 0, 0}, {0, 0, 0}, {0, 0, 2}}),
                       Csr{3, 3, Indices(4)}}) {
    for (const Solver &solver : all_solvers(device())) {
      SCOPED_TRACE(solver.name + " on " + std::to_string(a.values.size()) + " entries");
      Vector x(3);
      const int status = system_for(a, solver.options).solve(b, x);
      EXPECT_GT(status, TENON_ACCURACY_LIMIT) << tenon_last_error();
      EXPECT_LE(a.relative_residual(b, x), 1);
    }
  }
}

TEST_P(Conformance, SolversNeverClaimAnXThatCancelsBByRoundingAlone) {
  for (int first = 1; first <= 6; ++first) {
    for (int second = 1; second <= 6; ++second) {
      // Two springs form a free bar, and the load on it does not sum to zero.
      const double u = first, v = second;
      const Csr a = dense({{u, -u, 0}, {-u, u + v, -v}, {0, -v, v}});
      for (const Solver &solver : all_solvers(device())) {
        Vector x(3);
        const int status = system_for(a, solver.options).solve({1, 0, 0}, x);
        ASSERT_TRUE(status > 0 && status != TENON_ACCURACY_LIMIT) << solver.name << " " << u << " " << v;
        ASSERT_TRUE(status == TENON_NOT_CONVERGED || a.relative_residual({1, 0, 0}, x) <= 1.001)
            << solver.name;
      }
    }
  }
}

TEST_P(Conformance, SolversSayWhenRoundingIsTheLimit) {
  const Csr a = make_problem("poisson2d:20");
  const Vector b = random_vector(a.rows, 10);
  for (Solver solver : all_solvers(device())) {
    SCOPED_TRACE(solver.name);
    solver.options.emplace_back("stop.rtol", "1e-30");
    Vector x(a.cols);
    EXPECT_TRUE(fails(system_for(a, solver.options).solve(b, x), TENON_ACCURACY_LIMIT, {"rounding"}));
    EXPECT_LE(a.relative_residual(b, x), 1e-14);
  }
}

TEST_P(Conformance, MethodsSolveOrRefuseOtherShapes) {
  const Csr tall = ragged(std::vector(90, 6), 30, 11);
  const Vector b = random_vector(tall.rows, 12);
  for (const Component &method : components("method", device())) {
    SCOPED_TRACE(method.name);
    Vector x(tall.rows, 5);
    const System wide = system_for(transposed(tall), {{"method", method.name}});
    if (method.minimum_norm) {
      const Vector in_row_space = tall.times(random_vector(tall.cols, 13));
      EXPECT_TRUE(near(wide.solved(transposed(tall).times(in_row_space)), in_row_space, 1e-6));
    } else {
      EXPECT_TRUE(fails(wide.solve(b, x), TENON_UNSUPPORTED, {"30 by 90"}));
      EXPECT_EQ(x, Vector(tall.rows, 5));
    }
    const System system = system_for(tall, {{"method", method.name}});
    if (method.least_squares) {
      x = system.solved(b);
      EXPECT_LE(normal_residual(tall, b, x), method.direct ? 1e-12 : 1e-8);
      EXPECT_GT(tall.relative_residual(b, x), 0.1);
    } else {
      EXPECT_TRUE(fails(system.solve(b, x), TENON_UNSUPPORTED, {"square"}));
    }
  }
}

TEST_P(Conformance, RepeatableSolversGiveTheSameBitsOnAnyNumberOfThreads) {
  const Csr a = make_problem("mesh3d:30");
  const Vector b = random_vector(a.rows, 13);
  const int threads = omp_get_max_threads();
  for (const Solver &solver : all_solvers(device())) {
    if (!solver.repeatable) continue;
    const Vector first = system_for(a, solver.options).solved(b);
    for (const int count : {1, 3}) {
      omp_set_num_threads(count);
      EXPECT_TRUE(same_bits(system_for(a, solver.options).solved(b), first))
          << solver.name << ", " << count << " threads";
    }
    omp_set_num_threads(threads);
  }
}

}  // namespace
}  // namespace tenon::test
