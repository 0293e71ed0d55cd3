// Tests LDLᴴ of indefinite matrices, and the inertia in the report.
#include <numbers>
#include <thread>

#include "tests/support/coupled.hpp"
#include "tests/support/factoring.hpp"

namespace tenon::test {
namespace {

/// Runs where `direct` has an LDLᴴ.
class Inertia : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped() && device() == "cuda" && plugin_of_direct() != "cudss")
      GTEST_SKIP() << "cuDSS is not in use";
  }
};
INSTANTIATE_TEST_SUITE_P(On, Inertia, testing::Values("cpu", "cuda"),
                         [](const auto &each) { return each.param; });

using Counts = std::array<std::int64_t, 3>;

Counts inertia_of(const System &system) {
  return {system.integer("method.positive_eigenvalues"), system.integer("method.negative_eigenvalues"),
          system.integer("method.zero_eigenvalues")};
}

/// Counts the eigenvalues of the seven-point Laplacian on m³ points that are below `shift`.
int eigenvalues_below(double shift, int m) {
  const auto of_line = [=](int k) { return 2 - 2 * std::cos((k % m + 1) * std::numbers::pi / (m + 1)); };
  int count = 0;
  for (int k = 0; k < m * m * m; ++k)
    count += of_line(k) + of_line(k / m) + of_line(k / m / m) < shift ? 1 : 0;
  return count;
}

TEST_P(Inertia, CountsTheEigenvaluesBelowAShift) {
  for (const int m : {7, 18}) {
    const Csr laplacian = anisotropic({m, m, m}, {1, 1, 1});
    const System system = system_for(laplacian, {{"method", "direct"}});
    for (const double shift : {0.0, 0.7, 2.9, 6.1, 13.0}) {
      SCOPED_TRACE(shift);
      const Csr a = shifted(laplacian, shift);
      ASSERT_EQ(tenon_set_values(system, a.values.data()), TENON_OK);
      EXPECT_TRUE(finds_x(system, a, 1));
      const int below = eigenvalues_below(shift, m);
      EXPECT_EQ(inertia_of(system), (Counts{a.rows - below, below, 0}));
    }
  }
}

TEST_P(Inertia, AHermitianMatrixHasThatOfItsRealTwin) {
  // Multiplying row and column k by a phase changes no eigenvalue.
  constexpr int m = 9;
  const Csr a = shifted(anisotropic({m, m, m}, {1, 1, 1}), 5.9);
  Numbers values;
  for (int i = 0; i < a.rows; ++i) {
    for (int k = a.row_start[i]; k < a.row_start[i + 1]; ++k)
      values.push_back(a.values[k] * std::polar(1.0, 0.3 * (i - a.columns[k])));
  }
  std::mt19937 random(1);
  const Numbers x = random_numbers(a.rows, random, true);
  Numbers found(a.rows);
  const System system = system_for(a, {{"method", "direct"}});
  ASSERT_EQ(tenon_set_values_z(system, values.data()), TENON_OK);
  ASSERT_EQ(tenon_solve_z(system, DenseMatrix(a, values).times(x).data(), found.data()), TENON_OK);
  EXPECT_TRUE(close(found, x, 1e-8));
  EXPECT_EQ(inertia_of(system), (Counts{a.rows - eigenvalues_below(5.9, m), eigenvalues_below(5.9, m), 0}));
}

TEST_P(Inertia, ASaddlePointHasANegativeEigenvalueForEachConstraint) {
  for (const auto &[m, dimensions, cells] : {std::array{20, 2, 400}, {10, 3, 1000}}) {
    const Csr a = pinned(cavity(m, dimensions));
    const System system = system_for(a, {{"method", "direct"}});
    EXPECT_TRUE(finds_x(system, a, 1));
    EXPECT_EQ(system.text("method.factorisation"), "ldlt");
    EXPECT_EQ(inertia_of(system), (Counts{a.rows - cells + 1, cells - 1, 0}));
  }
}

