// Lays the short rows out in slices. One team works on each slice.
#pragma once

#include <cstdint>
#include <limits>

#include "kit/backend/scan.hpp"
#include "kit/layout/plan.hpp"
#include "kit/layout/product.hpp"

namespace tenon::kit {

/// Keeps a cursor into CSR for each short row of a slice.
struct SliceRows {
  Index first;
  PerLane<Index> next{}, end{};

  template <class Scalar>
  TENON_KERNEL SliceRows(const Layout<Scalar> &a, Index slice) : first(slice * slice_rows) {
    each_lane([&](int lane) {
      next[lane] = first + lane < a.csr.rows ? a.csr.row_start[first + lane] : 0;
      end[lane] = next[lane] + a.short_length(first + lane);
    });
  }

  TENON_KERNEL Index left(int lane) { return end[lane] - next[lane]; }

  /// Returns the lowest diagonal that still has entries, and moves past it. Its mask is 0 if none is left.
  TENON_KERNEL Diagonal take_diagonal(const Index *columns) {
    PerLane<Index> offset;
    each_lane(
        [&](int lane) { offset[lane] = left(lane) > 0 ? columns[next[lane]] - (first + lane) : max_index; });
    const auto lowest = sum_of_lanes<FirstIndex>([&](int lane) { return FirstIndex{offset[lane]}; });
    const Mask rows = lanes_where([&](int lane) { return lowest.found() && offset[lane] == lowest.index; });
    each_lane_in(rows, [&](int lane, int) { ++next[lane]; });
    return {lowest.index, rows};
  }
};

template <class Body>
void for_each_slice(Backend &backend, Count count, Body body) {
  constexpr Count grain = 64;
  backend.for_each(count * team_size, [=] TENON_KERNEL(Index i) { body(i / team_size); }, grain);
}

/// Calls visit(row, position in CSR, slot within the slice) for each entry of the slice.
template <class Scalar, class Visit>
TENON_KERNEL void for_each_slot(const Layout<Scalar> &a, Index number, Visit visit) {
  const Slice slice = a.slices[number];
  const bool sorted = slice.form != SliceForm::diagonals;
  SliceRows rows(a, number);
  for (int step = 0, slot = 0; step < slice.steps; ++step) {
    const Mask takers = sorted ? lanes_where([&](int lane) { return rows.left(lane) > 0; })
                               : a.template code_of<Diagonal>(slice)[step].rows;
    each_lane_in(takers, [&](int lane, int before) {
      visit(rows.first + lane, rows.next[lane]++, slot + (sorted ? a.ranks[rows.first + lane] : before));
    });
    slot += count_of(takers);
  }
}

/// Chooses the form of a slice. In the result, `first_code` holds the length of the code, and not yet its
/// start.
template <class Scalar>
TENON_KERNEL Slice survey(const Layout<Scalar> &a, Index number, Index diagonal_fill) {
  SliceRows rows(a, number);
  const Index first_value = a.csr.row_start[rows.first];
  const Index all_entries =
      a.csr.row_start[a.csr.rows - rows.first < slice_rows ? a.csr.rows : rows.first + slice_rows] -
      first_value;
  const auto entries = sum_of_lanes<Index>([&](int lane) { return rows.left(lane); });
  const Index longest = sum_of_lanes<LastIndex>([&](int lane) { return LastIndex{rows.left(lane)}; }).index;
  const auto leftmost = sum_of_lanes<FirstIndex>(
      [&](int lane) { return FirstIndex{rows.left(lane) > 0 ? a.csr.columns[rows.next[lane]] : max_index}; });
  const auto rightmost = sum_of_lanes<LastIndex>(
      [&](int lane) { return LastIndex{rows.left(lane) > 0 ? a.csr.columns[rows.end[lane] - 1] : 0}; });

  if (diagonal_fill != Plan::never && entries == all_entries) {
    for (Index steps = 0; steps * diagonal_fill <= entries; ++steps) {
      if (rows.take_diagonal(a.csr.columns).rows == 0)
        return {first_value, steps, 0, SliceForm::diagonals, static_cast<std::uint16_t>(steps)};
    }
  }
  const Index base = leftmost.found() ? leftmost.index : 0;
  const bool narrow = rightmost.index - base <= std::numeric_limits<std::uint16_t>::max();
  return {first_value, static_cast<Index>(divide_up(entries + slice_overhang, narrow ? 4 : 2)), base,
          narrow ? SliceForm::narrow_columns : SliceForm::wide_columns, static_cast<std::uint16_t>(longest)};
}

/// Ranks the rows by falling length. Rows of equal length keep their order.
TENON_KERNEL inline void rank_rows(SliceRows rows, int longest, std::uint8_t *ranks, std::uint8_t *lengths) {
  for (int length = longest, placed = 0; length >= 0; --length) {
    const Mask equals = lanes_where([&](int lane) { return rows.left(lane) == length; });
    each_lane_in(equals, [&](int lane, int before) {
      ranks[rows.first + lane] = static_cast<std::uint8_t>(placed + before);
      lengths[rows.first + placed + before] = static_cast<std::uint8_t>(length);
    });
    placed += count_of(equals);
  }
}

/// Counts the entries that are stored in each form.
struct SliceCensus {
  Count diagonal = 0, sorted = 0;

