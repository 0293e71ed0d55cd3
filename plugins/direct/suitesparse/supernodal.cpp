#include "plugins/direct/suitesparse/supernodal.hpp"

#include <array>

#include "plugins/direct/suitesparse/host_memory.hpp"
#include "plugins/direct/suitesparse/one_thread.hpp"

namespace tenon::suitesparse {
namespace {

using Rows = std::span<const Index>;

Index first_from(Rows rows, Index row) {
  return static_cast<Index>(std::ranges::lower_bound(rows, row) - rows.begin());
}

/// Returns where `row` is in `rows`, given that it is not before `place`. Usually it is right there.
Index find_from(Rows rows, Index place, Index row) {
  return rows[place] == row ? place : place + first_from(rows.subspan(place), row);
}

/// Finds the range of `given` that lies within a tile's rows, and the place of each in the tile.
struct Overlap {
  Index first, count;
  std::array<Index, tile_size> places;

  Overlap(Rows given, Rows of_tile)
      : first(first_from(given, of_tile.front())),
        count(first_from(given.subspan(first), of_tile.back() + 1)) {
    for (Index i = 0, place = -1; i < count; ++i)
      places[i] = place = find_from(of_tile, place + 1, given[first + i]);
  }

  bool has_no_gaps() const { return places[count - 1] - places[0] == count - 1; }
};

/// Calls work(row, column, tile) for the tiles of a block that are on or below its diagonal.
template <class Scalar, class Work>
void for_lower_tiles(Block<Scalar> block, const Work &work) {
  const Index down = tiles_in(block.rows);
  share_out(down * tiles_in(block.cols), [&](Index tile) {
    const Index row = tile % down * tile_size, column = tile / down * tile_size;
    if (row >= column)
      work(row, column,
           block.part(row, column, size_of_tile(row, block.rows), size_of_tile(column, block.cols)));
  });
}

/// Calls work(row, height) for the tiles of the rows from `first` to `end`.
template <class Work>
void for_tiles_between(Index first, Index end, const Work &work) {
  share_out(tiles_in(end - first), [&](Index tile) {
    const Index row = first + tile * tile_size;
    work(row, size_of_tile(row, end));
  });
}

}  // namespace

template <class Scalar>
Supernodal<Scalar>::Supernodal(kit::Backend &backend, const kit::Csr<Scalar> &a, const Order &order)
    : backend_(backend),
      a_(a),
      supernodes_(order),
      order_(order.rows()),
      place_(a.rows),
      facts_(order.facts()) {
  for (Index k = 0; k < a.rows; ++k) place_[order_[k]] = k;
  facts_.bytes = static_cast<double>(supernodes_.elements_in_all() * sizeof(Scalar) +
                                     supernodes_.rows_in_all() * sizeof(Index));
}

template <class Scalar>
Flaws Supernodal<Scalar>::factor() {
  if (elements_.size() == 0) {
    require_memory(backend_, "Cholesky", facts_.bytes);
    elements_ = {backend_, supernodes_.elements_in_all()};
  }
  const OneThread one_thread;
  const bool needs_team = facts_.flops > 2e7;
  products_.resize(Count{needs_team ? one_thread.most_threads() : 1} * tile_size * tile_size);

  // Only the supernodes before the earliest failure go on, so the same one is reported on every run.
  std::atomic<Index> failed = kit::max_index;
  const auto factor_supernode = [&](Index s) {
    if (supernodes_[s].first_column > failed) return;
    for_lower_tiles(block_of(supernodes_[s]), [&](Index row, Index column, Part tile) {
      load(supernodes_[s], row, column, tile);
      update(s, row, column, tile);
    });
    const Index own = eliminate(supernodes_[s]).index;
    for (Index seen = failed; own < seen && !failed.compare_exchange_weak(seen, own);) {
    }
  };
  one_thread.with_team(needs_team,
                       [&] { supernodes_.traverse(Supernodes::Direction::from_leaves, factor_supernode); });
  return failed == kit::max_index ? Flaws{} : Flaws{.bad_pivot = {order_[failed]}};
}

/// An entry that is stored on one side of the diagonal only may have no place in L, but is negligible.
template <class Scalar>
void Supernodal<Scalar>::load(const Supernode &s, Index row, Index column, Part tile) const {
  const Rows rows = supernodes_.rows_of(s).subspan(row, tile.rows);
  for (Index j = 0; j < tile.cols; ++j) {
    std::fill_n(&tile(0, j), tile.rows, Scalar{});
    const Index own = s.first_column + column + j, given = order_[own];
    for (Index k = a_.row_start[given]; k < a_.row_start[given + 1]; ++k) {
      const Index other = place_[a_.columns[k]];
      if (other < std::max(own, rows.front()) || other > rows.back()) continue;
      if (const Index i = first_from(rows, other); rows[i] == other)
        tile(i, j) = kit::conjugate(a_.values[k]);
    }
  }
}

template <class Scalar>
void Supernodal<Scalar>::update(Index s, Index row, Index column, Part tile) {
  const Rows own = supernodes_.rows_of(supernodes_[s]);
  for (const auto [number, begin, end] : supernodes_.updates_of(s)) {
    const Rows given = supernodes_.rows_of(supernodes_[number]).subspan(begin);
    const Overlap across(given.first(end - begin), own.subspan(column, tile.cols));
    if (across.count == 0) continue;
    const Overlap down(given, own.subspan(row, tile.rows));
    if (down.count == 0) continue;

    const Part source = block_of(supernodes_[number]),
               left = source.some_rows(begin + down.first, down.count),
               right = source.some_rows(begin + across.first, across.count);
    if (down.has_no_gaps() && across.has_no_gaps()) {
      Blas<Scalar>::subtract_product('N', left, 'C', right, 1,
                                     tile.part(down.places[0], across.places[0], down.count, across.count));
      continue;
    }
    const Part product{products_.data() + Count{omp_get_thread_num()} * tile_size * tile_size, down.count,
                       across.count, down.count};
    Blas<Scalar>::subtract_product('N', left, 'C', right, 0, product);
    for (Index j = 0; j < across.count; ++j) {
      for (Index i = 0; i < down.count; ++i) tile(down.places[i], across.places[j]) += product(i, j);
    }
  }
}

/// Factors the supernode's own block, one column of tiles after another. Returns the column of a bad pivot.
template <class Scalar>
kit::FirstIndex Supernodal<Scalar>::eliminate(const Supernode &s) const {
  const Part l = block_of(s);
  for (Index j = 0; j < s.width; j += tile_size) {
    const Index width = size_of_tile(j, s.width), next = j + width;
    const Part pivots = l.part(j, j, width, width), panel = l.part(0, j, s.height, width);
    if (const int bad = Blas<Scalar>::cholesky(pivots); bad >= 0) return {s.first_column + j + bad};
    for_tiles_between(next, s.height, [&](Index row, Index height) {
      Blas<Scalar>::divide('R', 'C', pivots, panel.some_rows(row, height));
    });
    if (next == s.width) break;
    for_lower_tiles(l.part(next, next, s.height - next, s.width - next),
                    [&](Index row, Index column, Part tile) {
                      Blas<Scalar>::subtract_product('N', panel.some_rows(next + row, tile.rows), 'C',
                                                     panel.some_rows(next + column, tile.cols), 1, tile);
                    });
  }
  return {};
}

template <class Scalar>
void Supernodal<Scalar>::solve(Index count, Scalar *b, Scalar *x) {
  const Count needed = supernodes_.rows_in_all() * count;
  if (vectors_.size() < needed) vectors_ = {backend_, needed};
  const OneThread one_thread;
  one_thread.with_team(facts_.entries * count > 5e5, [&] {
    supernodes_.traverse(Supernodes::Direction::from_leaves,
                         [&](Index s) { substitute_forward(s, count, b); });
    supernodes_.traverse(Supernodes::Direction::from_root,
                         [&](Index s) { substitute_back(supernodes_[s], count, x); });
  });
}

/// Leaves y = L⁻¹Pb in the supernode's own rows, and in the rows below the terms -Ly for its ancestors to
/// collect.
template <class Scalar>
void Supernodal<Scalar>::substitute_forward(Index s, Index count, const Scalar *b) const {
  const Supernode &own = supernodes_[s];
  const Part l = block_of(own), y = vectors_of(own, count);
  for (Index v = 0; v < count; ++v) {
    for (Index i = 0; i < own.height; ++i)
      y(i, v) = i < own.width ? b[Count{v} * a_.rows + order_[own.first_column + i]] : Scalar{};
    for (const auto [number, begin, end] : supernodes_.updates_of(s)) {
      const Rows rows = supernodes_.rows_of(supernodes_[number]);
      const Part terms = vectors_of(supernodes_[number], count);
      for (Index i = begin; i < end; ++i) y(rows[i] - own.first_column, v) += terms(i, v);
    }
  }
  for (Index j = 0; j < own.width; j += tile_size) {
    const Index width = size_of_tile(j, own.width);
    Blas<Scalar>::divide('L', 'N', l.part(j, j, width, width), y.some_rows(j, width));
    for_tiles_between(j + width, own.height, [&](Index row, Index height) {
      Blas<Scalar>::subtract_product('N', l.part(row, j, height, width), 'N', y.some_rows(j, width), 1,
                                     y.some_rows(row, height));
    });
  }
}

template <class Scalar>
void Supernodal<Scalar>::substitute_back(const Supernode &s, Index count, Scalar *x) const {
  constexpr Index strip = 32;  // One task takes so many columns of L.
  const Part l = block_of(s), y = vectors_of(s, count);
  const Rows rows = supernodes_.rows_of(s);
  const auto element_of_x = [&](Index i, Index v) -> Scalar & {
    return x[Count{v} * a_.rows + order_[rows[i]]];
  };
  for (Index v = 0; v < count; ++v) {
    for (Index i = s.width; i < s.height; ++i) y(i, v) = element_of_x(i, v);
  }
  for (Index j = (tiles_in(s.width) - 1) * tile_size; j >= 0; j -= tile_size) {
    const Index width = size_of_tile(j, s.width), next = j + width, below = s.height - next;
    const Index step = below > 2 * tile_size ? strip : width;
    share_out(below > 0 ? (width + step - 1) / step : 0, [&](Index k) {
      const Index first = j + k * step, columns = std::min(step, next - first);
      Blas<Scalar>::subtract_product('C', l.part(next, first, below, columns), 'N', y.some_rows(next, below),
                                     1, y.some_rows(first, columns));
    });
    Blas<Scalar>::divide('L', 'C', l.part(j, j, width, width), y.some_rows(j, width));
  }
  for (Index v = 0; v < count; ++v) {
    for (Index i = 0; i < s.width; ++i) element_of_x(i, v) = y(i, v);
  }
}

template class Supernodal<double>;
template class Supernodal<kit::Complex<double>>;

}  // namespace tenon::suitesparse
