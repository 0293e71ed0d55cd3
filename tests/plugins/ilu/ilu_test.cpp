// Tests the incomplete factorisations against textbook versions, and on values for which they break down.
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "tests/support/grids.hpp"
#include "tests/support/textbook_ilu.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(Ilu);

constexpr std::array orderings{"natural", "multicolor"};
constexpr std::array factorisations{"ilu0", "ic0", "iluk", "sgs"};

// ---- Matrices ----

Matrix matrix_of(const Csr &a) {
  Matrix rows(a.rows);
  for (int i = 0; i < a.rows; ++i) {
    for (int k = a.row_start[i]; k < a.row_start[i + 1]; ++k) rows[i][a.columns[k]] = a.values[k];
  }
  return rows;
}

/// Returns a diagonally dominant matrix of random values that every type holds exactly. If it is Hermitian,
/// it is definite.
Matrix random_matrix(const Csr &pattern, bool complex, bool hermitian) {
  std::mt19937 random(1);
  Matrix a = matrix_of(pattern);
  for (int i = 0; i < size_of(a); ++i) {
    double sum = 0;
    for (auto &[j, value] : a[i]) {
      value = hermitian && j < i ? std::conj(a[j].at(i)) : random_number(random, complex);
      sum += std::abs(value);
    }
    const Number turn(i % 3 == 0 ? -1 : 1, complex ? 0.5 : 0);
    a[i][i] = std::ceil(sum + 0.5) * (hermitian ? 1 : turn);
  }
  return a;
}

/// Returns a tridiagonal pattern with one full row and column.
Csr arrow_with_hub(int n, int hub) {
  std::vector<Vector> rows(n, Vector(n));
  for (int i = 0; i < n; ++i) rows[i][i] = rows[i][hub] = rows[hub][i] = 1;
  for (int i = 1; i < n; ++i) rows[i][i - 1] = rows[i - 1][i] = 1;
  return dense(rows);
}

/// Returns an unsymmetric pattern whose rows range from empty to long.
Csr uneven_rows(int n, int longest) {
  std::vector<int> lengths;
  for (int i = 0; i < n; ++i) lengths.push_back(i % 37 == 20 ? longest * i / n : i % 5);
  return ragged(lengths, n, 2);
}

// ---- Variants ----

struct Variant {
  std::string type, ordering = "natural";
  int fill = 0;
  double relaxation = 1;
  int stride = 1;  // The multicolour ordering uses this stride.

  std::string yaml(const std::string &more = "") const {
    return "{type: " + type + ", ordering: " + ordering + more +
           (type == "iluk" ? ", fill: " + std::to_string(fill) : "") +
           (type == "sgs" ? ", relaxation: " + std::to_string(relaxation) : "") + "}";
  }

  /// Returns M⁻¹r. The fill is found in natural order, and is then coloured with the other entries.
  Numbers expected(const Matrix &given, const Numbers &r) const {
    const Matrix a = with_fill(given, fill);
    if (ordering == "natural") return solve(a, r);
    const std::vector<int> order = multicolor_order(a, stride);
    std::vector<int> place(a.size());
    for (int p = 0; p < size_of(a); ++p) place[order[p]] = p;
    Matrix permuted(a.size());
    Numbers v(r.size());
    for (int i = 0; i < size_of(a); ++i) {
      for (const auto &[j, value] : a[i]) permuted[place[i]][place[j]] = value;
      v[place[i]] = r[i];
    }
    const Numbers z = solve(permuted, v);
    for (int i = 0; i < size_of(a); ++i) v[i] = z[place[i]];
    return v;
  }

  Numbers solve(const Matrix &a, const Numbers &r) const {
    return type == "sgs" ? ssor_solve(a, r, relaxation) : ilu_solve(a, r);
  }
};

/// Lists each factorisation in each ordering.
std::vector<Variant> variants() {
  std::vector<Variant> all;
  for (const std::string type : factorisations) {
    for (const char *ordering : orderings) all.push_back({type, ordering, type == "iluk" ? 1 : 0});
  }
  return all;
}

// ---- The library's preconditioners ----

template <class T = double>
System system_with(const std::string &device, const std::string &preconditioner, const Matrix &a,
                   int base = 0) {
  Indices row_start{base}, columns;
  std::vector<T> values;
  for (const auto &row : a) {
    for (const auto &[j, value] : row) {
      columns.push_back(j + base);
      values.push_back(narrowed<T>(value));
    }
    row_start.push_back(static_cast<int>(columns.size()) + base);
  }
  System system({{"device", device}, {"method", "gmres"}, {"preconditioner", preconditioner}});
  EXPECT_EQ(tenon_set_csr(system, size_of(a), size_of(a), row_start.data(), columns.data(), base), TENON_OK);
  EXPECT_EQ(Calls<T>::set_values(system, values.data()), TENON_OK);
  return system;
}

template <class T = double>
Numbers applied(const System &system, const Numbers &r) {
  std::vector<T> z(r.size());
  EXPECT_TRUE(fails(Calls<T>::precondition(system, narrowed<T>(r).data(), z.data()), TENON_OK));
  return widened(z);
}

