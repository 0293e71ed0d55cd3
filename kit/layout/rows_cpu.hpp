// Multiplies by a Layout on the CPU. Each worker takes 32 rows, or one chunk.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "kit/backend/cpu/vectorised.hpp"
#include "kit/layout/lanes_cpu.hpp"

namespace tenon::kit::rows {

inline constexpr int bundle_width = 1;  // The cache keeps a tile of the matrix for the next vector.

template <class Element>
using SliceSums = PerLane<WideOf<Element>>;

/// Keeps the memory busy between the loops that read a stream. A prefetch past the array's end does no harm.
template <class T>
void prefetch_beyond(const T *stream, Count position) {
  constexpr Count ahead = 512;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void *>(reinterpret_cast<std::uintptr_t>(stream) +
                                                    (position + ahead) * sizeof(T)));
}

template <class Scalar, class Element>
SliceSums<Element> sum_diagonals(const Layout<Scalar> &a, Slice slice, const Element *x, Count first_row) {
  const auto *const diagonals = a.template code_of<Diagonal>(slice);
  const Scalar *values = a.values + slice.first_value;
  SliceSums<Element> sums{};
  for (int step = 0; step < slice.steps; ++step) {
    const Count column = first_row + diagonals[step].offset;
    each_lane_in(diagonals[step].rows,
                 [&](int lane, int slot) { sums[lane] += widen(values[slot]) * widen(x[column + lane]); });
    for (int i = 0; i < slice_rows; i += 8) prefetch_beyond(values, i);
    values += count_of(diagonals[step].rows);
  }
  return sums;
}

/// Returns `value` if `keep` is all ones, and zero if it is 0. Unlike a product with 0, this also clears NaN.
inline double masked(double value, std::int64_t keep) {
  return std::bit_cast<double>(std::bit_cast<std::int64_t>(value) & keep);
}
inline Complex<double> masked(Complex<double> value, std::int64_t keep) {
  return {masked(value.re, keep), masked(value.im, keep)};
}

/// Returns the slot at which each step of a sorted slice starts.
inline std::array<std::uint16_t, 256> step_starts(Slice slice, const std::uint8_t *lengths) {
  std::array<std::uint16_t, 256> start;
  for (int step = 0, slot = 0; step < slice.steps; ++step) {
    std::uint8_t count = 0;
    each_lane([&](int rank) { count += lengths[rank] > static_cast<std::uint8_t>(step) ? 1 : 0; });
    start[step] = static_cast<std::uint16_t>(std::exchange(slot, slot + count));
  }
  return start;
}

/// A pack fills a SIMD register by itself, so the rows of a step are simply taken in turn.
template <class Column, class Scalar, class Real>
PerLane<Pack<Real>> sum_sorted(const Layout<Scalar> &a, Slice slice, const Pack<Real> *x, Count first_row) {
  const auto *columns = a.template code_of<Column>(slice);
  const Scalar *values = a.values + slice.first_value;
  const std::uint8_t *const lengths = a.lengths + first_row;
  x += slice.base;
  PerLane<Pack<Real>> by_rank{}, sums;
  for (int step = 0, count = slice_rows; step < slice.steps; ++step, values += count, columns += count) {
    while (lengths[count - 1] <= step) --count;
    for (int rank = 0; rank < count; ++rank) by_rank[rank] += widen(values[rank]) * x[columns[rank]];
  }
  each_lane([&](int lane) { sums[lane] = by_rank[a.ranks[first_row + lane]]; });
  return sums;
}

/// A group of rows keeps its sums in registers, and runs until its longest row ends. The shorter rows
/// multiply whatever follows them and drop the result, which is cheaper than a branch.
template <class Column, class Scalar, class Element>
SliceSums<Element> sum_sorted(const Layout<Scalar> &a, Slice slice, const Element *x, Count first_row) {
  constexpr int group = slice_overhang;
  const auto *const columns = a.template code_of<Column>(slice);
  const Scalar *const values = a.values + slice.first_value;
  const std::uint8_t *const lengths = a.lengths + first_row;
  x += slice.base;

  const auto start = step_starts(slice, lengths);

  SliceSums<Element> by_rank, sums;
  for (Count first = 0, passed = 0; first < slice_rows; first += group) {
    std::array<WideOf<Element>, group> parts{};
    std::array<std::int64_t, group> length;
    std::copy_n(lengths + first, group, length.begin());
    for (std::int64_t step = 0; step < length[0]; ++step, passed += group) {
      prefetch_beyond(values, passed);
      prefetch_beyond(columns, passed);
      const Count slot = start[step] + first;
      std::array<Element, group> factors;
      for (int i = 0; i < group; ++i) factors[i] = x[columns[slot + i]];
#pragma omp simd
      for (int i = 0; i < group; ++i)
        parts[i] += masked(widen(values[slot + i]) * widen(factors[i]), step < length[i] ? -1 : 0);
    }
    std::ranges::copy(parts, by_rank.begin() + first);
  }
  each_lane([&](int lane) { sums[lane] = by_rank[a.ranks[first_row + lane]]; });
  return sums;
}

