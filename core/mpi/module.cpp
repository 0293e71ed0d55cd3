// The MPI module implements Communicator.
#include <mpi.h>

#include <algorithm>
#include <array>

#include "core/mpi/communicator.hpp"

namespace tenon::core {
namespace {

void check(int status, const char *action) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> cause{};
  int length = 0;
  MPI_Error_string(status, cause.data(), &length);
  throw Error(TENON_DEVICE_ERROR, "MPI could not ", action, ": ", cause.data());
}

bool has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

thread_local Communicator::Combine present_combination = nullptr;  // An MPI_Op has no argument of its own.

class MpiCommunicator final : public Communicator {
 public:
  /// Takes over the communicator.
  explicit MpiCommunicator(MPI_Comm made) : own_(made) {
    const auto apply = [](void *earlier, void *later, int *, MPI_Datatype *) {
      present_combination(earlier, later);
    };
    MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(own_, &rank_);
    MPI_Comm_size(own_, &size_);
    MPI_Type_contiguous(record_bytes, MPI_BYTE, &record_);
    MPI_Type_commit(&record_);
    MPI_Op_create(apply, 0, &combination_);
  }
  MpiCommunicator(const MpiCommunicator &) = delete;
  MpiCommunicator &operator=(const MpiCommunicator &) = delete;
  ~MpiCommunicator() override {
    if (has_ended()) return;
    MPI_Op_free(&combination_);
    MPI_Type_free(&record_);
    MPI_Comm_free(&own_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int fortran_handle() const override { return MPI_Comm_c2f(own_); }
  bool mpi_has_ended() const override { return has_ended(); }

  // MPI_Allreduce is not bound to round alike on all ranks.
  void combine(void *record, Combine how) override {
    present_combination = how;
    alignas(std::max_align_t) std::array<std::byte, record_bytes> own{};
    std::copy_n(static_cast<const std::byte *>(record), record_bytes, own.begin());
    check(MPI_Reduce(own.data(), record, 1, record_, combination_, 0, own_), "sum over the ranks");
    broadcast(record, record_bytes, 0);
  }

  void broadcast(void *data, int bytes, int root) override {
    check(MPI_Bcast(data, bytes, MPI_BYTE, root, own_), "broadcast");
  }

  void exchange_counts(const Partition &sent, Partition &received) override {
    check(MPI_Alltoall(sent.counts.data(), 1, MPI_INT, received.counts.data(), 1, MPI_INT, own_), "exchange");
  }

  void exchange(const void *out, const Partition &sent, void *in, const Partition &received) override {
    std::array<Count, 2> nothing{};  // MPI would take two null buffers for the same one.
    check(MPI_Alltoallv(out ? out : nothing.data(), sent.counts.data(), sent.starts.data(), MPI_INT64_T,
                        in ? in : &nothing[1], received.counts.data(), received.starts.data(), MPI_INT64_T,
                        own_),
          "exchange");
  }

  void gather_all(const void *record, int bytes, void *all) override {
    check(MPI_Allgather(record, bytes, MPI_BYTE, all, bytes, MPI_BYTE, own_), "gather");
  }

  std::unique_ptr<Communicator> split(int colour) override {
    MPI_Comm part = MPI_COMM_NULL;
    check(MPI_Comm_split(own_, colour, 0, &part), "split the communicator");
    return std::make_unique<MpiCommunicator>(part);
  }

  std::unique_ptr<Communicator> split_by_node() override {
    MPI_Comm part = MPI_COMM_NULL;
    check(MPI_Comm_split_type(own_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &part), "find the nodes");
    return std::make_unique<MpiCommunicator>(part);
  }

  void send(const void *data, std::size_t bytes, int to) override {
    in_pieces(bytes, [&](std::size_t at, int length) {
      check(MPI_Send(static_cast<const std::byte *>(data) + at, length, MPI_BYTE, to, 0, own_), "send");
    });
  }

  void receive(void *data, std::size_t bytes, int from) override {
    in_pieces(bytes, [&](std::size_t at, int length) {
      check(MPI_Recv(static_cast<std::byte *>(data) + at, length, MPI_BYTE, from, 0, own_, MPI_STATUS_IGNORE),
            "receive");
    });
  }

  bool has_message(int from) override {
    int is_there = 0;
    check(MPI_Iprobe(from, 0, own_, &is_there, MPI_STATUS_IGNORE), "wait for a message");
    return is_there != 0;
  }

 private:
  /// MPI counts the bytes of a message in an int.
  template <class Move>
  static void in_pieces(std::size_t bytes, Move move) {
    constexpr std::size_t piece = 1 << 30;
    for (std::size_t at = 0; at < bytes; at += piece) move(at, static_cast<int>(std::min(piece, bytes - at)));
  }

  MPI_Comm own_;
  MPI_Datatype record_ = MPI_DATATYPE_NULL;
  MPI_Op combination_ = MPI_OP_NULL;
  int rank_ = 0, size_ = 0;
};

/// The program's own MPI answers these calls, and would misread the handles of another.
void require_same_family() {
#ifdef OPEN_MPI
  constexpr bool built_with_open_mpi = true;
#else
  constexpr bool built_with_open_mpi = false;
#endif
  std::array<char, 1 << 14> version{};  // This is enough for either family.
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  if (std::string_view(version.data()).starts_with("Open MPI") == built_with_open_mpi) return;
  throw Error(TENON_UNAVAILABLE,
              "Tenon was built with another MPI than this program's; build it with that one");
}

std::unique_ptr<Communicator> duplicate(int fortran_handle) {
  int has_begun = 0, joins_two_groups = 0;
  MPI_Initialized(&has_begun);
  if (has_begun == 0 || has_ended())
    throw Error(TENON_OUT_OF_ORDER,
                "MPI is not running; give the communicator between MPI_Init and MPI_Finalize");
  require_same_family();
  MPI_Comm callers = MPI_Comm_f2c(fortran_handle);
  if (callers == MPI_Comm{} || callers == MPI_COMM_NULL)
    throw Error(TENON_INVALID_ARGUMENT, "the communicator is null, or is none");
  MPI_Comm_test_inter(callers, &joins_two_groups);
  if (joins_two_groups != 0) throw Error(TENON_INVALID_ARGUMENT, "the communicator is an intercommunicator");
  MPI_Comm own = MPI_COMM_NULL;
  check(MPI_Comm_dup(callers, &own), "duplicate the communicator");
  return std::make_unique<MpiCommunicator>(own);
}

}  // namespace
}  // namespace tenon::core

extern "C" TENON_API const tenon::core::MpiModule tenon_mpi_module;
const tenon::core::MpiModule tenon_mpi_module{TENON_VERSION, tenon::core::duplicate};
