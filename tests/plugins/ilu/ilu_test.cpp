// Tests the incomplete factorisations against textbook versions.
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "tests/plugins/ilu/variants.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(Ilu);

// ---- The factors ----

TEST_P(Ilu, Ilu0IsThePlainOne) {
  for (const Csr &a : {dense({{1}}), make_problem("poisson2d:9"), make_problem("mesh3d:5"),
                       make_problem("dense63:100"), uneven_rows(201, 200)})
    compare_all(device(), {"ilu0"}, a);
}

TEST_P(Ilu, Ic0IsThePlainOne) {
  for (const Csr &a : {dense({{1}}), make_problem("poisson2d:9"), make_problem("mesh3d:5")})
    compare_all(device(), {"ic0"}, a);
}

TEST_P(Ilu, Ic0ReadsTheLowerTriangleOnlyAndTakesEitherSign) {
  const Csr a = make_problem("mesh3d:5");
  const Numbers r = some_vector(a.rows);
  for (const char *ordering : orderings) {
    for (const double sign : {1, -1}) {
      const Variant variant{"ic0", ordering};
      const Csr symmetric = scaled(a, sign);
      const Csr spoilt =
          mapped(symmetric, [](int i, int j, double value) { return i < j ? 3 * value : value; });
      EXPECT_TRUE(agree(applied(system_with(device(), variant.yaml(), matrix_of(spoilt)), r),
                        variant.expected(matrix_of(symmetric), r), 1e-13))
          << ordering << " " << sign;
    }
  }
}

TEST_P(Ilu, SgsIsASweepOfSorInEachDirection) {
  for (const double relaxation : {1.0, 0.5, 1.5}) {
    for (const Csr &a : {make_problem("mesh3d:4"), uneven_rows(201, 200)})
      compare_all(device(), {.type = "sgs", .relaxation = relaxation}, a);
  }
}

TEST_P(Ilu, IlukKeepsTheEntriesUpToItsLevel) {
  for (const Csr &pattern : {make_problem("poisson2d:9"), make_problem("poisson3d:4"), uneven_rows(70, 12)}) {
    const Matrix a = random_matrix(pattern, false, false);
    for (int fill = 0; fill <= 3; ++fill) {
      const Variant variant{.type = "iluk", .fill = fill};
      compare_all(device(), variant, pattern);
      std::int64_t entries = 0;
      for (const auto &row : with_fill(a, fill)) entries += std::ssize(row);
      const System system = system_with(device(), variant.yaml(), a);
      applied(system, some_vector(pattern.rows));
      EXPECT_EQ(system.integer("preconditioner.entries"), entries) << variant.yaml();
    }
  }
}

TEST_P(Ilu, IlukWithAllItsFillIsExact) {
  const Csr a = make_problem("convdiff3d:3");
  const Vector x = random_vector(a.cols, 4);
  const System system = system_with(device(), "{type: iluk, fill: 20}", matrix_of(a));
  EXPECT_TRUE(agree(applied(system, widened(a.times(x))), widened(x), 1e-13));
}

TEST_P(Ilu, EliminationFillsInDiagonalsThatAreNotStored) {
  for_each_type([]<class T>(T) {
    Matrix a = random_matrix(make_problem("poisson2d:8"), Calls<T>::is_complex, true);
    // Each new row constrains two neighbours, and comes last in either ordering.
    for (int i = 0; i < 64; i += 4) {
      a[i][size_of(a)] = 1;
      a[i + 1][size_of(a)] = 2;
      a.push_back({{i, 1}, {i + 1, 2}});
    }
    for (const char *ordering : orderings) compare<T>(device(), {"ilu0", ordering}, a);
    compare<T>(device(), {"iluk", "natural", 1}, a);
  });
}

TEST_P(Ilu, ALongRowMayComeAnywhere) {
  for (const int hub : {0, 70, 140}) {
    SCOPED_TRACE(hub);
    const Csr pattern = arrow_with_hub(141, hub);
    for (const char *type : {"ilu0", "ic0", "sgs"}) compare_all(device(), {type}, pattern);
    // With the hub first, the factor is full, so it has 141 colours and only long rows.
    for (const char *ordering : orderings)
      compare<double>(device(), {"iluk", ordering, 1}, random_matrix(pattern, false, false));
  }
}

