// Tests modified ILU, ILUT with its matching, and the factors of a matrix with a dense row.
#include <algorithm>
#include <numeric>
#include <random>

#include "tests/support/coupled.hpp"
#include "tests/support/products.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(RobustIlu);

Options under_gmres(const std::string &preconditioner) {
  return {{"method", "gmres"}, {"preconditioner", preconditioner}};
}

Csr with_rows_moved(const Csr &a, const std::vector<int> &place_of) {
  cli::Entries entries{a.rows, a.cols};
  mapped(a, [&](int i, int j, double value) {
    entries.list.push_back({place_of[i], j, value});
    return value;
  });
  entries.merge();
  return entries.to_csr();
}

TEST_P(RobustIlu, AModifiedFactorHasTheRowSumsOfTheMatrix) {
  // The last matrix has rows of over a hundred entries.
  for (const Csr &given : {make_problem("convdiff3d:7"), make_problem("mesh3d:6"),
                           with_hubs(make_problem("poisson2d:12"), 2, 0.1)}) {
    // With zero row sums, the multicolour order would give a zero pivot.
    const Csr a = mapped(given, [](int i, int j, double value) { return i == j ? 1.05 * value : value; });
    const Vector ones(a.rows, 1);
    for (const std::string type : {"ilu0", "iluk", "ilu0, ordering: multicolor"}) {
      EXPECT_TRUE(
          near(cycled(system_for(a, under_gmres("{compensation: 1, type: " + type + "}")), a.times(ones)),
               ones, 1e-9))
          << type << a.rows;
      EXPECT_FALSE(
          near(cycled(system_for(a, under_gmres("{type: " + type + "}")), a.times(ones)), ones, 1e-3));
    }
  }
}

TEST_P(RobustIlu, CompensationSavesIterationsOnDiffusion) {
  const Csr a = make_problem("poisson2d:120");
  const System plain = system_for(a, {{"preset", "ic-cg"}, {"preconditioner.ordering", "natural"}});
  EXPECT_TRUE(finds_x(plain, a, 200));
  EXPECT_TRUE(finds_x(system_for(a, {{"preset", "ic-cg"}, {"preconditioner.compensation", "0.98"}}), a,
                      plain.integer("iterations") * 6 / 10));
}

TEST_P(RobustIlu, IlutWithoutDroppingIsExactAndDropsAsItIsTold) {
  const Csr a = make_problem("convdiff3d:6");
  const Vector x = random_vector(a.rows, 1);
  const auto entries_with = [&](const std::string &settings, double error) {
    const System system = system_for(a, under_gmres("{type: ilut, " + settings + "}"));
    EXPECT_TRUE(near(cycled(system, a.times(x)), x, error)) << settings;
    EXPECT_EQ(system.integer("preconditioner.moved_rows"), 0);
    return system.integer("preconditioner.entries");
  };
  const std::int64_t all = entries_with("drop_tolerance: 0, fill: 216", 1e-12);
  EXPECT_LT(entries_with("drop_tolerance: 1e-3, fill: 216", 0.02), all * 3 / 4);
  EXPECT_LE(entries_with("drop_tolerance: 0, fill: 2", 1), a.row_start.back() + 5 * a.rows);
}

TEST_P(RobustIlu, TheMatchingFindsShuffledAndScaledRows) {
  const Csr plain = make_problem("convdiff3d:12");
  std::vector<int> place_of(plain.rows);
  std::iota(place_of.begin(), place_of.end(), 0);
  std::shuffle(place_of.begin(), place_of.end(), std::mt19937(1));
  Vector units;
  for (const double exponent : random_vector(plain.rows, 7)) units.push_back(std::pow(10, 6 * exponent));
  const Csr a = mapped(with_rows_moved(plain, place_of),
                       [&](int i, int j, double value) { return value * (1 + i % 7) / units[j]; });
  const System system = system_for(a, under_gmres("ilut"));
  EXPECT_TRUE(finds_x(system, a, 35, units));
  EXPECT_EQ(system.integer("preconditioner.moved_rows"),
            std::ranges::count_if(place_of, [i = 0](int place) mutable { return place != i++; }));
  EXPECT_FALSE(
      finds_x(system_for(a, {{"preset", "ilu-gmres"}, {"stop.max_iterations", "100"}}), a, 100, units));
}

TEST_P(RobustIlu, TheMatchingHasTheLargestProductOfAll) {
  constexpr int n = 6;
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::vector<Vector> rows;
    for (int i = 0; i < n; ++i) rows.push_back(random_vector(n, seed * n + i));
    std::vector<int> order(n), best;
    std::iota(order.begin(), order.end(), 0);
    double largest = 0;
    do {
      double product = 1;
      for (int j = 0; j < n; ++j) product *= std::abs(rows[order[j]][j]);
      if (product > largest) best = order;
      largest = std::max(largest, product);
    } while (std::ranges::next_permutation(order).found);
    // In that order no row has to move.
    std::vector<Vector> sorted;
    for (const int row : best) sorted.push_back(rows[row]);
    const Vector r = random_vector(n, 99);
    Vector sorted_r;
    for (const int row : best) sorted_r.push_back(r[row]);
    const System given = system_for(dense(rows), under_gmres("ilut")),
                 ready = system_for(dense(sorted), under_gmres("ilut"));
    EXPECT_TRUE(near(cycled(given, r), cycled(ready, sorted_r), 1e-2)) << seed;
    EXPECT_EQ(ready.integer("preconditioner.moved_rows"), 0) << seed;
    EXPECT_EQ(given.integer("preconditioner.moved_rows"),
              std::ranges::count_if(best, [i = 0](int row) mutable { return row != i++; }))
        << seed;
  }
}

TEST_P(RobustIlu, ADenseRowAndColumnLeaveEveryFactorSparse) {
  const Csr grid = basin({100, 100, 1});
  std::vector<std::pair<int, double>> mean;
  for (int i = 0; i < grid.rows; ++i) mean.emplace_back(i, 1);
  const Csr bordered = with_constraints(grid, {mean}),
            grounded = with_hubs(make_problem("poisson2d:100"), 1, 1e-3);
  std::vector<int> backwards(grounded.rows);
  std::iota(backwards.rbegin(), backwards.rend(), 0);
  const Csr hub_first = renumbered(grounded, backwards);
  for (const char *type : {"iluk", "ilut"}) {
    const System system = system_for(hub_first, {{"method", "bicgstab"}, {"preconditioner", type}});
    EXPECT_TRUE(finds_x(system, hub_first, 100)) << type;
    EXPECT_LT(system.integer("preconditioner.entries"), 10 * hub_first.row_start.back());
  }
  const System direct = system_for(bordered, {{"preset", "direct"}});
  EXPECT_TRUE(finds_x(direct, bordered, 0));
  if (device() == "cpu") {
    const System lu = system_for(bordered, {{"preset", "direct"}, {"method.factorisation", "lu"}});
    EXPECT_TRUE(finds_x(lu, bordered, 0));
    for (const System *system : {&direct, &lu})
      EXPECT_LT(system->integer("method.factor_entries"), 8 * bordered.row_start.back());
  }
}

}  // namespace
}  // namespace tenon::test
