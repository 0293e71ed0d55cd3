#include "plugins/direct/suitesparse/order.hpp"

#include <numeric>

#include "plugins/direct/suitesparse/dissection.hpp"

namespace tenon::suitesparse {
namespace {

/// Returns the first row of each node, and then the number of rows.
std::vector<Index> find_nodes(const kit::CsrPattern &a) {
  const auto columns_of = [&](Index row) { return std::span(a.columns + a.row_start[row], a.length(row)); };
  std::vector<Index> node_start;
  for (Index row = 0; row < a.rows; ++row) {
    const bool continues = row > 0 && std::ranges::equal(columns_of(row), columns_of(row - 1)) &&
                           a.has_diagonal(row) && a.has_diagonal(row - 1);
    if (!continues) node_start.push_back(row);
  }
  node_start.push_back(a.rows);
  return node_start;
}

Graph graph_of_nodes(const kit::CsrPattern &a, const std::vector<Index> &node_start) {
  const Long nodes = std::ssize(node_start) - 1;
  std::vector<Index> node_of(a.rows);
  Graph graph;
  for (Index node = 0; node < nodes; ++node) {
    const Index row = node_start[node];
    std::fill(node_of.begin() + row, node_of.begin() + node_start[node + 1], node);
    for (Index k = a.row_start[row], last = -1; k < a.row_start[row + 1] && a.columns[k] < row; ++k) {
      if (node_of[a.columns[k]] != last) graph.earlier.push_back(last = node_of[a.columns[k]]);
    }
    graph.end_node();
  }
  return graph;
}

}  // namespace

Order::Order(const kit::Host &host, const kit::CsrPattern &a, Ordering wanted) : node_start_(find_nodes(a)) {
  Graph graph = graph_of_nodes(a, node_start_);
  const double mean_size = static_cast<double>(a.rows) / static_cast<double>(graph.size());
  workspace_->supernodal_switch /= mean_size;  // CHOLMOD's thresholds count rows.
  for (std::size_t &columns : workspace_->nrelax)
    columns = static_cast<std::size_t>(static_cast<double>(columns) / mean_size);
  if (graph.size() < a.rows / 64) workspace_->supernodal = CHOLMOD_SUPERNODAL;

  const auto analyse = [&](Ordering ordering) {
    std::vector<Long> given = ordering == Ordering::metis ? dissect(host, graph) : std::vector<Long>();
    workspace_->nmethods = 1;
    workspace_->method[0].ordering = ordering == Ordering::metis ? CHOLMOD_GIVEN
                                     : ordering == Ordering::amd ? CHOLMOD_AMD
                                                                 : CHOLMOD_NATURAL;
    cholmod_sparse view = graph.view();
    auto analysis = workspace_.own(
        cholmod_l_analyze_p(&view, given.empty() ? nullptr : given.data(), nullptr, 0, workspace_.get()),
        cholmod_l_free_factor, "analyse the matrix");
    const FactorFacts facts = facts_of(*analysis, ordering);
    if (of_nodes_ && facts.flops >= facts_.flops) return;
    of_nodes_ = std::move(analysis);
    facts_ = facts;
  };
  analyse(wanted == Ordering::automatic ? Ordering::amd : wanted);
  // Below these ratios, which are CHOLMOD's, dissection would take longer than it saves.
  const bool fills_much = facts_.flops >= 500 * facts_.entries && facts_.entries >= 2.5 * a.entries;
  if (wanted == Ordering::automatic && fills_much) analyse(Ordering::metis);
}

/// The nodes below a node in L are taken to have the mean size.
FactorFacts Order::facts_of(const cholmod_factor &analysis, Ordering ordering) const {
  const double mean_size = node_start_.back() / static_cast<double>(analysis.n);
  FactorFacts facts{.ordering = ordering};
  for (std::size_t j = 0; j < analysis.n; ++j) {
    const double below = mean_size * static_cast<double>(static_cast<const Long *>(analysis.ColCount)[j] - 1);
    for (Index own = size_of_node(static_cast<const Long *>(analysis.Perm)[j]); own > 0; --own) {
      facts.entries += below + own;
      facts.flops += (below + own) * (below + own);
    }
  }
  return facts;
}

std::vector<Index> Order::rows() const {
  std::vector<Index> rows(node_start_.back());
  auto next = rows.begin();
  for (const Long node : std::span(static_cast<const Long *>(of_nodes_->Perm), of_nodes_->n)) {
    std::iota(next, next + size_of_node(node), node_start_[node]);
    next += size_of_node(node);
  }
  return rows;
}

}  // namespace tenon::suitesparse
