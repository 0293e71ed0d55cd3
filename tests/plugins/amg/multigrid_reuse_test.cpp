// Tests how a multigrid hierarchy is kept, refreshed, rebuilt or made anew when the values change.
#include <omp.h>

#include <cmath>

#include "tests/support/grids.hpp"
#include "tests/support/products.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(MultigridReuse);

using Counts = std::vector<std::int64_t>;

constexpr Point square{70, 70, 1};
constexpr int rows = square[0] * square[1];
/// A hierarchy that suits its matrix takes fewer than `few` iterations, and smoothing alone takes far more.
constexpr std::int64_t few = 30, many = 1000;

/// Returns a diffusion matrix whose coefficients vary smoothly in space and time, by a factor of up to e².
Csr field(double time) {
  return diffusion(square, [=](Point p, Point q) {
    return std::exp(std::sin(0.05 * (p[0] + q[0]) + time) * std::cos(0.07 * (p[1] + q[1]) - time));
  });
}

Csr along_x() { return anisotropic(square, {1, 1e-3, 0}); }
Csr along_y() { return anisotropic(square, {1e-3, 1, 0}); }

Options amg_cg(const std::string &reuse = "{refresh: always}") {
  return {{"preset", "amg-cg"}, {"reuse", reuse}, {"past_solutions", "0"}};
}

/// Gives the system the values of `a`, and solves from zero.
testing::AssertionResult steps(const System &system, const Csr &a, std::int64_t most = few) {
  const testing::AssertionResult given = succeeds(tenon_set_values(system, a.values.data()));
  return given ? solves(system, a, most) : given;
}

Vector probed(const System &system) { return cycled(system, random_vector(system.integer("rows"), 2)); }

TEST_P(MultigridReuse, ARefreshAllocatesNothingAndIsNearlyAsGoodAsARebuild) {
  const System system = system_for(field(0), {{"preset", "amg-cg"}});
  ASSERT_TRUE(steps(system, field(0)));
  const std::int64_t allocations = system.integer("allocations");
  const std::string sizes = system.text("preconditioner.level_entries");
  for (int step = 1; step <= 4; ++step) {
    const Csr a = scaled(field(step), std::pow(-1e10, step));
    const System fresh = system_for(a, amg_cg());
    ASSERT_TRUE(solves(fresh, a, few));
    EXPECT_TRUE(steps(system, a, fresh.integer("iterations") + 3)) << step;
    EXPECT_EQ(system.integer("allocations"), allocations);
    EXPECT_EQ(system.text("preconditioner.level_entries"), sizes);
  }
  EXPECT_EQ(system.integer("setups"), 5);
  EXPECT_EQ(system.integer("analyses"), 1);
  EXPECT_EQ(system.integer("rebuilds"), 0);
}

TEST_P(MultigridReuse, ARefreshLeavesNothingOfTheValuesBetween) {
  for (const char *block : {"1", "2"}) {
    Options options = amg_cg("{rebuild: never}");
    options.emplace_back("preconditioner.block_size", block);
    const System system = system_for(field(0), options);
    const Vector first = probed(system);
    system.load(convection(square, 100, true));
    EXPECT_FALSE(near(probed(system), first, 0.1));
    system.load(field(0));
    EXPECT_TRUE(same_bits(probed(system), first)) << block;
  }
}

TEST_P(MultigridReuse, AStructureIsRefreshedWithItsRigidMotions) {
  const Structure structure = sheet(60, 20);
  const System system = system_for(structure.a, amg_cg());
  ASSERT_TRUE(succeeds(structure.give_coordinates(system)));
  ASSERT_TRUE(steps(system, structure.a, 59));
  const std::int64_t allocations = system.integer("allocations");
  EXPECT_TRUE(steps(system, scaled(structure.a, 2.1e11), system.integer("iterations") + 2));
  EXPECT_EQ(system.integer("allocations"), allocations);
  EXPECT_EQ(system.integer("rebuilds"), 0);
}

