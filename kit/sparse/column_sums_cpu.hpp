// Implements ColumnSums for one CPU core, where mispredicted branches are the main cost.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "kit/backend/group.hpp"
#include "kit/sparse/csr.hpp"
#include "kit/sparse/fixed_point.hpp"

namespace tenon::kit {

/// The columns are listed from place 1 on, and a hash table holds their places. The table is sparse enough
/// that collisions are rare. A vacant slot points to place 0, which holds the column being sought as a
/// sentinel, so one test ends a search whether or not it succeeds.
template <bool with_sums>
class ColumnSums {
 public:
  static constexpr Index capacity_for(int bits) { return 5 << (bits - 3); }
  static constexpr Count bytes_for(int bits) {
    return Count{sizeof(Entry)} * (capacity_for(bits) + 2) + (Count{sizeof(Place)} << (bits + spare_bits));
  }

  ColumnSums(std::byte *memory, int bits)
      : bits_(bits),
        entries_(reinterpret_cast<Entry *>(memory)),
        places_(reinterpret_cast<Place *>(entries_ + capacity_for(bits) + 2)) {
    std::fill_n(entries_, capacity_for(bits) + 2, Entry{});
    std::fill_n(places_, 1 << (bits + spare_bits), Place{0});
  }

  void clear(Group) const {
    for (; size_ > 0; --size_) {
      places_[entries_[size_].slot] = 0;
      entries_[size_].sum = 0;
    }
  }

  void add(Count count, const Index *columns, const double *terms) const {
    const ColumnSums table = *this;  // The compiler knows that the stores cannot change a local copy.
    Index size = size_;
    for (Count i = 0; i < count && (with_sums || size <= capacity_for(table.bits_)); ++i) {
      const Index column = columns[i];
      const std::uint32_t slot = table.find(column);
      const Index found = table.places_[slot], is_new = found == 0 ? 1 : 0;
      size += is_new;
      const Index place = found + (-is_new & size);
      table.places_[slot] = static_cast<Place>(place);
      Entry &entry = table.entries_[place];
      entry.column = column;
      entry.slot = slot;
      if (with_sums) entry.sum += nearest_integer(terms[i]);
    }
    size_ = size;
  }

  bool overflows() const { return !with_sums && size_ > capacity_for(bits_); }

  Index size() const { return size_; }
  Index column(Index i) const { return entries_[i + 1].column; }
  std::int64_t sum(Index i) const { return entries_[i + 1].sum; }
  std::int64_t sum_in(Index column) const { return entries_[places_[find(column)]].sum; }

 private:
  static constexpr int spare_bits = 4;
  using Place = std::uint16_t;
  struct Entry {
    std::int64_t sum;
    Index column;
    std::uint32_t slot;
  };

  std::uint32_t find(Index column) const {
    const int slot_bits = bits_ + spare_bits;
    entries_[0].column = column;
    std::uint32_t slot = static_cast<std::uint32_t>(column) * 0x9e3779b1 >> (32 - slot_bits);
    while (entries_[places_[slot]].column != column) slot = (slot + 1) & ((1U << slot_bits) - 1);
    return slot;
  }

  int bits_;
  Entry *entries_;
  Place *places_;
  mutable Index size_ = 0;
};

/// The rows are short, and a loop over each would end in a mispredicted branch. Their terms are therefore
/// first copied to a buffer, a fixed number at a time, and then added in one long loop.
template <bool with_sums>
class Terms {
 public:
  explicit Terms(const ColumnSums<with_sums> &to) : to_(to) {}

  template <class Value>
  void add_row(const Csr<Value> &m, Index row, double multiplier) {
    for (Index k = m.row_start[row], end = m.row_start[row + 1]; k < end; k += stride) {
      const Index length = std::min(stride, end - k);
      if (m.entries - k >= stride) {
        std::memcpy(columns_ + used_, m.columns + k, sizeof(Index) * stride);
#pragma omp simd
        for (Index j = 0; j < (with_sums ? stride : 0); ++j) terms_[used_ + j] = multiplier * m.values[k + j];
      } else {
        std::copy_n(m.columns + k, length, columns_ + used_);
        for (Index j = 0; j < (with_sums ? length : 0); ++j) terms_[used_ + j] = multiplier * m.values[k + j];
      }
      used_ += length;
      if (used_ >= room) flush();
    }
  }

  void flush() { to_.add(std::exchange(used_, 0), columns_, terms_); }

 private:
  static constexpr Index room = 512, stride = 8;

  const ColumnSums<with_sums> &to_;
  Count used_ = 0;
  Index columns_[room + stride];
  double terms_[room + stride];
};

template <bool with_sums, class Value, class Source, class Factor>
void add_rows(Group, const ColumnSums<with_sums> &to, const Csr<Value> m, int, Index count, Source source,
              Factor factor) {
  for (Index i = 0; i < count; ++i) {
    const Index first = m.row_start[source(i)];
    __builtin_prefetch(m.columns + first);
    if (with_sums) __builtin_prefetch(m.values + first);
  }
  Terms terms(to);
  for (Index i = 0; i < count && !to.overflows(); ++i) terms.add_row(m, source(i), with_sums ? factor(i) : 0);
  terms.flush();
}

}  // namespace tenon::kit
