// Level scheduling sorts the rows of a symmetric graph into levels, such that no two rows of a level are
// neighbours (Saad, Iterative Methods for Sparse Linear Systems, 2003, chapter 11). Elimination goes level by
// level, and so does each triangular solve.
//
// In natural order a row's level is one above the highest of the neighbours that come before it. That keeps
// every entry on its side of the diagonal, so the factors do not change. In multicolour order a row takes the
// lowest level that none of those neighbours has, which gives few levels but different factors.
//
// The cyclic order lies between the two. It takes the levels of the natural order modulo 16, or the next free
// one (Doi and Washio, Parallel Comput. 25, 1999). A substitution then carries information over 16 nodes, as
// a flow needs, where two colours would carry it over two.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "kit/backend/waiting.hpp"
#include "plugins/ilu/graph.hpp"

namespace tenon::ilu {

enum class Ordering { natural, multicolor, cyclic };

inline constexpr std::array ordering_names{"natural", "multicolor", "cyclic"};
inline const char *name_of(Ordering ordering) { return ordering_names[static_cast<int>(ordering)]; }

/// Holds a row's level, and the length of the longest chain of rows that it has waited for.
struct Label {
  Index level = 0, depth = 0;
};

/// Sums up the labels of the neighbours that a row has seen so far.
struct Neighbourhood {
  Label above;
  std::uint64_t taken = 0;  // Each of the first 64 levels has a bit.

  TENON_KERNEL void add(Label other) {
    if (other.level >= above.level) above.level = other.level + 1;
    if (other.depth >= above.depth) above.depth = other.depth + 1;
    if (other.level < 64) taken |= std::uint64_t{1} << other.level;
  }
  TENON_KERNEL Label choose(Ordering ordering) const {
    constexpr Index period = 16;
    if (ordering == Ordering::natural) return above;
    Index lowest = ordering == Ordering::cyclic ? above.depth % period : 0;
    while (lowest < 64 && ((taken >> lowest) & 1) != 0) ++lowest;
    return {lowest == 64 ? above.level : lowest, above.depth};
  }
};

/// Labels the rows 0, stride, 2·stride, ..., then 1, stride + 1, ..., each after its earlier neighbours.
struct Labelling {
  Graph graph;
  Ordering ordering;
  Index stride, deepest;
  std::uint64_t *labels;
  Index *too_deep;  // It stays pending until a chain passes `deepest`; then all teams give up.

  TENON_ANYWHERE Count turns_per_round() const { return divide_up(graph.rows, stride); }
  TENON_KERNEL bool precedes(Index one, Index other) const {
    return stride == 1 || one % stride == other % stride ? one < other : one % stride < other % stride;
  }

  // Members of a team may depend on each other, so none may block.
  TENON_KERNEL void operator()(Index team) const {
    const Count turn = Count{team} * team_size + lane(), round = turn / turns_per_round();
    const Count place = turn % turns_per_round() * stride + round;
    const auto row = static_cast<Index>(place);
    bool working = round < stride && place < graph.rows;
    Index next = working ? graph.row_start[row] : 0;
    const Index end = !working ? 0 : stride == 1 ? graph.position(row, row) : graph.row_start[row + 1];
    Neighbourhood seen;
    for (unsigned tries = 0; any_in_team(working); ++tries) {
      if (tries % 256 == 0 && any_in_team(!is_pending(peek(*too_deep)))) return;
      for (; next < end; ++next) {
        if (!precedes(graph.columns[next], row)) continue;
        const std::uint64_t label = peek(labels[graph.columns[next]]);
        if (is_pending(label)) break;
        seen.add(with_bits_of<Label>(label));
      }
      if (!working || next < end) continue;
      publish(labels[row], with_bits_of<std::uint64_t>(seen.choose(ordering)));
      if (seen.above.depth > deepest) publish(*too_deep, 1);
      working = false;
    }
  }
};

/// Returns the level of each row.
inline Buffer<std::uint64_t> levels_of(Backend &backend, const Graph &graph, Ordering ordering) {
  // Greedy colouring in natural order finds a grid's 2 or 8 colours. If the rows then wait in too long a
  // chain, a second attempt takes them with a stride, which cuts the chain up. The limit is lower for
  // long rows, since their chains come from an unstructured mesh, where the natural order saves no colours.
  constexpr Index prime = 1021;
  const auto longest_chain = static_cast<Index>(
      std::clamp<Count>((Count{graph.rows} << 17) / (Count{1} + graph.entries), prime, 1 << 15));
  Buffer<std::uint64_t> labels(backend, graph.rows);
  const Buffer<Index> too_deep(backend, 1);
  const auto label_rows = [&](Index stride, Index deepest) {
    const Labelling labelling{graph, ordering, stride, deepest, labels.data(), too_deep.data()};
    const Count teams = divide_up(labelling.turns_per_round() * stride, team_size);
    fill(backend, labels.data(), labels.size(), pending<std::uint64_t>());
    fill(backend, too_deep.data(), 1, pending<Index>());
    backend.for_each_in_order(teams, teams, labelling);
    return backend.read(too_deep.data()) == pending<Index>();
  };
  if (!label_rows(1, ordering == Ordering::natural ? max_index : longest_chain)) label_rows(prime, max_index);
  backend.for_each(graph.rows, [label = labels.data()] TENON_KERNEL(Index row) {
    label[row] = static_cast<std::uint64_t>(with_bits_of<Label>(label[row]).level);
  });
  return labels;
}

}  // namespace tenon::ilu
