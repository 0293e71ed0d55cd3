// Tests the method `direct` on each device, and its choice of a factorisation on the CPU.
#include <omp.h>

#include <algorithm>
#include <cmath>

#include "tests/support/factoring.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(Direct);

System on_cpu(const Csr &a, Options options = {}) {
  options.insert(options.begin(), {{"device", "cpu"}, {"method", "direct"}});
  System system(options);
  system.load(a);
  return system;
}

TEST_P(Direct, SolvesWithoutADiagonalAndAtAnyScaling) {
  const Options direct{{"preset", "direct"}};
  EXPECT_TRUE(near(system_for(dense({{0, 2}, {3, 0}}), direct).solved({2, 3}), {1, 1}));
  EXPECT_TRUE(
      near(system_for(dense({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}}), direct).solved({2, 3, 2}), {1, 1, 1}));

  const Csr unsymmetric = dense({{1e20, 1e20, 0}, {1, 2, 1e-25}, {0, 1e-20, 3e-45}});
  EXPECT_TRUE(near(system_for(unsymmetric, direct).solved(unsymmetric.times({1, 2, 3e25})), {1, 2, 3e25}));
  const Csr symmetric = dense({{4e200, 1e100, 0}, {1e100, 4, 1e-100}, {0, 1e-100, 4e-200}});
  const Vector x = system_for(symmetric, direct).solved({6e100, 12, 14e-100});
  EXPECT_TRUE(near({x[0] * 1e100, x[1], x[2] * 1e-100}, {1, 2, 3}));
}

TEST_P(Direct, ManyRightHandSidesShareOneFactor) {
  constexpr int count = 7;
  const Csr definite = make_problem("poisson3d:9");
  for (const Csr &a : {definite, with_mixed_signs(definite), skewed(definite), make_problem("dense63:90")}) {
    const int n = a.rows;
    const System system = system_for(a, {{"method", "direct"}});
    const Vector b = random_vector(count * n, 2);
    Vector x(b.size());
    ASSERT_EQ(tenon_solve_many(system, count, b.data(), n, x.data(), n), TENON_OK) << tenon_last_error();
    for (int k = 0; k < count * n; k += n)
      EXPECT_LE(a.relative_residual({&b[k], b.data() + k + n}, {&x[k], x.data() + k + n}), 1e-13) << k / n;
    EXPECT_EQ(system.integer("setups"), 1);
  }
}

TEST_P(Direct, NamesAnEmptyColumnAsTheCallerCountsAndRecovers) {
  const Indices row_start{1, 3, 5, 7}, columns{1, 3, 1, 2, 1, 3};
  const System system({{"method", "direct"}, {"device", device()}});
  ASSERT_EQ(tenon_set_csr(system, 3, 3, row_start.data(), columns.data(), TENON_BASE1), TENON_OK);
  for (int round = 0; round < 2; ++round) {
    Vector x(3);
    ASSERT_EQ(tenon_set_values(system, Vector{1, 2, 3, 0, 4, 5}.data()), TENON_OK);
    EXPECT_TRUE(fails(system.solve({7, 5, 19}, x), TENON_SINGULAR, {"column 2", "qr"}));
    EXPECT_EQ(x, Vector(3));
    ASSERT_EQ(tenon_set_values(system, Vector{1, 2, 3, 1, 4, 5}.data()), TENON_OK);
    EXPECT_TRUE(near(system.solved({7, 5, 19}), {1, 2, 3}));
  }
}

TEST_P(Direct, TakesADeclaredNullSpace) {
  const Csr a = dense({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}});
  const System system = system_for(a, {{"method", "direct"}, {"null_space", "constant"}});
  EXPECT_TRUE(near(system.solved(a.times({1, -3, 2})), {1, -3, 2}));
}

