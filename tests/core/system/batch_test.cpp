// Tests batches, in which one call solves many systems with the same pattern.
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "tests/core/system/batch_members.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(Batch);

TEST_P(Batch, ThousandsAreSolvedTogetherByEachMethod) {
  for (const char *method : block_methods) {
    const Members<> fresh(3001, kind_for(method));
    for (const char *preconditioner : {"none", "jacobi"}) {
      SCOPED_TRACE(testing::Message() << method << " with " << preconditioner);
      const System system = with_pattern(device(), {{"method", method}, {"preconditioner", preconditioner}});
      Members<> members = fresh;
      EXPECT_TRUE(members.solved_by(system));
      EXPECT_EQ(system.integer("batch_size"), 3001);
      EXPECT_EQ(system.integer("batch_failures"), 0);
      EXPECT_EQ(system.integer("batch_in_turn"), 0);
    }
  }
}

TEST_P(Batch, EachTypeIsSolvedTogetherByEachMethod) {
  for (const char *method : block_methods) {
    SCOPED_TRACE(method);
    const System system = with_pattern(device(), {{"method", method}, {"preconditioner", "jacobi"}});
    for_each_type([&]<class T>(T) {
      EXPECT_TRUE(Members<T>(40, kind_for(method)).solved_by(system));
      EXPECT_EQ(system.integer("batch_in_turn"), 0);
    });
  }
}

TEST_P(Batch, MembersMayHaveOneRowOrMoreThanABlockHasThreads) {
  for (const Csr &a : {dense({{1}}), tridiagonal(), make_problem("poisson2d:37")}) {
    for (const char *method : block_methods) {
      const System system = with_pattern(device(), {{"method", method}, {"preconditioner", "jacobi"}}, a);
      EXPECT_TRUE(Members<>(5, kind_for(method), 0, a).solved_by(system)) << method << ", " << a.rows;
      EXPECT_EQ(system.integer("batch_in_turn"), 0) << method << ", " << a.rows;
    }
  }
}

TEST_P(Batch, AMemberTakesAsManyIterationsAsOnItsOwn) {
  for (Options options : std::vector<Options>{{{"method", "cg"}},
                                              {{"method", "cocg"}},
                                              {{"method", "bicgstab"}},
                                              {{"method", "minres"}},
                                              {{"method", "{type: gmres, restart: 3}"}},
                                              {{"method", "{type: richardson, damping: 0.5}"}}}) {
    SCOPED_TRACE(options[0].second);
    options.emplace_back("preconditioner", "jacobi");
    Members<> members(4);
    // An uneven diagonal makes Jacobi matter.
    for (int m = 0; m < members.count; ++m) members.value(m, m, m) = 1000;
    ASSERT_TRUE(members.solved_by(with_pattern(device(), options)));
    for (int m = 0; m < members.count; ++m) {
      Csr own = grid();
      std::copy_n(&members.value(m, 0, 0), own.values.size(), own.values.begin());
      const System alone = system_for(own, options);
      EXPECT_TRUE(near(members.x_of(m), alone.solved(members.b_of(m)), 1e-6));
      EXPECT_LE(std::abs(members.iterations[m] - alone.integer("iterations")), 1);
    }
  }
}

TEST_P(Batch, OtherSolversTakeTheMembersInTurn) {
  for (const Options &options : std::vector<Options>{
           {{"method", "direct"}}, {{"method", "lsqr"}}, {{"method", "gmres"}, {"preconditioner", "ilu0"}}}) {
    SCOPED_TRACE(options[0].second);
    const System system = with_pattern(device(), options);
    for_each_type([&]<class T>(T) {
      Members<T> members(12, Kind::general, 1);
      EXPECT_TRUE(members.solved_by(system));
      EXPECT_EQ(system.integer("batch_in_turn"), 12);
      EXPECT_EQ(members.iterations.back() == 0, options[0].second == "direct");
    });
  }
}

TEST_P(Batch, QrTakesTheMembersTogetherOnAGpu) {
  const System system = with_pattern(device(), {{"method", "qr"}});
  for_each_type([&]<class T>(T) {
    for (const int count : {2, 300, 7, 33, 2}) {
      Members<T> members(count, Kind::general, 1);
      EXPECT_TRUE(members.solved_by(system));
      EXPECT_EQ(system.integer("batch_in_turn"), device() == "cuda" ? 0 : count) << count;
    }
  });
}

