// Tests the preconditioner `direct`, and how long the factors of earlier values are kept.
#include "tests/support/factoring.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(OldFactors);

/// The factors of this matrix cost many solves, and no iteration does well on it.
const Csr &indefinite_solid() {
  static const Csr a = shifted(make_problem("poisson3d:26"), 6.1);
  return a;
}

void take_step(const System &system, const Csr &a) {
  ASSERT_EQ(tenon_set_values(system, a.values.data()), TENON_OK);
  const Vector x = random_vector(a.cols, 1 + static_cast<unsigned>(system.integer("solves")));
  EXPECT_TRUE(near(system.solved(a.times(x)), x, 1e-4));
}

const Options by_old_factors{{"method", "gmres"}, {"preconditioner", "direct"}, {"past_solutions", "0"}};

TEST_P(OldFactors, FreshOnesAreTheInverse) {
  const Csr a = skewed(make_problem("poisson2d:25"));
  const Vector x = random_vector(a.cols, 1);
  EXPECT_TRUE(near(cycled(system_for(a, by_old_factors), a.times(x)), x, 1e-10));
}

TEST_P(OldFactors, ServeWhileTheValuesDriftAndTheRuleSaysSo) {
  Options options = by_old_factors;
  options.emplace_back("reuse.refresh", "4");
  const System system = system_for(indefinite_solid(), options);
  for (int step = 0; step < 8; ++step) take_step(system, shifted(indefinite_solid(), 1e-6 * step));
  EXPECT_EQ(system.integer("preconditioner_age"), 3);
}

TEST(Factorisations, OldFactorsServeSlowChangesAndAreRenewedForAJump) {
  Options options = by_old_factors;
  options.emplace_back("device", "cpu");
  const System system(options);
  system.load(indefinite_solid());
  for (int step = 0; step < 6; ++step) take_step(system, shifted(indefinite_solid(), 1e-7 * step));
  EXPECT_EQ(system.integer("preconditioner_age"), 5);
  EXPECT_EQ(system.integer("stale_retries"), 0);

  // After each failure the next try waits longer.
  for (int step = 1; step <= 9; ++step) {
    take_step(system, shifted(indefinite_solid(), 1.1 * step));
    EXPECT_EQ(system.integer("preconditioner_age"), 0);
  }
  EXPECT_LE(system.integer("stale_retries"), 4);
}

TEST(Factorisations, AutoChangesToOldFactorsInARun) {
  const System system({{"device", "cpu"}, {"past_solutions", "0"}});
  system.load(indefinite_solid());
  take_step(system, indefinite_solid());
  EXPECT_EQ(system.text("method"), "direct");
  for (int step = 1; step < 10; ++step) take_step(system, shifted(indefinite_solid(), 1e-7 * step));
  EXPECT_EQ(system.text("preconditioner"), "direct");
  EXPECT_GE(system.integer("preconditioner_age"), 3);
}

}  // namespace
}  // namespace tenon::test
