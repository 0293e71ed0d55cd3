// The zones of a matrix are the connected components of its graph, without the fixed rows and the weak links.
//
// A concurrent union-find finds them. A root only ever moves under a lower one, so each zone ends with its
// first row for a root, whichever thread came first.
#pragma once

#include "core/guard/rows.hpp"
#include "kit/backend/atomic.hpp"
#include "kit/sparse/row_sums.hpp"

namespace tenon::core {

struct Forest {
  Index *parents;

  /// Finds the root, with path halving.
  TENON_KERNEL Index root_of(Index node) const {
    for (Index parent = parent_of(node); parent != node;) {
      const Index grandparent = parent_of(parent);
      if (grandparent == parent) return parent;
      kit::RelaxedIndex(parents[node]).store(grandparent);
      node = grandparent;
      parent = parent_of(node);
    }
    return node;
  }

  /// An outdated parent is still in the same zone, and unite() notices an outdated root.
  TENON_KERNEL Index parent_of(Index node) const { return kit::RelaxedIndex(parents[node]).load_cached(); }

  TENON_KERNEL bool are_apart(Index one, Index other) const {
    return parent_of(one) != parent_of(other) && root_of(one) != root_of(other);
  }

  TENON_KERNEL void unite(Index one, Index other) const {
    for (;;) {
      one = root_of(one);
      other = root_of(other);
      const Index low = one < other ? one : other, high = one < other ? other : one;
      if (low == high) return;
      one = kit::RelaxedIndex(parents[high]).replace(high, low);
      if (one == high) return;
      other = low;
    }
  }
};

/// Returns the earlier row to which this one has its largest entry, if that link is strong enough, and
/// otherwise the row itself.
template <class Scalar>
TENON_KERNEL Index first_parent(const Rows<Scalar> &rows, Index row, double threshold) {
  constexpr Index most_links = 32;
  const kit::Csr<Scalar> &a = rows.a;
  Index best = 0;
  double largest = 0;
  for (Index k = a.row_start[row], first = k;
       k < a.row_start[row + 1] && k - first < most_links && a.columns[k] < row; ++k) {
    if (kit::magnitude(a.values[k]) <= largest) continue;
    largest = kit::magnitude(a.values[k]);
    best = k;
  }
  const bool joins = largest > 0 && !rows.is_fixed(row) && !rows.is_fixed(a.columns[best]) &&
                     (threshold == 0 || rows.strength(row, best) >= threshold);
  return joins ? a.columns[best] : row;
}

class Zones {
 public:
  /// Finds the zones for this threshold afresh, and returns what join() does.
  template <class Scalar>
  double find(Workers workers, const Rows<Scalar> &rows, double threshold) {
    kit::Backend &backend = workers.backend;
    nodes_ = rows.nodes;
    room(backend, numbers_, nodes_);
    room(backend, counter_, 1);
    // On a GPU all links would at first compete for a few roots, so each row starts under one neighbour.
    backend.for_each(nodes_, [=, parents = room(backend, parents_, nodes_)] TENON_KERNEL(Index i) {
      parents[i] = kit::team_size > 1 && i < rows.a.rows ? first_parent(rows, i, threshold) : i;
    });
    if (kit::team_size > 1) flatten(backend);
    return join(workers, rows, threshold);
  }

  /// Joins the zones that have a link of at least this strength, or for 0 any link. Returns a strength that
  /// no link between the new zones exceeds.
  template <class Scalar>
  double join(Workers workers, const Rows<Scalar> &rows, double threshold) {
    kit::Backend &backend = workers.backend;
    ShortDouble *const strongest_left = room(backend, strongest_left_, 1);
    kit::fill(backend, strongest_left, 1, ShortDouble{});
    const auto of_link = [=, forest = Forest{parents_.data()}] TENON_KERNEL(Index row, Index k) {
      const kit::Csr<Scalar> &a = rows.a;
      const Index column = a.columns[k];
      const bool is_the_others_turn = threshold > 0 && column >= row && column < a.rows;
      if (is_the_others_turn || !forest.are_apart(row, column)) return;
      if (a.values[k] == Scalar{} || rows.is_fixed(row) || rows.is_fixed(column)) return;
      const double strength = threshold > 0 ? rows.strength(row, k) : 0;
      if (strength >= threshold) return forest.unite(row, column);
      kit::atomic_max(strongest_left->bits, ShortDouble::of(strength).bits);
    };
    kit::for_each_entry(backend, rows.a, of_link);
    number(workers, rows.a.rows, rows.fixed, threshold == 0);
    empty_tallies(backend);
    Tally left;
    left.top[0] = backend.read(strongest_left);
    return (workers.peers ? workers.peers->total(left) : left)[0];
  }