TEST_P(MultigridReuse, AKeptHierarchyDoesNotChange) {
  const System system = system_for(field(0), amg_cg("{refresh: never, rebuild: always}"));
  ASSERT_TRUE(steps(system, field(0)));
  const Vector first = probed(system);
  for (int step = 1; step <= 3; ++step) {
    EXPECT_TRUE(steps(system, field(0.1 * step)));
    EXPECT_EQ(system.integer("preconditioner_age"), step);
    EXPECT_TRUE(same_bits(probed(system), first));
  }
  EXPECT_EQ(system.integer("setups"), 1);
  EXPECT_EQ(system.integer("rebuilds"), 0);
}

/// Returns the preconditioner's age after each of these steps.
Counts ages(const System &system, const std::vector<Csr> &matrices) {
  Counts found;
  std::int64_t allocations = 0;
  for (const Csr &a : matrices) {
    EXPECT_EQ(tenon_set_values(system, a.values.data()), TENON_OK);
    const Vector x = random_vector(rows, 1);
    EXPECT_TRUE(near(system.solved(a.times(x)), x, 1e-4));
    if (found.empty()) allocations = system.integer("allocations");
    EXPECT_EQ(system.integer("allocations"), allocations);
    found.push_back(system.integer("preconditioner_age"));
  }
  return found;
}

TEST_P(MultigridReuse, ByDefaultAHierarchyIsKeptUntilSomeRowHasChangedByHalf) {
  std::vector<Csr> growing;
  for (int step = 0; step < 8; ++step) growing.push_back(scaled(field(0), std::pow(1.2, step)));
  EXPECT_EQ(ages(system_for(field(0), {{"preset", "amg-cg"}, {"past_solutions", "0"}}), growing),
            (Counts{0, 0, 1, 2, 0, 1, 2, 0}));
  for (const Options &options : {Options{{"preset", "ilu-cg"}},
                                 {{"preset", "amg-cg"}, {"reuse.refresh", "always"}},
                                 {{"preset", "amg-cg"}, {"reuse.rebuild", "100"}},
                                 {{"preset", "amg-cg"}, {"stop.guard", "false"}}})
    EXPECT_EQ(ages(system_for(field(0), options), growing), Counts(8, 0)) << options.back().first;
}

TEST_P(MultigridReuse, ByDefaultNoHierarchyIsKeptAcrossAChangeThatLeavesTheRowsTheirSize) {
  const Options options{{"preset", "amg-cg"}, {"past_solutions", "0"}};
  const auto stored = [](double storage) {
    return mapped(field(0),
                  [=](int i, int j, double value) { return i == j ? (1 + storage) * value : value; });
  };
  EXPECT_EQ(ages(system_for(field(0), options), {stored(1e-3), stored(1e-3), stored(1.1e-3), stored(1e-4)}),
            (Counts{0, 0, 1, 0}));
  const auto divided = [](double barrier) {
    return diffusion(square, [=](Point p, Point q) { return p[0] + q[0] == 71 ? barrier : 1; });
  };
  EXPECT_EQ(ages(system_for(field(0), options), {divided(1e-3), divided(1e-3), divided(2e-3), divided(1e-5)}),
            (Counts{0, 0, 1, 0}));
  const Csr across = anisotropic(square, {1, 0.3, 0}), along = anisotropic(square, {0.3, 1, 0});
  EXPECT_EQ(ages(system_for(field(0), options), {across, across, across, along}), (Counts{0, 0, 1, 0}));
}

TEST_P(MultigridReuse, ByDefaultAHierarchyIsRefreshedOnceKeepingItHasCostAsMuch) {
  const System system = system_for(field(0), {{"preset", "amg-cg"}, {"past_solutions", "0"}});
  const auto age_after = [&](const char *rtol) {
    EXPECT_EQ(tenon_set_option(system, "stop.rtol", rtol), TENON_OK);
    EXPECT_EQ(tenon_set_values(system, field(0).values.data()), TENON_OK);
    system.solved(random_vector(rows, 1));
    return system.integer("preconditioner_age");
  };
  const Counts found{age_after("1e-3"), age_after("1e-3"), age_after("1e-3"), age_after("1e-13"),
                     age_after("1e-3")};
  EXPECT_EQ(found, (Counts{0, 0, 1, 2, 0}));
}

