// One row of a sparse product as it is being summed by a group: a hash table of columns.
//
// The sums are in fixed point. Integers add up to the same bits in any order, so the members of the group
// need not take turns.
#pragma once

#include <cstddef>
#include <cstdint>

#include "amg/matrix.hpp"
#include "kit/scratch.hpp"

namespace tenon::amg {

class ColumnSums {
 public:
  TENON_ANYWHERE static constexpr Index capacity_for(int bits) { return 5 << (bits - 3); }
  TENON_ANYWHERE static constexpr Count bytes_for(int bits) {
    return ((sizeof(std::int64_t) + sizeof(Index)) << bits) + sizeof(Index) * (2 + (7 << (bits - 3)));
  }

  /// With 2^bits slots, which must be four times the group's members or more.
  TENON_KERNEL ColumnSums(Group group, std::byte *memory, int bits)
      : bits_(bits),
        sums_(reinterpret_cast<std::int64_t *>(memory)),
        columns_(reinterpret_cast<Index *>(sums_ + (1 << bits))),
        count_(columns_ + (1 << bits)),
        taken_(count_ + 1) {
    group.for_each(1 << bits, [&](Index slot) { vacate(slot); });
    group.for_each(1, [&](Index) { *count_ = 0; });
  }

  /// Beyond its capacity it takes no new column.
  TENON_KERNEL bool overflows() const { return current(*count_) > capacity_for(bits_); }

  template <bool with_sum>
  TENON_KERNEL void add(Index column, std::int64_t term) const {
    Index slot = home_of(column);
    for (;; slot = after(slot)) {
      Index there = current(columns_[slot]);
      if (there == vacant) {
        if (overflows()) return;
        there = claim(columns_[slot], vacant, column);
        if (there == vacant) taken_[take_ticket(*count_)] = slot;
      }
      if (there == vacant || there == column) break;
    }
    if (with_sum) accumulate(sums_[slot], term);
  }

  // Once all have added. The columns are in no particular order.

  TENON_KERNEL Index size() const { return current(*count_); }
  TENON_KERNEL Index column(Index i) const { return columns_[taken_[i]]; }
  TENON_KERNEL std::int64_t sum(Index i) const { return sums_[taken_[i]]; }
  /// Of a column that is there.
  TENON_KERNEL std::int64_t sum_in(Index column) const {
    Index slot = home_of(column);
    while (columns_[slot] != column && columns_[slot] != vacant) slot = after(slot);
    return sums_[slot];
  }

  TENON_KERNEL void clear(Group group) const {
    group.for_each(size(), [&](Index i) { vacate(taken_[i]); });
    group.for_each(1, [&](Index) { *count_ = 0; });
  }

 private:
  static constexpr Index vacant = -1;

  TENON_KERNEL Index home_of(Index column) const {
    return static_cast<Index>(static_cast<std::uint32_t>(column) * 0x9e3779b1 >> (32 - bits_));
  }
  TENON_KERNEL Index after(Index slot) const { return (slot + 1) & ((1 << bits_) - 1); }
  TENON_KERNEL void vacate(Index slot) const {
    columns_[slot] = vacant;
    sums_[slot] = 0;
  }

  int bits_;
  std::int64_t *sums_;
  Index *columns_, *count_, *taken_;
};

}  // namespace tenon::amg
