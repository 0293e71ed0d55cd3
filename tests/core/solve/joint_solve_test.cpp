// Tests that right-hand sides which are solved together each get what they would get alone.
#include <algorithm>
#include <cmath>

#include "tests/support/hidden_errors.hpp"
#include "tests/support/typed.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(JointSolve);

/// Holds known solutions of very different sizes, and their right-hand sides.
struct Columns {
  Columns(const Csr &a, int number) : rows(a.rows), count(number), x(std::size_t{1} * rows * count) {
    for (int j = 0; j < count; ++j) {
      Vector own = random_vector(rows, j + 1);
      for (double &element : own) element *= size(j);
      set(a, j, own);
    }
  }
  static double size(int j) { return std::pow(1e20, j % 3 - 1); }
  void set(const Csr &a, int j, const Vector &own) {
    exact.resize(x.size());
    b.resize(x.size());
    std::ranges::copy(own, &exact[std::size_t{1} * j * rows]);
    std::ranges::copy(a.times(own), &b[std::size_t{1} * j * rows]);
  }

  Vector of(const Vector &all, int j) const {
    return {&all[0] + std::ptrdiff_t{j} * rows, &all[0] + std::ptrdiff_t{j + 1} * rows};
  }
  int solve(const System &system) { return tenon_solve_many(system, count, b.data(), rows, x.data(), rows); }
  int solve_from_zero(const System &system) {
    std::ranges::fill(x, 0);
    return solve(system);
  }
  /// Returns the largest error of any element, in units of its own vector's size.
  double error() const {
    double largest = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double own = std::abs(x[i] - exact[i]) / size(static_cast<int>(i / rows));
      if (!(own <= largest)) largest = std::isnan(own) ? INFINITY : own;
    }
    return largest;
  }
  std::int64_t iterations_in_turn(const System &system) const {
    std::int64_t sum = 0;
    for (int j = 0; j < count; ++j) {
      system.solved(of(b, j));
      sum += system.integer("iterations");
    }
    return sum;
  }

  int rows, count;
  Vector x, exact, b;
};

void expect_as_alone(const Csr &a, Options options, const std::string &device, int count, int together) {
  options.insert(options.end(), {{"device", device}, {"past_solutions", "0"}, {"stop.rtol", "1e-10"}});
  const System system(options);
  system.load(a);
  Columns columns(a, count);
  ASSERT_EQ(columns.solve(system), TENON_OK) << tenon_last_error();
  EXPECT_LE(columns.error(), 1e-5);
  EXPECT_EQ(system.integer("solved_together"), together);
  const auto iterations = static_cast<double>(system.integer("total_iterations"));
  const Vector first = columns.x;
  EXPECT_NEAR(iterations, columns.iterations_in_turn(system), 2 + 0.05 * iterations);
  ASSERT_EQ(columns.solve_from_zero(system), TENON_OK);
  EXPECT_TRUE(same_bits(columns.x, first));
}

TEST_P(JointSolve, AnyNumberOfRightHandSidesSharesTheHierarchy) {
  const Csr a = make_problem("aquifer3d:16");
  for (const auto &[count, together] : {std::pair{2, 2}, {3, 3}, {5, 5}, {8, 8}, {9, 8}, {19, 19}}) {
    SCOPED_TRACE(count);
    expect_as_alone(a, {{"preset", "amg-cg"}}, device(), count, together);
  }
}

TEST_P(JointSolve, EveryShortRecurrenceAndEveryPartOfMultigrid) {
  const Csr a = make_problem("poisson2d:40");
  for (const char *method : {"cg", "bicgstab", "minres", "richardson", "gmres"}) {
    SCOPED_TRACE(method);
    expect_as_alone(a, {{"method", method}, {"preconditioner", "amg"}}, device(), 6,
                    method == std::string("gmres") ? 0 : 6);
  }
  for (const char *settings :
       {"precision: double", "smoother: l1_jacobi, sweeps: 3", "smoother: gauss_seidel",
        "smoother: jacobi, damping: 0.7", "coarse_solver: sgs", "max_levels: 1", "max_levels: 2"}) {
    SCOPED_TRACE(settings);
    expect_as_alone(a, {{"method", "cg"}, {"preconditioner", std::string("{type: amg, ") + settings + "}"}},
                    device(), 6, 6);
  }
}

