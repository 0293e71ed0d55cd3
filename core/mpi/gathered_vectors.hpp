// GatheredVectors carries vectors between the members of a group and their leader, who sees them in the order
// of the merged rows.
#pragma once

#include "core/device/device.hpp"
#include "core/mpi/merged_rows.hpp"

namespace tenon::core {

class GatheredVectors {
 public:
  GatheredVectors(const Group &group, const MergedRows &merged, Device &cpu)
      : group_(group), merged_(merged), cpu_(cpu) {}

  // All ranks call these together.

  /// Makes room for `count` vectors like the given ones, and with `reads` sends those to the leader. Returns
  /// this rank's copy of them.
  Array send(const Array &given, Count count, bool reads = true);
  /// Writes the leader's results into this rank's vectors.
  void receive(const Array &given) const;

  // The leader calls these in between.

  void pin(const Devices &devices) {
    if (array_ && merged_.numbers().empty()) array_->pin(devices);
  }
  Array for_leader();
  /// Must follow any change of the vectors that for_leader() has returned.
  void finish() const;

  Count bytes() const { return (array_ ? array_->bytes() : 0); }

  Count own_rows() const { return merged_.rows().counts[group_.member()]; }

 private:
  void permute(bool to_order) const;

  const Group &group_;
  const MergedRows &merged_;
  Device &cpu_;
  std::unique_ptr<GatheredArray> array_;
  Buffer<std::byte> ordered_;
  Count count_ = 0;
  bool has_contents_ = false;
};

}  // namespace tenon::core