TEST(Factorisations, EachSolvesInEveryTypeUnderEachOrdering) {
  const Csr pattern = make_problem("stencil27:7");  // This matrix is large enough to have supernodes.
  for_each_type([&]<class T>(T) {
    std::mt19937 random(1);
    const Numbers values = hermitian_values(pattern, Calls<T>::is_complex);
    const Numbers b = random_numbers(pattern.rows, random, Calls<T>::is_complex);
    const DenseMatrix a(pattern, values);
    for (const char *factorisation : {"cholesky", "ldlt", "dense", "lu"}) {
      for (const char *ordering : {"metis", "amd", "natural"}) {
        SCOPED_TRACE(std::string(factorisation) + ", " + ordering);
        const System system =
            on_cpu(pattern, {{"method.factorisation", factorisation}, {"method.ordering", ordering}});
        std::vector<T> x(pattern.cols);
        ASSERT_EQ(Calls<T>::set_values(system, narrowed<T>(values).data()), TENON_OK);
        ASSERT_EQ(Calls<T>::solve(system, narrowed<T>(b).data(), x.data()), TENON_OK) << tenon_last_error();
        EXPECT_LE(two_norm(a.residual(b, widened(x))), Calls<T>::rounding * two_norm(b));
        EXPECT_EQ(system.text("method.factorisation"), factorisation);
        EXPECT_EQ(system.text("method.ordering"),
                  std::string(factorisation) == "dense" ? "natural" : ordering);
      }
    }
  });
}

TEST(Factorisations, WideComplexSupernodesNeedNoRefinement) {
  const Csr pattern = dense(std::vector(530, Vector(530, 1)));
  std::mt19937 random(1);
  const Numbers x = random_numbers(pattern.rows, random, true);
  Numbers values, found(x.size());
  for (int i = 0; i < pattern.rows; ++i) {
    for (int k = pattern.row_start[i]; k < pattern.row_start[i + 1]; ++k) {
      const int j = pattern.columns[k];
      values.push_back(i == j ? Number(pattern.rows) : std::cos(i * j) * std::polar(1.0, 0.1 * (i - j)));
    }
  }
  for (const char *factorisation : {"cholesky", "ldlt", "dense"}) {
    const System system = on_cpu(pattern, {{"method.factorisation", factorisation}});
    ASSERT_EQ(tenon_set_values_z(system, values.data()), TENON_OK);
    ASSERT_EQ(tenon_solve_z(system, DenseMatrix(pattern, values).times(x).data(), found.data()), TENON_OK);
    EXPECT_TRUE(close(found, x, 1e-13)) << factorisation;
    EXPECT_EQ(system.integer("refinements"), 0);
  }
}

TEST(Factorisations, ZerosThatAreStoredOnOneSideOnlyDoNoHarm) {
  const Csr grid = make_problem("poisson3d:14");
  cli::Entries entries{grid.rows, grid.cols};
  for (int i = 0; i < grid.rows; ++i) {
    for (int k = grid.row_start[i]; k < grid.row_start[i + 1]; ++k)
      entries.list.push_back({i, grid.columns[k], grid.values[k]});
    if (i % 5 == 0) entries.list.push_back({i, (i + 1000) % grid.cols, 0});
  }
  const Csr a = entries.to_csr();
  EXPECT_TRUE(solves_by("cholesky", on_cpu(a), a));
}

TEST(Factorisations, AutoFollowsTheValuesAndAnalysesOnceForEach) {
  const Csr definite = make_problem("poisson2d:30");
  const System system = on_cpu(definite);
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(solves_by("cholesky", system, definite));
    EXPECT_TRUE(solves_by("lu", system, skewed(definite)));
    EXPECT_TRUE(solves_by("cholesky", system, mapped(definite, [](int, int, double v) { return -v; })));
    EXPECT_TRUE(solves_by("ldlt", system, with_mixed_signs(definite)));
  }
  EXPECT_EQ(system.integer("analyses"), 1);
  EXPECT_EQ(system.integer("method.symbolic_analyses"), 2);
  EXPECT_EQ(system.integer("method.rejected_factors"), 0);
}

