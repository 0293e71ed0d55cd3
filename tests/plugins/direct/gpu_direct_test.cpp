// Tests what `direct` and `qr` choose on a GPU, with cuDSS and without it.
#include <cuda_runtime_api.h>

#include <cmath>

#include "tests/support/factoring.hpp"

namespace tenon::test {
namespace {

using GpuDirect = NeedsGpu;
using FullGpu = NeedsGpu;

class Cudss : public NeedsGpu {
 protected:
  void SetUp() override {
    NeedsGpu::SetUp();
    if (!IsSkipped() && plugin_of_direct() != "cudss") GTEST_SKIP() << "the plugin for cuDSS is not in use";
  }
};

System on_gpu(const Csr &a, Options options = {}) {
  options.insert(options.begin(), {{"device", "cuda"}, {"method", "direct"}});
  System system(options);
  system.load(a);
  return system;
}

/// Returns a matrix that is too large for the dense factorisation to stand in.
Csr wide_grid() { return make_problem("poisson2d:100"); }

Csr saddle(const Csr &a) {
  return mapped(a, [](int i, int j, double value) { return i == j && i % 7 == 0 ? 0 : value; });
}

Csr floating(const Csr &a) {
  const Vector excess = a.times(Vector(a.cols, 1));
  return mapped(a, [&](int i, int j, double value) { return i == j ? value - excess[i] : value; });
}

TEST_F(GpuDirect, SmallAndNearlyFullMatricesAreDenseInEveryType) {
  for (const Csr &pattern : {make_problem("poisson2d:12"), make_problem("dense63:300")}) {
    for_each_type([&]<class T>(T) {
      std::mt19937 random(1);
      const Numbers values = random_numbers(pattern.row_start.back(), random, Calls<T>::is_complex);
      const Numbers b = random_numbers(pattern.rows, random, Calls<T>::is_complex);
      const System system = on_gpu(pattern);
      std::vector<T> x(pattern.cols);
      ASSERT_EQ(Calls<T>::set_values(system, narrowed<T>(values).data()), TENON_OK);
      ASSERT_EQ(Calls<T>::solve(system, narrowed<T>(b).data(), x.data()), TENON_OK) << tenon_last_error();
      EXPECT_LE(two_norm(DenseMatrix(pattern, values).residual(b, widened(x))),
                2 * Calls<T>::default_rtol * two_norm(b));
      EXPECT_EQ(system.text("method.factorisation"), "dense");
    });
  }
}

TEST_F(GpuDirect, ALargeSparseMatrixGetsSparseFactors) {
  const bool has_cudss = plugin_of_direct() == "cudss";
  EXPECT_TRUE(solves_by(has_cudss ? "cholesky" : "qr", on_gpu(wide_grid()), wide_grid()));
  EXPECT_TRUE(solves_by(has_cudss ? "ldlt" : "qr", on_gpu(wide_grid()), saddle(wide_grid())));
  EXPECT_TRUE(solves_by(has_cudss ? "lu" : "qr", on_gpu(wide_grid()), skewed(wide_grid())));
}

TEST_F(GpuDirect, ASingularMatrixIsNoSuccessAndLeavesTheSystemUsable) {
  for (const Csr &a : {make_problem("poisson2d:20"), wide_grid()}) {
    const auto without = [&](auto is_gone) {
      return mapped(a, [&](int i, int j, double value) { return is_gone(i, j) ? 0 : value; });
    };
    const System system = on_gpu(a);
    for (const Csr &singular : {floating(a), floating(skewed(a)), without([](int, int j) { return j == 77; }),
                                without([](int i, int) { return i == 77; }),
                                without([](int i, int j) { return (i == 5 || i == 7) && j != 6; })}) {
      const Vector b = random_vector(a.rows, 2);
      Vector x(a.cols);
      ASSERT_EQ(tenon_set_values(system, singular.values.data()), TENON_OK);
      const int status = system.solve(b, x);
      EXPECT_TRUE(status == TENON_SINGULAR || status == TENON_ZERO_PIVOT) << tenon_last_error();
      EXPECT_TRUE(contains(tenon_last_error(), "method: qr"));
      EXPECT_LE(singular.relative_residual(b, x), 1);

      // The solve must also fail if the zero entries are missing from the pattern.
      EXPECT_GT(on_gpu(without_zeros(singular)).solve(b, x), TENON_ACCURACY_LIMIT) << tenon_last_error();
      ASSERT_EQ(tenon_set_values(system, a.values.data()), TENON_OK);
      EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-10);
    }
  }
}

TEST_F(GpuDirect, QrOrdersAMeshByLevelsAndOtherGraphsByMetis) {
  cli::Entries tree{5000, 5000};
  for (int i = 0; i < tree.rows; ++i) {
    if (i > 0) tree.list.push_back({i, (i - 1) / 3, 1});
    tree.list.push_back({i, i, 2});
  }
  for (const auto &[a, ordering] : {std::pair{wide_grid(), "levels"}, {tree.to_csr(), "metis"}}) {
    const System system = on_gpu(a, {{"method", "qr"}}),
                 by_metis = on_gpu(a, {{"method", "{type: qr, ordering: metis}"}});
    const Vector b = random_vector(a.rows, 3);
    EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-10);
    EXPECT_LE(a.relative_residual(b, by_metis.solved(b)), 1e-10);
    EXPECT_EQ(system.text("method.ordering"), ordering);
    EXPECT_LE(system.real("method.factor_bytes"), 1.2 * by_metis.real("method.factor_bytes"));
  }
}