Numbers some_vector(int n, bool complex = false) {
  std::mt19937 random(3);
  return random_numbers(n, random, complex);
}

/// Compares element by element, so that one wrong row among many shows.
testing::AssertionResult agree(const Numbers &actual, const Numbers &expected, double tolerance) {
  const double typical = two_norm(expected) / std::sqrt(expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!(std::abs(actual[i] - expected[i]) <= tolerance * (typical + std::abs(expected[i]))))
      return testing::AssertionFailure() << "element " << i << " is " << actual[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

/// Compares Tenon's M⁻¹r with the textbook's in one type, with factors in working and in single precision.
template <class T>
void compare(const std::string &device, const Variant &variant, const Matrix &a) {
  SCOPED_TRACE(variant.yaml() + " on " + std::to_string(a.size()) + " rows");
  const Numbers r = some_vector(size_of(a), Calls<T>::is_complex), expected = variant.expected(a, r);
  const System system = system_with<T>(device, variant.yaml(), a);
  EXPECT_TRUE(agree(applied<T>(system, r), expected, Calls<T>::rounding));
  EXPECT_EQ(system.text("preconditioner.ordering"), variant.ordering);
  ASSERT_EQ(tenon_set_option(system, "preconditioner.precision", "single"), TENON_OK);
  EXPECT_TRUE(agree(applied<T>(system, r), expected, Calls<float>::rounding));
}

/// Runs the comparison with random values, in each type and ordering.
void compare_all(const std::string &device, Variant variant, const Csr &pattern) {
  for_each_type([&]<class T>(T) {
    const Matrix a = random_matrix(pattern, Calls<T>::is_complex, variant.type == "ic0");
    for (const char *ordering : orderings) {
      variant.ordering = ordering;
      compare<T>(device, variant, a);
    }
  });
}

/// Checks that the preconditioner is refused with these words, and that z is untouched.
testing::AssertionResult is_refused(const System &system, const std::string &words,
                                    int status = TENON_ZERO_PIVOT) {
  const Vector r(system.integer("rows"), 1), before(r.size(), 77);
  Vector z = before;
  testing::AssertionResult refused =
      fails(tenon_precondition(system, r.data(), z.data()), status, {words.c_str()});
  return refused ? same_bits(z, before) : refused;
}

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

// ---- Bad pivots ----

/// Returns a grid matrix in which one row has the given pivot, and no entry that could change it in the
/// elimination.
Matrix with_pivot(int row, double pivot) {
  Matrix a = matrix_of(make_problem("poisson2d:10"));
  for (auto &[j, value] : a[row]) value = a[j][row] = 0;
  a[row][row] = pivot;
  a[row][row + 1] = 1;
  return a;
}

TEST_P(Ilu, ABadPivotIsNamedInTheCallersNumbering) {
  for (const Variant &variant : variants()) {
    for (const auto &[row, base] : {std::pair{0, 0}, {0, 1}, {44, 0}, {45, 1}, {98, 0}}) {
      SCOPED_TRACE(variant.yaml() + " in base " + std::to_string(base));
      const std::string place = " pivot in row " + std::to_string(row + base) + ";";
      EXPECT_TRUE(
          is_refused(system_with(device(), variant.yaml(), with_pivot(row, 0), base), "zero" + place));
      EXPECT_TRUE(
          is_refused(system_with(device(), variant.yaml(), with_pivot(row, 1e-15), base), "tiny" + place));
      if (variant.type != "ic0") continue;
      EXPECT_TRUE(
          is_refused(system_with(device(), variant.yaml(), with_pivot(row, -1), base), "negative" + place));
    }
  }
}

TEST_P(Ilu, ThePivotToleranceIsRelativeToTheRow) {
  for (const Variant &variant : variants()) {
    for (const double scale : {1.0, 1e100, 1e-100}) {
      SCOPED_TRACE(testing::Message() << variant.yaml() << " at " << scale);
      Matrix a = with_pivot(44, 1e-3);
      for (auto &[j, value] : a[44]) value *= scale;
      EXPECT_TRUE(is_refused(system_with(device(), variant.yaml(", pivot_tolerance: 1.1e-3"), a),
                             "tiny pivot in row 44;"));
      Numbers r(a.size());
      r[44] = scale;
      EXPECT_NEAR(applied(system_with(device(), variant.yaml(", pivot_tolerance: 0.9e-3"), a), r)[44].real(),
                  1000, 1e-9);
    }
  }
}

/// Moves each diagonal entry away from zero by `shift` times the largest magnitude in its row.
Matrix shifted(Matrix a, double shift) {
  for (int i = 0; i < size_of(a); ++i) {
    double largest = 0;
    for (const auto &[j, value] : a[i]) largest = std::max(largest, std::abs(value));
    a[i][i] += (a[i][i].real() < 0 ? -shift : shift) * largest;
  }
  return a;
}

TEST_P(Ilu, AShiftMovesTheDiagonalAwayFromZero) {
  for (const Variant &variant : variants()) {
    Matrix a = random_matrix(make_problem("poisson2d:9"), false, variant.type == "ic0");
    a[0].erase(0);
    const Numbers r = some_vector(size_of(a));
    const System system = system_with(device(), variant.yaml(", shift: 0.75"), a);
    EXPECT_TRUE(agree(applied(system, r), variant.expected(shifted(a, 0.75), r), 1e-12)) << variant.yaml();
    EXPECT_EQ(system.real("preconditioner.shift"), 0.75);
  }
}

TEST_P(Ilu, AnAutomaticShiftIsReportedAndEndsWithTheValuesThatNeedIt) {
  const Csr good = make_problem("poisson2d:9");
  const Csr bad = mapped(good, [](int i, int j, double value) { return i + j == 0 ? 0 : value; });
  const Numbers r = some_vector(good.rows);
  for (const Variant &variant : variants()) {
    SCOPED_TRACE(variant.yaml());
    const System system = system_with(device(), variant.yaml(", auto_shift: true"), matrix_of(bad));
    const Numbers z = applied(system, r);
    const double shift = system.real("preconditioner.shift");
    EXPECT_GT(shift, 0);
    EXPECT_LE(shift, 1);
    EXPECT_TRUE(agree(z, variant.expected(shifted(matrix_of(bad), shift), r), 1e-9));

    ASSERT_EQ(tenon_set_values(system, good.values.data()), TENON_OK);
    EXPECT_TRUE(agree(applied(system, r), variant.expected(matrix_of(good), r), 1e-13));
    EXPECT_EQ(system.real("preconditioner.shift"), 0);

    const Csr empty_row =
        mapped(good, [](int i, int j, double value) { return i == 7 || j == 7 ? 0 : value; });
    ASSERT_EQ(tenon_set_values(system, empty_row.values.data()), TENON_OK);
    EXPECT_TRUE(is_refused(system, "row 7, whatever the shift"));
  }
}

TEST_P(Ilu, AnAutomaticShiftSolvesTheRegularMatricesThatHaveNoIlu) {
  for (const auto &[a, place] : {std::pair{dense({{0, 2}, {3, 0}}), "zero pivot in row 0;"},
                                 {dense({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}}), "zero pivot in row 1;"}}) {
    const Vector ones(a.cols, 1), b = a.times(ones);
    const System system = system_for(a, {{"method", "gmres"}, {"preconditioner", "ilu0"}});
    Vector x(a.cols, 0.5);
    EXPECT_TRUE(fails(system.solve(b, x), TENON_ZERO_PIVOT, {place, "auto_shift"}));
    EXPECT_EQ(x, Vector(a.cols, 0.5));
    ASSERT_EQ(tenon_set_option(system, "preconditioner.auto_shift", "true"), TENON_OK);
    EXPECT_TRUE(near(system.solved(b), ones, 1e-7));
    EXPECT_GT(system.real("preconditioner.shift"), 0);
  }
}

/// Checks that bad values fail with that status, and do not affect a later solve with good ones.
void expect_recovery(const std::string &device, const Variant &variant, const std::string &options,
                     const std::function<double(int, int, double)> &spoil, const char *words, int status) {
  SCOPED_TRACE(variant.yaml(options));
  const Csr good = make_problem("poisson2d:30"), bad = mapped(good, spoil);
  const Vector b = random_vector(good.rows, 10);
  const System system = system_with(device, variant.yaml(options), matrix_of(good));
  const Vector before = system.solved(b);
  ASSERT_EQ(tenon_set_values(system, bad.values.data()), TENON_OK);
  EXPECT_TRUE(is_refused(system, words, status));
  Vector x(good.cols);
  EXPECT_TRUE(fails(system.solve(b, x), status));
  EXPECT_EQ(x, Vector(good.cols));

  ASSERT_EQ(tenon_set_values(system, good.values.data()), TENON_OK);
  x = system.solved(b);
  EXPECT_LE(good.relative_residual(b, x), 1e-8);
  EXPECT_TRUE(same_bits(x, before));
}

TEST_P(Ilu, OverflowInTheFactorsEndsWithAStatus) {
  for (const Variant &variant : variants()) {
    expect_recovery(
        device(), variant, ", pivot_tolerance: 0",
        [](int i, int j, double) { return i == j ? 1e-110 : 1e200; }, "overflow in row 0;", TENON_ZERO_PIVOT);
    expect_recovery(
        device(), variant, ", pivot_tolerance: 0, precision: single",
        [](int i, int j, double) { return i == j ? 1 : 1e60; }, "overflow in row 0;", TENON_ZERO_PIVOT);
  }
}

TEST_P(Ilu, OverflowInASweepEndsWithAStatus) {
  // Every pivot is 1, but each row multiplies the previous or the next unknown by 1e200.
  for (const int side : {-1, 1}) {
    const auto spoil = [=](int i, int j, double) {
      if (i == j) return 1.0;
      return j == i + side ? 1e200 : 0.0;
    };
    for (const char *type : {"ilu0", "sgs"}) {
      for (const char *ordering : orderings)
        expect_recovery(device(), {type, ordering}, ", pivot_tolerance: 0", spoil, "overflow",
                        TENON_NOT_FINITE);
    }
  }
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
