#include "amg/nodes.hpp"

#include <algorithm>
#include <vector>

#include "amg/galerkin.hpp"
#include "kit/row_sums.hpp"

namespace tenon::amg {
namespace {

/// Row i has ones in `width` columns from i·width/height on.
Matrix<float> staircase(Backend &backend, Index rows, Index height, Index width) {
  Matrix<float> made(backend, rows, rows / height * width);
  fill(backend, made.row_start.data(), rows, width);
  static_cast<void>(made.make_room(backend));  // it has an entry for each unknown
  fill(backend, made.values.data(), made.values.size(), 1.0F);
  backend.for_each(made.columns.size(),
                   [=, columns = made.columns.data()] TENON_KERNEL(Index k) { columns[k] = k / height; });
  return made;
}

/// An entry for each block of A: minus its Frobenius norm, once A has a unit diagonal. That is a Galerkin
/// product too, of the squares.
std::optional<Galerkin> graph_of_nodes(Backend &backend, const Csr<double> &a, const Weights &weights,
                                       Index block) {
  const Index nodes = a.rows / block;
  const Buffer<double> squares(backend, a.entries), bounds(backend, Count{nodes} + 1);
  for_each_entry(backend, a,
                 [=, to = squares.data(), roots = weights.roots(), kinds = weights.kinds()]
                 TENON_KERNEL(Index row, Index k) {
                   const Index column = a.columns[k];
                   const double size = std::fabs(a.values[k]) / roots[row] / roots[column];
                   const bool counts = kinds[row] == RowKind::coupled && kinds[column] == RowKind::coupled;
                   to[k] = !counts ? 0 : size < 1 ? size * size : 1;
                 });
  backend.for_each(bounds.size(), [=, to = bounds.data()] TENON_KERNEL(Index node) {
    to[node] = node < nodes ? a.row_start[(node + 1) * block] - a.row_start[node * block] : 1;
  });
  const Matrix<float> gather = staircase(backend, nodes, 1, block),
                      spread = staircase(backend, a.rows, block, 1);
  Triple factors{gather.view(), a, spread.view(), bounds.data(), bounds.data() + nodes};
  factors.a.values = squares.data();
  std::optional<Galerkin> graph = Galerkin::analyse(backend, factors, max_index);
  if (!graph) return graph;
  graph->multiply(backend, factors);
  const Buffer<double> &sums = graph->product().values;
  backend.for_each(sums.size(),
                   [values = sums.data()] TENON_KERNEL(Index k) { values[k] = -std::sqrt(values[k]); });
  return graph;
}

}  // namespace

Nodes::Nodes(Backend &backend, Index rows, Index block, const tenon_coordinates *coordinates) {
  if (block == 0) block = coordinates && rows > 0 ? std::max(1, rows / coordinates->nodes) : 1;
  if (rows % block != 0)
    throw Error(TENON_INVALID_CONFIG, "block_size is ", block, ", which does not divide the ", rows, " rows");
  motions_ = {.nodes = rows / block, .block = block};
  if (coordinates == nullptr) return;
  const Index nodes = coordinates->nodes;
  if (nodes != motions_.nodes) {
    throw Error(TENON_INVALID_CONFIG, "block_size is ", block, ", but the coordinates give each node ",
                rows / nodes, " unknowns");
  }
  motions_.dimensions = coordinates->dimensions;
  motions_.nodes_turn = block == motions_.dimensions + motions_.rotations();

  // In units of the structure's size, so that turns move it about as far as shifts do.
  std::vector<double> positions(coordinates->values,
                                coordinates->values + Count{nodes} * motions_.dimensions);
  double half_size = 0;
  for (auto axis = positions.begin(); axis != positions.end(); axis += nodes) {
    const auto [lowest, highest] = std::minmax_element(axis, axis + nodes);
    half_size = std::max(half_size, *highest / 2 - *lowest / 2);
  }
  motions_.unit_turn = normalising_scale(half_size);
  for (double &position : positions) position *= motions_.unit_turn;
  positions_ = {backend, positions};
  motions_.positions = positions_.data();
}

Aggregates Nodes::aggregate(Backend &backend, const Csr<double> &a, const Weights &weights,
                            double threshold) const {
  if (motions_.block == 1) return amg::aggregate(backend, a, weights.norms(), weights.kinds(), threshold);
  const std::optional<Galerkin> graph = graph_of_nodes(backend, a, weights, motions_.block);
  if (!graph) return {};
  const Buffer<RowKind> kinds(backend, motions_.nodes);
  fill(backend, kinds.data(), kinds.size(), RowKind::coupled);  // the others have no links
  Aggregates made = amg::aggregate(backend, graph->product().view(), nullptr, kinds.data(), threshold);
  made.strengths = {};
  return made;
}

Nodes Nodes::coarser(Backend &backend, const Aggregates &aggregates) const {
  const Index count = aggregates.count;
  Nodes made;
  made.positions_ = {backend, Count{count} * motions_.dimensions};
  double *const positions = made.positions_.data();
  made.motions_ = {count, motions_.modes(), motions_.dimensions, true, 1, positions};
  backend.for_each(made.positions_.size(),
                   [=, fine = motions_, roots = aggregates.roots.data()] TENON_KERNEL(Index i) {
                     positions[i] = fine.positions[Count{i / count} * fine.nodes + roots[i % count]];
                   });
  return made;
}

}  // namespace tenon::amg
