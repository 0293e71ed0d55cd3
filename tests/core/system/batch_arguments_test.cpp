// Tests the layouts of a batch's arrays, and the calls that are refused.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "tests/core/system/batch_members.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(BatchArguments);

/// Lists entries in coordinate form. Each carries a fraction of the matrix's value at its position.
struct Coordinates {
  template <class Has>
  explicit Coordinates(Has has) {
    const Csr &a = grid();
    for (int i = a.rows - 1; i >= 0; --i) {
      for (int k = a.row_start[i]; k < a.row_start[i + 1]; ++k) {
        if (has(i, a.columns[k])) add(i, a.columns[k], 1);
      }
    }
  }

  void add(int i, int j, double share) {
    rows.push_back(i);
    columns.push_back(j);
    shares.push_back(share);
  }
  int size() const { return static_cast<int>(rows.size()); }

  /// Returns the members' values, with a gap of NaNs after each member.
  template <class T>
  std::vector<T> values_of(Members<T> &members, int gap) const {
    std::vector<T> values;
    for (int m = 0; m < members.count; ++m) {
      for (int k = 0; k < size(); ++k)
        values.push_back(narrowed<T>(shares[k]) * members.value(m, rows[k], columns[k]));
      values.insert(values.end(), gap, narrowed<T>(nan));
    }
    return values;
  }

  Indices rows, columns;
  Vector shares;
};

template <class T>
tenon_array array_of(std::vector<T> &elements, int count) {
  constexpr int type = Calls<T>::pick(TENON_SCALAR_DOUBLE, TENON_SCALAR_FLOAT, TENON_SCALAR_COMPLEX_DOUBLE,
                                      TENON_SCALAR_COMPLEX_FLOAT);
  return {sizeof(tenon_array), elements.empty() ? nullptr : elements.data(), std::ssize(elements),
          std::ssize(elements) / count, type};
}

/// Solves with the values split into diagonal, stored and mirrored arrays. An empty array is passed as null.
template <class T>
int solve_split(const System &system, Members<T> &members, std::vector<T> diagonal, std::vector<T> values,
                std::vector<T> mirror) {
  const int count = members.count;
  const std::array arrays{array_of(diagonal, count), array_of(values, count), array_of(mirror, count),
                          array_of(members.b, count), array_of(members.x, count)};
  const auto &[d, v, m, b, x] = arrays;
  return tenon_solve_batch_arrays(system, count, &d, &v, &m, &b, &x, members.statuses.data(),
                                  members.iterations.data(), members.residuals.data());
}

/// Calls test(system, T{}) for each type, with a solver that solves the members together and with one that
/// does not.
template <class Test>
void both_ways(const std::string &device, Test test) {
  for (const std::string preconditioner : {"jacobi", "ilu0"}) {
    SCOPED_TRACE(preconditioner);
    for_each_type([&](auto zero) {
      const System system = on(device, {{"method", "gmres"}, {"preconditioner", preconditioner}});
      test(system, zero);
      EXPECT_EQ(system.integer("batch_in_turn"), preconditioner == "ilu0" ? system.integer("batch_size") : 0);
    });
  }
}

int set_coo(const System &system, const Coordinates &c, int flags) {
  return tenon_set_coo(system, grid().rows, grid().cols, c.size(), c.rows.data(), c.columns.data(), flags);
}

TEST_P(BatchArguments, UnsortedCoordinatesWithDuplicatesAreSummed) {
  Coordinates c([](int, int) { return true; });
  for (int k = c.size() - 1; k >= 0; k -= 3) {
    c.shares[k] = 2;
    c.add(c.rows[k], c.columns[k], -1);
  }
  both_ways(device(), [&]<class T>(const System &system, T) {
    Members<T> members(9, Kind::general);
    ASSERT_TRUE(succeeds(set_coo(system, c, TENON_BASE0)));
    ASSERT_TRUE(succeeds(solve_split(system, members, {}, c.values_of(members, 2), {})));
    EXPECT_TRUE(members.are_solved());
  });
}

TEST_P(BatchArguments, HalfStorageIsMirrored) {
  const Coordinates lower([](int i, int j) { return i >= j; }), upper([](int i, int j) { return i <= j; });
  both_ways(device(), [&]<class T>(const System &system, T) {
    for (const Coordinates *half : {&lower, &upper}) {
      for (const int flag : {TENON_SYMMETRIC, TENON_HERMITIAN}) {
        Members<T> members(9, flag == TENON_SYMMETRIC ? Kind::symmetric : Kind::hermitian);
        ASSERT_TRUE(succeeds(set_coo(system, *half, flag)));
        ASSERT_TRUE(succeeds(solve_split(system, members, {}, half->values_of(members, 0), {})));
        EXPECT_TRUE(members.are_solved()) << "flag " << flag;
      }
    }
  });
}

