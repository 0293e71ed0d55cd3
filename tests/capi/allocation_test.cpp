// Tests that repeated steps allocate no memory once a system is set up.
#include "tests/support/failing_heap.hpp"
#include "tests/support/grids.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(Allocation);

TEST_P(Allocation, ASteadyStepMakesNone) {
  Options choices{{"method", "auto"}, {"preconditioner", "jacobi"}};
  for (const char *preset : {"jacobi-cg", "ilu-cg", "ic-cg", "ilu-bicgstab", "ilu-gmres", "qr", "direct",
                             "dilu-bicgstab", "cpr-bicgstab", "schur-gmres"})
    choices.emplace_back("preset", preset);
  for (const auto &choice : choices) {
    const System system = system_for(unsorted_tridiagonal, {choice, {"start", "zero"}});
    Vector x = system.solved(tridiagonal_b);
    const long before = heap::made();
    for (int step = 0; step < 100; ++step) {
      ASSERT_EQ(tenon_set_values(system, unsorted_tridiagonal.values.data()), TENON_OK);
      ASSERT_EQ(system.solve(tridiagonal_b, x), TENON_OK);
    }
    EXPECT_EQ(heap::made() - before, 0) << choice.second;
  }
}

TEST_P(Allocation, NorDoesOneCallWithANullSpace) {
  tenon_system *system = nullptr;
  ASSERT_EQ(tenon_named(&system, "a name too long for a short string"), TENON_OK);
  for (const auto &[key, value] :
       Options{{"preset", "ic-cg"}, {"null_space", "constant"}, {"device", device()}}) {
    ASSERT_EQ(tenon_set_option(system, key.c_str(), value.c_str()), TENON_OK);
  }
  const Indices rows{1, 0, 1}, columns{1, 0, 0};
  Vector values(3), b{1, -1}, x(2);
  long before = 0;
  for (int step = 1; step <= 20; ++step) {
    values[2] = -(values[0] = values[1] = step);
    ASSERT_EQ(tenon_dcoosv("a name too long for a short string", 2, 3, rows.data(), columns.data(),
                           values.data(), b.data(), x.data(), TENON_SYMMETRIC),
              TENON_OK);
    if (step == 1) before = heap::made();
  }
  EXPECT_EQ(heap::made() - before, 0);
  EXPECT_TRUE(near(x, {0.025, -0.025}));
  tenon_destroy(system);
}

TEST_P(Allocation, RefreshingAHierarchyMakesNone) {
  const Csr a = make_problem("poisson2d:50"), next = scaled(a, 3);
  const Vector b(a.rows, 1);
  const System system = system_for(a, {{"preset", "amg-cg"}, {"start", "zero"}});
  Vector x = system.solved(b);
  const long before = heap::made();
  for (const Csr *step : {&next, &a, &next}) {
    ASSERT_EQ(tenon_set_values(system, step->values.data()), TENON_OK);
    ASSERT_EQ(system.solve(b, x), TENON_OK);
  }
  EXPECT_EQ(heap::made() - before, 0);
  EXPECT_EQ(system.integer("setups"), 4);
  EXPECT_GE(system.integer("preconditioner.levels"), 3);
}

TEST_P(Allocation, NorDoesSolvingForSeveralRightHandSidesTogether) {
  const Csr a = make_problem("poisson2d:50");
  const Vector b = random_vector(std::size_t{3} * a.rows, 1);
  const System system = system_for(a, {{"preset", "amg-cg"}, {"start", "zero"}});
  Vector x(b.size());
  long before = 0;
  for (int step = 0; step < 4; ++step) {
    ASSERT_EQ(tenon_set_values(system, a.values.data()), TENON_OK);
    ASSERT_EQ(tenon_solve_many(system, 3, b.data(), a.rows, x.data(), a.rows), TENON_OK);
    if (step == 0) before = heap::made();
  }
  EXPECT_EQ(heap::made() - before, 0);
  EXPECT_EQ(system.integer("solved_together"), 3);
}

}  // namespace
}  // namespace tenon::test
