// Tests that a gathered system gives the bits of one process, and can do what one process can.
#include <sys/resource.h>

#include <cmath>
#include <filesystem>

#include "tests/core/mpi/share.hpp"
#include "tests/support/typed.hpp"

namespace tenon::test {
namespace {

System gathered(const Share &share, const Csr &a, Options options = {}) {
  options.insert(options.begin(), {{"placement", "gather"}, {"device", device_of_leader()}});
  return distributed(share, a, options);
}

System alone(const Csr &a, Options options = {}) {
  options.emplace_back("device", device_of_leader());
  System system(options);
  system.load(a);
  return system;
}

void expect_same_run(const Csr &first, Split split, const Options &options) {
  const Share share(first, split);
  const System one = alone(first, options), many = gathered(share, first, options);
  Vector x(first.rows), own_x = share.part_of(x), exact = random_vector(first.rows, 1);
  for (int step = 0; step < 4; ++step) {
    const Csr a =
        mapped(first, [&](int i, int j, double value) { return i == j ? value + 0.01 * step : value; });
    for (int i = 0; i < a.rows; ++i) exact[i] += 0.01 * std::sin(i);
    const Vector b = a.times(exact);
    EXPECT_EQ(tenon_set_values(one, a.values.data()), TENON_OK);
    EXPECT_EQ(tenon_set_values(many, share.values_of(a).data()), TENON_OK);
    EXPECT_EQ(one.solve(b, x), TENON_OK);
    EXPECT_EQ(many.solve(share.part_of(b), own_x), TENON_OK) << tenon_last_error();
    EXPECT_TRUE(near(x, exact, 1e-5));
    EXPECT_TRUE(same_bits(own_x, share.part_of(x))) << "step " << step;
  }
  for (const char *key :
       {"solver", "device", "iterations", "residual", "past_solutions", "analyses", "setups"})
    EXPECT_EQ(many.text(key), one.text(key)) << key;
}

TEST(Gathered, ARunHasTheBitsOfOneProcessOnEverySplit) {
  for (const char *shares_memory : {"1", "0"}) {
    const Variable route("TENON_SHARED_MEMORY", shares_memory);
    for (const Split split : all_splits) {
      SCOPED_TRACE(testing::Message() << "split " << static_cast<int>(split) << ", shared " << shares_memory);
      expect_same_run(make_problem("mesh3d:12"), split, {});
      expect_same_run(make_problem("mesh3d:12"), split, {{"preset", "amg-cg"}});
      expect_same_run(make_problem("convdiff3d:9"), split, {{"preset", "ilu-gmres"}});
    }
  }
  expect_same_run(make_problem("convdiff3d:9"), Split::uneven,
                  {{"method", "{type: direct, repeatable: true}"}});
  expect_same_run(make_problem("aquifer3d:40"), Split::scattered, {{"preset", "amg-cg"}});
}

TEST(Gathered, EachRankHasTheReportWithItsOwnSizes) {
  const Csr a = make_problem("aquifer3d:12");
  const Vector b = random_vector(a.rows, 2);
  const System one = alone(a, {{"preset", "amg-cg"}});
  one.solved(b);
  for (const Split split : {Split::reversed, Split::scattered}) {
    const Share share(a, split);
    const System many = gathered(share, a, {{"preset", "amg-cg"}});
    solved(many, share, b);
    EXPECT_EQ(many.text("placement"), "gather");
    EXPECT_EQ(many.integer("leaders"), 1);
    EXPECT_EQ(many.integer("rank"), rank());
    EXPECT_EQ(many.integer("rows"), std::ssize(share.rows));
    EXPECT_EQ(many.integer("global_nnz"), a.row_start.back());
    EXPECT_EQ(many.integer("preconditioner.levels"), one.integer("preconditioner.levels"));
    EXPECT_EQ(many.integer("worst_row"), share.index_of(static_cast<int>(one.integer("worst_row"))));
    std::int64_t length = 0;
    EXPECT_EQ(tenon_get_history(many, nullptr, 0, &length), TENON_OK);
    EXPECT_EQ(length, one.integer("iterations") + 1);
  }
}

TEST(Gathered, ARankThatDoesNotLeadHoldsLittleAndSleeps) {
  const Csr a = make_problem("poisson3d:40");
  const Share share(a, Split::even);
  const System system =
      gathered(share, a, {{"preset", "jacobi-cg"}, {"device", "cpu"}, {"stop.iterations", "300"}});
  const Vector b = share.part_of(Vector(a.rows, 1));
  Vector x(b.size());
  rusage before{}, after{};
  getrusage(RUSAGE_THREAD, &before);
  EXPECT_EQ(system.solve(b, x), TENON_OK);
  getrusage(RUSAGE_THREAD, &after);
  if (rank() == 0) return;
  EXPECT_GT(after.ru_nvcsw - before.ru_nvcsw, 20);  // A rank that spins never gives up its core by itself.
  const auto own_bytes = static_cast<std::int64_t>(12 * share.columns.size() + 4 * share.rows.size());
  EXPECT_LE(system.integer("memory_bytes"), 2 * own_bytes);
}

Numbers with_heavy_diagonal(const Csr &a, Numbers values) {
  for (int row = 0; row < a.rows; ++row) {
    for (int k = a.row_start[row]; k < a.row_start[row + 1]; ++k) values[k] += a.columns[k] == row ? 9 : 0;
  }
  return values;
}

TEST(Gathered, EveryTypeWithSeveralVectorsAndEveryProduct) {
  const Csr a = make_problem("poisson2d:12");
  for (const Split split : {Split::first_empty, Split::scattered}) {
    const Share share(a, split);
    for_each_type([&]<class T>(T) {
      std::mt19937 random(1);
      const Numbers dominant = with_heavy_diagonal(
                        a, random_numbers(a.row_start.back(), random, Calls<T>::is_complex)),
                    b = random_numbers(3 * a.rows, random, Calls<T>::is_complex);
      Numbers own_values;
      for (const int row : share.rows)
        own_values.insert(own_values.end(), &dominant[0] + a.row_start[row],
                          &dominant[0] + a.row_start[row + 1]);
      const auto own = [&](const std::vector<T> &whole) {
        std::vector<T> part;
        for (std::size_t first = 0; first < whole.size(); first += a.rows) {
          for (const int row : share.rows) part.push_back(whole[first + row]);
        }
        return part;
      };
      const System one = alone(a, {{"preset", "amg-bicgstab"}}),
                   many = gathered(share, a, {{"preset", "amg-bicgstab"}});
      EXPECT_EQ(Calls<T>::set_values(one, narrowed<T>(dominant).data()), TENON_OK);
      EXPECT_EQ(Calls<T>::set_values(many, narrowed<T>(own_values).data()), TENON_OK) << tenon_last_error();
      const auto n = static_cast<int>(share.rows.size());
      std::vector<T> x = narrowed<T>(b), own_x = own(x);
      EXPECT_EQ(Calls<T>::solve_many(one, 3, x.data(), a.rows, x.data(), a.rows), TENON_OK);
      EXPECT_EQ(Calls<T>::solve_many(many, 3, own_x.data(), n, own_x.data(), n), TENON_OK)
          << tenon_last_error();
      EXPECT_EQ(own_x, own(x));
      EXPECT_TRUE(close(DenseMatrix(a, dominant).times({x.begin(), x.begin() + a.rows}),
                        {b.begin(), b.begin() + a.rows}, 2 * Calls<T>::default_rtol));

      std::vector<T> y(x.begin(), x.begin() + a.rows), own_y = own(y);
      for (const int operation : {TENON_NO_TRANSPOSE, TENON_CONJUGATE_TRANSPOSE}) {
        EXPECT_EQ(Calls<T>::multiply(one, operation, T(2), x.data(), T(-1), y.data()), TENON_OK);
        EXPECT_EQ(Calls<T>::multiply(many, operation, T(2), own_x.data(), T(-1), own_y.data()), TENON_OK)
            << tenon_last_error();
        EXPECT_EQ(own_y, own(y));
      }
      EXPECT_EQ(Calls<T>::precondition(one, x.data(), y.data()), TENON_OK);
      EXPECT_EQ(Calls<T>::precondition(many, own_x.data(), own_y.data()), TENON_OK);
      EXPECT_EQ(own_y, own(y));
    });
  }
}

TEST(Gathered, BlocksAndCoordinatesFollowTheirNodes) {
  // The nodes are dealt out in turn, and each rank lists all the others as ghosts.
  const Structure mast = truss({12, 4, 4});
  const Csr &a = mast.a;
  const int nodes = a.rows / 3;
  Indices order, place(nodes), row_start{0}, columns;
  for (const bool is_own : {true, false}) {
    for (int node = 0; node < nodes; ++node) {
      if ((node % ranks() == rank()) == is_own) order.push_back(node);
    }
  }
  const int owned = (nodes - rank() + ranks() - 1) / ranks();
  std::vector<std::int64_t> indices;
  for (int i = 0; i < 3 * nodes; ++i) indices.push_back(3 * order[i / 3] + i % 3);
  for (int i = 0; i < nodes; ++i) place[order[i]] = i;
  const Vector b = random_vector(a.rows, 3);
  Vector values, xyz, own_b;
  for (int i = 0; i < owned; ++i) {
    const int row = 3 * order[i];
    for (int k = 0; k < a.row_start[row + 1] - a.row_start[row]; k += 3) {
      columns.push_back(place[a.columns[a.row_start[row] + k] / 3]);
      for (int e = 0; e < 9; ++e) values.push_back(a.values[a.row_start[row + e / 3] + k + e % 3]);
    }
    row_start.push_back(static_cast<int>(columns.size()));
    xyz.insert(xyz.end(), &mast.xyz[row], &mast.xyz[row] + 3);
    own_b.insert(own_b.end(), &b[row], &b[row] + 3);
  }

  const System many =
      distributed({{"preset", "amg-cg"}, {"placement", "auto"}, {"device", device_of_leader()}});
  EXPECT_EQ(tenon_set_global_indices(many, 3 * owned, a.rows - 3 * owned, indices.data()), TENON_OK);
  EXPECT_EQ(tenon_set_bsr(many, owned, nodes, 3, row_start.data(), columns.data(), 0), TENON_OK)
      << tenon_last_error();
  EXPECT_EQ(tenon_set_values(many, values.data()), TENON_OK);
  for (const bool has_coordinates : {false, true}) {
    const System one = alone(a, {{"preset", "amg-cg"}, {"preconditioner.block_size", "3"}});
    if (has_coordinates) {
      EXPECT_EQ(mast.give_coordinates(one), TENON_OK);
      EXPECT_EQ(tenon_set_coordinates(many, owned, &xyz[0], &xyz[1], &xyz[2], 3), TENON_OK)
          << tenon_last_error();
    }
    const Vector x = one.solved(b);
    Vector own_x(own_b.size()), expected;
    for (int i = 0; i < 3 * owned; ++i) expected.push_back(x[indices[i]]);
    EXPECT_EQ(many.solve(own_b, own_x), TENON_OK) << tenon_last_error();
    EXPECT_TRUE(same_bits(own_x, expected)) << has_coordinates;
    EXPECT_EQ(many.text("preconditioner.reason"), one.text("preconditioner.reason"));
  }
}

TEST(Gathered, FieldsAndNullVectorsFollowTheirRows) {
  const Csr a = coupled(make_problem("poisson2d:10"), {1, 5}, 0.1),
            floating = side_by_side({basin({9, 9, 1}), basin({7, 7, 1})});
  for (const Split split : {Split::last_empty, Split::scattered}) {
    const Share share(a, split), of_floating(floating, split);
    const Options by_fields{{"method", "gmres"},
                            {"preconditioner", "{type: split, coupling: multiplicative}"}};
    const System one = alone(a, by_fields), many = gathered(share, a, by_fields);
    Indices fields(a.rows), own_fields;
    for (int row = 0; row < a.rows; ++row) fields[row] = row % 5 == 0 ? 1 : 0;
    for (const int row : share.rows) own_fields.push_back(fields[row]);
    EXPECT_EQ(tenon_set_fields(one, fields.data()), TENON_OK);
    EXPECT_EQ(tenon_set_fields(many, own_fields.data()), TENON_OK) << tenon_last_error();
    EXPECT_TRUE(same_bits(solved(many, share, Vector(a.rows, 1)), one.solved(Vector(a.rows, 1))));

    const Options projecting{{"preset", "amg-cg"}, {"project_rhs", "true"}};
    const System whole = alone(floating, projecting), parts = gathered(of_floating, floating, projecting);
    Vector basis, own_basis;
    for (const bool is_first : {true, false}) {
      Vector vector(floating.rows);
      for (int row = 0; row < floating.rows; ++row) vector[row] = (row < 81) == is_first ? 1 : 0;
      basis.insert(basis.end(), vector.begin(), vector.end());
      for (const int row : of_floating.rows) own_basis.push_back(vector[row]);
    }
    EXPECT_EQ(tenon_set_null_space(whole, 2, basis.data(), floating.rows), TENON_OK);
    EXPECT_EQ(tenon_set_null_space(parts, 2, own_basis.data(), std::ssize(of_floating.rows)), TENON_OK)
        << tenon_last_error();
    const Vector b = random_vector(floating.rows, 4);
    EXPECT_TRUE(same_bits(solved(parts, of_floating, b), whole.solved(b)));
  }
}

TEST(Gathered, TheLeaderWritesADumpOfTheWholeSystem) {
  const TemporaryFile place("");
  std::string folder = place.directory() + "/dumps";
  folder.resize(4096);
  MPI_Bcast(folder.data(), static_cast<int>(folder.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  folder.resize(folder.find('\0'));
  const Csr a = make_problem("poisson2d:12");
  const Share share(a, Split::reversed);
  solved(gathered(share, a, {{"dump", folder}, {"dump_when", "always"}}), share, Vector(a.rows, 1));
  if (rank() != 0) return;
  const std::filesystem::path dump = *std::filesystem::directory_iterator(folder);
  const Csr written = cli::load_matrix(dump / "A.mtx");
  EXPECT_EQ(written.columns, a.columns);
  EXPECT_EQ(written.values, a.values);
}

}  // namespace
}  // namespace tenon::test
