// Multiplies by a Layout on CUDA. Each worker is a thread, which takes a row or a share of a row or chunk.
#pragma once

#include "kit/layout/lanes_cuda.cuh"

namespace tenon::kit::rows {

inline constexpr int bundle_width = 4;

template <class Scalar>
struct Entry {
  bool exists = false;
  Scalar value{};
  Index column = 0;
};

/// A batch has as many entries as 64 registers can hold together with their elements of x.
template <class Element, int width>
inline constexpr int batch = (sizeof(WideOf<Element>) > sizeof(double) ? 4 : 8) / width;

/// Adds the terms of entry(0), entry(1), ... of a batch. All loads are issued before the first is used.
template <class Element, int width, class Fetch>
__device__ void add_batch(Sums<Element, width> &sums, Bundle<Element, width> x, Fetch entry) {
  constexpr int size = batch<Element, width>;
  decltype(entry(0)) entries[size];
  Element factors[size][width]{};
#pragma unroll
  for (int k = 0; k < size; ++k) entries[k] = entry(k);
#pragma unroll
  for (int k = 0; k < size; ++k) {
    for (int j = 0; j < width; ++j) {
      if (entries[k].exists) factors[k][j] = x[j][entries[k].column];
    }
  }
#pragma unroll
  for (int k = 0; k < size; ++k) {
    for (int j = 0; j < width; ++j) sums.of[j] += widen(entries[k].value) * widen(factors[k][j]);
  }
}

template <class Scalar, class Element, int width>
__device__ Sums<Element, width> sum_diagonals(const Layout<Scalar> &a, Slice slice, Bundle<Element, width> x,
                                              Index row) {
  const Diagonal *const diagonals = a.template code_of<Diagonal>(slice);
  Sums<Element, width> sums;
  Index slot = slice.first_value;
  for (int step = 0; step < slice.steps; step += batch<Element, width>) {
    add_batch(sums, x, [&](int k) {
      const Diagonal diagonal = step + k < slice.steps ? diagonals[step + k] : Diagonal{};
      const Index mine = slot + lanes_before(diagonal.rows);
      slot += count_of(diagonal.rows);
      const bool exists = has_lane(diagonal.rows);
      return Entry<Scalar>{exists, exists ? load_once(a.values[mine]) : Scalar{},
                           static_cast<Index>(Count{row} + diagonal.offset)};
    });
  }
  return sums;
}

/// Lane k sums the row of rank k, and then fetches the sum of its own row from the lane that has it.
template <class Column, class Scalar, class Element, int width>
__device__ Sums<Element, width> sum_sorted(const Layout<Scalar> &a, Slice slice, Bundle<Element, width> x,
                                           Index row) {
  const Scalar *const values = a.values + slice.first_value;
  const Column *const columns = a.template code_of<Column>(slice);
  const int length = a.lengths[row], rank = a.ranks[row];
  x.set += slice.base;
  Sums<Element, width> sums;
  for (int step = 0, slot = lane(); step < slice.steps; step += batch<Element, width>) {
    add_batch(sums, x, [&](int k) {
      Entry<Scalar> entry;
      if (step + k < length) entry = {true, load_once(values[slot]), load_once(columns[slot])};
      slot += count_of(__ballot_sync(whole_warp, entry.exists));
      return entry;
    });
  }
  return from_lane(sums, rank);
}

/// Sums `length` entries of CSR with a group of 2^lane_bits lanes. Each lane gets its group's sum.
template <class Scalar, class Element, int width>
__device__ Sums<Element, width> sum_csr(const Csr<Scalar> &a, Index begin, Index length, int lane_bits,
                                        Bundle<Element, width> x) {
  const int lanes = 1 << lane_bits;
  const Scalar *const values = a.values + begin;
  const Index *const columns = a.columns + begin;
  Sums<Element, width> sums;
  for (Index first = lane() % lanes; first < length; first += lanes * batch<Element, width>) {
    add_batch(sums, x, [&](int k) {
      const Index at = first + k * lanes;
      if (at >= length) return Entry<Scalar>{};
      // Only a whole warp uses up a cache line in one load, so smaller groups keep theirs cached.
      if (lanes < team_size) return Entry<Scalar>{true, values[at], columns[at]};
      return Entry<Scalar>{true, load_once(values[at]), load_once(columns[at])};
    });
  }
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    sums = sums + from_lane(sums, lane() ^ distance);
  return sums;
}

/// Each lane takes one column of a mask. The warp fetches 32 masks at a time, one round ahead.
template <class Scalar, class Element, int width>
__device__ Sums<Element, width> sum_bitmap(const Layout<Scalar> &a, Chunk chunk, Bundle<Element, width> x) {
  const Index masks = a.masks_of(chunk);
  const auto fetch = [&](Index i) { return i < masks ? load_once(a.bitmaps[chunk.first_mask + i]) : 0; };
  x.set += Count{a.csr.columns[chunk.begin]} + lane();
  Sums<Element, width> sums;
  Index slot = chunk.begin;
  Mask held = 0, ahead = fetch(lane());
  for (Index step = 0; step < masks; step += batch<Element, width>) {
    if (step % team_size == 0) {
      held = ahead;
      ahead = fetch(step + team_size + lane());
    }
    add_batch(sums, x, [&](int k) {
      const Mask mask = __shfl_sync(whole_warp, held, step + k);
      // A lane without an entry loads another's value, which meets a factor of zero. With a conditional load,
      // nvcc waits for the values before it asks for x.
      const Index mine = min(slot + lanes_before(mask), chunk.end - 1);
      slot += count_of(mask);
      return Entry<Scalar>{has_lane(mask), load_once(a.csr.values[mine]), (step + k) * 32};
    });
  }
  return warp_sum(sums);
}

template <class Scalar, class Element, int width>
__device__ Sums<Element, width> sum_chunk(const Layout<Scalar> &a, Chunk chunk, Bundle<Element, width> x) {
  if (chunk.first_mask != Chunk::no_bitmap) return sum_bitmap(a, chunk, x);
  return sum_csr(a.csr, chunk.begin, chunk.end - chunk.begin, team_bits, x);
}

template <class Scalar>
Count workers_for(const Layout<Scalar> &a) {
  return whole_teams(Count{a.csr.rows} << a.lane_bits);
}

template <class Scalar>
constexpr Count grain_for(const Layout<Scalar> &) {
  return 1;
}

/// Calls finish(row, sums) if this worker is its row's first. The chunks of long rows must have been summed.
template <class Scalar, class Element, int width, class Finish>
__device__ void multiply(const Layout<Scalar> &a, Bundle<Element, width> x, Index worker, Finish finish) {
  const Index row = worker >> a.lane_bits;
  const bool ends_row = row < a.csr.rows && worker == row << a.lane_bits;
  Sums<Element, width> sums;
  bool may_be_long = a.chunk_start != nullptr;
  if (a.slices == nullptr) {
    sums = sum_csr(a.csr, row < a.csr.rows ? a.csr.row_start[row] : 0, a.short_length(row), a.lane_bits, x);
  } else if (const Slice slice = a.slices[row / slice_rows]; slice.form == SliceForm::diagonals) {
    sums = sum_diagonals(a, slice, x, row);
    may_be_long = false;
  } else if (slice.form == SliceForm::narrow_columns) {
    sums = sum_sorted<std::uint16_t>(a, slice, x, row);
  } else {
    sums = sum_sorted<Index>(a, slice, x, row);
  }
  if (may_be_long) {
    const Index begin = ends_row ? a.chunk_start[row] : 0, end = ends_row ? a.chunk_start[row + 1] : 0;
    for (int j = 0; j < width; ++j) {
      const WideOf<Element> *const parts = a.template sums_for<Element>(x.number(j));
      sums.of[j] += range_sum<WideOf<Element>>(begin, end, [&](Index k) { return parts[k]; });
    }
  }
  if (ends_row) finish(row, sums);
}

}  // namespace tenon::kit::rows
