// Tests successful solves of distributed systems.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/core/mpi/share.hpp"

namespace tenon::test {
namespace {

Vector serial_answer(const Csr &a, const Vector &b) {
  const System system({{"device", "cpu"}, {"method", "direct"}});
  system.load(a);
  return system.solved(b);
}

Vector residual_of(const Csr &a, const Vector &b, const Vector &x) {
  Vector r = a.times(x);
  std::ranges::transform(b, r, r.begin(), [](double one, double other) { return std::abs(one - other); });
  return r;
}

TEST(Distributed, EachMethodAgreesWithTheSerialAnswerOnEachSplit) {
  for (const char *method : {"cg", "gmres", "bicgstab"}) {
    const Csr a = make_problem(method[0] == 'c' ? "mesh3d:9" : "convdiff3d:9");
    const Vector b = random_vector(a.rows, 1), expected = serial_answer(a, b);
    for (const Split split : all_splits) {
      const Share share(a, split);
      for (const char *preconditioner :
           {"none", "jacobi", "ilu0", device() == "cpu" ? "iluk" : "ic0", "amg"}) {
        SCOPED_TRACE(testing::Message()
                     << method << ", " << preconditioner << ", split " << static_cast<int>(split));
        const System system = distributed(
            share, a, {{"method", method}, {"preconditioner", preconditioner}, {"stop.rtol", "1e-10"}});
        const Vector x = solved(system, share, b);
        EXPECT_LE(a.relative_residual(b, x), 1e-10);
        EXPECT_TRUE(near(x, expected, 1e-7));
        EXPECT_NEAR(system.real("relative_residual"), a.relative_residual(b, x), 1e-14);
      }
    }
  }
}

TEST(Distributed, TheReportIsOverAllRanks) {
  const Csr a = make_problem("aquifer3d:12");
  const Share share(a, Split::uneven);
  const System system = distributed(share, a, {{"preset", "amg-cg"}, {"stop.rtol", "1e-3"}});
  const Vector b = random_vector(a.rows, 2), r = residual_of(a, b, solved(system, share, b));
  EXPECT_EQ(system.integer("ranks"), ranks());
  EXPECT_EQ(system.integer("rank"), rank());
  EXPECT_EQ(system.integer("rows"), std::ssize(share.rows));
  EXPECT_EQ(system.integer("ghosts"), std::ssize(share.indices) - std::ssize(share.rows));
  EXPECT_EQ(system.integer("global_rows"), a.rows);
  EXPECT_EQ(system.integer("global_nnz"), a.row_start.back());
  EXPECT_EQ(system.integer("worst_row"), std::ranges::max_element(r) - r.begin());
  EXPECT_NEAR(system.real("worst_residual"), std::ranges::max(r), 1e-10);
  EXPECT_NEAR(system.real("rhs_norm"), std::sqrt(std::inner_product(b.begin(), b.end(), b.begin(), 0.0)),
              1e-10);
  EXPECT_GT(system.integer("iterations"), 0);
  EXPECT_LT(system.integer("iterations"), 15);
}

TEST(Distributed, NewValuesKeepTheAnalysisAndHeedTheReusePolicy) {
  const Csr first = make_problem("poisson3d:10");
  const Vector b = random_vector(first.rows, 3);
  for (const Split split : {Split::first_empty, Split::scattered}) {
    const Share share(first, split);
    for (const auto &[refresh, setups] : {std::pair{"always", 5}, {"never", 1}, {"2", 3}}) {
      const System system = distributed(share, first, {{"preset", "amg-cg"}, {"reuse.refresh", refresh}});
      std::int64_t allocations = 0;
      for (int step = 0; step < 5; ++step) {
        const Csr a =
            mapped(first, [&](int i, int j, double value) { return i == j ? value + 0.01 * step : value; });
        if (step == 1) allocations = system.integer("allocations");
        EXPECT_EQ(tenon_set_values(system, share.values_of(a).data()), TENON_OK);
        EXPECT_LE(a.relative_residual(b, solved(system, share, b)), 1e-8);
      }
      EXPECT_EQ(system.integer("allocations"), allocations);
      EXPECT_EQ(system.integer("preconditioner_age"), setups == 1 ? 4 : 0) << refresh;
      EXPECT_EQ(share.set_pattern(system), TENON_OK);
      EXPECT_EQ(tenon_set_values(system, share.values_of(first).data()), TENON_OK);
      EXPECT_LE(first.relative_residual(b, solved(system, share, b)), 1e-8);
      EXPECT_EQ(system.integer("analyses"), 1);
    }
  }
}

TEST(Distributed, APatternThatChangesOnOneRankIsNewForAll) {
  const Csr a = make_problem("poisson2d:20");
  const Csr other =
      without_zeros(mapped(a, [&](int i, int j, double v) { return i + j == 2 * a.rows - 3 ? 0 : v; }));
  const Share share(a, Split::even), next(other, Split::even);
  const Vector b = random_vector(a.rows, 4);
  const System system = distributed(share, a, {{"preset", "ilu-cg"}});
  solved(system, share, b);
  EXPECT_EQ(next.set_pattern(system), TENON_OK);
  EXPECT_EQ(tenon_set_values(system, next.values_of(other).data()), TENON_OK);
  EXPECT_LE(other.relative_residual(b, solved(system, next, b)), 1e-8);
  EXPECT_EQ(system.integer("analyses"), 2);
}

TEST(Distributed, TheStoppingRulesMeanTheSame) {
  const Csr a = make_problem("poisson2d:25");
  const Share share(a, Split::last_empty);
  const Vector b = random_vector(a.rows, 5), expected = serial_answer(a, b);
  for (const char *method : {"cg", "gmres", "bicgstab"}) {
    SCOPED_TRACE(method);
    const auto under = [&](const char *stop) {
      return distributed(share, a, {{"method", method}, {"preconditioner", "jacobi"}, {"stop", stop}});
    };
    EXPECT_LE(std::ranges::max(residual_of(a, b, solved(under("{norm: max, atol: 1e-5}"), share, b))), 1e-5);
    const Vector r = residual_of(a, b, solved(under("{norm: 1, atol: 1e-5}"), share, b));
    EXPECT_LE(std::reduce(r.begin(), r.end()), 1e-5);
    for (const char *stop : {"{max_change: 1e-7}", "{max_change: 1e-7, atol: 1, norm: max}"}) {
      const System system = under(stop);
      EXPECT_TRUE(near(solved(system, share, b), expected, 1e-5)) << stop;
      EXPECT_LE(system.real("last_change"), 1e-7);
    }
    for (const char *stop : {"{iterations: 17}", "{rtol: 0.9, min_iterations: 17}"}) {
      const System system = under(stop);
      EXPECT_GT(a.relative_residual(b, solved(system, share, b)), 1e-8);
      EXPECT_EQ(system.integer("iterations"), 17) << stop;
    }
    Vector x(share.rows.size());
    const System capped = under("{max_iterations: 4}");
    EXPECT_TRUE(fails_on_all(capped.solve(share.part_of(b), x), TENON_NOT_CONVERGED, {"cap"}));
    EXPECT_EQ(capped.integer("iterations"), 4);
    EXPECT_TRUE(
        fails_on_all(under("{rtol: 1e-30}").solve(share.part_of(b), x), TENON_ACCURACY_LIMIT, {"rounding"}));
  }
}

TEST(Distributed, GuessesZeroesAliasesTypesAndManyVectorsAreTaken) {
  const Csr a = make_problem("poisson2d:15");
  const Share share(a, Split::first_empty);
  const System system = distributed(share, a, {{"preset", "amg-cg"}});
  const Vector b = random_vector(a.rows, 6), own_b = share.part_of(b), expected = serial_answer(a, b);
  const auto n = static_cast<int>(share.rows.size());
  Vector x = share.part_of(expected);
  EXPECT_EQ(system.solve(own_b, x), TENON_OK);
  EXPECT_EQ(system.integer("iterations"), 0);
  EXPECT_EQ(system.solve(Vector(n), x), TENON_OK);
  EXPECT_EQ(x, Vector(n));
  x = own_b;
  EXPECT_EQ(system.solve(is_last() ? x : own_b, x), TENON_OK);
  EXPECT_TRUE(near(share.gathered(x), expected, 1e-6));

  Vector two = own_b, both(2 * own_b.size());
  two.resize(both.size(), 1);
  EXPECT_EQ(tenon_solve_many(system, 2, two.data(), n, both.data(), n), TENON_OK);
  EXPECT_LE(a.relative_residual(Vector(a.rows, 1), share.gathered({both.begin() + n, both.end()})), 1e-8);

  const Vector values = share.values_of(a);
  std::vector<float> single_x(n);
  EXPECT_EQ(tenon_set_values_s(system, std::vector<float>(values.begin(), values.end()).data()), TENON_OK);
  EXPECT_EQ(tenon_solve_s(system, std::vector<float>(own_b.begin(), own_b.end()).data(), single_x.data()),
            TENON_OK);
  EXPECT_LE(a.relative_residual(b, share.gathered({single_x.begin(), single_x.end()})), 1.01e-4);
}

TEST(Distributed, ItMultipliesAndPreconditions) {
  const Csr a = scaled(make_problem("convdiff3d:7"), -2);
  const Vector x = random_vector(a.rows, 7);
  for (const Split split : all_splits) {
    const Share share(a, split);
    const System system = distributed(share, a, {{"method", "gmres"}, {"preconditioner", "jacobi"}});
    Vector y = share.part_of(x), expected = a.times(x);
    for (int i = 0; i < a.rows; ++i) expected[i] = 2 * expected[i] - 3 * x[i];
    EXPECT_EQ(tenon_multiply(system, TENON_NO_TRANSPOSE, 2, y.data(), -3, y.data()), TENON_OK);
    EXPECT_TRUE(near(share.gathered(y), expected));
    EXPECT_EQ(tenon_precondition(system, share.part_of(x).data(), y.data()), TENON_OK);
    for (int i = 0; i < a.rows; ++i) expected[i] = x[i] / a.values[0];
    EXPECT_TRUE(near(share.gathered(y), expected));
  }
}

TEST(Distributed, CgTakesANegativeMatrixWithFixedRowsThatKeepTheirColumns) {
  const Csr a = mapped(make_problem("aquifer3d:12"), [](int i, int j, double value) {
    return i % 50 != 0 ? -value : i == j ? 1 : 0;
  });
  const Share share(a, Split::scattered);
  const Vector b = random_vector(a.rows, 8);
  for (const char *preset : {"jacobi-cg", "ic-cg", "amg-cg"})
    EXPECT_LE(a.relative_residual(b, solved(distributed(share, a, {{"preset", preset}}), share, b)), 1e-8)
        << preset;
}

TEST(Distributed, AConstantNullSpaceIsRemoved) {
  const Csr a = basin({24, 24, 1});
  const Share share(a, Split::uneven);
  const Vector b = a.times(random_vector(a.cols, 9));
  Vector shifted = b;
  for (double &element : shifted) element += 0.25;
  for (const char *preset : {"jacobi-cg", "amg-cg"}) {
    const System system =
        distributed(share, a, {{"preset", preset}, {"null_space", "constant"}, {"project_rhs", "true"}});
    const Vector x = solved(system, share, shifted);
    EXPECT_LE(a.relative_residual(b, x), 1.01e-8) << preset;
    EXPECT_NEAR(std::reduce(x.begin(), x.end()), 0, 1e-9) << preset;
  }
}

TEST(Distributed, AutoChoosesAndFallsBack) {
  const Csr definite = make_problem("aquifer3d:12");
  const Csr saddle = without_zeros(mapped(
      make_problem("poisson2d:12"), [](int i, int j, double v) { return i == j && i % 7 == 3 ? 0 : v; }));
  for (const auto &[a, solver] :
       {std::pair{definite, "amg-cg"}, {make_problem("convdiff3d:9"), "amg-bicgstab"}, {saddle, "gmres"}}) {
    const Share share(a, Split::uneven);
    const System system = distributed(share, a, {});
    const Vector b = random_vector(a.rows, 10);
    EXPECT_LE(a.relative_residual(b, solved(system, share, b)), 1e-8);
    EXPECT_TRUE(contains(system.text("solver"), solver));
  }
  const TemporaryFile file(
      "solvers:\n  default: {preset: jacobi-cg, fallback: rescue}\n"
      "  rescue: {method: {type: gmres, restart: 150}, preconditioner: none}\n");
  const Share share(saddle, Split::even);
  const System system({{"device", "cpu"}, {"placement", "distribute"}}, file.path());
  EXPECT_EQ(tenon_set_communicator(system, MPI_COMM_WORLD), TENON_OK);
  EXPECT_EQ(share.set_pattern(system), TENON_OK);
  EXPECT_EQ(tenon_set_values(system, share.values_of(saddle).data()), TENON_OK);
  const Vector b(saddle.rows, 1);
  EXPECT_LE(saddle.relative_residual(b, solved(system, share, b)), 1e-8);
  EXPECT_EQ(system.text("attempt.1.status"), "zero_pivot");
  EXPECT_EQ(system.text("solver"), "rescue");
}

TEST(Distributed, MultigridsOptionsTakeEffect) {
  const Csr a = make_problem("poisson3d:14");
  const Share share(a, Split::even);
  const Vector b = random_vector(a.rows, 11);
  const auto answer_with = [&](const std::string &option) {
    const System system =
        distributed(share, a, {{"method", "cg"}, {"preconditioner", "{type: amg, " + option + "}"}});
    const Vector x = solved(system, share, b);
    EXPECT_LE(a.relative_residual(b, x), 1e-8) << option;
    return x;
  };
  const Vector plain = answer_with("sweeps: 1");
  for (const char *option :
       {"sweeps: 2", "smoother: chebyshev", "threshold: 0.9", "coarse_rows: 300", "max_levels: 2",
        "interpolation: direct", "interpolation_entries: 2", "truncation: 0.6", "aggressive_levels: 1",
        "max_row_sum: 0.1", "block_size: 2"}) {
    // Blocks are skipped where a node would be split between ranks.
    if (option[0] == 'b' && a.rows / ranks() * ranks() != a.rows) continue;
    EXPECT_FALSE(same_bits(answer_with(option), plain)) << option;
  }
  answer_with("coarsening: pmis, smoother: l1_jacobi");
}

// The unknowns form a ring, with two on each rank. A rank lists the neighbours on both sides as ghosts, even
// if a ghost repeats or is one of its own unknowns.
TEST(Distributed, GhostsMayRepeatInAnyLayout) {
  const std::int64_t n = 2 * std::int64_t{ranks()}, first = 2 * std::int64_t{rank()};
  const std::vector<std::int64_t> indices{first, first + 1, (first + n - 1) % n, (first + 2) % n,
                                          (first + 2) % n};
  const System system = distributed({{"preset", "amg-cg"}, {"stop.rtol", "1e-12"}});
  EXPECT_EQ(tenon_set_global_indices(system, 2, 3, indices.data()), TENON_OK) << tenon_last_error();
  EXPECT_EQ(tenon_set_coo(system, 2, 5, 5, Indices{1, 1, 2, 2, 2}.data(), Indices{2, 3, 1, 4, 5}.data(),
                          TENON_BASE1 | TENON_SEPARATE_DIAGONAL),
            TENON_OK)
      << tenon_last_error();
  EXPECT_EQ(
      tenon_set_split_values(system, Vector{4, 4}.data(), Vector{-1, -1, -1, -0.25, -0.75}.data(), nullptr),
      TENON_OK);
  Vector x(2);
  EXPECT_EQ(system.solve({0, 6}, x), TENON_OK) << tenon_last_error();
  EXPECT_TRUE(near(x, {1, 2}, 1e-10));
}

TEST(Distributed, RangesNeedNotFollowTheRanksAndAGroupMayHaveItsOwn) {
  const std::int64_t row = ranks() - rank(), next = row % ranks() + 1;
  const System system = distributed({{"method", "gmres"}});
  EXPECT_EQ(
      tenon_set_global_csr(system, row, 1, Indices{1, 3}.data(), std::array{next, row}.data(), TENON_BASE1),
      TENON_OK);
  EXPECT_EQ(tenon_set_values(system, Vector{1, 3}.data()), TENON_OK);
  Vector x(1);
  EXPECT_EQ(system.solve({static_cast<double>(next + 3 * row)}, x), TENON_OK);
  EXPECT_NEAR(x[0], row, 1e-7);

  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank() % 2, 0, &half);
  const System of_half({{"device", "cpu"}});
  EXPECT_EQ(tenon_set_communicator(of_half, half), TENON_OK);
  MPI_Comm_free(&half);
  EXPECT_EQ(tenon_set_global_csr(of_half, 0, 0, nullptr, nullptr, 0), TENON_OK) << tenon_last_error();
  EXPECT_EQ(tenon_set_values(of_half, nullptr), TENON_OK);
  EXPECT_EQ(tenon_solve(of_half, nullptr, nullptr), TENON_OK) << tenon_last_error();
  EXPECT_EQ(of_half.integer("ranks"), (ranks() + 1 - rank() % 2) / 2);
}

}  // namespace
}  // namespace tenon::test