TEST_P(MultigridReuse, TheRebuildComesWhenThePolicySays) {
  std::vector<Csr> matrices;
  for (int step = 0; step < 7; ++step) matrices.push_back(field(0.02 * step));
  for (const auto &[reuse, expected] : {std::pair{"{rebuild: adaptive}", Counts{0, 0, 0, 0, 0, 0, 0}},
                                        {"{rebuild: never}", {0, 0, 0, 0, 0, 0, 0}},
                                        {"{rebuild: always}", {0, 1, 2, 3, 4, 5, 6}},
                                        {"{rebuild: 1}", {0, 1, 2, 3, 4, 5, 6}},
                                        {"{rebuild: 3}", {0, 0, 0, 1, 1, 1, 2}},
                                        {"{refresh: 2, rebuild: always}", {0, 0, 1, 1, 2, 2, 3}},
                                        {"{refresh: 2, rebuild: 2}", {0, 0, 0, 0, 1, 1, 1}}}) {
    SCOPED_TRACE(reuse);
    const System system = system_for(matrices[0], amg_cg(reuse));
    Counts rebuilds;
    for (const Csr &a : matrices) {
      EXPECT_TRUE(steps(system, a));
      EXPECT_TRUE(solves(system, a, few));  // A second solve with the same values causes no rebuild.
      rebuilds.push_back(system.integer("rebuilds"));
    }
    EXPECT_EQ(rebuilds, expected);
    EXPECT_EQ(system.integer("analyses"), 1);
    EXPECT_EQ(system.integer("stale_retries"), 0);
  }
}

TEST_P(MultigridReuse, BadPoliciesAreRefused) {
  const System system = system_for(tridiagonal(), amg_cg());
  for (const char *rebuild : {"sometimes", "0", "-1", "2.5", "[1, 2]"})
    EXPECT_TRUE(fails(tenon_set_option(system, "reuse.rebuild", rebuild), TENON_INVALID_CONFIG, {"rebuild"}));
}

TEST_P(MultigridReuse, OtherPreconditionersHaveNothingToRebuild) {
  const System system = system_for(tridiagonal(), {{"preset", "ilu-cg"}, {"reuse.rebuild", "always"}});
  for (const double diagonal : {4, 5}) {
    system.load(tridiagonal(diagonal));
    EXPECT_TRUE(near(system.solved(tridiagonal(diagonal).times({1, 2, 3})), {1, 2, 3}));
  }
  EXPECT_EQ(system.integer("rebuilds"), 0);
}

// The levels change in number, size and precision, so a graph that was kept would run on freed memory.
TEST_P(MultigridReuse, AfterARebuildEachMethodGivesTheBitsOfAFreshSystem) {
  const Csr dominant = mapped(field(0), [](int i, int j, double v) { return i == j ? 10 * v : v; });
  const Csr wide = diffusion(square, [](Point p, Point q) { return p[0] + q[0] > 80 ? 1e-60 : 1; });
  const std::array matrices{field(0), along_x(), dominant, wide, field(1)};
  for (const char *method : {"cg", "bicgstab", "gmres", "minres", "richardson"}) {
    const Options options{
        {"method", method}, {"preconditioner", "amg"}, {"reuse.rebuild", "always"}, {"past_solutions", "0"}};
    const System system = system_for(matrices[0], options);
    for (int step = 0; const Csr &a : matrices) {
      SCOPED_TRACE(testing::Message() << method << ", step " << step++);
      const Vector b = a.times(random_vector(rows, 1));
      system.load(a);
      EXPECT_TRUE(solves(system, a, b, 2 * few));
      EXPECT_TRUE(same_bits(system.solved(b), system_for(a, options).solved(b)));
    }
    EXPECT_EQ(system.integer("rebuilds"), 4);
  }
}