TEST_F(Cudss, EachFactorisationSolvesInEveryTypeAndMode) {
  const Csr pattern = make_problem("stencil27:7");
  for_each_type([&]<class T>(T) {
    std::mt19937 random(1);
    const Numbers values = hermitian_values(pattern, Calls<T>::is_complex);
    const Numbers b = random_numbers(pattern.rows, random, Calls<T>::is_complex);
    for (const char *factorisation : {"cholesky", "ldlt", "lu"}) {
      for (const std::string repeatable : {"true", "false"}) {
        SCOPED_TRACE(factorisation + (", " + repeatable));
        const System system =
            on_gpu(pattern, {{"method.factorisation", factorisation}, {"method.repeatable", repeatable}});
        std::vector<T> x(pattern.cols);
        ASSERT_EQ(Calls<T>::set_values(system, narrowed<T>(values).data()), TENON_OK);
        ASSERT_EQ(Calls<T>::solve(system, narrowed<T>(b).data(), x.data()), TENON_OK) << tenon_last_error();
        EXPECT_LE(two_norm(DenseMatrix(pattern, values).residual(b, widened(x))),
                  Calls<T>::rounding * two_norm(b));
        EXPECT_EQ(system.text("method.factorisation"), factorisation);
        EXPECT_EQ(system.integer("repeatable"), repeatable == "true");
      }
    }
  });
}

TEST_F(Cudss, ANamedOneTakesTheSmallestMatrices) {
  for (const char *factorisation : {"cholesky", "ldlt", "lu"}) {
    for (const Csr &a : {dense({{5}}), tridiagonal(), dense({{1, 0}, {0, 2}})})
      EXPECT_TRUE(solves_by(factorisation, on_gpu(a, {{"method.factorisation", factorisation}}), a));
  }
}

TEST_F(Cudss, AutoFollowsTheValues) {
  const Csr definite = make_problem("poisson2d:30");
  const System system = on_gpu(definite);
  EXPECT_TRUE(solves_by("cholesky", system, definite));
  EXPECT_TRUE(solves_by("cholesky", system, scaled(definite, -3)));
  EXPECT_EQ(system.integer("method.symbolic_analyses"), 1);
  EXPECT_TRUE(solves_by("lu", system, skewed(definite)));
  EXPECT_TRUE(solves_by("ldlt", system, with_mixed_signs(definite)));
  EXPECT_EQ(system.integer("method.rejected_factors"), 0);
  EXPECT_TRUE(solves_by("cholesky", system, definite));
  EXPECT_TRUE(
      solves_by("ldlt", system, mapped(definite, [](int i, int j, double v) { return i == j ? 3.3 : v; })));
  EXPECT_EQ(system.integer("method.rejected_factors"), 1);
}

TEST_F(Cudss, ANamedOneSaysWhatIsAtFaultAndRecovers) {
  const Csr a = make_problem("poisson2d:30");
  const Vector b(a.rows, 1);
  Vector x(a.cols);
  const System cholesky =
      on_gpu(mapped(a, [](int i, int j, double v) { return i == 123 && j == i ? -v : v; }),
             {{"method.factorisation", "cholesky"}});
  EXPECT_TRUE(fails(cholesky.solve(b, x), TENON_ZERO_PIVOT, {"not definite", "row 123 "}));
  EXPECT_TRUE(solves_by("cholesky", cholesky, a));

  const System ldlt = on_gpu(mapped(a, [](int i, int j, double v) { return i == 123 || j == 123 ? 0 : v; }),
                             {{"method.factorisation", "ldlt"}});
  EXPECT_TRUE(fails(ldlt.solve(b, x), TENON_ZERO_PIVOT, {"a pivot is zero", "factorisation: lu"}));
  EXPECT_TRUE(solves_by("ldlt", ldlt, a));
}

