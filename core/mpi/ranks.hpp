// The ranks of one system, and how a failure on one becomes that of all.
//
// Every operation starts with the same exchange of one record. A rank that has failed sends such a record
// too, marked so, whichever operation the others have reached. They then all throw its error, and none is
// left waiting.
#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <optional>
#include <string_view>

#include "core/mpi/communicator.hpp"

namespace tenon::core {

/// A sum whose result is the least and the greatest of the terms that are there.
struct Range {
  Count least = std::numeric_limits<Count>::max(), greatest = std::numeric_limits<Count>::min();

  static Range of(std::optional<Count> value) { return value ? Range{*value, *value} : Range{}; }
  Range operator+(Range other) const {
    return {std::min(least, other.least), std::max(greatest, other.greatest)};
  }
  bool has_two() const { return least < greatest; }
};

/// Words for each rank, or from each.
struct Parcels {
  Shares shares;
  std::vector<Count> words{};
};

class Ranks {
 public:
  explicit Ranks(int fortran_handle);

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

  /// The sum over the ranks in their order, by operator+.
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
  /// Throws `complaint` unless all that give a value give the same. Returns it, if any does.
  std::optional<Count> same(std::optional<Count> value, const char *complaint);
  void same(std::string_view words, const char *complaint);

  Parcels exchange(const Parcels &out);

 private:
  struct Record {
    int failures = 0, first_failed = 0;
    std::size_t message_hash = 0;  // 0 if they differ
    std::array<std::byte, Communicator::record_bytes - 16> sum{};

    /// Returns whether there are any.
    bool absorb_failures(const Record &earlier);
    template <class Sum>
    Sum as() const {
      Sum value;
      std::memcpy(static_cast<void *>(&value), sum.data(), sizeof value);
      return value;
    }
  };
  static_assert(sizeof(Record) == Communicator::record_bytes);

  /// It takes no allocation, since the lack of memory is one.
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
  std::optional<Record> shared_;  // once all know of that failure, until together() has thrown it
};

/// For a system that may have no ranks.
template <class Work>
void together(Ranks *ranks, Work work) {
  ranks ? ranks->together(work) : work();
}

}  // namespace tenon::core