TEST_P(Ilu, ALongChainIsExactInNaturalOrder) {
  const Csr a = make_problem("tridiag:3001");
  const Vector x = random_vector(a.cols, 5);
  for (const char *type : {"ilu0", "ic0", "iluk"}) {
    const System system = system_with(device(), Variant{type}.yaml(), matrix_of(a));
    EXPECT_TRUE(agree(applied(system, widened(a.times(x))), widened(x), 1e-13)) << type;
    EXPECT_EQ(system.integer("preconditioner.levels"), a.rows);
  }
}

TEST_P(Ilu, AVeryLongChainIsColouredInStrides) {
  const Csr a = make_problem("tridiag:50000");
  compare<double>(device(), {.type = "ilu0", .ordering = "multicolor", .stride = 1021},
                  random_matrix(a, false, false));
  const Vector b = random_vector(a.rows, 6);
  const System system =
      system_for(a, {{"method", "cg"}, {"preconditioner", "{type: ic0, ordering: multicolor}"}});
  EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-8);
  EXPECT_LE(system.integer("preconditioner.levels"), 3);
}

TEST_P(Ilu, ColoursOfManyRowsGiveThePlainFactor) {
  const Csr pattern = make_problem("poisson3d:40");
  const Matrix a = random_matrix(pattern, false, false);
  for (const char *ordering : orderings) compare<double>(device(), {"ilu0", ordering}, a);

  const Vector b = random_vector(pattern.rows, 7);
  const System system = system_for(pattern, {{"method", "cg"}, {"preconditioner", "ic0"}});
  EXPECT_LE(pattern.relative_residual(b, system.solved(b)), 1e-8);
  EXPECT_EQ(system.text("preconditioner.ordering"), device() == "cuda" ? "multicolor" : "natural");
  EXPECT_EQ(system.integer("preconditioner.levels"), device() == "cuda" ? 2 : 3 * 40 - 2);
}

TEST_P(Ilu, SingleFactorsHoldAMatrixOfAnyScale) {
  const Csr plain = make_problem("mesh3d:5");
  const Vector b = random_vector(plain.rows, 8);
  for (const Variant &variant : variants()) {
    const Numbers expected = variant.expected(matrix_of(plain), widened(b));
    for (const double scale : {1.0, 1e100, 1e-100}) {
      SCOPED_TRACE(testing::Message() << variant.yaml() << " at " << scale);
      const Csr a = scaled(plain, scale);
      const System system = system_with(device(), variant.yaml(", precision: single"), matrix_of(a));
      Numbers z = applied(system, widened(b));
      for (Number &element : z) element *= scale;
      EXPECT_TRUE(agree(z, expected, 1e-5));
      // A closer match would mean that the factors are not in single precision.
      EXPECT_FALSE(agree(z, expected, 1e-11));
      ASSERT_EQ(tenon_set_option(system, "stop.rtol", "1e-12"), TENON_OK);
      EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-12);
    }
  }
}

TEST_P(Ilu, NaturalOrderTakesTheVendorsNumberOfIterations) {
  for (const auto &[problem, method, type] : {std::tuple{"poisson3d:16", "cg", "ilu0"},
                                              {"mesh3d:14", "cg", "ilu0"},
                                              {"mesh3d:14", "cg", "ic0"},
                                              {"convdiff3d:14", "gmres", "ilu0"}}) {
    SCOPED_TRACE(std::string(problem) + " " + type);
    const Csr a = make_problem(problem);
    const Vector b = random_vector(a.rows, 9);
    const auto iterations = [&, name = method](const std::string &preconditioner) {
      const System system = system_for(a, {{"method", name}, {"preconditioner", preconditioner}});
      EXPECT_LE(a.relative_residual(b, system.solved(b)), 1e-8);
      return system.integer("iterations");
    };
    const std::int64_t ours = iterations(Variant{type}.yaml());
    EXPECT_LE(std::abs(ours - iterations(std::string("cusparse_") + type)), 1);
    EXPECT_LT(iterations("{type: iluk, fill: 2}"), ours);
  }
}