TEST_P(JointSolve, EveryFormOfTheLevels) {
  const Csr mast = truss({24, 5, 5}).a;
  std::vector<int> by_axis;
  for (int axis = 0; axis < 3; ++axis) {
    for (int row = axis; row < mast.rows; row += 3) by_axis.push_back(row);
  }
  const Csr plane = make_problem("poisson2d:50");
  const Csr in_units =
      mapped(plane, [](int i, int j, double value) { return value * (1 + i % 7) * (1 + j % 7); });
  for (const Csr &a :
       {make_problem("mesh3d:20"), mast, renumbered(mast, by_axis), in_units, with_hubs(plane, 2, 1e-3),
        with_fixed(plane, [](int row) { return row % 50 == 0; }, true), make_problem("poisson2d:6")}) {
    SCOPED_TRACE(a.rows);
    expect_as_alone(a, {{"preset", "amg-cg"}}, device(), 7, 7);
  }
  expect_as_alone(convection({50, 50, 1}, 20, true), {{"preset", "amg-bicgstab"}}, device(), 3, 3);
}

TEST_P(JointSolve, ADiagonalPreconditionerSharesOnlyALargeMatrix) {
  const auto dominant = [](const char *name) {
    return mapped(make_problem(name), [](int i, int j, double value) { return i == j ? 4 * value : value; });
  };
  expect_as_alone(dominant("stencil27:36"), {{"preset", "jacobi-cg"}}, device(), 3, 3);
  expect_as_alone(dominant("stencil27:36"), {{"method", "bicgstab"}, {"preconditioner", "jacobi"}}, device(),
                  3, 3);
  expect_as_alone(dominant("stencil27:10"), {{"preset", "jacobi-cg"}}, device(), 3, 0);
}

TEST_P(JointSolve, InEveryType) {
  const Csr a = make_problem("poisson2d:20");
  for_each_type([&]<class T>(T) {
    std::mt19937 random(1);
    const Numbers values = hermitian_values(a, Calls<T>::is_complex);
    const DenseMatrix matrix(a, values);
    Numbers exact, b;
    for (int j = 0; j < 5; ++j) {
      const Numbers own = random_numbers(a.rows, random, Calls<T>::is_complex), product = matrix.times(own);
      exact.insert(exact.end(), own.begin(), own.end());
      b.insert(b.end(), product.begin(), product.end());
    }
    const System system({{"preset", "amg-bicgstab"}, {"device", device()}});
    ASSERT_EQ(system.set_pattern(a), TENON_OK);
    ASSERT_EQ(Calls<T>::set_values(system, narrowed<T>(values).data()), TENON_OK);
    std::vector<T> x(b.size());
    ASSERT_EQ(Calls<T>::solve_many(system, 5, narrowed<T>(b).data(), a.rows, x.data(), a.rows), TENON_OK)
        << tenon_last_error();
    EXPECT_TRUE(close(widened(x), exact, 100 * Calls<T>::default_rtol));
    EXPECT_EQ(system.integer("solved_together"), 5);
  });
}

TEST_P(JointSolve, EachStopsByItsOwnRule) {
  const Csr a = make_problem("poisson2d:60");
  const System system = system_for(a, {{"preset", "amg-cg"}});
  Columns columns(a, 8);
  columns.set(a, 4, Vector(a.rows));
  ASSERT_EQ(columns.solve(system), TENON_OK);
  const std::int64_t from_zero = system.integer("total_iterations");
  // Each guess is off by another amount, and the last two must go on long after the others.
  const Vector errors{1e-6, 0, 1e-6, 1e-5, 0, 1e-6, 1, 1e3};
  for (int left_behind = 0; left_behind < 2; ++left_behind) {
    const Vector noise = random_vector(columns.x.size(), 9);
    for (std::size_t i = 0; i < noise.size(); ++i) {
      const auto j = static_cast<int>(i / a.rows);
      columns.x[i] = columns.exact[i] + errors[left_behind == 0 ? j : 7 - j] * Columns::size(j) * noise[i];
    }
    ASSERT_EQ(columns.solve(system), TENON_OK) << tenon_last_error();
    EXPECT_LE(columns.error(), 1e-6);
    EXPECT_LT(system.integer("total_iterations"), 2 * from_zero / 3);
    EXPECT_EQ(columns.of(columns.x, 4), Vector(a.rows));
  }
}