TEST(Factorisations, AutoLeavesACholeskyThatFailsAndDoesNotTryItAgain) {
  const System system = on_cpu(tridiagonal());
  EXPECT_TRUE(solves_by("cholesky", system, tridiagonal()));
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(solves_by("ldlt", system, tridiagonal(0.5)));
    EXPECT_EQ(system.integer("method.rejected_factors"), 1);
  }
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(solves_by("ldlt", system, dense({{1e-9, 1, 0}, {1, 1, 1}, {0, 1, 1}})));
    EXPECT_EQ(system.text("method.pivoting"), "threshold");
  }
}

TEST(Factorisations, ASupernodalCholeskyThatFailsLeavesTheSystemUsable) {
  const Csr definite = make_problem("poisson3d:14");
  const Csr indefinite = shifted(definite, 1.8);
  const Vector b = random_vector(definite.rows, 3);
  const System free_to_choose = on_cpu(indefinite);
  EXPECT_LE(indefinite.relative_residual(b, free_to_choose.solved(b)), 1e-8);
  EXPECT_NE(free_to_choose.text("method.factorisation"), "cholesky");

  const System named = on_cpu(indefinite, {{"method.factorisation", "cholesky"}});
  Vector x(b.size());
  EXPECT_TRUE(fails(named.solve(b, x), TENON_ZERO_PIVOT, {"not definite"}));
  EXPECT_TRUE(solves_by("cholesky", named, definite));
}

TEST(Factorisations, ANearlyFullMatrixIsFactoredDensely) {
  const Csr a = make_problem("dense63:80");
  const System system = on_cpu(a);
  EXPECT_TRUE(solves_by("dense", system, a));
  EXPECT_TRUE(solves_by("dense", system, skewed(a)));
  EXPECT_EQ(system.integer("method.symbolic_analyses"), 0);

  const Csr singular = mapped(a, [](int, int j, double value) { return j == 41 ? 0 : value; });
  Vector x(a.cols);
  ASSERT_EQ(tenon_set_values(system, singular.values.data()), TENON_OK);
  EXPECT_TRUE(fails(system.solve(Vector(a.rows, 1), x), TENON_SINGULAR, {"column 41"}));
  EXPECT_TRUE(solves_by("dense", system, a));
}

TEST(Factorisations, ADenseFactorThatGrowsIsLeft) {
  // The last column of Wilkinson's matrix doubles at every step of partial pivoting.
  constexpr int n = 80;
  cli::Entries entries{n, n};
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) entries.list.push_back({i, j, -1});
    entries.list.push_back({i, i, 1});
    if (i < n - 1) entries.list.push_back({i, n - 1, 1});
  }
  const Csr a = entries.to_csr();
  const System system = on_cpu(a);
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(solves_by("lu", system, a));
    EXPECT_EQ(system.integer("method.rejected_factors"), 1);
  }
  Vector x(n);
  EXPECT_TRUE(fails(on_cpu(a, {{"method.factorisation", "dense"}}).solve(Vector(n, 1), x), TENON_ZERO_PIVOT,
                    {"grow", "lu"}));
}

TEST(Factorisations, AComplexSymmetricMatrixIsNotTakenForHermitian) {
  const System system = on_cpu(tridiagonal());
  const Number i(0, 1);
  const Numbers values{4, i, i, 4, i, i, 4}, b{1, 2, 3};
  Numbers x(3);
  ASSERT_EQ(tenon_set_values_z(system, values.data()), TENON_OK);
  ASSERT_EQ(tenon_solve_z(system, b.data(), x.data()), TENON_OK);
  EXPECT_LE(two_norm(DenseMatrix(tridiagonal(), values).residual(b, x)), 1e-14);
  EXPECT_EQ(system.text("method.factorisation"), "lu");
}

