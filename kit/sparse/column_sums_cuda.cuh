// Implements ColumnSums for a block of threads that all add at the same time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kit/backend/group.hpp"
#include "kit/sparse/csr.hpp"
#include "kit/sparse/fixed_point.hpp"

namespace tenon::kit {

__device__ inline Index current(const Index &place) { return *static_cast<const volatile Index *>(&place); }

/// Stores `value` if `place` holds `expected`, and returns what it held before.
__device__ inline Index claim(Index &place, Index expected, Index value) {
  return atomicCAS(&place, expected, value);
}

// The sum is added in two halves, because shared memory has no 64-bit atomic addition.
__device__ inline void accumulate(std::int64_t &sum, std::int64_t term) {
  auto *const halves = reinterpret_cast<unsigned *>(&sum);
  const auto low = static_cast<unsigned>(term), high = static_cast<unsigned>(term >> 32);
  const bool carries = atomicAdd(halves, low) + low < low;
  atomicAdd(halves + 1, high + (carries ? 1 : 0));
}

/// The columns lie in a hash table of 2^bits slots, with linear probing.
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
    Index slot = home_of(column);
    for (; !takes(slot, column); slot = wrapped(slot + 1)) {
      if (overflows()) return;
    }
    if (with_sums) accumulate(sums_[slot], term);
  }

  TENON_KERNEL bool overflows() const { return !with_sums && current(*count_) > capacity_for(bits_); }

  TENON_KERNEL Index size() const { return *count_; }
  TENON_KERNEL Index column(Index i) const { return columns_[taken_[i]]; }
  TENON_KERNEL std::int64_t sum(Index i) const { return sums_[taken_[i]]; }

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
    if (there != vacant) return there == column;
    const Index place = atomic_increment(*count_);
    if (place < capacity_for(bits_)) taken_[place] = static_cast<std::uint16_t>(slot);
    return true;
  }

  int bits_;
  std::int64_t *sums_;
  Index *columns_, *count_;
  std::uint16_t *taken_;
};

/// Each lane works on two rows of m at once, so that their latencies overlap. The lanes of one row never add
/// to the same column, and read the same cache line.
template <bool with_sums, class Value, class Source, class Factor>
TENON_KERNEL void add_rows(Group group, const ColumnSums<with_sums> &to, const Csr<Value> &m, int lane_bits,
                           Index count, Source source, Factor factor) {
  constexpr int batch = 2;
  const Index lanes = 1 << lane_bits;
  group.for_each(divide_up(count, batch) << lane_bits, [&](Index worker) {
    if (to.overflows()) return;
    Index begin[batch], length[batch], longest = 0;
    double multipliers[batch];
    TENON_UNROLL
    for (int j = 0; j < batch; ++j) {
      const Index i = (worker >> lane_bits) * batch + j, row = i < count ? source(i) : 0;
      begin[j] = m.row_start[row];
      length[j] = i < count ? m.row_start[row + 1] - begin[j] : 0;
      longest = length[j] > longest ? length[j] : longest;
      multipliers[j] = with_sums && i < count ? factor(i) : 0;
    }
    for (Index k = worker & (lanes - 1); k < longest; k += lanes) {
      Index columns[batch];
      Value values[batch];
      TENON_UNROLL
      for (int j = 0; j < batch; ++j) {
        columns[j] = k < length[j] ? m.columns[begin[j] + k] : -1;
        values[j] = with_sums && k < length[j] ? m.values[begin[j] + k] : 0;
      }
      TENON_UNROLL
      for (int j = 0; j < batch; ++j) {
        if (columns[j] >= 0) to.add(columns[j], nearest_integer(multipliers[j] * values[j]));
      }
    }
  });
}

}  // namespace tenon::kit