TEST_P(JointSolve, TheGuardJudgesEachAgainstItsOwnGuess) {
  for (const Known &known : hidden_errors(10)) {
    SCOPED_TRACE(known.name);
    const System system = system_for(known.a, {{"preset", "amg-cg"}, {"stop.rtol", "1e-6"}});
    Columns columns(known.a, 3);
    for (int j = 0; j < 3; ++j) std::ranges::copy(known.b, &columns.b[std::size_t{1} * j * known.a.rows]);
    for (int i = 0; i < known.a.rows; ++i) {
      columns.x[i] = 0.9 * known.x[i];
      columns.x[2 * known.a.rows + i] = known.x[i];
    }
    ASSERT_EQ(columns.solve(system), TENON_OK) << tenon_last_error();
    for (int j = 0; j < 3; ++j) EXPECT_TRUE(is_right(columns.of(columns.x, j), known, 1e-3)) << j;
  }
}

TEST_P(JointSolve, WithANullSpace) {
  const Csr a = basin({30, 30, 1});
  for (const char *preset : {"amg-cg", "direct"}) {
    Columns columns(a, 3);
    for (int j = 0; j < 3; ++j) {
      Vector own(a.rows);
      for (int i = 0; i < a.rows; ++i) own[i] = Columns::size(j) * std::cos(2 * M_PI * (j + 1) * i / a.rows);
      columns.set(a, j, own);
    }
    const System system = system_for(a, {{"preset", preset}, {"null_space", "constant"}});
    ASSERT_EQ(columns.solve(system), TENON_OK) << tenon_last_error();
    EXPECT_LE(columns.error(), 1e-6) << preset;
  }
}

TEST_P(JointSolve, AFailureIsNamedOrGoesToTheFallback) {
  const Csr a = make_problem("poisson2d:40");
  const TemporaryFile file(
      "solvers:\n  default: {preset: amg-cg, stop: {max_iterations: 3}}\n"
      "  rescued: {preset: amg-cg, stop: {max_iterations: 3}, fallback: [last]}\n"
      "  last: {preset: jacobi-cg, stop: {max_iterations: 1000}}");
  for (const std::string name : {"default", "rescued"}) {
    const System system({{"device", device()}}, file.path(), name);
    system.load(a);
    Columns columns(a, 4);
    columns.set(a, 0, Vector(a.rows));
    if (name == "default") {
      EXPECT_TRUE(
          fails(columns.solve(system), TENON_NOT_CONVERGED, {"right-hand side 1", "cg: the iteration cap"}));
      EXPECT_EQ(system.integer("total_iterations"), 9);
      EXPECT_LE(columns.error(), 0.3);
    } else {
      EXPECT_EQ(columns.solve(system), TENON_OK) << tenon_last_error();
      EXPECT_LE(columns.error(), 1e-5);
    }
  }
}

TEST_P(JointSolve, AStaleHierarchyIsRenewedOnceForAll) {
  const Csr before = anisotropic({50, 50, 1}, {1, 1e-4, 0}), after = anisotropic({50, 50, 1}, {1e-4, 1, 0});
  const System system = system_for(before, {{"preset", "amg-cg"}, {"reuse.refresh", "adaptive"}});
  ASSERT_EQ(Columns(before, 5).solve(system), TENON_OK);
  ASSERT_EQ(tenon_set_values(system, after.values.data()), TENON_OK);
  Columns columns(after, 5);
  ASSERT_EQ(columns.solve(system), TENON_OK) << tenon_last_error();
  EXPECT_LE(columns.error(), 1e-5);
  EXPECT_EQ(system.integer("stale_retries"), 1);
}

TEST_P(JointSolve, UnderAMemoryLimitTheyAreSolvedInTurn) {
  const Csr a = make_problem("poisson2d:100");
  const auto peak_of = [&](int count) {
    const System system = system_for(a, {{"preset", "amg-cg"}, {"past_solutions", "0"}});
    EXPECT_EQ(Columns(a, count).solve(system), TENON_OK);
    return system.integer("peak_memory_bytes");
  };
  const std::int64_t alone = peak_of(1), together = peak_of(8);
  ASSERT_GT(together, alone);
  for (int tenths = 0; tenths < 10; ++tenths) {
    const std::string limit = std::to_string(alone + (together - alone) * tenths / 10);
    const System system =
        system_for(a, {{"preset", "amg-cg"}, {"past_solutions", "0"}, {"memory_limit", limit}});
    Columns columns(a, 8);
    ASSERT_EQ(columns.solve(system), TENON_OK) << tenths << ": " << tenon_last_error();
    EXPECT_LE(columns.error(), 1e-5);
    EXPECT_EQ(system.integer("solved_together"), 0);
  }
}

}  // namespace
}  // namespace tenon::test