  Forest forest() const { return {parents_.data()}; }
  Groups groups() const { return {numbers_.data(), 0}; }
  // These count over all ranks. A single row cannot hide a constant error, so it counts as a zone only if it
  // is a whole connected part.
  Count count() const { return counts_.everywhere; }
  Count pieces() const { return counts_.everywhere + single_rows_; }
  bool has_single_rows() const { return single_rows_ > 0; }

  /// Works like Tallies::add, and leaves each rank with the totals. A later call would count the sums again,
  /// so the call that adds sums must come last.
  template <class Term>
  void add(Workers workers, Index rows, Term term) {
    tallies_.add(workers.backend, rows, groups(), term);
    tallies_.complete(workers);
  }
  void empty_tallies(kit::Backend &backend) { tallies_.clear(backend, counts_.here); }
  const Tally *tallies() const { return tallies_.data(); }

  // The next two are public only because nvcc allows no kernel in a private function.

  /// Makes each node a child of its root. No thread follows a long path alone, since each pass divides the
  /// lengths of all by `jumps`.
  void flatten(kit::Backend &backend) {
    constexpr int jumps = 16;
    const auto is_left_short = [forest = Forest{parents_.data()}] TENON_KERNEL(Index i) -> bool {
      Index ancestor = forest.parent_of(i);
      for (int jump = 0; jump < jumps && forest.parent_of(ancestor) != ancestor; ++jump)
        ancestor = forest.parent_of(ancestor);
      kit::RelaxedIndex(forest.parents[i]).store(ancestor);
      return forest.parent_of(ancestor) != ancestor;
    };
    while (kit::find_first(backend, nodes_, is_left_short).found()) {
    }
  }

  /// Numbers the zones.
  void number(Workers workers, Index rows, const std::uint8_t *fixed, bool with_single_rows) {
    constexpr Index none = -1, has_others = -2;
    kit::Backend &backend = workers.backend;
    const Forest forest{parents_.data()};
    Index *const numbers = numbers_.data(), *const counter = counter_.data();
    flatten(backend);
    kit::fill(backend, counter, 1, 0);
    kit::fill(backend, numbers, nodes_, with_single_rows ? has_others : none);
    backend.for_each(nodes_, [=] TENON_KERNEL(Index i) {
      const Index root = forest.parents[i];
      if (root != i && kit::RelaxedIndex(numbers[root]).load_cached() == none)
        kit::RelaxedIndex(numbers[root]).store(has_others);
    });
    using Sum = kit::Both<Index, Index>;
    const auto [zones, single_rows] = backend.total<Sum>(nodes_, [=] TENON_KERNEL(Index i) -> Sum {
      const bool is_root = forest.parents[i] == i && i < rows && fixed[i] == 0,
                 is_zone = is_root && numbers[i] == has_others;
      numbers[i] = is_zone ? kit::atomic_increment(*counter) : none;
      return {is_zone ? 1 : 0, is_root && !is_zone ? 1 : 0};
    });
    backend.for_each(nodes_, [=] TENON_KERNEL(Index i) {
      if (const Index root = forest.parents[i]; root != i) numbers[i] = numbers[root];
    });
    counts_ = {zones, zones};
    single_rows_ = single_rows;
    if (workers.peers == nullptr) return;
    std::vector<Index> on_host = backend.download(numbers, nodes_);
    counts_ = workers.peers->join(on_host, zones);
    backend.copy(numbers, on_host.data(), nodes_);
    single_rows_ = workers.peers->total({{}, {single_rows}}).sum[0];
  }

 private:
  Buffer<Index> parents_, numbers_, counter_;
  Buffer<ShortDouble> strongest_left_;
  Tallies tallies_;
  Index nodes_ = 0;
  Peers::Counts counts_{};
  Count single_rows_ = 0;
};

}  // namespace tenon::core