TEST_P(MultigridReuse, ARebuildForTheCallersOwnCycleReachesTheMethod) {
  const System system = system_for(along_x(), amg_cg("{rebuild: always}"));
  ASSERT_TRUE(solves(system, along_x(), few));
  system.load(along_y());
  EXPECT_TRUE(same_bits(probed(system), probed(system_for(along_y(), amg_cg()))));
  EXPECT_TRUE(solves(system, along_y(), few));
  EXPECT_EQ(system.integer("rebuilds"), 1);
}

TEST_P(MultigridReuse, AdaptiveRebuildsInTheSolveInWhichTheAnisotropyHasTurned) {
  for (const auto &[reuse, rebuilds] : {std::pair{"{refresh: always}", 1},
                                        {"{rebuild: adaptive, growth: 1000}", 0},
                                        {"{rebuild: never}", 0}}) {
    SCOPED_TRACE(reuse);
    const System system = system_for(along_x(), amg_cg(reuse));
    ASSERT_TRUE(steps(system, along_x()));
    for (const double factor : {1, 2}) {
      EXPECT_TRUE(steps(system, scaled(along_y(), factor), many));
      EXPECT_EQ(system.integer("iterations") < few, rebuilds > 0);
      EXPECT_EQ(system.integer("rebuilds"), rebuilds);
      EXPECT_EQ(system.integer("stale_retries"), rebuilds);
    }
  }
}

TEST_P(MultigridReuse, AMildSlowdownRebuildsOnlyForTheNextValues) {
  const System system = system_for(field(0), amg_cg());
  ASSERT_TRUE(steps(system, field(0)));
  const Csr turned = anisotropic(square, {1, 0.03, 0});
  ASSERT_TRUE(steps(system, turned, many));
  EXPECT_EQ(system.integer("rebuilds"), 0);
  EXPECT_TRUE(steps(system, scaled(turned, 2)));
  EXPECT_EQ(system.integer("rebuilds"), 1);
  EXPECT_EQ(system.integer("stale_retries"), 0);
}

TEST_P(MultigridReuse, TheFirstLongTimeStepGetsAHierarchyOfItsOwn) {
  const auto with_step = [](double step) {
    return mapped(field(0), [=](int i, int j, double v) { return i == j ? v + 1 / step : v; });
  };
  const System system = system_for(with_step(1e-3), amg_cg());
  ASSERT_TRUE(finds_x(system, with_step(1e-3), 4));
  ASSERT_EQ(system.integer("preconditioner.levels"), 1);
  system.load(with_step(1e6));
  EXPECT_TRUE(finds_x(system, with_step(1e6), few));
  EXPECT_GT(system.integer("preconditioner.levels"), 2);
}

TEST_P(MultigridReuse, ASlowSolveOnAKeptHierarchyCallsOnlyForARefresh) {
  const System system = system_for(field(0), amg_cg("{refresh: adaptive}"));
  ASSERT_TRUE(steps(system, field(0)));
  ASSERT_TRUE(steps(system, field(1.5), many));
  EXPECT_EQ(system.integer("preconditioner_age"), 1);
  EXPECT_TRUE(steps(system, field(1.6)));
  EXPECT_EQ(system.integer("setups"), 2);
  EXPECT_EQ(system.integer("rebuilds"), 0);
}

/// Returns a matrix in which a block of cells and some single cells are fixed, as if they had run dry.
Csr partly_fixed(double sign, bool keep_columns) {
  const auto is_dry = [](int row) { return row % 53 == 0 || (row % square[0] < 30 && row / square[0] < 40); };
  return with_fixed(scaled(field(0), sign), is_dry, keep_columns);
}

TEST_P(MultigridReuse, ARefreshCopesWithRowsThatBecomeFixed) {
  for (const double sign : {1, -1}) {
    for (const bool keep_columns : {false, true}) {
      SCOPED_TRACE(testing::Message() << "sign " << sign << ", columns " << keep_columns);
      const System system = system_for(field(0), amg_cg("{rebuild: never}"));
      EXPECT_TRUE(steps(system, scaled(field(0), sign)));
      EXPECT_TRUE(steps(system, partly_fixed(sign, keep_columns)));
      EXPECT_TRUE(steps(system, scaled(field(0), sign)));
      EXPECT_EQ(system.integer("rebuilds"), 0);
    }
  }
}

