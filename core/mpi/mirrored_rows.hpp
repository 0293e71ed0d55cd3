// MirroredRows takes in a rank's share of a matrix that is stored by half, or by faces (LDU).
//
// An entry between two of the rank's own unknowns is mirrored as on one process. The image of an entry in a
// ghost's column lies in another rank's row, and so it is sent there with each set of values. That rank drops
// it if it stores the entry itself. In LDU format it always does, as the coefficient of its own side of the
// face, and nothing is sent.
#pragma once

#include "core/device/device.hpp"
#include "core/mpi/distribution.hpp"

namespace tenon::core {

/// All ranks call each function together.
class MirroredRows {
 public:
  /// Returns the rank's whole rows in the host's memory. Their slots are the caller's, but with the values
  /// that arrive from other ranks after the diagonal. Their distribution may have more ghosts than `given`.
  MappedPattern take(Device &cpu, const CallerPattern &caller, const std::shared_ptr<Ranks> &ranks,
                     std::shared_ptr<const Distribution> given);

  const Slots &callers_slots() const { return slots_; }
  /// Returns the array that stands in for the caller's diagonal. The values must have been checked against
  /// callers_slots().
  Array diagonal_with_images(Device &cpu, Ranks &ranks, const Array &diagonal, const Array &stored,
                             const Array &mirror);

 private:
  std::vector<kit::Place> receive_images(Ranks &ranks, const Distribution &given, const Pattern &half,
                                         std::span<const kit::Place> stored, std::vector<Count> &indices);

  Slots slots_;
  std::vector<Index> sent_slots_;          // They are sorted by the rank that they go to.
  std::optional<RankBuffers> sent_;        // Each slot has two words.
  Buffer<std::byte> diagonal_, download_;  // The second holds values that the caller has on a GPU.
};

}  // namespace tenon::core