TEST_P(Batch, QrGivesEachMemberTheAnswerForItsOwnRank) {
  Members<> members(5, Kind::general, 0, dense({{1, 1}, {1, 1}}));
  members.values = {1e30, 0, 1e-30, 1e-30, 0.1, 0.3, 0.7, 2.1, 1, 1, 1, 1, nan, 1, 1, 1, 0, 2, 3, 0};
  members.b = {1e30, 3e-30, 1, 7, 1, 3, 1, 1, 4, 3};
  const System system = with_pattern(device(), {{"method", "qr"}}, members.a);
  EXPECT_TRUE(fails(members.solve(system), TENON_SINGULAR, {"2 of 5", "number 2", "inconsistent"}));
  EXPECT_EQ(members.statuses, (Indices{TENON_OK, TENON_OK, TENON_SINGULAR, TENON_NOT_FINITE, TENON_OK}));
  EXPECT_TRUE(near(members.x, {1, 2, 1, 3, 1, 1, 0, 0, 1, 2}, 1e-5));
  EXPECT_EQ(system.integer("batch_in_turn"), device() == "cuda" ? 3 : 5);
}

TEST_P(Batch, TallMembersGetTheirLeastSquaresSolutions) {
  Csr tall = ragged(std::vector(12, 3), 5, 1);
  for (const char *method : {"qr", "lsqr"}) {
    Members<> members(6, Kind::general, 0, tall);
    const System system = with_pattern(device(), {{"method", method}}, tall);
    ASSERT_TRUE(succeeds(members.solve(system)));
    EXPECT_EQ(system.integer("batch_in_turn"), device() == "cuda" && method == std::string("qr") ? 0 : 6);
    for (int m = 0; m < members.count; ++m) {
      std::copy_n(&members.values[m * members.values_leading], tall.values.size(), tall.values.begin());
      EXPECT_LE(normal_residual(tall, members.b_of(m), members.x_of(m)), 1e-8) << method;
      EXPECT_NEAR(members.residuals[m], members.relative_residual(m), 1e-12) << method;
    }
  }
}

TEST_P(Batch, MembersWithANullSpaceAreSolved) {
  const Csr a = dense({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}});
  Members<> members(2, Kind::hermitian, 0, a);
  members.values = {1, -1, -1, 2, -1, -1, 1, 2, -2, -2, 4, -2, -2, 2};
  members.b = {1, 0, -1, -6, 12, -6};
  EXPECT_TRUE(members.solved_by(with_pattern(device(), with(jacobi_cg, {{"null_space", "constant"}}), a)));
  EXPECT_TRUE(near(members.x, {1, 0, -1, -1, 2, -1}, 1e-7));
}

TEST_P(Batch, EachMemberStartsFromItsOwnGuess) {
  for (const Options &options : {jacobi_cg, ilu_cg}) {
    const System system = with_pattern(device(), options);
    // The guard is turned off, since it improves even a good guess.
    ASSERT_TRUE(succeeds(tenon_set_option(system, "stop.guard", "false")));
    Members<> members(6, Kind::hermitian, 1);
    ASSERT_TRUE(members.solved_by(system));
    const Members<> first = members;
    members.x[members.x_leading] += 1e-5;
    ASSERT_TRUE(members.solved_by(system));
    EXPECT_GT(members.iterations[1], 0);
    EXPECT_LT(members.iterations[1], first.iterations[1]);
    for (const int m : {0, 2, 5}) {
      EXPECT_EQ(members.iterations[m], 0);
      EXPECT_TRUE(same_bits(members.x_of(m), first.x_of(m)));
    }

    ASSERT_TRUE(succeeds(tenon_set_option(system, "start", "zero")));
    members.x[0] = nan;
    ASSERT_TRUE(members.solved_by(system));
    EXPECT_TRUE(same_bits(members.x, first.x));
  }
}

