// Tests that a failure on one rank, usually the last, is returned on all ranks.
#include <dlfcn.h>

#include <cmath>
#include <cstring>
#include <new>
#include <set>

#include "tests/core/mpi/share.hpp"

namespace {

long fail_in = 0;  // Each allocation by Tenon counts this down, and the one that reaches zero fails.

bool is_tenons(void *caller) {
  Dl_info object{};
  dladdr(caller, &object);
  const char *const name = object.dli_fname ? std::strrchr(object.dli_fname, '/') : nullptr;
  return name != nullptr &&
         (std::strstr(name, "libtenon") || std::strstr(name, "hypre_") || std::strstr(name, "libstdc++"));
}

}  // namespace

#pragma GCC visibility push(default)
void *operator new(std::size_t bytes) {
  if (fail_in > 0 && is_tenons(__builtin_return_address(0))) {
    if (--fail_in == 0) throw std::bad_alloc();
  }
  if (void *const memory = std::malloc(bytes + 1)) return memory;
  throw std::bad_alloc();
}
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, std::size_t) noexcept { std::free(memory); }
#pragma GCC visibility pop

namespace tenon::test {
namespace {

/// The parameter is the placement, or "leaders" for hypre with two ranks to each leader.
class Failures : public testing::TestWithParam<std::string> {
 protected:
  void TearDown() override { EXPECT_LE(a.relative_residual(b, solved(system, share, b)), 1e-8); }

