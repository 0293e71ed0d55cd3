// Tests half storage and LDU format over ranks, under each placement.
#include <algorithm>
#include <complex>
#include <functional>

#include "tests/core/mpi/share.hpp"

namespace tenon::test {
namespace {

/// Keeps the entries of a share for which keeps(row, column, is_ghost) holds, in the matrix's own numbering.
Share filtered(const Csr &a, Split split, const std::function<bool(int, int, bool)> &keeps, Vector &values) {
  const Share whole(a, split);
  const Vector all = whole.values_of(a);
  Share half = whole;
  half.row_start = {0};
  half.columns.clear();
  half.local_columns.clear();
  for (std::size_t i = 0; i < whole.rows.size(); ++i) {
    for (int k = whole.row_start[i]; k < whole.row_start[i + 1]; ++k) {
      if (!keeps(whole.rows[i], static_cast<int>(whole.columns[k]),
                 whole.local_columns[k] >= std::ssize(whole.rows)))
        continue;
      half.columns.push_back(whole.columns[k]);
      half.local_columns.push_back(whole.local_columns[k]);
      values.push_back(all[k]);
    }
    half.row_start.push_back(static_cast<int>(half.columns.size()));
  }
  return half;
}

void expect_matrix(const System &system, const Share &share, const Csr &a) {
  const Vector exact = random_vector(a.rows, 1), b = a.times(exact);
  Vector y(share.rows.size());
  EXPECT_EQ(tenon_multiply(system, TENON_NO_TRANSPOSE, 1, share.part_of(exact).data(), 0, y.data()),
            TENON_OK);
  EXPECT_TRUE(near(share.gathered(y), b));
  const Vector x = solved(system, share, b);
  EXPECT_TRUE(near(x, exact, 1e-5));
  if (system.text("placement") != "gather") return;
  const System one({{"device", device()}});
  one.load(a);
  EXPECT_TRUE(same_bits(x, one.solved(b)));
}

TEST(RankLayouts, AnEntryBetweenTwoRanksMayBeStoredByEitherOrByBoth) {
  const Csr a = make_problem("mesh3d:8");
  const std::array<std::function<bool(int, int, bool)>, 3> halves{
      [](int i, int j, bool) { return j >= i; }, [](int i, int j, bool) { return j <= i; },
      [](int i, int j, bool is_ghost) { return is_ghost || j >= i; }};
  for (const char *placement : {"gather", "distribute"}) {
    for (const Split split : all_splits) {
      for (const auto &keeps : halves) {
        SCOPED_TRACE(testing::Message() << placement << ", split " << static_cast<int>(split) << ", half "
                                        << &keeps - halves.data());
        Vector values;
        const Share share = filtered(a, split, keeps, values);
        const System system = distributed({{"placement", placement}});
        EXPECT_EQ(share.set_pattern(system, TENON_SYMMETRIC), TENON_OK) << tenon_last_error();
        EXPECT_EQ(system.integer("value_count"), std::ssize(values));
        EXPECT_EQ(tenon_set_values(system, values.data()), TENON_OK) << tenon_last_error();
        expect_matrix(system, share, a);
      }
    }
  }
}

TEST(RankLayouts, TheTriangleMayBeThatOfTheGlobalNumbering) {
  const Csr a = make_problem("poisson2d:12");
  const Share share(a, Split::even);
  const auto rows = static_cast<int>(share.rows.size());
  // The local numbering puts the even unknowns before the odd ones.
  const auto local = [&](int i) { return i >= rows ? i : i / 2 + i % 2 * ((rows + 1) / 2); };
  std::vector<std::int64_t> indices = share.indices;
  Indices in_row, in_column;
  Vector values, x(rows), y(rows);
  const Vector whole = share.values_of(a), exact = random_vector(a.rows, 1), b = a.times(exact);
  for (int i = 0; i < rows; ++i) {
    indices[local(i)] = share.indices[i];
    x[local(i)] = exact[share.rows[i]];
    for (int k = share.row_start[i]; k < share.row_start[i + 1]; ++k) {
      if (share.columns[k] < share.rows[i]) continue;
      in_row.push_back(local(i));
      in_column.push_back(local(share.local_columns[k]));
      values.push_back(whole[k]);
    }
  }
  const auto all = static_cast<int>(indices.size());
  const System system = distributed({});
  EXPECT_EQ(tenon_set_global_indices(system, rows, all - rows, indices.data()), TENON_OK);
  EXPECT_EQ(tenon_set_coo(system, rows, all, static_cast<int>(values.size()), in_row.data(), in_column.data(),
                          TENON_SYMMETRIC),
            TENON_OK)
      << tenon_last_error();
  EXPECT_EQ(tenon_set_values(system, values.data()), TENON_OK);
  EXPECT_EQ(tenon_multiply(system, TENON_NO_TRANSPOSE, 1, x.data(), 0, y.data()), TENON_OK);
  for (int i = 0; i < rows; ++i) EXPECT_NEAR(y[local(i)], b[share.rows[i]], 1e-12);
}

TEST(RankLayouts, TheImagesMayBeConjugatedOrHaveValuesOfTheirOwn) {
  const Csr a = make_problem("convdiff3d:6");
  const auto upper = [](int i, int j, bool) { return j >= i; };
  Vector values, images;
  const Share share = filtered(a, Split::uneven, upper, values);
  filtered(transposed(a), Split::uneven, upper, images);
  const System system = distributed({{"placement", "gather"}});
  EXPECT_EQ(share.set_pattern(system, TENON_SYMMETRIC), TENON_OK);
  EXPECT_EQ(tenon_set_split_values(system, nullptr, values.data(), images.data()), TENON_OK)
      << tenon_last_error();
  expect_matrix(system, share, a);

  // With i above the diagonal, the Hermitian matrix times ones counts the entries on each side.
  const std::vector<std::complex<double>> above(values.size(), {0, 1}), ones(share.rows.size(), 1);
  std::vector<std::complex<double>> y = ones;
  EXPECT_EQ(share.set_pattern(system, TENON_HERMITIAN), TENON_OK);
  EXPECT_EQ(tenon_set_values_z(system, above.data()), TENON_OK) << tenon_last_error();
  EXPECT_EQ(tenon_multiply_z(system, TENON_NO_TRANSPOSE, 1, ones.data(), 0, y.data()), TENON_OK);
  for (std::size_t i = 0; i < y.size(); ++i) {
    const int row = share.rows[i];
    const auto below = std::count_if(&a.columns[0] + a.row_start[row], &a.columns[0] + a.row_start[row + 1],
                                     [&](int j) { return j < row; });
    EXPECT_EQ(y[i].imag(), a.row_start[row + 1] - a.row_start[row] - 2 * below);
  }
}

TEST(RankLayouts, WholeRowsAndNanAreRefusedInHalfStorage) {
  const Csr a = make_problem("poisson2d:12");
  const System system = distributed({});
  EXPECT_TRUE(fails_on_all(Share(a, Split::even).set_pattern(system, TENON_SYMMETRIC), TENON_INVALID_ARGUMENT,
                           {"one triangle"}));
  Vector values;
  const Share share = filtered(a, Split::even, [](int i, int j, bool) { return j <= i; }, values);
  EXPECT_EQ(share.set_pattern(system, TENON_SYMMETRIC), TENON_OK);
  if (is_last()) values[0] = nan;
  EXPECT_TRUE(fails_on_all(tenon_set_values(system, values.data()), TENON_INVALID_ARGUMENT,
                           {"rank " + std::to_string(ranks() - 1), ": value 0,"}));
}

TEST(RankLayouts, AFaceToAGhostHasOneCoefficientOnEachSide) {
  const Csr a = make_problem("convdiff3d:7");
  const Vector mirror = transposed(a).values;
  for (const char *placement : {"gather", "distribute"}) {
    for (const Split split : all_splits) {
      const Share share(a, split);
      const auto cells = static_cast<int>(share.rows.size());
      Indices owner, neighbour;
      Vector diagonal(cells), upper, lower;
      for (int i = 0; i < cells; ++i) {
        for (int k = share.row_start[i], entry = a.row_start[share.rows[i]]; k < share.row_start[i + 1];
             ++k, ++entry) {
          const int j = share.local_columns[k];
          if (j == i) diagonal[i] = a.values[entry];
          if (j <= i) continue;
          owner.push_back(i);
          neighbour.push_back(j);
          upper.push_back(a.values[entry]);
          lower.push_back(j < cells ? mirror[entry] : 77);
        }
      }
      const System system = distributed({{"placement", placement}});
      EXPECT_EQ(tenon_set_global_indices(system, cells, static_cast<int>(share.indices.size()) - cells,
                                         share.indices.data()),
                TENON_OK);
      EXPECT_EQ(
          tenon_set_ldu(system, cells, static_cast<int>(owner.size()), owner.data(), neighbour.data(), 0),
          TENON_OK)
          << tenon_last_error();
      EXPECT_EQ(tenon_set_split_values(system, diagonal.data(), upper.data(), lower.data()), TENON_OK)
          << tenon_last_error();
      expect_matrix(system, share, a);
    }
  }
}

}  // namespace
}  // namespace tenon::test
