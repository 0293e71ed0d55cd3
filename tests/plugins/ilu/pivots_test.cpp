// Tests the incomplete factorisations on values for which they break down.
#include <algorithm>
#include <cmath>
#include <functional>

#include "tests/plugins/ilu/variants.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(IluPivots);

/// Returns a grid matrix in which one row has the given pivot, and no entry that could change it in the
/// elimination.
Matrix with_pivot(int row, double pivot) {
  Matrix a = matrix_of(make_problem("poisson2d:10"));
  for (auto &[j, value] : a[row]) value = a[j][row] = 0;
  a[row][row] = pivot;
  a[row][row + 1] = 1;
  return a;
}

TEST_P(IluPivots, ABadPivotIsNamedInTheCallersNumbering) {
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

TEST_P(IluPivots, ThePivotToleranceIsRelativeToTheRow) {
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

TEST_P(IluPivots, AShiftMovesTheDiagonalAwayFromZero) {
  for (const Variant &variant : variants()) {
    Matrix a = random_matrix(make_problem("poisson2d:9"), false, variant.type == "ic0");
    a[0].erase(0);
    const Numbers r = some_vector(size_of(a));
    const System system = system_with(device(), variant.yaml(", shift: 0.75"), a);
    EXPECT_TRUE(agree(applied(system, r), variant.expected(shifted(a, 0.75), r), 1e-12)) << variant.yaml();
    EXPECT_EQ(system.real("preconditioner.shift"), 0.75);
  }
}

TEST_P(IluPivots, AnAutomaticShiftIsReportedAndEndsWithTheValuesThatNeedIt) {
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

TEST_P(IluPivots, AnAutomaticShiftSolvesTheRegularMatricesThatHaveNoIlu) {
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

TEST_P(IluPivots, OverflowInTheFactorsEndsWithAStatus) {
  for (const Variant &variant : variants()) {
    expect_recovery(
        device(), variant, ", pivot_tolerance: 0",
        [](int i, int j, double) { return i == j ? 1e-110 : 1e200; }, "overflow in row 0;", TENON_ZERO_PIVOT);
    expect_recovery(
        device(), variant, ", pivot_tolerance: 0, precision: single",
        [](int i, int j, double) { return i == j ? 1 : 1e60; }, "overflow in row 0;", TENON_ZERO_PIVOT);
  }
}

TEST_P(IluPivots, OverflowInASweepEndsWithAStatus) {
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

}  // namespace
}  // namespace tenon::test
