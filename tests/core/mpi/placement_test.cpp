// Tests the choice between gathering and distributing, and hypre on the leaders of several groups.
#include <sys/resource.h>

#include "tests/core/mpi/share.hpp"
#include "tests/support/hidden_errors.hpp"

namespace tenon::test {
namespace {

TEST(RankPlacement, AutoGathersUnlessTheOptionsAreHypres) {
  const Csr a = make_problem("poisson2d:20");
  const Share share(a, Split::uneven);
  const Vector exact = random_vector(a.rows, 1);
  for (const auto &[preconditioner, placement, reason] :
       {std::tuple{"amg", "gather", "fits its leader"},
        {"sgs", "gather", "sgs"},
        {"{type: amg, aggressive_levels: 1}", "distribute", "hypre's own"},
        {"{type: amg, coarsening: pmis}", "distribute", "hypre's own"}}) {
    const System system =
        distributed(share, a, {{"placement", "auto"}, {"method", "cg"}, {"preconditioner", preconditioner}});
    EXPECT_TRUE(near(solved(system, share, a.times(exact)), exact, 1e-5));
    EXPECT_EQ(system.text("placement"), placement);
    EXPECT_TRUE(contains(system.text("placement_reason"), reason));
  }
}

// The sequential MUMPS has stubs of MPI's calls, and neither side may get the other's.
TEST(RankPlacement, ALeaderPivotsAnIndefiniteMatrixBesideTheCallersMpi) {
  const Csr a = mapped(make_problem("poisson2d:20"),
                       [](int i, int j, double value) { return i == j ? 1e-9 + i % 2 * 9 : value; });
  const Share share(a, Split::uneven);
  const Vector exact = random_vector(a.rows, 1);
  const System system =
      distributed(share, a, {{"placement", "gather"}, {"method", "direct"}, {"device", "cpu"}});
  EXPECT_TRUE(near(solved(system, share, a.times(exact)), exact, 1e-6));
  EXPECT_EQ(system.text("method.pivoting"), "threshold");
  EXPECT_TRUE(fails_on_all(tenon_set_up(system), TENON_UNSUPPORTED, {"tenon_set_up"}));
}

TEST(RankPlacement, AnOptionMayChangeItOnceTheValuesAreSet) {
  const Csr a = make_problem("poisson2d:20");
  const Share share(a, Split::scattered);
  const Vector exact = random_vector(a.rows, 2);
  const System system = distributed(share, a, {{"placement", "auto"}, {"preset", "amg-cg"}});
  double factor = 1;
  for (const auto &[key, value, placement] : {std::tuple{"stop.rtol", "1e-10", "gather"},
                                              {"preconditioner.aggressive_levels", "1", "distribute"},
                                              {"placement", "gather", "gather"},
                                              {"placement", "distribute", "distribute"}}) {
    EXPECT_EQ(tenon_set_option(system, key, value), TENON_OK) << tenon_last_error();
    EXPECT_EQ(system.text("placement"), placement);
    for (int step = 0; step < 2; ++step) {
      EXPECT_TRUE(near(solved(system, share, scaled(a, factor).times(exact)), exact, 1e-7)) << key;
      EXPECT_EQ(tenon_set_values(system, share.values_of(scaled(a, ++factor)).data()), TENON_OK);
    }
  }
}

TEST(RankPlacement, AGatheredSystemTakesOtherPatternsAndKeepsTheAnalysisOfAnEqualOne) {
  const System system = distributed({{"placement", "gather"}, {"preset", "amg-cg"}});
  for (const auto &[problem, split, analyses] : {std::tuple{"poisson2d:20", Split::even, 1},
                                                 {"poisson2d:20", Split::even, 1},
                                                 {"poisson2d:20", Split::reversed, 1},
                                                 {"mesh3d:8", Split::scattered, 2}}) {
    const Csr a = make_problem(problem);
    const Share share(a, split);
    const Vector exact = random_vector(a.rows, 3);
    EXPECT_EQ(share.set_pattern(system), TENON_OK);
    EXPECT_EQ(tenon_set_values(system, share.values_of(a).data()), TENON_OK);
    EXPECT_TRUE(near(solved(system, share, a.times(exact)), exact, 1e-5));
    EXPECT_EQ(system.integer("analyses"), analyses);
  }
}

TEST(RankPlacement, OnlyWhatTheSystemHoldsNowKeepsItFromHypre) {
  const Csr a = make_problem("poisson2d:20");
  const Share share(a, Split::even);
  const Vector exact = random_vector(a.rows, 4), ones(share.rows.size(), 1), bad(ones.size(), nan);
  Vector y = ones;
  const System system = distributed(share, a, {{"placement", "auto"}, {"preset", "amg-cg"}});
  EXPECT_EQ(tenon_set_null_space(system, 1, ones.data(), 0), TENON_OK) << tenon_last_error();
  EXPECT_TRUE(
      fails_on_all(tenon_set_option(system, "placement", "distribute"), TENON_UNSUPPORTED, {"null vectors"}));
  EXPECT_EQ(tenon_set_null_space(system, 0, nullptr, 0), TENON_OK);
  EXPECT_TRUE(fails_on_all(tenon_set_null_space(system, 1, bad.data(), 0), TENON_INVALID_ARGUMENT, {"NaN"}));
  EXPECT_EQ(tenon_multiply(system, TENON_TRANSPOSE, 1, ones.data(), 0, y.data()), TENON_OK);
  EXPECT_EQ(tenon_set_option(system, "placement", "distribute"), TENON_OK) << tenon_last_error();
  EXPECT_TRUE(near(solved(system, share, a.times(exact)), exact, 1e-5));
}

TEST(RankPlacement, RefusedValuesDoNotReachAnotherPlacement) {
  const Csr a = make_problem("poisson2d:20");
  const Share share(a, Split::even);
  const Vector exact = random_vector(a.rows, 6), b = a.times(exact);
  const System system = distributed(share, a, {{"placement", "gather"}, {"preset", "amg-cg"}});
  Vector bad = share.values_of(scaled(a, 2)), x(share.rows.size());
  if (is_last()) bad[3] = nan;
  EXPECT_TRUE(fails_on_all(tenon_set_values(system, bad.data()), TENON_INVALID_ARGUMENT, {"value 3,"}));
  EXPECT_TRUE(near(solved(system, share, b), exact, 1e-5));
  EXPECT_EQ(tenon_set_option(system, "placement", "distribute"), TENON_OK);
  EXPECT_TRUE(fails_on_all(system.solve(share.part_of(b), x), TENON_OUT_OF_ORDER, {"values"}));
  EXPECT_EQ(tenon_set_values(system, share.values_of(a).data()), TENON_OK);
  EXPECT_TRUE(near(solved(system, share, b), exact, 1e-5));
}

TEST(RankPlacement, ALimitOnTheSizeOfFilesDoesNotStopAGatheredSystem) {
  const Csr a = make_problem("poisson3d:34");  // Even b exceeds the limit.
  const Share share(a, Split::even);
  const Vector exact = random_vector(a.rows, 5);
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{256 << 10, before.rlim_max};  // MPICH makes smaller files for each communicator.
  setrlimit(RLIMIT_FSIZE, &small);
  const Vector x = solved(distributed(share, a, {{"placement", "gather"}}), share, a.times(exact));
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_TRUE(near(x, exact, 1e-5));
}

TEST(RankPlacement, TheMemoryLimitIsTheLeaders) {
  const Csr a = make_problem("poisson3d:20");
  const Share share(a, Split::even);
  const System system =
      distributed(share, a, {{"placement", "auto"}, {"preset", "amg-cg"}, {"memory_limit", "2MB"}});
  Vector x(share.rows.size());
  EXPECT_TRUE(fails_on_all(system.solve(Vector(x.size(), 1), x), TENON_OUT_OF_MEMORY, {"memory_limit"}));
  EXPECT_EQ(tenon_set_option(system, "memory_limit", "none"), TENON_OK);
  EXPECT_LE(a.relative_residual(Vector(a.rows, 1), solved(system, share, Vector(a.rows, 1))), 1e-8);
}

TEST(RankPlacement, HypreRunsOnTheLeadersOfSeveralGroups) {
  const Variable grouping("TENON_RANKS_PER_LEADER", "2");
  for (const Known &known : hidden_errors(8)) {
    for (const Split split : all_splits) {
      SCOPED_TRACE(testing::Message() << known.name << ", split " << static_cast<int>(split));
      const Share share(known.a, split);
      const System system = distributed(share, known.a, {});
      EXPECT_TRUE(is_right(solved(system, share, known.b), known, 1e-5));
      EXPECT_EQ(system.text("placement"), "distribute");
      EXPECT_EQ(system.integer("leaders"), (ranks() + 1) / 2);
      EXPECT_EQ(system.integer("ranks"), ranks());
    }
  }
}

}  // namespace
}  // namespace tenon::test
