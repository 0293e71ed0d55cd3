// Tests when `method: auto` factors a structure, and its option `among`.
#include "tests/support/factoring.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(AutoFactors);

std::string first_solver(const System &system) {
  EXPECT_EQ(tenon_analyse(system), TENON_OK) << tenon_last_error();
  return system.text("solver");
}

TEST_P(AutoFactors, AThinStructureIsFactoredAtOnce) {
  for (const Structure &thin : {truss({70, 70, 3}), frame({60, 60, 2})}) {
    const System system = system_for(thin.a, {});
    EXPECT_TRUE(finds_x(system, thin.a, 1));
    EXPECT_EQ(system.text("method"), "direct");
    EXPECT_TRUE(contains(system.text("method_reason"), "thin structure"));
  }
}

TEST_P(AutoFactors, NeitherASolidNorAPlaneProblemIsThin) {
  for (const Csr &a : {make_problem("elasticity3d:30"), sheet(150, 150).a}) {
    const System system = system_for(a, {});
    first_solver(system);
    EXPECT_FALSE(contains(system.text("method_reason"), "thin structure"));
  }
}

TEST_P(AutoFactors, AmongLimitsTheChoice) {
  const Csr large = make_problem("poisson3d:48"), dominant = shifted(make_problem("poisson2d:90"), -9);
  const Options either{{"method.among", "factors_and_multigrid"}};
  EXPECT_EQ(first_solver(system_for(large, either)), "default/amg-cg");
  EXPECT_EQ(first_solver(system_for(dominant, {})), "default/jacobi-cg");
  EXPECT_EQ(first_solver(system_for(dominant, either)), "default/direct");
  EXPECT_EQ(first_solver(system_for(large, {{"method.among", "factors"}})), "default/direct");
}

TEST_P(AutoFactors, CgTellsOfAnIndefiniteMatrix) {
  const Csr a = make_problem("poisson2d:12");
  const System system = system_for(a, {{"preset", "jacobi-cg"}});
  for (const double shift : {0.0, 0.2, 0.05}) {  // The least eigenvalue is 0.116.
    const Csr moved = shifted(a, shift);
    ASSERT_EQ(tenon_set_values(system, moved.values.data()), TENON_OK);
    EXPECT_TRUE(finds_x(system, moved, 200));
    EXPECT_EQ(system.integer("method.indefinite"), shift > 0.116 ? 1 : 0);
  }
}

}  // namespace
}  // namespace tenon::test