TEST_P(BatchArguments, SplitValuesHaveTheirOwnLeadingDimensions) {
  const Coordinates upper([](int i, int j) { return i < j; });
  Coordinates lower = upper, diagonal([](int i, int j) { return i == j; });
  std::swap(lower.rows, lower.columns);
  std::iota(diagonal.rows.begin(), diagonal.rows.end(), 0);
  diagonal.columns = diagonal.rows;
  both_ways(device(), [&]<class T>(const System &system, T) {
    ASSERT_TRUE(succeeds(
        tenon_set_ldu(system, grid().rows, upper.size(), upper.rows.data(), upper.columns.data(), 0)));
    Members<T> general(9, Kind::general), symmetric(9, Kind::symmetric);
    ASSERT_TRUE(succeeds(solve_split(system, general, diagonal.values_of(general, 1),
                                     upper.values_of(general, 0), lower.values_of(general, 3))));
    EXPECT_TRUE(general.are_solved());
    ASSERT_TRUE(succeeds(
        solve_split(system, symmetric, diagonal.values_of(symmetric, 0), upper.values_of(symmetric, 2), {})));
    EXPECT_TRUE(symmetric.are_solved());
  });
}

TEST_P(BatchArguments, GapsAreNeitherReadNorWritten) {
  both_ways(device(), [&]<class T>(const System &system, T) {
    ASSERT_TRUE(succeeds(system.set_pattern(grid())));
    Members<T> members(9, Kind::general, 1);
    const Members<T> before = members;
    EXPECT_TRUE(members.solved_by(system));
    EXPECT_EQ(std::ranges::count(members.x, narrowed<T>(untouched)), 9 * 3);
    EXPECT_TRUE(identical(members.values, before.values));
    EXPECT_TRUE(identical(members.b, before.b));
  });
}

TEST_P(BatchArguments, XMayBeBAndTheFiguresMayBeNull) {
  for (const Options &options : {jacobi_cg, ilu_cg}) {
    const System system = with_pattern(device(), options);
    Members<> members(9, Kind::hermitian, 1);
    ASSERT_TRUE(members.solved_by(system));
    Vector both = members.b, expected = members.b;
    for (int m = 0; m < 9; ++m) std::ranges::copy(members.x_of(m), &expected[m * members.b_leading]);
    ASSERT_TRUE(succeeds(tenon_solve_batch(system, 9, members.values.data(), members.values_leading,
                                           both.data(), members.b_leading, both.data(), members.b_leading,
                                           nullptr, nullptr, nullptr)));
    EXPECT_TRUE(identical(both, expected));
  }
}

TEST_P(BatchArguments, OneMemberNeedsNoLeadingDimensions) {
  for (const Options &options : {jacobi_cg, ilu_cg}) {
    Members<> members(1);
    members.values_leading = members.b_leading = members.x_leading = 0;
    EXPECT_TRUE(members.solved_by(with_pattern(device(), options)));
  }
}

TEST_P(BatchArguments, NoMembersNeedNoArrays) {
  const System system = with_pattern(device(), jacobi_cg);
  EXPECT_TRUE(Members<>(5).solved_by(system));
  EXPECT_TRUE(
      succeeds(tenon_solve_batch(system, 0, nullptr, 0, nullptr, 0, nullptr, 0, nullptr, nullptr, nullptr)));
  EXPECT_EQ(system.integer("batch_size"), 0);
}

TEST_P(BatchArguments, MembersWithoutRowsSucceed) {
  const System system = with_pattern(device(), jacobi_cg, Csr{});
  Indices statuses(2, -99);
  EXPECT_TRUE(succeeds(
      tenon_solve_batch(system, 2, nullptr, 0, nullptr, 0, nullptr, 0, statuses.data(), nullptr, nullptr)));
  EXPECT_EQ(statuses, Indices(2, TENON_OK));
}

void expect_refused(const System &system, Members<> members, int status, const char *why) {
  const Members<> before = members;
  EXPECT_TRUE(fails(members.solve(system), status, {why}));
  EXPECT_EQ(members.x, before.x) << why;
  EXPECT_EQ(members.statuses, before.statuses) << why;
  EXPECT_EQ(members.iterations, before.iterations) << why;
  EXPECT_EQ(members.residuals, before.residuals) << why;
}