TEST_P(Batch, MembersMayDifferInScale) {
  for (const char *method : block_methods) {
    const System system = with_pattern(device(), {{"method", method}, {"preconditioner", "jacobi"}});
    Members<> members(3, kind_for(method));
    for (int i = 0; i < grid().rows; ++i) {
      members.b[i] *= 1e-120;
      members.b[members.b_leading + i] *= 1e120;
      members.b[2 * members.b_leading + i] = 0;
    }
    ASSERT_TRUE(succeeds(members.solve(system))) << method;
    EXPECT_TRUE(members.is_solved(0)) << method;
    EXPECT_TRUE(members.is_solved(1)) << method;
    EXPECT_EQ(members.x_of(2), Vector(grid().rows)) << method;
    EXPECT_EQ(members.residuals[2], 0) << method;
  }
}

TEST_P(Batch, TolerancesHoldForEachMember) {
  for (const char *method : block_methods) {
    SCOPED_TRACE(method);
    const auto under = [&](const char *rule, double guess) {
      Members<> members(8, kind_for(method));
      std::ranges::fill(members.x, guess);
      const System system = with_pattern(device(), {{"method", method}, {"stop", rule}});
      EXPECT_TRUE(succeeds(members.solve(system))) << rule;
      EXPECT_EQ(system.integer("batch_in_turn"), 0) << rule;
      return members;
    };
    const Members<> loose = under("{rtol: 1e-3}", 0), absolute = under("{norm: max, atol: 1e-3}", 0),
                    reduced = under("{reduction: 1e-4}", 1000), settled = under("{max_change: 1e-7}", 0);
    Members<> start(8, kind_for(method));
    std::ranges::fill(start.x, 1000);
    EXPECT_TRUE(under("{rtol: 1e-13}", 0).are_solved(1e-13));
    EXPECT_TRUE(loose.are_solved(1e-3));
    EXPECT_TRUE(settled.are_solved(1e-6));
    for (int m = 0; m < 8; ++m) {
      EXPECT_GT(loose.relative_residual(m), 1e-6);
      for (const Number r : absolute.residual(m)) EXPECT_LE(std::abs(r), 1e-3);
      EXPECT_GT(absolute.relative_residual(m), 1e-8);
      EXPECT_LE(reduced.relative_residual(m), 1e-4 * start.relative_residual(m));
      EXPECT_GT(reduced.relative_residual(m), 1e-4);
    }
  }
}

TEST_P(Batch, CountsOfIterationsHoldForEachMember) {
  for (const char *method : block_methods) {
    for (const auto &[rule, status] : {std::pair{"{iterations: 3}", TENON_OK},
                                       {"{rtol: 0.9, min_iterations: 3}", TENON_OK},
                                       {"{max_iterations: 3}", TENON_NOT_CONVERGED}}) {
      SCOPED_TRACE(testing::Message() << method << ", " << rule);
      const System system = with_pattern(device(), {{"method", method}, {"stop", rule}});
      Members<> members(8, kind_for(method));
      EXPECT_TRUE(fails(members.solve(system), status));
      EXPECT_EQ(members.statuses, Indices(8, status));
      EXPECT_EQ(members.iterations, Indices(8, 3));
      EXPECT_EQ(system.integer("batch_in_turn"), 0);
      EXPECT_NEAR(members.residuals[7], members.relative_residual(7), 1e-13);
      EXPECT_LT(members.relative_residual(7), 0.1);
    }
  }
}

TEST_P(Batch, AnUnreachableToleranceEndsAtTheAccuracyLimit) {
  Members<> members(4);
  EXPECT_TRUE(fails(members.solve(with_pattern(device(), with(jacobi_cg, {{"stop.rtol", "1e-30"}}))),
                    TENON_ACCURACY_LIMIT, {"4 of 4"}));
  EXPECT_EQ(members.statuses, Indices(4, TENON_ACCURACY_LIMIT));
  for (int m = 0; m < 4; ++m) EXPECT_LE(members.relative_residual(m), 1e-14);
}

