// Chooses the layout for a pattern. The rules read the lengths and spans of its rows, never values or
// timings.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kit/backend/backend.hpp"
#include "kit/layout/layout.hpp"

namespace tenon::kit {

enum class Choice { adaptive, diagonals, sliced, csr, chunked, bitmap };

struct Plan {
  static constexpr Index never = 0;

  bool slices = true;
  int lane_bits = 0;  // It applies only without slices.
  // A slice is stored by diagonals if they have at least this many entries on average.
  Index diagonal_fill = never;
  Index long_row = 0, longest_chunk = 0;
  // A chunk gets a bitmap if it spans at most this many columns for each entry.
  Index bitmap_span = never;
  Index least_vectors = 1;  // The chunks get room for the sums of at least this many vectors.
};

struct LengthCensus {
  static constexpr Index longest_in_slice = 255, longest_in_csr = 1023;

  Count rows = 0, entries = 0, squares = 0;  // These count only the rows that would fit in a slice.
  Count other_entries = 0, other_span = 0;
  LastIndex longest{};  // It counts only the rows that lanes could share in CSR.

  TENON_ANYWHERE static LengthCensus of_row(Index length, Index span) {
    const LastIndex longest{length <= longest_in_csr ? length : 0};
    if (length > longest_in_slice) return {0, 0, 0, length, span, longest};
    return {1, length, Count{length} * length, 0, 0, longest};
  }
  TENON_ANYWHERE LengthCensus operator+(LengthCensus other) const {
    return {rows + other.rows,
            entries + other.entries,
            squares + other.squares,
            other_entries + other.other_entries,
            other_span + other.other_span,
            longest + other.longest};
  }

  /// Returns whether a slice would mostly wait for its longest row, which is assumed when the variance of the
  /// lengths exceeds twice their squared mean.
  bool uneven() const {
    return static_cast<double>(squares) * static_cast<double>(rows) >
           3 * static_cast<double>(entries) * static_cast<double>(entries);
  }
  /// Returns whether the longer rows are at least a quarter full between their first and last entries.
  bool full() const { return other_entries > 0 && other_span <= 4 * other_entries; }
};

inline LengthCensus take_census(Backend &backend, Index rows, const Index *row_start, const Index *columns) {
  return backend.total<LengthCensus>(rows, [=] TENON_KERNEL(Index row) {
    const Index begin = row_start[row], length = row_start[row + 1] - begin;
    const bool needs_span = length > LengthCensus::longest_in_slice;
    return LengthCensus::of_row(length, needs_span ? columns[begin + length - 1] - columns[begin] : 0);
  });
}

/// Gives a row enough lanes that each has one batch of loads, as long as a large GPU can run all at once.
inline int lane_bits_for(Count rows, Count length) {
  constexpr Count batch = 8, resident_threads = 1 << 17;
  int bits = 0;
  while (bits < team_bits && (batch << bits) < length && (2 * rows << bits) <= resident_threads) ++bits;
  return bits;
}

inline Plan plan_for(Choice choice, Count rows, const LengthCensus &census) {
  constexpr Index short_chunk = 256, long_chunk = 8192, enough_chunks = 8192;
  const Count entries = census.entries + census.other_entries;
  // The number of lanes for all chunks must fit an Index.
  const Index uneven_long_row = entries < 1 << 29 ? 16 : 64;
  Plan plan{.long_row = LengthCensus::longest_in_slice + 1, .longest_chunk = short_chunk};
  const int lane_bits = lane_bits_for(rows, census.longest.index);
  const auto stay_in_csr = [&] {
    plan.slices = false;
    plan.lane_bits = lane_bits;
    if (lane_bits > 0) plan.long_row = std::max(plan.long_row, 32 << lane_bits);
  };
  const auto use_bitmaps = [&](Index span) {
    const Count share = entries / enough_chunks;
    plan.bitmap_span = span;
    plan.longest_chunk = std::clamp(static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(share))),
                                    short_chunk, long_chunk);
  };

  switch (choice) {
    case Choice::sliced: break;
    case Choice::diagonals: plan.diagonal_fill = 4; break;
    case Choice::csr: stay_in_csr(); break;
    case Choice::bitmap: use_bitmaps(16); [[fallthrough]];
    case Choice::chunked: plan.long_row = uneven_long_row; break;
    case Choice::adaptive:
      // On a CPU no row waits for another, so chunks serve only to balance the threads.
      if (team_size == 1 && census.uneven() && !census.full())
        return {.slices = false, .long_row = long_chunk, .longest_chunk = long_chunk / 4};
      plan.diagonal_fill = 12;
      if (census.uneven()) plan.long_row = uneven_long_row;
      if (census.full()) use_bitmaps(4);
      // Slices do not repay their own storage where most rows have one entry or none.
      if (lane_bits > 0 || census.entries < 2 * rows) stay_in_csr();
  }
  return plan;
}

}  // namespace tenon::kit
