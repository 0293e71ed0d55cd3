#include "plugins/direct/suitesparse/dissection.hpp"

#include <array>
#include <numeric>
#include <span>

#include "plugins/direct/suitesparse/one_thread.hpp"
#include "plugins/direct/suitesparse/workspace.hpp"

namespace tenon::suitesparse {
namespace {

constexpr Long separator = 2;  // CHOLMOD numbers the two sides 0 and 1.

Graph subgraph(const Graph &graph, const std::vector<Long> &side_of, Long side) {
  std::vector<Long> renumbered(graph.size());
  Graph part;
  for (Long node = 0; node < graph.size(); ++node) {
    if (side_of[node] != side) continue;
    renumbered[node] = part.size();
    for (Long k = graph.start[node]; k < graph.start[node + 1]; ++k) {
      if (side_of[graph.earlier[k]] == side) part.earlier.push_back(renumbered[graph.earlier[k]]);
    }
    part.end_node();
  }
  return part;
}

class Dissection {
 public:
  explicit Dissection(Long nodes) : largest_leaf_(std::max<Long>(nodes / 48, 2000)) {}

  int status() const { return status_; }

  /// `names` holds the numbers that the graph's nodes have in the whole, and is rearranged into their order.
  void order(Graph &graph, std::span<Long> names) noexcept {
    const int status =
        kit::status_of([&] { graph.size() > largest_leaf_ ? cut(graph, names) : order_leaf(graph, names); },
                       [](int failure, const char *) { return failure; });
    if (status != TENON_OK) status_ = status;
  }

 private:
  void cut(Graph &graph, std::span<Long> names) {
    std::vector<Long> side_of(graph.size());
    {
      Workspace workspace;
      cholmod_sparse view = graph.view();
      workspace.check(cholmod_l_bisect(&view, nullptr, 0, 0, side_of.data(), workspace.get()) >= 0,
                      "cut the graph");
    }
    std::array sides{subgraph(graph, side_of, 0), subgraph(graph, side_of, 1)};
    if (8 * std::min(sides[0].size(), sides[1].size()) < graph.size()) return order_leaf(graph, names);

    const std::vector<Long> before(names.begin(), names.end());
    std::array<Long, separator + 1> next{0, sides[0].size(), sides[0].size() + sides[1].size()};
    for (Long node = 0; node < graph.size(); ++node) names[next[side_of[node]]++] = before[node];
    share_out(2, [&](Index side) {
      order(sides[side], names.subspan(side * sides[0].size(), sides[side].size()));
    });
  }

  static void order_leaf(Graph &graph, std::span<Long> names) {
    Workspace workspace;
    cholmod_sparse view = graph.view();
    std::vector<Long> order(graph.size());
    workspace.check(cholmod_l_metis(&view, nullptr, 0, 0, order.data(), workspace.get()) != 0,
                    "order the graph");
    for (Long &node : order) node = names[node];
    std::ranges::copy(order, names.begin());
  }

  Long largest_leaf_;
  std::atomic<int> status_ = TENON_OK;
};

}  // namespace

cholmod_sparse Graph::view() {
  earlier.reserve(1);  // CHOLMOD refuses null arrays.
  cholmod_sparse view{};
  view.nrow = view.ncol = size();
  view.nzmax = std::max<std::size_t>(earlier.size(), 1);
  view.p = start.data();
  view.i = earlier.data();
  view.stype = 1;
  view.itype = CHOLMOD_LONG;
  view.xtype = CHOLMOD_PATTERN;
  view.dtype = CHOLMOD_DOUBLE;
  view.sorted = view.packed = 1;
  return view;
}

std::vector<Long> dissect(const kit::Host &host, Graph &graph) {
  std::vector<Long> order(graph.size());
  std::iota(order.begin(), order.end(), 0);
  const OneThread one_thread;
  const int status = host.sheltered([&] {
    Dissection dissection(graph.size());
    one_thread.with_team(true, [&] { dissection.order(graph, order); });
    return dissection.status();
  });
  if (status == TENON_OK) return order;
  throw kit::Error(status, status == TENON_OUT_OF_MEMORY
                               ? "METIS had no memory to order the matrix; use an iterative method"
                               : "METIS could not order the matrix; use ordering: amd");
}

}  // namespace tenon::suitesparse