TEST_P(Batch, AKeptPreconditionerDoesNotTieTheMembersTogether) {
  const System system = with_pattern(device(), with(ilu_cg, {{"reuse.refresh", "never"}}));
  const Members<> members = with_one_bad(system, [](Members<> &each) {
    for (const int j : {0, 1, 5}) each.value(bad, 0, j) = each.value(bad, j, 0) = 0;
  });
  EXPECT_EQ(members.statuses[bad], TENON_ZERO_PIVOT);
}

TEST_P(Batch, TheSystemsOwnValuesAreNeitherNeededNorChanged) {
  const Vector b = random_vector(grid().rows, 1);
  for (const Options &options : {jacobi_cg, ilu_cg}) {
    const System system = with_pattern(device(), options);
    EXPECT_TRUE(Members<>(5).solved_by(system));
    Vector x(b.size());
    EXPECT_TRUE(fails(system.solve(b, x), TENON_OUT_OF_ORDER, {"no values"}));

    system.load(grid());
    x = system.solved(b);
    EXPECT_LE(grid().relative_residual(b, x), 1e-8);
    EXPECT_TRUE(Members<>(5).solved_by(system));
    EXPECT_TRUE(Members<std::complex<float>>(5).solved_by(system));
    EXPECT_TRUE(same_bits(system.solved(b), x));
    EXPECT_EQ(system.integer("setups"), 1);
  }
}

TEST_P(Batch, ItFollowsNewOptionsAndPatterns) {
  const System system = with_pattern(device(), jacobi_cg);
  EXPECT_TRUE(Members<>(5).solved_by(system));
  ASSERT_TRUE(succeeds(tenon_set_option(system, "stop.rtol", "1e-13")));
  EXPECT_TRUE(Members<>(50).solved_by(system, 1e-13));
  ASSERT_TRUE(succeeds(system.set_pattern(tridiagonal())));
  EXPECT_TRUE(Members<>(5, Kind::hermitian, 0, tridiagonal()).solved_by(system, 1e-13));
  EXPECT_EQ(system.integer("batch_in_turn"), 0);
  ASSERT_TRUE(succeeds(tenon_set_option(system, "preconditioner", "ilu0")));
  EXPECT_TRUE(Members<>(5, Kind::hermitian, 0, tridiagonal()).solved_by(system, 1e-13));
  EXPECT_EQ(system.integer("batch_in_turn"), 5);
}

TEST_P(Batch, AllMembersShareTheCallersFactors) {
  const System system = with_pattern(device(), {{"method", "gmres"}, {"preconditioner", "factors"}});
  expect_refused(system, Members<>(3), TENON_OUT_OF_ORDER, "tenon_set_factors");
  const System factors = system_for(grid(), {});
  ASSERT_TRUE(succeeds(tenon_set_factors(system, factors, factors, TENON_SHARED_DIAGONAL)));
  EXPECT_TRUE(Members<>(3).solved_by(system));
}

TEST_P(Batch, TheBitsDependNeitherOnThreadsNorOnTheOtherMembers) {
  const int threads = omp_get_max_threads();
  for (const Options &options : preconditioned_solvers()) {
    const auto solved = [&](int count, int thread_count) {
      omp_set_num_threads(thread_count);
      Members<> members(count);
      EXPECT_TRUE(members.solved_by(with_pattern(device(), options)));
      return members;
    };
    const Members<> first = solved(200, 1);
    EXPECT_TRUE(same_bits(solved(200, 3).x, first.x)) << options[0].second;
    EXPECT_TRUE(same_bits(solved(2, 2).x_of(1), first.x_of(1))) << options[0].second;
  }
  omp_set_num_threads(threads);
}

TEST_P(Batch, ASecondCallAllocatesNothing) {
  for (const Options &options : preconditioned_solvers()) {
    const System system = with_pattern(device(), options);
    const std::int64_t before = system.integer("allocations");
    ASSERT_TRUE(Members<>(30, Kind::hermitian, 1).solved_by(system));
    const std::int64_t allocations = system.integer("allocations");
    EXPECT_GT(allocations, before);
    for (const int count : {30, 7}) ASSERT_TRUE(Members<>(count, Kind::hermitian, 1).solved_by(system));
    EXPECT_EQ(system.integer("allocations"), allocations) << options[0].second;
  }
}

}  // namespace
}  // namespace tenon::test
