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

/// Keeps memory busy between the loops that read a stream. A prefetch past the array's end does no harm.
template <class T>
void prefetch_beyond(const T *element) {
  constexpr std::uintptr_t elements_ahead = 512;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void *>(reinterpret_cast<std::uintptr_t>(element) + elements_ahead * sizeof(T)));
}

template <class Scalar>
SliceSums<Scalar> sum_diagonals(const Layout<Scalar> &a, Slice slice, const Scalar *x, Count first_row) {
  const auto *const diagonals = a.template code_of<Diagonal>(slice);
  const Scalar *values = a.values + slice.first_value;
  SliceSums<Scalar> sums{};
  for (int step = 0; step < slice.steps; ++step) {
    const Count column = first_row + diagonals[step].offset;
    each_lane_in(diagonals[step].rows,
                 [&](int lane, int slot) { sums[lane] += widen(values[slot]) * widen(x[column + lane]); });
    for (std::size_t i = 0; i < slice_rows; i += 64 / sizeof(Scalar)) prefetch_beyond(values + i);
    values += count_of(diagonals[step].rows);
  }
  return sums;
}

/// Adds the first `count` of 32 terms, without a branch.
template <class Wide>
void add_first(int count, const Wide *terms, PerLane<Wide> &sums) {
  constexpr int parts = sizeof(Wide) / sizeof(double);
  static constexpr auto ones_then_zeros = [] {
    std::array<std::uint64_t, 2 * slice_rows * parts> masks{};
    std::fill_n(masks.begin(), slice_rows * parts, ~std::uint64_t{0});
    return masks;
  }();
  const std::uint64_t *const keep = &ones_then_zeros[(slice_rows - count) * parts];
  const auto *const from = reinterpret_cast<const double *>(terms);
  auto *const to = reinterpret_cast<double *>(sums.data());
  for (int i = 0; i < slice_rows * parts; ++i) to[i] += std::bit_cast<double>(std::bit_cast<std::uint64_t>(from[i]) & keep[i]);
}

/// A loop for each step would mispredict its end. So the products of several steps are one flat loop, and each
/// step then adds 32 of them, with zero for those that belong to the next.
template <class Column, class Scalar>
SliceSums<Scalar> sum_sorted(const Layout<Scalar> &a, Slice slice, const Scalar *x, Count first_row) {
  constexpr int window = 32;
  const auto *columns = a.template code_of<Column>(slice);
  const Scalar *values = a.values + slice.first_value;
  const std::uint8_t *const lengths = a.lengths + first_row;
  x += slice.base;
  SliceSums<Scalar> by_rank{}, sums;
  for (int first = 0; first < slice.steps; first += window) {
    const int steps = std::min(window, slice.steps - first);
    std::array<int, window + 1> start;
    start[0] = 0;
    for (int step = 0; step < steps; ++step) {
      std::uint8_t count = 0;
      each_lane([&](int rank) { count += lengths[rank] > static_cast<std::uint8_t>(first + step) ? 1 : 0; });
      start[step + 1] = start[step] + count;
    }
    std::array<WideOf<Scalar>, (window + 1) * slice_rows> products;
    const auto multiply = [&](int k) { products[k] = widen(values[k]) * widen(x[columns[k]]); };
    int k = 0;
    for (; k + 8 <= start[steps]; k += 8) {
      prefetch_beyond(values + k);
      prefetch_beyond(columns + k);
      for (int i = 0; i < 8; ++i) multiply(k + i);
    }
    for (; k < start[steps]; ++k) multiply(k);
    std::fill_n(products.begin() + start[steps], slice_rows, WideOf<Scalar>{});
    for (int step = 0; step < steps; ++step) add_first(start[step + 1] - start[step], &products[start[step]], by_rank);
    values += start[steps];
    columns += start[steps];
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

/// It asks for x well ahead, in the rows that follow too, since the processor stops looking at the end of a row.
template <class Scalar>
WideOf<Scalar> sum_csr(const Csr<Scalar> &a, Index begin, Index length, const Scalar *x) {
  static const Index AHEAD = getenv("AHEAD") ? atoi(getenv("AHEAD")) : 32;
  const Scalar *const values = a.values + begin;
  const Index *const columns = a.columns + begin, *const ahead = columns + std::min(AHEAD, a.entries - begin - length);
  return interleaved_sum<WideOf<Scalar>>(length, [&](Index k) {
    __builtin_prefetch(x + ahead[k]);
    return widen(values[k]) * widen(x[columns[k]]);
  });
}

/// For each byte, the places of its set bits.
inline constexpr auto set_bits = [] {
  std::array<std::array<std::uint16_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned left = byte, i = 0; left != 0; left &= left - 1) table[byte][i++] = static_cast<std::uint16_t>(std::countr_zero(left));
  }
  return table;
}();

/// A window of masks is first turned back into columns, a byte at a time and without a branch.
template <class Scalar>
WideOf<Scalar> sum_bitmap(const Layout<Scalar> &a, Chunk chunk, const Scalar *x) {
  constexpr Count window = 8;
  const Scalar *values = a.csr.values + chunk.begin;
  const Mask *const masks = a.bitmaps + chunk.first_mask;
  x += a.csr.columns[chunk.begin];
  WideOf<Scalar> sum{};
  for (Count first = 0, end = a.masks_of(chunk); first < end; first += window) {
    std::array<std::uint16_t, 32 * window> columns;
    Index count = 0;
    for (int i = 0; i < std::min(window, end - first); ++i) {
      for (int shift = 0; shift < 32; shift += 8) {
        const Mask byte = (masks[first + i] >> shift) & 0xff;
        for (int k = 0; k < 8; ++k) columns[count + k] = static_cast<std::uint16_t>(set_bits[byte][k] + 32 * i + shift);
        prefetch_beyond(values + count);
        count += count_of(byte);
      }
    }
    sum += interleaved_sum<WideOf<Scalar>>(count, [&](Index k) { return widen(values[k]) * widen(x[32 * first + columns[k]]); });
    values += count;
  }
  return sum;
}

template <class Scalar>
Sums<Scalar, 1> sum_chunk(const Layout<Scalar> &a, Chunk chunk, Bundle<Scalar, 1> x) {
  if (chunk.first_mask != Chunk::no_bitmap) return {{vectorised([&] { return sum_bitmap(a, chunk, x[0]); })}};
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