TEST_F(Cudss, PerturbedPivotsAreRefinedAway) {
  // Every diagonal entry is zero, but the matrix is nonsingular.
  const Csr a = mapped(make_problem("tridiag:1000"), [](int i, int j, double) {
    return i == j ? 0 : std::min(i, j) % 2 == 0 ? 3 : 1;
  });
  const System system = on_gpu(a, {{"method.factorisation", "ldlt"}});
  const Vector expected = random_vector(a.cols, 4);
  EXPECT_TRUE(near(system.solved(a.times(expected)), expected, 1e-11));
  EXPECT_GT(system.integer("method.perturbed_pivots"), 0);
  EXPECT_GT(system.integer("method.refinement_steps"), 0);
}

TEST_F(Cudss, ValuesThatNeedOtherPivotsAreSolved) {
  const Csr pattern = make_problem("tridiag:10000");
  const auto heavy_where = [&](auto partner) {
    return mapped(pattern, [&](int i, int j, double) { return j == partner(i) ? 2 + std::sin(i) : 0; });
  };
  const System system = on_gpu(pattern, {{"method.factorisation", "lu"}});
  EXPECT_TRUE(solves_by("lu", system, heavy_where([](int i) { return i; })));
  EXPECT_TRUE(solves_by("lu", system, heavy_where([](int i) { return i ^ 1; })));
}

TEST_F(Cudss, ALargeSaddlePointIsSolvedUnlessItIsSingular) {
  const auto on_grid = [](const char *grid) {
    return mapped(saddle(make_problem(grid)), [](int i, int j, double v) { return j > i ? 0.999 * v : v; });
  };
  const Csr a = on_grid("poisson2d:331");
  EXPECT_TRUE(solves_by("lu", on_gpu(a), a));

  // Here a line of zeros runs from corner to corner, and alternating signs along it are a null vector.
  const Csr singular = on_grid("poisson2d:330");
  Vector x(singular.cols);
  EXPECT_NE(on_gpu(singular).solve(random_vector(singular.rows, 4), x), TENON_OK);
}

TEST_F(Cudss, SteadyStepsAllocateNothingAndRepeatOnRequest) {
  const Csr definite = make_problem("poisson3d:24");
  const Vector b = random_vector(definite.rows, 5);
  for (const Csr &a : {definite, with_mixed_signs(definite), saddle(definite), skewed(definite)}) {
    for (const std::string repeatable : {"true", "false"}) {
      const System system = on_gpu(a, {{"method.repeatable", repeatable}});
      const Vector first = system.solved(b);
      const std::int64_t allocations = system.integer("allocations");
      for (const double factor : {3, 1}) {
        const Csr next = scaled(a, factor);
        ASSERT_EQ(tenon_set_values(system, next.values.data()), TENON_OK);
        EXPECT_LE(next.relative_residual(b, system.solved(b)), 1e-10);
      }
      EXPECT_EQ(system.integer("allocations"), allocations);
      EXPECT_EQ(system.integer("method.symbolic_analyses"), 1);
      if (repeatable == "false") continue;
      EXPECT_TRUE(same_bits(system.solved(b), first));
      EXPECT_TRUE(same_bits(on_gpu(a, {{"method.repeatable", "true"}}).solved(b), first));
    }
  }
}

TEST_F(Cudss, AutoFactorsALargeSystemOnTheGpuRepeatably) {
  const Csr a = mapped(make_problem("poisson2d:331"),
                       [](int i, int j, double value) { return i == j && i % 7 == 0 ? -value : value; });
  const System system({{"device", "auto"}});
  system.load(a);
  const Vector b = a.times(random_vector(a.cols, 6));
  EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-8);
  EXPECT_EQ(system.text("solver"), "default/direct") << system.text("attempt.1.message");
  EXPECT_EQ(system.text("device"), "cuda");
  EXPECT_EQ(system.integer("repeatable"), 1);
}

TEST_F(FullGpu, AFactorThatWouldNotFitIsRefusedWithItsSize) {
  const Csr a = make_problem("poisson3d:48"), small = make_problem("poisson2d:30");
  const Vector b(a.rows, 1);
  for (const char *method : {"direct", "qr", "{type: direct, factorisation: dense}"}) {
    SCOPED_TRACE(method);
    const System system = on_gpu(small, {{"method", method}});
    system.solved(Vector(small.rows, 1));  // A first solve loads the vendor's kernels.
    system.load(a);
    std::size_t free = 0, total = 0;
    void *ballast = nullptr;
    ASSERT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
    ASSERT_EQ(cudaMalloc(&ballast, free - (200 << 20)), cudaSuccess);
    Vector x(a.cols, 3);
    EXPECT_TRUE(fails(system.solve(b, x), TENON_OUT_OF_MEMORY, {"needs about", "of the GPU's memory"}));
    EXPECT_EQ(x, Vector(a.cols, 3));
    ASSERT_EQ(cudaFree(ballast), cudaSuccess);
    system.load(small);
    EXPECT_LE(small.relative_residual(Vector(small.rows, 1), system.solved(Vector(small.rows, 1))), 1e-10);
  }
}

}  // namespace
}  // namespace tenon::test
