// Tests block ILU(0) and block DILU against scalar elimination, which gives the same M if its blocks are
// full.
#include <map>
#include <numeric>

#include "tests/support/grids.hpp"
#include "tests/support/products.hpp"
#include "tests/support/textbook_ilu.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(BlockIlu);

/// Gives each entry of the graph a full random block, with a dominant diagonal.
Csr with_blocks(const Csr &graph, int size) {
  const Vector random = random_vector(graph.values.size() * size * size, 5);
  cli::Entries entries{graph.rows * size, graph.rows * size};
  mapped(graph, [&](int i, int j, double value) {
    for (int k = 0; k < size * size; ++k) {
      const bool is_diagonal = i == j && k / size == k % size;
      const double heavy = is_diagonal ? size * (graph.row_start[i + 1] - graph.row_start[i]) : 0;
      entries.list.push_back({i * size + k / size, j * size + k % size, heavy + random[entries.list.size()]});
    }
    return value;
  });
  entries.merge();
  return entries.to_csr();
}

/// DILU drops each update that joins three different nodes.
Vector textbook_block_solve(const Csr &given, int size, bool is_dilu, Vector z) {
  std::vector<std::map<int, double>> a(given.rows);
  mapped(given, [&](int i, int j, double value) { return a[i][j] = value; });
  for (int i = 0; i < given.rows; ++i) {
    for (auto left = a[i].begin(); left->first < i; ++left) {
      const int k = left->first;
      left->second /= a[k].at(k);
      z[i] -= left->second * z[k];
      for (auto right = a[k].upper_bound(k); right != a[k].end(); ++right) {
        const int j = right->first;
        const bool joins_three = i / size != j / size && k / size != i / size && k / size != j / size;
        if (a[i].contains(j) && !(is_dilu && joins_three)) a[i][j] -= left->second * right->second;
      }
    }
  }
  for (int i = given.rows - 1; i >= 0; --i) {
    for (auto right = a[i].upper_bound(i); right != a[i].end(); ++right)
      z[i] -= right->second * z[right->first];
    z[i] /= a[i].at(i);
  }
  return z;
}

Vector picked(const Vector &whole, const std::vector<int> &order) {
  Vector part;
  for (const int row : order) part.push_back(whole[row]);
  return part;
}

TEST_P(BlockIlu, EverySizeGivesTheTextbookFactors) {
  for (const int size : {1, 2, 3, 4, 5, 6, 7, 8, 11}) {
    const Csr a = with_blocks(make_problem("stencil27:3"), size);
    const Vector r = random_vector(a.rows, 2);
    for (const std::string type : {"block_ilu0", "dilu"}) {
      SCOPED_TRACE(type + " " + std::to_string(size));
      const Vector expected = textbook_block_solve(a, size, type == "dilu", r);
      Options options{{"preconditioner", type},
                      {"preconditioner.ordering", "natural"},
                      {"preconditioner.block_size", std::to_string(size)}};
      EXPECT_TRUE(near(cycled(system_for(a, options), r), expected, 1e-13));
      options.emplace_back("preconditioner.precision", "single");
      EXPECT_TRUE(near(cycled(system_for(a, options), r), expected, 1e-7));
    }
    EXPECT_FALSE(near(textbook_block_solve(a, size, true, r), textbook_block_solve(a, size, false, r), 1e-6));
  }
}

TEST_P(BlockIlu, TheMulticolourOrderColoursWholeNodes) {
  const Csr graph = make_problem("mesh3d:5"), a = with_blocks(graph, 3);
  Matrix of_nodes(graph.rows);
  mapped(graph, [&](int i, int j, double value) { return of_nodes[i][j] = value, value; });
  std::vector<int> order;
  for (const int node : multicolor_order(of_nodes, 1))
    order.insert(order.end(), {3 * node, 3 * node + 1, 3 * node + 2});
  const Vector r = random_vector(a.rows, 2);
  for (const std::string type : {"block_ilu0", "dilu"}) {
    const System system =
        system_for(a, {{"preconditioner", type}, {"preconditioner.ordering", "multicolor"}});
    EXPECT_TRUE(near(picked(cycled(system, r), order),
                     textbook_block_solve(renumbered(a, order), 3, type == "dilu", picked(r, order)), 1e-13))
        << type;
  }
}

TEST_P(BlockIlu, TheNodesAreFoundInEitherNumberingAndWithEntriesMissing) {
  const Csr full = mapped(with_blocks(make_problem("poisson3d:5"), 4), [](int i, int j, double value) {
    return (i + 3 * j) % 7 == 1 && i != j ? 0 : value;
  });
  const Vector r = random_vector(full.rows, 2), expected = textbook_block_solve(full, 4, false, r);
  std::vector<int> order(full.rows);
  std::iota(order.begin(), order.end(), 0);
  for (int numbering = 0; numbering < 2; ++numbering) {
    for (const Csr &a : {full, without_zeros(full)}) {
      const System system =
          system_for(renumbered(a, order), {{"preconditioner", "{type: block_ilu0, ordering: natural}"}});
      EXPECT_TRUE(near(cycled(system, picked(r, order)), picked(expected, order), 1e-13)) << numbering;
    }
    std::ranges::stable_sort(order, {}, [](int row) { return row % 4; });
  }
  for (const char *scalar : {"poisson2d:12", "poisson3d:6", "stencil27:6", "mesh3d:6"}) {
    const Csr a = make_problem(scalar);
    const System system = system_for(a, {{"preset", "dilu-bicgstab"}});
    EXPECT_TRUE(finds_x(system, a, 25));
    EXPECT_EQ(system.integer("preconditioner.block_size"), 1) << scalar;
  }
}

