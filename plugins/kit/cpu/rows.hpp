// Products on a Layout, for the CPU. A worker has 32 rows, or a chunk.
#pragma once

#include <algorithm>
#include <array>

#include "kit/cpu/lanes.hpp"
#include "kit/cpu/vectorised.hpp"

namespace tenon::kit::rows {

inline constexpr int bundle_width = 1;  // the cache keeps a tile of the matrix for the next vector
inline constexpr Count grain = Backend::default_grain / slice_rows / 4;

template <class Scalar>
using SliceSums = PerLane<WideOf<Scalar>>;

template <class Scalar>
SliceSums<Scalar> sum_diagonals(const Layout<Scalar> &a, Slice slice, const Scalar *x, Count first_row) {
  const auto *const diagonals = a.template code_of<Diagonal>(slice);
  const Scalar *values = a.values + slice.first_value;
  SliceSums<Scalar> sums{};
  for (int step = 0; step < slice.steps; ++step) {
    const Count column = first_row + diagonals[step].offset;
    each_lane_in(diagonals[step].rows,
                 [&](int lane, int slot) { sums[lane] += widen(values[slot]) * widen(x[column + lane]); });
    values += count_of(diagonals[step].rows);
  }
  return sums;
}

template <class Column, class Scalar>
SliceSums<Scalar> sum_sorted(const Layout<Scalar> &a, Slice slice, const Scalar *x, Count first_row) {
  const auto *columns = a.template code_of<Column>(slice);
  const Scalar *values = a.values + slice.first_value;
  x += slice.base;
  SliceSums<Scalar> by_rank{}, sums;
  for (std::uint8_t step = 0; step < slice.steps; ++step) {
    std::uint8_t count = 0;
    each_lane([&](int rank) { count += a.lengths[first_row + rank] > step ? 1 : 0; });
    for (int rank = 0; rank < count; ++rank) by_rank[rank] += widen(values[rank]) * widen(x[columns[rank]]);
    values += count;
    columns += count;
  }
  each_lane([&](int lane) { sums[lane] = by_rank[a.ranks[first_row + lane]]; });
  return sums;
}

/// term(0) + ... + term(count - 1) as four interleaved sums, so that no addition waits for the one before it.
template <class Sum, class Term>
Sum interleaved_sum(Index count, Term term) {
  std::array<Sum, 4> parts{};
  Index k = 0;
  for (; count - k >= 4; k += 4) {
    for (int i = 0; i < 4; ++i) parts[i] += term(k + i);
  }
  for (; k < count; ++k) parts[0] += term(k);
  return (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

template <class Scalar>
WideOf<Scalar> sum_csr(const Csr<Scalar> &a, Index begin, Index length, const Scalar *x) {
  const Scalar *const values = a.values + begin;
  const Index *const columns = a.columns + begin;
  return interleaved_sum<WideOf<Scalar>>(length,
                                         [&](Index k) { return widen(values[k]) * widen(x[columns[k]]); });
}

template <class Scalar>
WideOf<Scalar> sum_bitmap(const Layout<Scalar> &a, Chunk chunk, const Scalar *x) {
  const Scalar *values = a.csr.values + chunk.begin;
  const Mask *const masks = a.bitmaps + chunk.first_mask;
  x += a.csr.columns[chunk.begin];
  WideOf<Scalar> sum{};
  for (Count i = 0, count = a.masks_of(chunk); i < count; ++i) {
    WideOf<Scalar> part{};
    for (Mask left = masks[i]; left != 0; left &= left - 1)
      part += widen(*values++) * widen(x[32 * i + std::countr_zero(left)]);
    sum += part;
  }
  return sum;
}

template <class Scalar>
Sums<Scalar, 1> sum_chunk(const Layout<Scalar> &a, Chunk chunk, Bundle<Scalar, 1> x) {
  if (chunk.first_mask != Chunk::no_bitmap) return {{sum_bitmap(a, chunk, x[0])}};
  return {{sum_csr(a.csr, chunk.begin, chunk.end - chunk.begin, x[0])}};
}

template <class Scalar>
SliceSums<Scalar> sum_short_rows(const Layout<Scalar> &a, const Scalar *x, Index first_row) {
  if (a.slices == nullptr) {
    SliceSums<Scalar> sums{};
    for (Index row = first_row; row - first_row < slice_rows && row < a.csr.rows; ++row)
      sums[row - first_row] = sum_csr(a.csr, a.csr.row_start[row], a.short_length(row), x);
    return sums;
  }
  const Slice slice = a.slices[first_row / slice_rows];
  if (slice.form == SliceForm::diagonals) return sum_diagonals(a, slice, x, first_row);
  if (slice.form == SliceForm::narrow_columns) return sum_sorted<std::uint16_t>(a, slice, x, first_row);
  return sum_sorted<Index>(a, slice, x, first_row);
}

template <class Scalar>
Count workers_for(const Layout<Scalar> &a) {
  return divide_up(a.csr.rows, slice_rows);
}

/// finish(row, its sums) for each of the worker's rows. A long row's chunks must have been summed.
template <class Scalar, class Finish>
void multiply(const Layout<Scalar> &a, Bundle<Scalar, 1> x, Index worker, Finish finish) {
  const Index first = worker * slice_rows, count = std::min(slice_rows, a.csr.rows - first);
  SliceSums<Scalar> sums = vectorised([&] { return sum_short_rows(a, x[0], first); });
  if (a.chunk_start && a.chunk_start[first] != a.chunk_start[first + count]) {
    const WideOf<Scalar> *const parts = a.chunk_sums + x.number(0) * a.chunk_count;
    for (Index lane = 0; lane < count; ++lane) {
      for (Index k = a.chunk_start[first + lane]; k < a.chunk_start[first + lane + 1]; ++k)
        sums[lane] += parts[k];
    }
  }
  for (Index lane = 0; lane < count; ++lane) finish(first + lane, Sums<Scalar, 1>{{sums[lane]}});
}

}  // namespace tenon::kit::rows