/// Adds term(0), ..., term(count - 1) in four interleaved sums, so that no addition waits for the last one.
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

/// If x is too large for the cache, its elements are prefetched well ahead, even for the rows that follow.
template <class Scalar, class Element>
WideOf<Element> sum_csr(const Csr<Scalar> &a, Index begin, Index length, const Element *x) {
  constexpr Index cached_columns = 1 << 18, distance = 32;
  const Scalar *const values = a.values + begin;
  const Index *const columns = a.columns + begin;
  const auto term = [&](Index k) { return widen(values[k]) * widen(x[columns[k]]); };
  if (a.cols <= cached_columns || a.entries - begin - length < distance)
    return interleaved_sum<WideOf<Element>>(length, term);
  return interleaved_sum<WideOf<Element>>(length, [&](Index k) {
    __builtin_prefetch(x + columns[k + distance]);
    return term(k);
  });
}

/// Lists the positions of the set bits of each byte.
inline constexpr auto set_bits = [] {
  std::array<std::array<std::uint16_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned left = byte, i = 0; left != 0; left &= left - 1)
      table[byte][i++] = static_cast<std::uint16_t>(std::countr_zero(left));
  }
  return table;
}();

/// Each window of masks is first turned back into columns, a byte at a time and without a branch.
template <class Scalar, class Element>
WideOf<Element> sum_bitmap(const Layout<Scalar> &a, Chunk chunk, const Element *x) {
  constexpr Count window = 8;
  const Scalar *values = a.csr.values + chunk.begin;
  const Mask *const masks = a.bitmaps + chunk.first_mask;
  x += a.csr.columns[chunk.begin];
  WideOf<Element> sum{};
  for (Count first = 0, end = a.masks_of(chunk); first < end; first += window) {
    std::array<std::uint16_t, 32 * window> columns;
    Index count = 0;
    for (int i = 0; i < std::min(window, end - first); ++i) {
      for (int shift = 0; shift < 32; shift += 8) {
        const Mask byte = (masks[first + i] >> shift) & 0xff;
        for (int k = 0; k < 8; ++k)
          columns[count + k] = static_cast<std::uint16_t>(set_bits[byte][k] + 32 * i + shift);
        prefetch_beyond(values, count);
        count += count_of(byte);
      }
    }
    sum += interleaved_sum<WideOf<Element>>(
        count, [&](Index k) { return widen(values[k]) * widen(x[32 * first + columns[k]]); });
    values += count;
  }
  return sum;
}

template <class Scalar, class Element>
Sums<Element, 1> sum_chunk(const Layout<Scalar> &a, Chunk chunk, Bundle<Element, 1> x) {
  if (chunk.first_mask != Chunk::no_bitmap) return {{vectorised([&] { return sum_bitmap(a, chunk, x[0]); })}};
  return {{sum_csr(a.csr, chunk.begin, chunk.end - chunk.begin, x[0])}};
}

template <class Scalar, class Element>
SliceSums<Element> sum_short_rows(const Layout<Scalar> &a, const Element *x, Index first_row) {
  if (a.slices == nullptr) {
    SliceSums<Element> sums{};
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

/// Returns the number of workers from which a thread pays off.
template <class Scalar>
Count grain_for(const Layout<Scalar> &a) {
  return 1 + Backend::default_grain * workers_for(a) / (Count{1} + a.csr.entries + a.csr.rows);
}

/// Calls finish(row, sums) for each of the worker's rows. The chunks of long rows must have been summed.
template <class Scalar, class Element, class Finish>
void multiply(const Layout<Scalar> &a, Bundle<Element, 1> x, Index worker, Finish finish) {
  const Index first = worker * slice_rows, count = std::min(slice_rows, a.csr.rows - first);
  SliceSums<Element> sums = vectorised([&] { return sum_short_rows(a, x[0], first); });
  if (a.chunk_start && a.chunk_start[first] != a.chunk_start[first + count]) {
    const WideOf<Element> *const parts = a.template sums_for<Element>(x.number(0));
    for (Index lane = 0; lane < count; ++lane) {
      for (Index k = a.chunk_start[first + lane]; k < a.chunk_start[first + lane + 1]; ++k)
        sums[lane] += parts[k];
    }
  }
  for (Index lane = 0; lane < count; ++lane) finish(first + lane, Sums<Element, 1>{{sums[lane]}});
}

}  // namespace tenon::kit::rows