  TENON_ANYWHERE SliceCensus operator+(SliceCensus other) const {
    return {diagonal + other.diagonal, sorted + other.sorted};
  }
};

template <class Scalar>
class Slices {
 public:
  /// Builds the slices, and stores their addresses in `a`.
  void build(Backend &backend, Layout<Scalar> &a, Index diagonal_fill) {
    const Count count = divide_up(a.csr.rows, slice_rows);
    slices_ = {backend, count};
    values_ = {backend, Count{a.csr.entries} + slice_overhang};
    ranks_ = {backend, 2 * count * slice_rows};
    a.slices = slices_.data();
    a.values = values_.data();
    a.ranks = ranks_.data();
    a.lengths = a.ranks + count * slice_rows;

    Slice *const slices = slices_.data();
    for_each_slice(backend, count, [=] TENON_KERNEL(Index i) {
      const Slice slice = survey(a, i, diagonal_fill);
      if (leads_team()) slices[i] = slice;
    });
    const Buffer<Index> starts = starts_of(backend, static_cast<Index>(count),
                                           [=] TENON_KERNEL(Index i) { return slices[i].first_code; });
    backend.for_each(count,
                     [=, start = starts.data()] TENON_KERNEL(Index i) { slices[i].first_code = start[i]; });
    codes_ = {backend, backend.read(starts.data() + count)};
    a.codes = codes_.data();
    fill(backend, codes_.data(), codes_.size(), std::uint64_t{0});

    write_codes(backend, a);
    census_ = take_census(backend, a);
    if (census_.diagonal > 0) share_diagonals(backend, a);
    a.scattered = census_.sorted > census_.diagonal;
    a.only_diagonals = census_.sorted == 0;
  }

  /// Stores value(row, position in CSR) for each entry.
  template <class Value>
  void take_values(Backend &backend, const Layout<Scalar> &a, Value value) const {
    for_each_slice(backend, slices_.size(), [a, value, values = values_.data()] TENON_KERNEL(Index i) {
      Scalar *const to = values + a.slices[i].first_value;
      for_each_slot(a, i, [&](Index row, Index entry, int slot) { to[slot] = value(row, entry); });
    });
  }

  const Buffer<Scalar> &values() const { return values_; }
  SliceCensus census() const { return census_; }
  std::size_t bytes() const { return slices_.bytes() + values_.bytes() + ranks_.bytes() + codes_.bytes(); }

  void write_codes(Backend &backend, const Layout<Scalar> &a) const {
    const Count count = slices_.size();
    for_each_slice(backend, count, [=, codes = codes_.data(), ranks = ranks_.data()] TENON_KERNEL(Index i) {
      const Slice slice = a.slices[i];
      void *const code = codes + slice.first_code;
      SliceRows rows(a, i);
      if (slice.form == SliceForm::diagonals) {
        for (int step = 0; step < slice.steps; ++step) {
          const Diagonal diagonal = rows.take_diagonal(a.csr.columns);
          if (leads_team()) static_cast<Diagonal *>(code)[step] = diagonal;
        }
        return;
      }
      rank_rows(rows, slice.steps, ranks, ranks + count * slice_rows);
      for_each_slot(a, i, [&](Index, Index entry, int slot) {
        const Index column = a.csr.columns[entry] - slice.base;
        if (slice.form == SliceForm::wide_columns) {
          static_cast<Index *>(code)[slot] = column;
        } else {
          static_cast<std::uint16_t *>(code)[slot] = static_cast<std::uint16_t>(column);
        }
      });
    });
  }

  static SliceCensus take_census(Backend &backend, const Layout<Scalar> &a) {
    return backend.total<SliceCensus>(a.csr.rows, [=] TENON_KERNEL(Index row) {
      const bool by_diagonals = a.slices[row / slice_rows].form == SliceForm::diagonals;
      const Index length = a.short_length(row);
      return by_diagonals ? SliceCensus{length, 0} : SliceCensus{0, length};
    });
  }

  /// A structured grid has few distinct slices, and their code stays in the cache if equal slices share it.
  /// Among the slices with one hash, the last lends its code to those that equal it.
  void share_diagonals(Backend &backend, const Layout<Scalar> &a) const {
    constexpr int hash_bits = 14;
    const Buffer<Index> lenders(backend, 1 << hash_bits);
    Index *const last = lenders.data();
    Slice *const slices = slices_.data();
    const auto hash_of = [=] TENON_KERNEL(Slice slice) -> Index {
      std::uint64_t hash = 0;
      for (int step = 0; step < slice.steps; ++step) {
        const Diagonal diagonal = a.template code_of<Diagonal>(slice)[step];
        hash = (hash + (std::uint64_t{diagonal.rows} << 16) + static_cast<Mask>(diagonal.offset)) *
               0x9e3779b97f4a7c15;
      }
      return static_cast<Index>(hash >> (64 - hash_bits));
    };
    // The table is cleared as one grain, or even the smallest matrix would start threads for this alone.
    backend.for_each(lenders.size(), [=] TENON_KERNEL(Index i) { last[i] = 0; }, lenders.size());
    backend.for_each(slices_.size(), [=] TENON_KERNEL(Index i) {
      if (slices[i].form == SliceForm::diagonals) atomic_max(last[hash_of(slices[i])], i);
    });
    backend.for_each(slices_.size(), [=] TENON_KERNEL(Index i) {
      const Slice slice = slices[i];
      const Index lender = slice.form == SliceForm::diagonals ? last[hash_of(slice)] : i;
      if (lender == i || slices[lender].steps != slice.steps) return;
      const auto *const ours = a.template code_of<Diagonal>(slice);
      const auto *const theirs = a.template code_of<Diagonal>(slices[lender]);
      for (int step = 0; step < slice.steps; ++step) {
        if (ours[step].offset != theirs[step].offset || ours[step].rows != theirs[step].rows) return;
      }
      slices[i].first_code = slices[lender].first_code;
    });
  }

 private:
  Buffer<Slice> slices_;
  Buffer<Scalar> values_;
  Buffer<std::uint8_t> ranks_;  // The lengths follow the ranks.
  Buffer<std::uint64_t> codes_;
  SliceCensus census_;
};

}  // namespace tenon::kit
