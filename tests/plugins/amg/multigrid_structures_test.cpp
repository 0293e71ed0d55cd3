// Tests that multigrid finds the nodes and the rigid-body modes of a structure, however the caller has
// numbered it.
#include <algorithm>
#include <numeric>
#include <random>

#include "tests/support/multigrid.hpp"

namespace tenon::test {
namespace {

class MultigridStructures : public Multigrid {
 protected:
  /// Returns the iterations with the true coordinates, and a quarter more.
  static std::int64_t bound_for(const Structure &structure) {
    const System system = amg(structure.a);
    EXPECT_TRUE(succeeds(structure.give_coordinates(system)));
    EXPECT_TRUE(finds_x(system, structure.a, 45));
    return iterations(system) * 5 / 4;
  }
};
INSTANTIATE_TEST_SUITE_P(On, MultigridStructures, testing::Values("cpu", "cuda"),
                         [](const auto &each) { return each.param; });

const Structure &mast() {
  static const Structure structure = truss({40, 6, 6});
  return structure;
}

std::vector<int> by_node(int count) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::vector<int> by_axis(int count, int block) {
  std::vector<int> order = by_node(count);
  std::ranges::stable_sort(order, {}, [=](int row) { return row % block; });
  return order;
}

TEST_P(MultigridStructures, WithoutCoordinatesTheRotationsAreFoundFromTheMatrix) {
  for (const auto &[structure, modes] :
       {std::pair{mast(), 6}, {sheet(120, 12), 3}, {truss({90, 25, 1}), 3}}) {
    const std::int64_t most = bound_for(structure);
    for (const Csr &a : {structure.a, without_zeros(structure.a), scaled(structure.a, -2e11)}) {
      const System system = amg(a);
      EXPECT_TRUE(finds_x(system, a, most)) << a.rows;
      EXPECT_EQ(system.integer("preconditioner.modes"), modes);
      EXPECT_TRUE(contains(system.text("preconditioner.reason"), "found from the matrix"));
    }
    const System scalar = amg(structure.a, "block_size: 1");
    EXPECT_TRUE(finds_x(scalar, structure.a, 500) || iterations(scalar) == 500);
    EXPECT_GT(iterations(scalar), 2 * most);
  }
}

TEST_P(MultigridStructures, TheNodesMayComeInAnyOrder) {
  std::vector<int> nodes = by_node(mast().a.rows / 3), order;
  std::shuffle(nodes.begin(), nodes.end(), std::mt19937(1));
  for (const int node : nodes) order.insert(order.end(), {3 * node, 3 * node + 1, 3 * node + 2});
  const Csr a = renumbered(mast().a, order);
  EXPECT_TRUE(finds_x(amg(a), a, bound_for(mast())));
}

TEST_P(MultigridStructures, TheUnknownsMayBeNumberedByAxis) {
  for (const Structure &structure : {mast(), sheet(120, 12)}) {
    const Csr a = renumbered(structure.a, by_axis(structure.a.rows, structure.dimensions));
    const std::int64_t most = bound_for(structure);
    const System system = amg(a);
    EXPECT_TRUE(finds_x(system, a, most));
    EXPECT_TRUE(contains(system.text("preconditioner.reason"), "by axis"));
    ASSERT_TRUE(succeeds(structure.give_coordinates(system)));
    EXPECT_TRUE(finds_x(system, a, most));
    EXPECT_TRUE(contains(system.text("preconditioner.reason"),
                         "by axis, and the rigid-body modes come from the coordinates"));
  }
}

TEST_P(MultigridStructures, NodesOnAPlaneOfSymmetryHaveLostAnUnknown) {
  // The positions of those nodes are only estimated, which costs iterations.
  const std::int64_t most = bound_for(mast()) * 5 / 2;
  for (std::vector<int> order : {by_node(mast().a.rows), by_axis(mast().a.rows, 3)}) {
    std::erase_if(order,
                  [](int row) { return row / 3 % 40 == 0 || (row % 3 == 1 && row / 3 / 40 % 6 == 0); });
    const Csr a = renumbered(mast().a, order);
    const System system = amg(a);
    EXPECT_TRUE(finds_x(system, a, most));
    EXPECT_EQ(system.integer("preconditioner.modes"), 6);
    EXPECT_TRUE(contains(system.text("preconditioner.reason"), "as the pattern shows"));

    const std::int64_t allocations = system.integer("allocations");
    ASSERT_TRUE(succeeds(tenon_set_values(system, scaled(a, 3).values.data())));
    EXPECT_TRUE(finds_x(system, scaled(a, 3), most));
    EXPECT_EQ(system.integer("allocations"), allocations);

    system.load(mapped(a, [](int i, int j, double v) { return i == j && i == 1234 ? 0 : v; }));
    Vector x(a.rows);
    EXPECT_TRUE(fails(system.solve(Vector(a.rows, 1), x), TENON_ZERO_PIVOT, {"row 1234"}));
  }
}

TEST_P(MultigridStructures, RowsThatHaveBeenDividedByTheirDiagonalDoNoHarm) {
  const Csr &k = mast().a;
  Vector diagonal(k.rows);
  mapped(k, [&](int i, int j, double v) { return i == j ? diagonal[i] = v : v; });
  const Csr a = mapped(k, [&](int i, int, double v) { return v / diagonal[i]; });
  const System system = amg(a, "", "bicgstab");
  EXPECT_TRUE(finds_x(system, a, bound_for(mast())));
  EXPECT_EQ(system.integer("preconditioner.modes"), 6);
}

Csr equilibrated(const Csr &k, bool by_powers_of_two) {
  Vector scales(k.rows);
  mapped(k, [&](int i, int j, double v) {
    if (i == j) scales[i] = by_powers_of_two ? std::exp2(std::round(-std::log2(v) / 2)) : 1 / std::sqrt(v);
    return v;
  });
  return mapped(k, [&](int i, int j, double v) { return v * (scales[i] * scales[j]); });
}

TEST_P(MultigridStructures, AnEquilibratedOneConvergesLikeTheAssembledOne) {
  for (const Structure &structure : {mast(), sheet(120, 12)}) {
    const std::int64_t most = bound_for(structure) * 7 / 5;
    for (const Csr &k :
         {structure.a, renumbered(structure.a, by_axis(structure.a.rows, structure.dimensions))}) {
      for (const bool by_powers_of_two : {false, true}) {
        const Csr a = equilibrated(k, by_powers_of_two);
        const System system = amg(a);
        EXPECT_TRUE(finds_x(system, a, most)) << a.rows << ' ' << by_powers_of_two;
        EXPECT_TRUE(contains(system.text("preconditioner.reason"), "found from the matrix; a scaling"));
        ASSERT_TRUE(succeeds(structure.give_coordinates(system)));
        EXPECT_TRUE(finds_x(system, a, most)) << a.rows << ' ' << by_powers_of_two;
        EXPECT_TRUE(contains(system.text("preconditioner.reason"), "from the coordinates; a scaling"));
      }
    }
  }
}

TEST_P(MultigridStructures, BlockCsrGivesTheBlockSize) {
  // The species have no rigid-body modes, so only the caller can say that they belong together.
  const Csr grid = make_problem("poisson2d:40"), a = coupled(grid, {1, 30}, 0.5);
  Vector blocks;
  for (int i = 0; i < grid.rows; ++i) {
    for (int k = grid.row_start[i]; k < grid.row_start[i + 1]; ++k) {
      const double exchange = grid.columns[k] == i ? 0.5 : 0;
      blocks.insert(blocks.end(),
                    {grid.values[k] + exchange, -exchange, -exchange, 30 * grid.values[k] + exchange});
    }
  }
  const System system = amg(a), told = amg(a, "block_size: 2");
  EXPECT_TRUE(finds_x(system, a, 30));
  EXPECT_EQ(system.integer("preconditioner.block_size"), 1);
  ASSERT_TRUE(succeeds(
      tenon_set_bsr(system, grid.rows, grid.rows, 2, grid.row_start.data(), grid.columns.data(), 0)));
  ASSERT_TRUE(succeeds(tenon_set_values(system, blocks.data())));
  EXPECT_TRUE(finds_x(system, a, 30));
  EXPECT_EQ(system.integer("preconditioner.block_size"), 2);
  EXPECT_EQ(system.text("preconditioner.smoother"), "block_chebyshev");
  EXPECT_TRUE(same_bits(cycled(system, Vector(a.rows, 1)), cycled(told, Vector(a.rows, 1))));
}

/// Builds diffusion of `block` fields, each of which also drives the others. Their blocks are full.
Csr cross_diffusion(const Csr &grid, int block) {
  cli::Entries entries{grid.rows * block, grid.rows * block};
  mapped(grid, [&](int i, int j, double v) {
    for (int k = 0; k < block * block; ++k)
      entries.list.push_back(
          {i * block + k / block, j * block + k % block, k / block == k % block ? v : 0.2 * v});
    return v;
  });
  entries.merge();
  return entries.to_csr();
}

TEST_P(MultigridStructures, EveryBlockSizeServesAndCoupledFieldsGetNoRotations) {
  for (const int block : {2, 3, 4, 5, 6, 7, 16}) {
    const Csr a = cross_diffusion(make_problem("poisson2d:24"), block);
    const System system = amg(a, "block_size: " + std::to_string(block));
    EXPECT_TRUE(finds_x(system, a, 25)) << block;
    EXPECT_EQ(system.integer("preconditioner.modes"), block);
    EXPECT_GT(system.integer("preconditioner.levels"), 1);
  }
}

TEST_P(MultigridStructures, ScaledFieldsConvergeAndGetNoRotations) {
  const auto scale = [](int row) { return 1.0 + row * 7 % 11; };
  const Csr a = mapped(cross_diffusion(make_problem("poisson2d:60"), 3),
                       [&](int i, int j, double v) { return v * (scale(i) * scale(j)); });
  const System system = amg(a, "block_size: 3");
  EXPECT_TRUE(finds_x(system, a, 25));
  EXPECT_EQ(system.integer("preconditioner.modes"), 3);
}

TEST_P(MultigridStructures, NearlyEmptyBlocksAreNotFilled) {
  const Csr a = coupled(make_problem("poisson2d:24"), Vector(12, 1), 2);
  const System system = amg(a, "block_size: 12");
  EXPECT_TRUE(finds_x(system, a, 25));
  EXPECT_EQ(numbers_in(system.text("preconditioner.level_entries")).at(0), a.row_start.back());
}

TEST_P(MultigridStructures, ANodeThatIsTiedToAllOthersDoesNotStopTheCoarsening) {
  const Csr a = with_hubs(cross_diffusion(make_problem("poisson2d:280"), 2), 2, 1e-7);
  const System system = amg(a, "block_size: 2");
  EXPECT_TRUE(finds_x(system, a, 35));
  EXPECT_EQ(system.integer("preconditioner.complete"), 1);
}

TEST_P(MultigridStructures, AScalarProblemIsNotTakenForOne) {
  for (const Csr &a :
       {make_problem("stencil27:12"), make_problem("mesh3d:12"), elements({Vector(36, 1), Vector(35, 1), {}}),
        elements({Vector(12, 1), Vector(11, 1), Vector(11, 1e-3)})}) {
    EXPECT_EQ(used(a, "", 40).text("preconditioner.reason"), "each node has one unknown");
  }
}

}  // namespace
}  // namespace tenon::test