TEST_P(MultigridReuse, RowsThatBecomeFreeCostOneSlowSolveAtMost) {
  const Csr identity = with_fixed(field(0), [](int) { return true; }, false);
  for (const Csr &first : {partly_fixed(-1, true), partly_fixed(-1, false), identity}) {
    const System system = system_for(first, amg_cg());
    EXPECT_TRUE(steps(system, first));
    EXPECT_TRUE(steps(system, scaled(field(0), -1), many));
    EXPECT_TRUE(steps(system, scaled(field(0.1), -1)));
    EXPECT_EQ(system.integer("rebuilds"), 1);
  }
}

TEST_P(MultigridReuse, AFailureOnAKeptOrRefreshedHierarchyRebuildsAndTriesAgain) {
  const Vector b = random_vector(rows, 1);
  for (const char *reuse : {"{rebuild: never}", "{refresh: never, rebuild: never}", "{rebuild: adaptive}"}) {
    SCOPED_TRACE(reuse);
    Options options = amg_cg(reuse);
    options.emplace_back("stop.max_iterations", std::to_string(few));
    const System system = system_for(along_x(), options);
    ASSERT_TRUE(steps(system, along_x()));
    EXPECT_TRUE(steps(system, along_y()));
    EXPECT_TRUE(same_bits(system.solved(b), system_for(along_y(), options).solved(b)));
    EXPECT_TRUE(steps(system, along_y()));
    EXPECT_EQ(system.integer("stale_retries"), 1);
    EXPECT_EQ(system.integer("rebuilds"), 1);
  }
}

TEST_P(MultigridReuse, ACapThatANewHierarchyReachesTooIsRetriedOnlyOnAKeptOne) {
  for (const auto &[refresh, retries] : {std::pair{"always", 0}, {"never", 1}}) {
    SCOPED_TRACE(refresh);
    const System system = system_for(
        field(0), {{"preset", "amg-cg"}, {"stop.max_iterations", "2"}, {"reuse.refresh", refresh}});
    for (const int step : {0, 1}) {
      system.load(field(step));
      Vector x(rows);
      EXPECT_TRUE(fails(system.solve(Vector(rows, 1), x), TENON_NOT_CONVERGED));
      EXPECT_EQ(system.integer("stale_retries"), step * retries);
      EXPECT_EQ(system.integer("rebuilds"), step * retries);
    }
  }
}

TEST_P(MultigridReuse, AHierarchyThatFailedIsRebuiltOnceOtherValuesSucceed) {
  const Csr indefinite =
      mapped(anisotropic(square, {1, 1, 0}), [](int i, int j, double v) { return i == j ? v - 0.5 : v; });
  const System system = system_for(
      indefinite, {{"method", "gmres"}, {"preconditioner", "amg"}, {"stop.max_iterations", "300"}});
  Vector x(rows);
  ASSERT_EQ(system.solve(Vector(rows, 1), x), TENON_NOT_CONVERGED);
  EXPECT_TRUE(steps(system, along_x(), many));
  EXPECT_TRUE(steps(system, along_x()));
  EXPECT_EQ(system.integer("rebuilds"), 1);
}

TEST_P(MultigridReuse, AZeroDiagonalIsNamedAndNewValuesMendIt) {
  const Csr broken =
      mapped(field(0), [](int i, int j, double v) { return i == j && i % 1234 == 777 ? 0 : v; });
  Vector x(rows);
  const Vector b(rows, 1);
  EXPECT_TRUE(fails(system_for(without_zeros(broken), amg_cg()).solve(b, x), TENON_ZERO_PIVOT, {"row 777"}));
  for (const char *reuse : {"{rebuild: adaptive}", "{rebuild: never}", "{rebuild: always}"}) {
    const System system = system_for(broken, amg_cg(reuse));
    for (const int round : {0, 1}) {  // The failure comes in the first set-up, and then in a later one.
      SCOPED_TRACE(testing::Message() << reuse << ", round " << round);
      system.load(broken);
      EXPECT_TRUE(fails(system.solve(b, x), TENON_ZERO_PIVOT, {"row 777"}));
      EXPECT_TRUE(fails(tenon_precondition(system, b.data(), x.data()), TENON_ZERO_PIVOT, {"row 777"}));
      EXPECT_TRUE(steps(system, field(round)));
    }
  }
}

