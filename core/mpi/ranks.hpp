// Ranks holds the MPI ranks of one system, and turns a failure on one into a failure on all.
//
// Every operation starts with the same reduction of one record. A rank that has failed sends such a record
// too, marked as a failure, whichever operation the others have reached. They then all throw its error, and
// none is left waiting.
#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <optional>
#include <string_view>

#include "core/mpi/communicator.hpp"

namespace tenon::core {

/// Reduces to the least and the greatest of the values that are given.
struct Range {
  Count least = std::numeric_limits<Count>::max(), greatest = std::numeric_limits<Count>::min();

  static Range of(std::optional<Count> value) { return value ? Range{*value, *value} : Range{}; }
  Range operator+(Range other) const {
    return {std::min(least, other.least), std::max(greatest, other.greatest)};
  }
  bool has_two() const { return least < greatest; }
};

/// Holds the words that go to each rank, or have come from each.
struct RankBuffers {
  Partition partition;
  std::vector<Count> words{};
};

class Ranks {
 public:
  explicit Ranks(int fortran_handle);
  explicit Ranks(std::unique_ptr<Communicator> communicator) : communicator_(std::move(communicator)) {}

  Communicator &communicator() const { return *communicator_; }
  int rank() const { return communicator_->rank(); }
  int size() const { return communicator_->size(); }

  /// Throws on all ranks, with one status and message, if work() does on any. Nothing in it may swallow the
  /// failure of one of the operations below, unless inside another such call.
  template <class Work>
  void together(Work work) {
    require_mpi();
    kit::status_of(
        [&] {
          work();
          agree();
        },
        [&](int status, const char *message) { return note(status, message); });
    conclude();
  }

  /// Returns the sum over the ranks in their order, by operator+.
  template <class Sum>
  Sum total(Sum sum) {
    static_assert(sizeof sum <= sizeof(Record::sum) && std::is_trivially_copyable_v<Sum>);
    Record record;
    std::memcpy(record.sum.data(), &sum, sizeof sum);
    combine(record, [](const void *earlier, void *later) {
      const Record &one = *static_cast<const Record *>(earlier);
      Record &other = *static_cast<Record *>(later);
      if (other.absorb_failures(one)) return;
      const Sum both = one.as<Sum>() + other.as<Sum>();
      std::memcpy(other.sum.data(), &both, sizeof both);
    });
    return record.as<Sum>();
  }

  /// Returns only if no rank has failed.
  void agree() { total(0); }
  bool any(bool condition) { return total(condition ? 1 : 0) > 0; }
  /// Throws `complaint` unless all ranks that give a value give the same. Returns that value, if there is
  /// one.
  std::optional<Count> same(std::optional<Count> value, const char *complaint);
  void same(std::string_view words, const char *complaint);

  RankBuffers exchange(const RankBuffers &out);

  /// Returns a communicator, after a reduction that shows all ranks to be sound. Nothing may fail between
  /// this and its next operation.
  Communicator &agreed(Communicator &part) {
    agree();
    return part;
  }
  /// Returns the record of each rank of `part`, which is this communicator or a part of it.
  template <class Each>
  std::vector<Each> of_each(Communicator &part, const Each &own) {
    std::vector<Each> all(part.size());
    agreed(part).gather_all(&own, sizeof own, all.data());
    return all;
  }

 private:
  struct Record {
    int failures = 0, first_failed = 0;
    std::size_t message_hash = 0;  // The hash is 0 if the ranks' messages differ.
    std::array<std::byte, Communicator::record_bytes - 16> sum{};

    /// Returns whether either record has a failure.
    bool absorb_failures(const Record &earlier);
    template <class Sum>
    Sum as() const {
      Sum value;
      std::memcpy(static_cast<void *>(&value), sum.data(), sizeof value);
      return value;
    }
  };
  static_assert(sizeof(Record) == Communicator::record_bytes);

  /// Recording a failure allocates nothing, since the failure may be a lack of memory.
  struct Failure {
    int status = TENON_OK;
    std::array<char, 4096> message{};
  };

  void require_mpi() const;
  void combine(Record &record, Communicator::Combine how);
  int note(int status, const char *message) noexcept;
  void conclude();
  void learn_of(const Record &failed);
  Error shared_error() const;

  std::unique_ptr<Communicator> communicator_;
  Failure failure_;
  // It is set once all ranks know of that failure, until together() has thrown it.
  std::optional<Record> shared_;
};

/// Runs work() together on all ranks, or alone if `ranks` is null.
template <class Work>
void together(Ranks *ranks, Work work) {
  ranks ? ranks->together(work) : work();
}

}  // namespace tenon::core