// ---- Block Jacobi ----

/// Multiplies z by the diagonal blocks of the matrix.
Numbers blocks_times(const Matrix &a, int size, const Numbers &z) {
  Numbers r(z.size());
  for (int i = 0; i < size_of(a); ++i) {
    for (const auto &[j, value] : a[i]) r[i] += i / size == j / size ? value * z[j] : 0;
  }
  return r;
}

TEST_P(Ilu, BlockJacobiInvertsBlocksOfAnySizeWithPivoting) {
  for_each_type([]<class T>(T) {
    const Matrix dominant = random_matrix(make_problem("dense63:67"), Calls<T>::is_complex, false);
    const Numbers z = some_vector(size_of(dominant), Calls<T>::is_complex);
    for (const int size : {1, 2, 3, 4, 7, 32}) {
      // The rows are rotated within each block, and then lose their diagonal entries.
      Matrix rotated = dominant;
      for (int first = 0; first < size_of(rotated); first += size) {
        const int end = std::min(first + size, size_of(rotated));
        std::rotate(rotated.begin() + first, rotated.begin() + first + 1, rotated.begin() + end);
        for (int i = first; i < end && end > first + 1; ++i) rotated[i].erase(i);
      }
      for (const Matrix &a : {dominant, rotated}) {
        const System system =
            system_with<T>(device(), "{type: block_jacobi, block_size: " + std::to_string(size) + "}", a);
        EXPECT_TRUE(agree(applied<T>(system, blocks_times(a, size, z)), z, Calls<T>::rounding)) << size;
      }
    }
  });
}

TEST_P(Ilu, BlockJacobiTellsASingularBlockFromASmallRow) {
  const auto matrix = [](double last) {
    return matrix_of(dense({{1e-100, 2e-100, 0, 0}, {3e100, 1e100, 0, 0}, {0, 1, 1, 2}, {1, 0, 2, last}}));
  };
  const std::string pairs = "{type: block_jacobi, block_size: 2";
  const Numbers z{1, 2, 3, 4};
  EXPECT_TRUE(
      agree(applied(system_with(device(), pairs + "}", matrix(4.001)), blocks_times(matrix(4.001), 2, z)), z,
            1e-10));
  EXPECT_TRUE(is_refused(system_with(device(), pairs + ", pivot_tolerance: 0.01}", matrix(4.001)), "row 3,"));
  EXPECT_TRUE(is_refused(system_with(device(), pairs + "}", matrix(4)), "row 3,"));
  EXPECT_TRUE(is_refused(system_with(device(), pairs + "}", matrix(4), 1), "row 4,"));
}

// ---- Repeatability ----

TEST_P(Ilu, FreshSetUpsGiveTheSameBitsOnAnyNumberOfThreads) {
  std::vector<std::string> preconditioners{"block_jacobi"};
  for (const Variant &variant : variants()) preconditioners.push_back(variant.yaml());
  const int threads = omp_get_max_threads();
  const auto repeat = [&](const Csr &a, const std::string &preconditioner, int rounds) {
    const Vector b = random_vector(a.rows, 11);
    const Options options{{"method", "cg"}, {"preconditioner", preconditioner}, {"stop.iterations", "3"}};
    const Vector first = system_for(a, options).solved(b);
    EXPECT_LE(a.relative_residual(b, first), 0.5) << preconditioner;
    for (int round = 0; round < rounds; ++round) {
      // Only two rounds use several threads, which are slow on a machine with few cores.
      omp_set_num_threads(round < 2 ? 2 + round : 1);
      EXPECT_TRUE(same_bits(system_for(a, options).solved(b), first))
          << preconditioner << ", round " << round;
    }
    omp_set_num_threads(threads);
  };
  const Csr mesh = make_problem("mesh3d:16"), hub = arrow(100000);
  for (const std::string &preconditioner : preconditioners) repeat(mesh, preconditioner, 3);
  repeat(hub, "{type: ilu0, ordering: natural}", 20);
  repeat(make_problem("poisson3d:34"), "{type: ilu0, ordering: multicolor}", 20);
}

}  // namespace
}  // namespace tenon::test