TEST_P(BatchArguments, BadArgumentsChangeNothing) {
  const System system = with_pattern(device(), jacobi_cg);
  for (const auto &[field, number, why] : {std::tuple{&Members<>::count, -1, "-1"},
                                           {&Members<>::values_leading, 104, "of the value array"},
                                           {&Members<>::b_leading, 24, "of b"},
                                           {&Members<>::x_leading, -25, "of x"}}) {
    Members<> members(3);
    members.*field = number;
    expect_refused(system, members, TENON_INVALID_ARGUMENT, why);
  }
  Members<> members(3, Kind::hermitian, 1);
  const auto call = [&](tenon_system *handle, const double *values, const double *b, double *x) {
    return tenon_solve_batch(handle, 3, values, members.values_leading, b, members.b_leading, x,
                             members.x_leading, members.statuses.data(), nullptr, nullptr);
  };
  const double *const values = members.values.data(), *const b = members.b.data();
  double *const x = members.x.data();
  EXPECT_TRUE(fails(call(nullptr, values, b, x), TENON_INVALID_HANDLE));
  EXPECT_TRUE(fails(call(system, nullptr, b, x), TENON_INVALID_ARGUMENT, {"value array is null"}));
  EXPECT_TRUE(fails(call(system, values, nullptr, x), TENON_INVALID_ARGUMENT, {"b is null"}));
  EXPECT_TRUE(fails(call(system, values, b, nullptr), TENON_INVALID_ARGUMENT, {"x is null"}));
  EXPECT_TRUE(fails(call(system, values, x, x), TENON_INVALID_ARGUMENT, {"leading dimensions differ"}));
  EXPECT_TRUE(fails(solve_split(system, members, members.b, members.values, {}), TENON_INVALID_ARGUMENT,
                    {"TENON_SEPARATE_DIAGONAL"}));
  EXPECT_TRUE(fails(solve_split(system, members, {}, members.values, members.values), TENON_INVALID_ARGUMENT,
                    {"TENON_SYMMETRIC"}));
  EXPECT_EQ(members.statuses, Indices(3, -99));
  EXPECT_TRUE(members.solved_by(system));
}

TEST_P(BatchArguments, ArraysMustBeLongEnoughAndOfOneType) {
  const System system = with_pattern(device(), jacobi_cg);
  Members<> members(3);
  tenon_array values = array_of(members.values, 3), b = array_of(members.b, 3), x = array_of(members.x, 3);
  const auto call = [&] {
    return tenon_solve_batch_arrays(system, 3, nullptr, &values, nullptr, &b, &x, nullptr, nullptr, nullptr);
  };
  for (tenon_array *array : {&values, &b, &x}) {
    const tenon_array right = *array;
    --array->length;
    EXPECT_TRUE(fails(call(), TENON_INVALID_ARGUMENT, {"but needs"}));
    *array = right;
    array->type = TENON_SCALAR_FLOAT;
    EXPECT_TRUE(fails(call(), TENON_INVALID_ARGUMENT));
    *array = right;
  }
  EXPECT_EQ(members.x, Vector(members.x.size()));
}

TEST_P(BatchArguments, ASystemThatCannotSolveAnyMemberRefusesTheCall) {
  expect_refused(on(device(), jacobi_cg), Members<>(3), TENON_OUT_OF_ORDER, "no pattern");
  const Csr tall = dense({{1}, {1}});
  expect_refused(with_pattern(device(), jacobi_cg, tall), Members<>(3, Kind::general, 0, tall),
                 TENON_UNSUPPORTED, "square");

  const System piece = system_for(grid(), {}), sum = on(device(), jacobi_cg);
  tenon_system *const handle = piece;
  ASSERT_TRUE(succeeds(tenon_set_sum(sum, 1, &handle, Vector{1}.data())));
  expect_refused(sum, Members<>(3), TENON_OUT_OF_ORDER, "sum");
}

TEST_P(BatchArguments, FactorsOfTheWrongTypeAreNotTheMembersFault) {
  const System system = with_pattern(device(), {{"method", "gmres"}, {"preconditioner", "factors"}});
  const System factors = with_pattern(device(), {});
  ASSERT_TRUE(succeeds(tenon_set_values_z(factors, hermitian_values(grid(), true).data())));
  ASSERT_TRUE(succeeds(tenon_set_factors(system, factors, factors, TENON_SHARED_DIAGONAL)));
  expect_refused(system, Members<>(3), TENON_INVALID_ARGUMENT, "complex");
}

}  // namespace
}  // namespace tenon::test
