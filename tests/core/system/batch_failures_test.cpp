// Tests that a member of a batch which fails leaves the others alone.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "tests/core/system/batch_members.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(BatchFailures);

constexpr int bad = 4;

/// Solves a batch before and after spoil(members) changes member `bad`, and returns the changed batch.
template <class Spoil>
Members<> with_one_bad(const System &system, Spoil spoil) {
  Members<> sound(9);
  std::ranges::fill(sound.x, 0.5);
  Members<> members = sound;
  EXPECT_TRUE(sound.solved_by(system));
  spoil(members);
  const int status = members.solve(system);
  EXPECT_GT(status, 0);
  EXPECT_TRUE(fails(status, members.statuses[bad], {"1 of 9", "number 4"}));
  EXPECT_EQ(system.integer("batch_failures"), 1);
  for (int m = 0; m < 9; ++m) {
    if (m == bad) continue;
    EXPECT_TRUE(members.is_solved(m));
    EXPECT_TRUE(same_bits(members.x_of(m), sound.x_of(m))) << "member " << m;
    EXPECT_EQ(members.iterations[m], sound.iterations[m]) << "member " << m;
  }
  return members;
}

/// Lists each block method with Jacobi, and one solver that takes the members in turn.
std::vector<Options> preconditioned_solvers() {
  std::vector<Options> solvers{ilu_cg};
  for (const char *method : block_methods)
    solvers.push_back({{"method", method}, {"preconditioner", "jacobi"}});
  return solvers;
}

TEST_P(BatchFailures, AGuessThatWasNeverSetCountsAsZero) {
  for (const Options &options : preconditioned_solvers()) {
    Members<> members(3);
    members.x[1] = nan;
    members.x[members.x_leading] = 1e200;
    EXPECT_TRUE(members.solved_by(with_pattern(device(), options)));
  }
}

TEST_P(BatchFailures, NanOrInfInOneMemberLeavesItsXAlone) {
  for (const Options &options : preconditioned_solvers()) {
    const System system = with_pattern(device(), options);
    ASSERT_TRUE(succeeds(tenon_set_option(system, "start", "guess")));
    for (const double poison : {nan, std::numeric_limits<double>::infinity()}) {
      for (const auto array : {&Members<>::values, &Members<>::b, &Members<>::x}) {
        SCOPED_TRACE(testing::Message() << options[0].second << ", " << poison);
        Vector guess;
        const Members<> members = with_one_bad(system, [&](Members<> &each) {
          (each.*array)[(each.*array).size() / 9 * bad + 1] = poison;
          guess = each.x_of(bad);
        });
        EXPECT_EQ(members.statuses[bad], TENON_NOT_FINITE);
        EXPECT_EQ(members.iterations[bad], 0);
        EXPECT_FALSE(std::isfinite(members.residuals[bad]));
        EXPECT_TRUE(same_bits(members.x_of(bad), guess));
      }
    }
  }
}

TEST_P(BatchFailures, AZeroDiagonalFailsOneMember) {
  for (const Options &options : preconditioned_solvers()) {
    SCOPED_TRACE(options[0].second);
    const Members<> members =
        with_one_bad(with_pattern(device(), options), [](Members<> &each) { each.value(bad, 0, 0) = 0; });
    EXPECT_TRUE(fails(members.statuses[bad], TENON_ZERO_PIVOT, {"row 0"}));
    EXPECT_EQ(members.x_of(bad), Vector(grid().rows, 0.5));
  }
}

TEST_P(BatchFailures, ASingularMemberEndsNoWorseThanItsGuess) {
  for (const char *method : block_methods) {
    SCOPED_TRACE(method);
    double at_first = 0;
    const System system = with_pattern(device(), {{"method", method}, {"stop.max_iterations", "300"}});
    const Members<> members = with_one_bad(system, [&](Members<> &each) {
      for (const int j : {0, 1, 5}) each.value(bad, 0, j) = each.value(bad, j, 0) = 0;
      at_first = each.relative_residual(bad);
    });
    const double residual = members.relative_residual(bad);
    EXPECT_NEAR(members.residuals[bad], residual, 1e-6 * residual);
    EXPECT_TRUE(members.statuses[bad] == TENON_NOT_CONVERGED || residual <= at_first) << residual;
    EXPECT_EQ(system.integer("batch_in_turn") == 0, members.statuses[bad] == TENON_NOT_CONVERGED);
  }
}

TEST_P(BatchFailures, AHardMemberAloneReachesTheCap) {
  const System system = with_pattern(device(), {{"method", "cg"}, {"stop.max_iterations", "16"}});
  const Members<> members = with_one_bad(system, [](Members<> &each) {
    for (int i = 0; i < grid().rows; ++i) each.value(bad, i, i) += i * i;
  });
  EXPECT_TRUE(fails(members.statuses[bad], TENON_NOT_CONVERGED, {"cap"}));
  EXPECT_EQ(members.iterations[bad], 16);
  EXPECT_GT(members.relative_residual(bad), 1e-8);
  EXPECT_NEAR(members.residuals[bad], members.relative_residual(bad), 1e-12);
}

TEST_P(BatchFailures, TheCallReturnsTheFirstFailure) {
  const System system = with_pattern(device(), jacobi_cg);
  for (const auto &[zero, poisoned] : {std::pair{0, 5}, {5, 0}}) {
    Members<> members(6);
    members.value(zero, 2, 2) = 0;
    members.value(poisoned, 2, 2) = nan;
    EXPECT_TRUE(fails(members.solve(system), zero == 0 ? TENON_ZERO_PIVOT : TENON_NOT_FINITE,
                      {"2 of 6", "number 0", zero == 0 ? "row 2" : "NaN"}));
    EXPECT_EQ(members.statuses[zero], TENON_ZERO_PIVOT);
    EXPECT_EQ(members.statuses[poisoned], TENON_NOT_FINITE);
    EXPECT_EQ(system.integer("batch_in_turn"), 2);
  }
}

TEST_P(BatchFailures, OnlyTheMembersThatFailTakeTheFallback) {
  const TemporaryFile file(
      "version: 1\nsolvers:\n"
      "  default: {preset: jacobi-cg, stop: {max_iterations: 16}, fallback: [rescue]}\n"
      "  rescue: {method: qr}\n");
  const System system({{"device", device()}}, file.path());
  ASSERT_TRUE(succeeds(system.set_pattern(grid())));
  Members<> members(9);
  members.value(2, 3, 3) = 0;
  // Member 6 becomes strongly indefinite.
  for (int i = 0; i < grid().rows; ++i) members.value(6, i, i) = 0.05 * std::cos(i);
  EXPECT_TRUE(members.solved_by(system));
  EXPECT_EQ(system.integer("batch_in_turn"), 2);
  EXPECT_EQ(system.integer("batch_failures"), 0);
}

}  // namespace
}  // namespace tenon::test