TEST_P(Inertia, IsUnknownOnceTheMatrixIsUnsymmetric) {
  const Csr a = make_problem("poisson2d:20");
  const System system = system_for(a, {{"method", "direct"}});
  EXPECT_TRUE(solves_by("cholesky", system, a));
  EXPECT_EQ(inertia_of(system), (Counts{a.rows, 0, 0}));
  EXPECT_TRUE(solves_by("lu", system, skewed(a)));
  EXPECT_EQ(inertia_of(system), (Counts{-1, -1, -1}));
}

TEST(Factorisations, LdltPivotsWhereNoOrderOfTheDiagonalWouldDo) {
  const System system({{"method", "direct"}, {"device", "cpu"}});
  system.load(dense({{0, 2, 0, 0}, {2, 0, 1, 0}, {0, 1, 0, 3}, {0, 0, 3, 0}}));
  EXPECT_TRUE(near(system.solved({4, 5, 14, 9}), {1, 2, 3, 4}));
  EXPECT_EQ(system.text("method.pivoting"), "threshold");
  EXPECT_EQ(inertia_of(system), (Counts{2, 2, 0}));

  // Two constraints are the same.
  system.load(dense({{1, 0, 1, 1}, {0, 1, 0, 0}, {1, 0, 0, 0}, {1, 0, 0, 0}}));
  EXPECT_TRUE(fails(tenon_set_up(system), TENON_SINGULAR, {"column"}));
  EXPECT_EQ(inertia_of(system), (Counts{2, 1, 1}));
}

TEST_P(Inertia, TheUnitsOfTheConstraintsChangeNeitherTheVerdictNorTheFill) {
  const Csr grid = basin({40, 40, 1});
  std::vector<std::pair<int, double>> mean;
  for (int i = 0; i < grid.rows; ++i) mean.emplace_back(i, 1);
  for (const auto &[plain, unknowns] : {std::pair{pinned(cavity(9, 3)), 3 * 8 * 9 * 9},
                                        {pinned(cavity(6, 2)), 2 * 5 * 6},
                                        {with_constraints(grid, {mean}), grid.rows}}) {
    const Vector exact = random_vector(plain.rows, 1);
    std::int64_t plain_entries = 0;
    for (const double weight : {1.0, 1e-24, 1e-9, 1e3, 1e9, 1e15, 1e24}) {
      SCOPED_TRACE(weight);
      const auto unit = [&](int i) { return i < unknowns ? 1 : weight; };
      const Csr a = mapped(plain, [&](int i, int j, double value) { return unit(i) * value * unit(j); });
      Vector x = exact;
      for (int i = 0; i < a.rows; ++i) x[i] /= unit(i);
      const System system = system_for(a, {{"method", "direct"}});
      EXPECT_EQ(tenon_set_up(system), TENON_OK);
      x = system.solved(a.times(x));
      for (int i = 0; i < a.rows; ++i) x[i] *= unit(i);
      EXPECT_TRUE(near(x, exact, 1e-8));
      if (weight == 1) plain_entries = system.integer("method.factor_entries");
      EXPECT_LT(system.integer("method.factor_entries"), 1.2 * plain_entries);
    }
  }
}

TEST(Factorisations, SeveralThreadsMayPivotAtOnce) {
  const Csr a = pinned(cavity(8, 3));
  const Vector x = random_vector(a.cols, 1);
  std::array<Vector, 3> found;
  {
    std::vector<std::jthread> threads;
    threads.reserve(found.size());
    for (Vector &own : found) {
      threads.emplace_back([&] {
        const System system({{"method", "direct"}, {"device", "cpu"}});
        system.load(a);
        own = system.solved(a.times(x));
      });
    }
  }
  EXPECT_TRUE(near(found[0], x, 1e-8));
  EXPECT_TRUE(same_bits(found[1], found[0]));
  EXPECT_TRUE(same_bits(found[2], found[0]));
}

}  // namespace
}  // namespace tenon::test