TEST_P(BlockIlu, AGivenSizeKeepsItsNodesThoughOnlyOneUnknownDiffuses) {
  const Csr full = mapped(with_blocks(make_problem("poisson2d:12"), 3), [](int i, int j, double value) {
    return i / 3 == j / 3 || (i % 3 == 0 && j % 3 == 0) ? value : 0;
  });
  const Vector r = random_vector(full.rows, 2);
  const System system = system_for(
      without_zeros(full), {{"preconditioner", "{type: block_ilu0, ordering: natural, block_size: 3}"}});
  EXPECT_TRUE(near(cycled(system, r), textbook_block_solve(full, 3, false, r), 1e-13));
}

TEST_P(BlockIlu, AHugeUnitDoesNotMakeASparseBlockSingular) {
  const Csr plain = mapped(with_blocks(make_problem("poisson2d:8"), 3), [](int i, int j, double value) {
    return (i % 3 == 2 && j % 3 == 0) || (i % 3 < 2 && j % 3 == 2) ? 0 : value;
  });
  Vector units;
  for (int i = 0; i < plain.rows; ++i) units.push_back(i % 3 == 0 ? 1e-18 : 1);
  const Csr a = mapped(plain, [&](int, int j, double value) { return value / units[j]; });
  EXPECT_TRUE(finds_x(system_for(a, {{"preset", "dilu-bicgstab"}}), a, 10, units));
}

TEST_P(BlockIlu, PivotingWithinABlockCopesWithZerosOnTheDiagonalAndAnyUnits) {
  const Csr plain = with_blocks(make_problem("poisson2d:12"), 2);
  cli::Entries swapped{plain.rows, plain.rows};
  Vector units;
  for (int i = 0; i < plain.rows; ++i) units.push_back(i % 2 == 0 ? 1e16 : 1);
  mapped(plain, [&](int i, int j, double value) {
    swapped.list.push_back({i ^ 1, j, (i ^ 1) == j ? 0 : value / units[j]});
    return value;
  });
  swapped.merge();
  const Csr a = swapped.to_csr();
  EXPECT_TRUE(finds_x(system_for(a, {{"preset", "dilu-bicgstab"}}), a, 10, units));
}

TEST_P(BlockIlu, ASingularBlockIsNamedByItsRow) {
  const Csr sound = with_blocks(make_problem("poisson2d:6"), 3);
  // The last column of node 7 is twice the one before it.
  const Csr a = mapped(sound, [](int i, int j, double value) {
    return j == 22 ? 0.1 * (i % 5 + 1) : j == 23 ? 0.2 * (i % 5 + 1) : value;
  });
  for (const char *preset : {"dilu-bicgstab", "cpr-bicgstab"}) {
    const System system = system_for(a, {{"preset", preset}});
    Vector x(a.rows);
    EXPECT_TRUE(fails(system.solve(Vector(a.rows, 1), x), TENON_ZERO_PIVOT, {"block is singular"}));
    // Rounding decides which of the two dependent unknowns is left without a pivot.
    EXPECT_TRUE(contains(system.text("message"), "row 22") || contains(system.text("message"), "row 23"));
    system.load(sound);
    EXPECT_TRUE(finds_x(system, sound, 10));
  }
  Vector x(sound.rows);
  EXPECT_TRUE(
      fails(system_for(sound, {{"method", "gmres"}, {"preconditioner", "{type: dilu, block_size: 5}"}})
                .solve(Vector(sound.rows, 1), x),
            TENON_INVALID_CONFIG, {"block_size is 5", "108 rows"}));
}

TEST_P(BlockIlu, ADenseNodeGivesTheTextbookFactorsWhereverItStands) {
  const Csr last = with_blocks(arrow(150), 2);
  std::vector<int> backwards(last.rows);
  std::iota(backwards.rbegin(), backwards.rend(), 0);
  for (const Csr &a : {last, renumbered(last, backwards)}) {
    const Vector r = random_vector(a.rows, 2);
    const System system =
        system_for(a, {{"preconditioner", "{type: block_ilu0, ordering: natural, block_size: 2}"}});
    EXPECT_TRUE(near(cycled(system, r), textbook_block_solve(a, 2, false, r), 1e-13));
  }
}

TEST_P(BlockIlu, EitherSmoothsMultigridByTheBlocksOfEachLevel) {
  const Csr a = truss({30, 6, 6}).a;
  for (const std::string smoother : {"block_ilu0", "dilu"}) {
    const System system = system_for(a, {{"preset", "amg-cg"}, {"preconditioner.smoother", smoother}});
    EXPECT_TRUE(finds_x(system, a, 35)) << smoother;
    EXPECT_EQ(system.integer("preconditioner.smoother.preconditioner.block_size"), 3);
  }
}

}  // namespace
}  // namespace tenon::test
