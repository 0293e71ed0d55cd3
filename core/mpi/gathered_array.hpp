// A GatheredArray lies in a leader's memory, and each member of its group fills one slice of it.
//
// A member on the leader's node maps that memory, so that its slice needs no further copy. Any other member
// has a buffer of its own, which travels as a message. The memory is an anonymous file, and not a window of
// MPI's, because freeing a window is collective and tenon_destroy is not.
#pragma once

#include <span>

#include "core/device/device.hpp"
#include "core/mpi/group.hpp"
#include "core/support/array.hpp"

namespace tenon::core {

/// Says where each member's elements lie in a gathered array.
struct Slices {
  std::vector<Count> starts, counts;
  Count total = 0;

  /// Lays the members' slices one after another, in that order of the members.
  Slices(std::vector<Count> of_members, std::span<const int> order);
};

/// All ranks call the constructor, collect() and hand_back() together.
class GatheredArray {
 public:
  /// Makes room for so many vectors of that type, which may be one for indices.
  GatheredArray(const Group &group, Slices slices, int type, Count vectors = 1);

  int type() const { return type_; }
  Count vectors() const { return vectors_; }
  Array own() const { return own_; }
  /// Only the leader may use this.
  Array whole() const { return {memory_.get(), type_, -1, slices_.total}; }
  /// own() stays valid for as long as this does.
  const std::shared_ptr<void> &memory() const { return memory_; }
  /// Returns the bytes that this rank holds for it.
  Count bytes() const;

  /// Lets the leader's GPU, if it has one, copy whole() directly.
  void pin(const Devices &devices);
  /// Brings the members' slices of the first vectors to the leader.
  void collect(Count vectors = 1) const;
  void hand_back(Count vectors = 1) const;

 private:
  bool map_leaders_memory();
  void move(Count vectors, bool to_leader) const;

  const Group &group_;
  Slices slices_;
  int type_;
  Count vectors_;
  std::shared_ptr<void> memory_;
  std::optional<std::shared_ptr<void>> pin_;  // It must end before the memory does.
  Array own_;
  std::vector<int> shares_memory_;  // It has a flag for each member.
};

template <class T>
std::span<T> elements_of(const Array &array, Count count) {
  return {static_cast<T *>(array.data), static_cast<std::size_t>(count)};
}

}  // namespace tenon::core
