// A row with a zero or weak diagonal, such as a constraint, can only be eliminated after or with a neighbour.
// An order that ignores this has many pivots delayed, which fills the factor. So each such row is paired with
// the neighbour to which it is most strongly coupled, and the pairs are ordered as one (Duff and Pralet, SIAM
// J. Matrix Anal. Appl. 27, 2005).
#pragma once

#include <algorithm>
#include <numeric>

#include "plugins/direct/suitesparse/order.hpp"

namespace tenon::suitesparse {

/// Returns each row's partner, which is the row itself if it has none. The pairs are chosen greedily.
template <class Scalar>
std::vector<Index> find_partners(const kit::Csr<Scalar> &a) {
  constexpr double weak = 0.01;  // This is the threshold of MUMPS's pivoting.
  std::vector<Index> partners(a.rows);
  std::iota(partners.begin(), partners.end(), 0);
  for (Index row = 0; row < a.rows; ++row) {
    if (partners[row] != row || a.is_dense(row)) continue;
    Index best = row;
    double strongest = kit::magnitude(a.diagonal(row)) / weak;
    for (Index k = a.row_start[row]; k < a.row_start[row + 1]; ++k) {
      const Index other = a.columns[k];
      if (partners[other] != other || a.is_dense(other) || kit::magnitude(a.values[k]) <= strongest) continue;
      best = other;
      strongest = kit::magnitude(a.values[k]);
    }
    std::swap(partners[row], partners[best]);
  }
  return partners;
}

/// Returns the rows in an order that keeps the partners together, or `plain`'s if there are none.
template <class Scalar>
std::vector<Index> order_in_pairs(const kit::Host &host, const kit::Csr<Scalar> &a, const Order &plain) {
  const std::vector<Index> partners = find_partners(a);
  std::vector<Index> firsts, pair_of(a.rows);
  for (Index row = 0; row < a.rows; ++row) {
    if (partners[row] < row) continue;
    pair_of[row] = pair_of[partners[row]] = static_cast<Index>(firsts.size());
    firsts.push_back(row);
  }
  if (std::ssize(firsts) == a.rows || plain.facts().ordering == Ordering::natural) return plain.rows();

  kit::HostPattern graph{static_cast<Index>(firsts.size())};
  for (const Index first : firsts) {
    for (const Index row : {first, partners[first]}) {
      for (Index k = a.row_start[row]; k < a.row_start[row + 1]; ++k)
        graph.columns.push_back(pair_of[a.columns[k]]);
    }
    const auto own = graph.columns.begin() + graph.entries();
    std::sort(own, graph.columns.end());
    graph.columns.erase(std::unique(own, graph.columns.end()), graph.columns.end());
    graph.end_row();
  }
  std::vector<Index> rows;
  for (const Index pair : Order(host, graph.pattern(), plain.facts().ordering).rows()) {
    rows.push_back(firsts[pair]);
    if (partners[firsts[pair]] != firsts[pair]) rows.push_back(partners[firsts[pair]]);
  }
  return rows;
}

}  // namespace tenon::suitesparse
