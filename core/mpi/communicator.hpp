// The core uses MPI only through this interface. A module that is loaded at run time implements it, so
// libtenon.so links no MPI.
#pragma once

#include <memory>
#include <numeric>
#include <vector>

#include "core/support/base.hpp"

namespace tenon::core {

/// Says how an array is divided among the ranks, in their order.
struct Partition {
  std::vector<int> counts, starts;

  explicit Partition(int ranks) : counts(ranks), starts(ranks) {}
  /// Computes the starts from the counts, and returns the sum of the counts.
  Index compute_starts() {
    const Count total = std::reduce(counts.begin(), counts.end(), Count{0});
    if (total > kit::max_index)
      throw Error(TENON_TOO_LARGE, "a rank would exchange more than 2^31 - 1 numbers");
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    return static_cast<Index>(total);
  }
};

/// Wraps a duplicate of the caller's communicator. Its operations are collective, unless they name another
/// rank.
class Communicator {
 public:
  static constexpr std::size_t record_bytes = 128;
  /// later = earlier + later, where `earlier` is of lower ranks.
  using Combine = void (*)(const void *earlier, void *later);

  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual int fortran_handle() const = 0;
  virtual bool mpi_has_ended() const = 0;

  /// Reduces the records of all ranks, and gives every rank the same bits.
  virtual void combine(void *record, Combine combine) = 0;
  virtual void broadcast(void *data, int bytes, int root) = 0;
  virtual void exchange_counts(const Partition &sent, Partition &received) = 0;
  /// Exchanges 8-byte words among all ranks.
  virtual void exchange(const void *out, const Partition &sent, void *in, const Partition &received) = 0;
  /// Gives every rank the records of all, in their order.
  virtual void gather_all(const void *record, int bytes, void *all) = 0;

  // These two keep the order of the ranks.
  virtual std::unique_ptr<Communicator> split(int colour) = 0;
  virtual std::unique_ptr<Communicator> split_by_node() = 0;

  virtual void send(const void *data, std::size_t bytes, int to) = 0;
  virtual void receive(void *data, std::size_t bytes, int from) = 0;
  /// Returns whether a message from that rank is waiting.
  virtual bool has_message(int from) = 0;
};

/// The module exports this table as `tenon_mpi_module`. It must come from the same build as the library.
struct MpiModule {
  const char *version;
  std::unique_ptr<Communicator> (*duplicate)(int fortran_handle);
};

}  // namespace tenon::core
