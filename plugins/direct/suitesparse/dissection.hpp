// Nested dissection on all cores. METIS (Karypis and Kumar, SIAM J. Sci. Comput. 20, 1998) cuts the graph,
// and the two sides are then ordered as separate tasks. The result does not depend on the number of threads.
#pragma once

#include "plugins/direct/suitesparse/by_column.hpp"

namespace tenon::suitesparse {

/// Lists for each node its neighbours of lower number, in rising order.
struct Graph {
  std::vector<Long> start{0}, earlier{};

  Long size() const { return std::ssize(start) - 1; }
  void end_node() { start.push_back(std::ssize(earlier)); }
  cholmod_sparse view();
};

/// Returns the nodes in the order in which to eliminate them.
std::vector<Long> dissect(const kit::Host &host, Graph &graph);

}  // namespace tenon::suitesparse