TEST(Factorisations, ANamedOneSaysWhyItDoesNotSuit) {
  const auto status_of = [](const char *factorisation, const Csr &a) {
    Vector x(3);
    return on_cpu(a, {{"method.factorisation", factorisation}, {"method.ordering", "natural"}})
        .solve({1, 2, 3}, x);
  };
  const Csr unsymmetric = dense({{4, 1, 0}, {1, 4, 2}, {0, 1, 4}});
  EXPECT_TRUE(fails(status_of("cholesky", unsymmetric), TENON_UNSUPPORTED, {"not symmetric", "row 1"}));
  EXPECT_TRUE(fails(status_of("ldlt", unsymmetric), TENON_UNSUPPORTED, {"not symmetric", "row 1"}));
  EXPECT_TRUE(fails(status_of("cholesky", tridiagonal(0.5)), TENON_ZERO_PIVOT, {"not definite", "row 1"}));
  EXPECT_TRUE(
      fails(status_of("ldlt", dense({{1, 1, 0}, {1, 1, 0}, {0, 0, 3}})), TENON_SINGULAR, {"column 1"}));
}

TEST(Factorisations, APivotThatIsOnlyRoundingPassesForAConsistentBAlone) {
  // The matrix is a free grid of springs, whose stiffnesses do not sum exactly.
  const auto spring = [](int i, int j) { return 1 + std::sin(i + j) / 3; };
  Csr a =
      mapped(make_problem("poisson2d:12"), [&](int i, int j, double) { return i == j ? 0 : -spring(i, j); });
  const Vector sums = a.times(Vector(a.cols, -1));
  a = mapped(a, [&](int i, int j, double value) { return i == j ? sums[i] : value; });
  for (const char *factorisation : {"auto", "dense", "lu"}) {
    const System system = on_cpu(a, {{"method.factorisation", factorisation}});
    Vector x(a.cols);
    EXPECT_TRUE(fails(system.solve(Vector(a.rows, 1), x), TENON_SINGULAR, {"column"})) << factorisation;
    EXPECT_EQ(x, Vector(a.cols));
    const Vector b = a.times(random_vector(a.cols, 4));
    EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-8) << factorisation;
  }
}

TEST(Factorisations, AFactorOfTerabytesIsRefusedWithItsSize) {
  const Csr a = with_full_first_row_and_column(1000000);
  const Vector b(a.rows, 1);
  for (const char *factorisation : {"auto", "ldlt", "dense", "lu"}) {
    SCOPED_TRACE(factorisation);
    const System system =
        on_cpu(a, {{"method.factorisation", factorisation}, {"method.ordering", "natural"}});
    Vector x(a.cols, 3);
    EXPECT_TRUE(fails(system.solve(b, x), TENON_OUT_OF_MEMORY, {"needs about", " TB, and", "is available"}));
    EXPECT_EQ(std::count(x.begin(), x.end(), 3), a.cols);
  }
  EXPECT_LE(a.relative_residual(b, on_cpu(a).solved(b)), 1e-8);
}

TEST(Factorisations, TheNumberOfThreadsChangesNoBitAndIsKept) {
  const int threads = omp_get_max_threads(), levels = omp_get_max_active_levels();
  for (const auto &[factorisation, problem] : {std::pair{"cholesky", "poisson3d:28"},
                                               {"cholesky", "elasticity3d:12"},
                                               {"ldlt", "poisson3d:24"},
                                               {"lu", "poisson3d:24"},
                                               {"dense", "dense63:600"}}) {
    const Csr a = make_problem(problem);
    const Vector x = random_vector(a.rows, 5), b = a.times(x);
    const Options options{{"method.factorisation", factorisation}};
    const System system = on_cpu(a, options);
    const Vector first = system.solved(b);
    EXPECT_TRUE(near(first, x, 1e-9)) << factorisation;
    EXPECT_EQ(system.integer("refinements"), 0);
    for (const int count : {1, 3}) {
      omp_set_num_threads(count);
      EXPECT_TRUE(same_bits(on_cpu(a, options).solved(b), first)) << factorisation << ", " << count;
      EXPECT_EQ(omp_get_max_threads(), count);
      EXPECT_EQ(omp_get_max_active_levels(), levels);
    }
    omp_set_num_threads(threads);
  }
}

}  // namespace
}  // namespace tenon::test
