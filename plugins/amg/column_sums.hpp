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

/// With 2^bits slots, 2^16 at most. Without sums it only counts, and may overflow; with them it must not.
template <bool with_sums>
class ColumnSums {
 public:
  TENON_ANYWHERE static constexpr Index capacity_for(int bits) { return 5 << (bits - 3); }
  TENON_ANYWHERE static constexpr Count bytes_for(int bits) {
    return (Count{(with_sums ? sizeof(std::int64_t) : 0) + sizeof(Index)} << bits) +
           Count{2 * sizeof(Index)} + Count{sizeof(std::uint16_t)} * capacity_for(bits);
  }

  TENON_KERNEL ColumnSums(std::byte *memory, int bits)
      : bits_(bits),
        sums_(reinterpret_cast<std::int64_t *>(memory)),
        columns_(reinterpret_cast<Index *>(sums_ + (with_sums ? 1 << bits : 0))),
        count_(columns_ + (1 << bits)),
        taken_(reinterpret_cast<std::uint16_t *>(count_ + 2)) {}

  TENON_KERNEL void clear(Group group) const {
    group.for_each(1 << bits_, [&](Index slot) {
      columns_[slot] = vacant;
      if (with_sums) sums_[slot] = 0;
      if (slot == 0) *count_ = 0;
    });
  }

  TENON_KERNEL void add(Index column, std::int64_t term) const {
    const Index home = home_of(column);
    Index slot = home;
    while (!takes(slot, column)) {
      slot = wrapped(slot + 1);
      if (!with_sums && slot == wrapped(home + (1 << (bits_ - 2)))) {
        claim(*count_, 0, 1 << bits_);  // so long a run means a full table: this count says so
        break;
      }
    }
    if (with_sums) accumulate(sums_[slot], term);
  }

  TENON_KERNEL bool overflows() const { return !with_sums && current(*count_) > capacity_for(bits_); }

  /// Once all have added: lists the columns, in no particular order.
  TENON_KERNEL void list(Group group) const {
    group.for_each(1 << bits_, [&](Index slot) {
      if (columns_[slot] == vacant) return;
      const Index place = take_ticket(*count_);
      if (place < capacity_for(bits_)) taken_[place] = static_cast<std::uint16_t>(slot);
    });
  }
  TENON_KERNEL Index size() const { return *count_; }
  TENON_KERNEL Index column(Index i) const { return columns_[taken_[i]]; }
  TENON_KERNEL std::int64_t sum(Index i) const { return sums_[taken_[i]]; }

  /// Of a column that is there; it needs no list.
  TENON_KERNEL std::int64_t sum_in(Index column) const {
    Index slot = home_of(column);
    while (columns_[slot] != column && columns_[slot] != vacant) slot = wrapped(slot + 1);
    return sums_[slot];
  }

 private:
  static constexpr Index vacant = -1;

  TENON_KERNEL Index home_of(Index column) const {
    return static_cast<Index>(static_cast<std::uint32_t>(column) * 0x9e3779b1 >> (32 - bits_));
  }
  TENON_KERNEL Index wrapped(Index slot) const { return slot & ((1 << bits_) - 1); }
  TENON_KERNEL bool takes(Index slot, Index column) const {
    Index there = current(columns_[slot]);
    if (there == vacant) there = claim(columns_[slot], vacant, column);
    return there == vacant || there == column;
  }

  int bits_;
  std::int64_t *sums_;
  Index *columns_, *count_;
  std::uint16_t *taken_;
};

}  // namespace tenon::amg