TEST_P(MultigridReuse, ANewPatternGetsANewHierarchy) {
  const System system = system_for(field(0), amg_cg("{refresh: never, rebuild: never}"));
  for (const Csr &a : {field(0), make_problem("poisson3d:17"), tridiagonal(), field(1)}) {
    system.load(a);
    EXPECT_TRUE(solves(system, a, few));
    EXPECT_TRUE(same_bits(probed(system), probed(system_for(a, amg_cg()))));
  }
}

TEST_P(MultigridReuse, EachMemberOfABatchGetsItsOwnHierarchy) {
  const Csr no_diagonal = mapped(field(0), [](int i, int j, double v) { return i == j ? 0 : v; });
  const std::array members{along_x(), along_y(), no_diagonal, scaled(field(1), -1)};
  constexpr int count = members.size(), broken = 2;
  const Vector b = random_vector(rows, 1);
  Vector values, all_b, x(count * rows);
  for (const Csr &a : members) {
    values.insert(values.end(), a.values.begin(), a.values.end());
    all_b.insert(all_b.end(), b.begin(), b.end());
  }
  Indices statuses(count), iterations(count);
  const System system = system_for(field(0), amg_cg("{refresh: never, rebuild: never}"));
  EXPECT_TRUE(fails(tenon_solve_batch(system, count, values.data(), std::ssize(values) / count, all_b.data(),
                                      rows, x.data(), rows, statuses.data(), iterations.data(), nullptr),
                    TENON_ZERO_PIVOT));
  for (int m = 0; m < count; ++m) {
    EXPECT_EQ(statuses[m], m == broken ? TENON_ZERO_PIVOT : TENON_OK) << m;
    if (m == broken) continue;
    const Vector own(x.begin() + m * rows, x.begin() + (m + 1) * rows);
    EXPECT_LE(members[m].relative_residual(b, own), 1.01e-8) << m;
    EXPECT_LE(iterations[m], few) << m;
    EXPECT_TRUE(same_bits(own, system_for(members[m], amg_cg()).solved(b))) << m;
  }
}

TEST_P(MultigridReuse, TheBitsAreTheSameOverRunsAndThreadCounts) {
  const int threads = omp_get_max_threads();
  for (const Structure &given : {Structure{make_problem("aquifer3d:33"), 0, {}},
                                 Structure{convection({140, 140, 1}, 100, false), 0, {}}, sheet(130, 70),
                                 Structure{truss({24, 14, 14}).a, 0, {}}}) {
    const Csr &a = given.a, next = mapped(a, [](int i, int j, double v) { return i == j ? 1.001 * v : v; });
    const Vector b = random_vector(a.rows, 1);
    std::vector<Vector> first;
    for (const int count : {1, 3, 2}) {
      omp_set_num_threads(count);
      const System system = system_for(a, {{"preset", "amg-bicgstab"}, {"stop.iterations", "2"}});
      EXPECT_TRUE(given.xyz.empty() || succeeds(given.give_coordinates(system)));
      std::vector results{probed(system), system.solved(b)};
      system.load(next);
      results.push_back(system.solved(b));
      if (first.empty()) first = results;
      EXPECT_LT(next.relative_residual(b, results.back()), 0.5);
      for (std::size_t k = 0; k < results.size(); ++k)
        EXPECT_TRUE(same_bits(results[k], first[k]))
            << a.rows << " rows, " << count << " threads, result " << k;
    }
  }
  omp_set_num_threads(threads);
}

}  // namespace
}  // namespace tenon::test