  const Variable grouping{"TENON_RANKS_PER_LEADER", GetParam() == "leaders" ? "2" : "0"};
  const std::string placement = GetParam() == "gather" ? "gather" : "distribute";
  const Csr a = make_problem("poisson2d:12");
  const Share share{a, Split::even};
  const System system = distributed(share, a, {{"preset", "amg-cg"}, {"placement", placement}});
  const Vector b = random_vector(a.rows, 1), untouched = Vector(share.rows.size(), 7);
  Vector x = untouched;
  const std::string last = "rank " + std::to_string(ranks() - 1);
};
INSTANTIATE_TEST_SUITE_P(With, Failures, testing::Values("distribute", "leaders", "gather"),
                         [](const auto &each) { return each.param; });

TEST_P(Failures, ABadPatternNamesTheRankAndTheEntry) {
  const auto status_with = [&](Split split, auto spoil) {
    Share bad(a, split);
    if (is_last()) spoil(bad);
    return bad.set_pattern(system);
  };
  for (const std::int64_t column : {std::int64_t{144}, std::int64_t{-1}, std::int64_t{1} << 40}) {
    EXPECT_TRUE(fails_on_all(status_with(Split::even, [&](Share &s) { s.columns.back() = column; }),
                             TENON_INVALID_ARGUMENT,
                             {last, "entry", "row 143", "column " + std::to_string(column), "no rank owns"}));
  }
  EXPECT_TRUE(fails_on_all(status_with(Split::even, [](Share &s) { s.row_start[2] = 0; }),
                           TENON_INVALID_ARGUMENT, {last, "fall"}));
  const Csr large = make_problem("poisson2d:20");
  Share local(large, Split::scattered);
  if (is_last()) local.local_columns[5] = 9999;
  EXPECT_TRUE(fails_on_all(local.set_pattern(system), TENON_INVALID_ARGUMENT, {last, "entry 5", "9999"}));
  local.indices.push_back(is_last() ? 77 : local.indices[0]);
  EXPECT_TRUE(
      fails_on_all(local.set_pattern(system), TENON_INVALID_ARGUMENT, {last, "index 77", "no rank owns"}));
  if (is_last()) local.indices[1] = local.indices[0];
  EXPECT_TRUE(fails_on_all(local.set_pattern(system), TENON_INVALID_ARGUMENT, {"owned twice", last}));
  EXPECT_TRUE(fails_on_all(tenon_set_csr(system, 0, 1, Indices{0}.data(), nullptr, 0), TENON_INVALID_ARGUMENT,
                           {"owned unknowns"}));
  if (ranks() == 1) return;
  EXPECT_TRUE(fails_on_all(status_with(Split::even, [](Share &s) { --s.first_row; }), TENON_INVALID_ARGUMENT,
                           {"owned twice", last}));
}

TEST_P(Failures, BadValuesLeaveTheOldOnesOnAllRanks) {
  Vector values = share.values_of(scaled(a, 5));
  EXPECT_TRUE(fails_on_all(tenon_set_values(system, is_last() ? nullptr : values.data()),
                           TENON_INVALID_ARGUMENT, {last, "null"}));
  if (is_last()) values.back() = NAN;
  EXPECT_TRUE(fails_on_all(tenon_set_values(system, values.data()), TENON_INVALID_ARGUMENT,
                           {last, "row 143 and column 143", "NaN"}));
}

TEST_P(Failures, BadVectorsLeaveXAlone) {
  EXPECT_EQ(tenon_set_option(system, "start", "guess"), TENON_OK);
  Vector own = share.part_of(b), spoilt = own;
  if (is_last()) spoilt[3] = HUGE_VAL;
  EXPECT_TRUE(fails_on_all(system.solve(spoilt, x), TENON_INVALID_ARGUMENT, {last, "element 3 of b"}));
  EXPECT_TRUE(
      fails_on_all(system.solve(own, spoilt), TENON_INVALID_ARGUMENT, {last, "element 3 of the guess"}));
  EXPECT_TRUE(fails_on_all(tenon_solve(system, is_last() ? nullptr : own.data(), x.data()),
                           TENON_INVALID_ARGUMENT, {last, "b is null"}));
  EXPECT_TRUE(fails_on_all(tenon_multiply(system, 0, 1, spoilt.data(), 0, x.data()), TENON_INVALID_ARGUMENT,
                           {last, "element 3 of x"}));
  EXPECT_TRUE(fails_on_all(tenon_precondition(system, spoilt.data(), x.data()), TENON_INVALID_ARGUMENT,
                           {last, "element 3 of r"}));
  own.insert(own.end(), spoilt.begin(), spoilt.end());
  Vector both(own.size(), 7);
  EXPECT_TRUE(fails_on_all(tenon_solve_many(system, 2, own.data(), std::ssize(x), both.data(), std::ssize(x)),
                           TENON_INVALID_ARGUMENT, {last, "right-hand side 1"}));
  EXPECT_EQ(x, untouched);
  EXPECT_EQ(both, Vector(own.size(), 7));
}

TEST_P(Failures, RanksThatDisagreeAreTold) {
  EXPECT_TRUE(fails_on_all(tenon_set_option(system, "method", is_last() ? "gc" : "gmres"),
                           TENON_INVALID_CONFIG, {"gc"}));
  EXPECT_EQ(system.text("method"), "cg");
  if (ranks() == 1) return;
  const Vector own = share.part_of(b);
  EXPECT_TRUE(fails_on_all(tenon_set_option_real(system, "stop.rtol", is_last() ? 0.1 : 0.2),
                           TENON_INVALID_ARGUMENT, {"rank 0 and " + last, "different options"}));
  EXPECT_TRUE(fails_on_all(is_last() ? tenon_set_values(system, a.values.data()) : system.solve(own, x),
                           TENON_INVALID_ARGUMENT, {last, "different calls"}));
  EXPECT_TRUE(fails_on_all(tenon_solve_many(system, is_last() ? 0 : 1, own.data(), 0, x.data(), 0),
                           TENON_INVALID_ARGUMENT, {last, "numbers of vectors"}));
  const System other({{"method", is_last() ? "cg" : "gmres"}});
  EXPECT_TRUE(
      fails_on_all(tenon_set_communicator(other, MPI_COMM_WORLD), TENON_INVALID_ARGUMENT, {last, "options"}));
}

class HypreFailures : public Failures {};
INSTANTIATE_TEST_SUITE_P(With, HypreFailures, testing::Values("distribute", "leaders"),
                         [](const auto &each) { return each.param; });

TEST_P(HypreFailures, WhatHypreCannotDoIsRefusedByName) {
  const Vector own = share.part_of(b);
  const auto status_with = [&](const Options &options) {
    return distributed(share, a, options).solve(own, x);
  };
  EXPECT_TRUE(fails_on_all(status_with({{"method", "minres"}}), TENON_UNAVAILABLE, {"minres", "MPI"}));
  EXPECT_TRUE(fails_on_all(status_with({{"method", "cg"}, {"preconditioner", "sgs"}}), TENON_UNAVAILABLE,
                           {"sgs", "MPI"}));
  EXPECT_TRUE(
      fails_on_all(status_with({{"method", "cg"}, {"product", "csr"}}), TENON_UNAVAILABLE, {"csr", "MPI"}));
  EXPECT_TRUE(fails_on_all(status_with({{"preset", "ilu-cg"}, {"preconditioner.ordering", "multicolor"}}),
                           TENON_UNSUPPORTED, {"preconditioner.ordering: multicolor"}));
  EXPECT_TRUE(fails_on_all(status_with({{"preset", "amg-cg"}, {"preconditioner.precision", "single"}}),
                           TENON_UNSUPPORTED, {"preconditioner.precision"}));
  EXPECT_TRUE(
      fails_on_all(share.set_pattern(distributed({{"dump", "somewhere"}})), TENON_UNSUPPORTED, {"dump"}));
  EXPECT_TRUE(fails_on_all(tenon_set_option(system, "memory_limit", "1GB"), TENON_UNSUPPORTED,
                           {"memory_limit", "placement: gather"}));
  EXPECT_TRUE(fails_on_all(tenon_solve_async(system, own.data(), x.data()), TENON_UNSUPPORTED, {"at once"}));
  EXPECT_TRUE(fails_on_all(tenon_multiply(system, TENON_TRANSPOSE, 1, own.data(), 0, x.data()),
                           TENON_UNSUPPORTED, {"transposed"}));
  EXPECT_TRUE(fails_on_all(tenon_set_null_space(system, 1, own.data(), 0), TENON_UNSUPPORTED,
                           {"null_space: constant"}));
  EXPECT_TRUE(
      fails_on_all(tenon_set_values_z(system, std::vector<tenon_complex_double>(share.columns.size()).data()),
                   TENON_UNSUPPORTED, {"complex"}));
  EXPECT_EQ(x, untouched);
}

TEST_P(Failures, TheCommunicatorComesFirstAndOnce) {
  const System alone;
  EXPECT_TRUE(fails_on_all(share.set_pattern(alone), TENON_OUT_OF_ORDER, {"tenon_set_communicator"}));
  EXPECT_TRUE(fails_on_all(tenon_set_communicator(alone, MPI_COMM_NULL), TENON_INVALID_ARGUMENT, {"null"}));
  EXPECT_TRUE(fails_on_all(tenon_set_communicator(system, MPI_COMM_WORLD), TENON_OUT_OF_ORDER, {"once"}));
  EXPECT_TRUE(fails_on_all(distributed({}).set_pattern(a), TENON_OUT_OF_ORDER, {"tenon_set_global_indices"}));
}

TEST_P(Failures, AZeroDiagonalAndAnInconsistentSystemAreNoSuccess) {
  const Vector own = share.part_of(b);
  const Csr hollow = mapped(a, [](int i, int j, double value) { return i == 140 && j == i ? 0 : value; });
  x.assign(x.size(), 0);
  EXPECT_TRUE(fails_on_all(
      distributed(share, hollow, {{"preset", "jacobi-cg"}, {"placement", placement}}).solve(own, x),
      TENON_ZERO_PIVOT, {"row 140"}));
  const Csr floating = basin({12, 12, 1});
  const Share floating_share(floating, Split::even);
  for (const char *preset :
       {"default", "jacobi-cg", "amg-cg", device() == "cpu" ? "ilu-gmres" : "ilu-cg", "amg-bicgstab"}) {
    x.assign(x.size(), 0);
    const int status =
        distributed(floating_share, floating,
                    {{"preset", preset}, {"stop.max_iterations", "200"}, {"placement", placement}})
            .solve(Vector(x.size(), 1), x);
    EXPECT_TRUE(status > 0 && status != TENON_ACCURACY_LIMIT) << preset << ": " << tenon_last_error();
    EXPECT_TRUE(fails_on_all(status, status, {}));
  }
}

TEST_P(Failures, EachAllocationThatFailsOnOneRankFailsTheCallOnAll) {
  const Share local(a, Split::scattered);
  const Vector values = local.values_of(a), own = local.part_of(b);
  const auto first_solve = [&](const System &fresh, Vector &answer) {
    int status = local.set_pattern(fresh);
    if (status == TENON_OK) status = tenon_set_values(fresh, values.data());
    return status == TENON_OK ? fresh.solve(own, answer) : status;
  };
  // Rank 0 is a leader, and the last one is none.
  for (const int failing : std::set{0, ranks() - 1}) {
    int failures = 0;
    for (long k = 1;; k += placement == "gather" && failing > 0 ? 1 : 1 + k / 40) {
      const System fresh = distributed({{"preset", "amg-cg"}, {"placement", placement}});
      Vector answer(own.size());
      fail_in = rank() == failing ? k : 0;
      const int status = first_solve(fresh, answer);
      int was_spared = std::exchange(fail_in, 0) > 0 ? 1 : 0;
      MPI_Allreduce(MPI_IN_PLACE, &was_spared, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
      if (was_spared != 0) break;
      // Rank 0 and a leader can do without some memory, such as that for reading /proc or for a report.
      if (status == TENON_OK && (failing == 0 || GetParam() != "distribute")) {
        EXPECT_LE(a.relative_residual(b, local.gathered(answer)), 1e-8) << "allocation " << k;
        continue;
      }
      ++failures;
      EXPECT_TRUE(fails_on_all(status, TENON_OUT_OF_MEMORY, {})) << "allocation " << k;
      EXPECT_EQ(answer, Vector(own.size()));
      EXPECT_EQ(local.set_pattern(fresh), TENON_OK);
      EXPECT_EQ(tenon_set_values(fresh, values.data()), TENON_OK);
      EXPECT_LE(a.relative_residual(b, solved(fresh, local, b)), 1e-8) << "after allocation " << k;
    }
    EXPECT_GT(failures, 50);
  }
}

}  // namespace
}  // namespace tenon::test
