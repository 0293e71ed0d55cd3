// An Order is the fill-reducing permutation of a Hermitian matrix, with the pattern of the Cholesky factor
// that follows from it.
//
//   merge neighbouring rows of equal pattern into nodes              graph_of_nodes()
//   order the nodes by approximate minimum degree                    analyse()
//   if that fills much, try nested dissection and keep the better    dissect()
#pragma once

#include "plugins/direct/suitesparse/by_column.hpp"
#include "plugins/direct/suitesparse/workspace.hpp"

namespace tenon::suitesparse {

class Order {
 public:
  /// Only the pattern's lower triangle counts.
  Order(const kit::Host &host, const kit::CsrPattern &a, Ordering wanted);

  /// Returns the ordering, and the entries and operations of L.
  FactorFacts facts() const { return facts_; }
  /// Returns the rows in the order in which they are eliminated.
  std::vector<Index> rows() const;

  /// Returns CHOLMOD's analysis of the nodes. It has supernodes if those are large enough for the BLAS.
  const cholmod_factor &of_nodes() const { return *of_nodes_; }
  Index size_of_node(Long node) const { return node_start_[node + 1] - node_start_[node]; }

 private:
  FactorFacts facts_of(const cholmod_factor &analysis, Ordering ordering) const;

  std::vector<Index> node_start_;
  Workspace workspace_;
  Workspace::Owned<cholmod_factor> of_nodes_;
  FactorFacts facts_;
};

}  // namespace tenon::suitesparse
