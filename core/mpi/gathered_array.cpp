#include "core/mpi/gathered_array.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "core/support/launcher_variables.hpp"

namespace tenon::core {
namespace {

struct OpenFile {
  int number;

  explicit OpenFile(int opened) : number(opened) {}
  OpenFile(const OpenFile &) = delete;
  OpenFile &operator=(const OpenFile &) = delete;
  ~OpenFile() {
    if (number >= 0) close(number);
  }
};

/// Tells another process how to find a file. In another container the path would lead to another file.
struct FileAddress {
  Count process = 0, number = -1;
  dev_t device = 0;
  ino_t inode = 0;
};

/// Maps the file, or private memory if its number is negative. Returns null if that fails.
std::shared_ptr<void> mapped(int file, std::size_t bytes) {
  void *const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                            file >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file, 0);
  if (memory == MAP_FAILED) return nullptr;
  return {memory, [bytes](void *own) { munmap(own, bytes); }};
}

}  // namespace

Slices::Slices(std::vector<Count> of_members, std::span<const int> order)
    : starts(of_members.size()), counts(std::move(of_members)) {
  for (const int member : order) starts[member] = std::exchange(total, total + counts[member]);
}

GatheredArray::GatheredArray(const Group &group, Slices slices, int type, Count vectors)
    : group_(group), slices_(std::move(slices)), type_(type), vectors_(vectors) {
  const bool is_mapped = map_leaders_memory();
  const Count length = group.leads() || is_mapped ? slices_.total : slices_.counts[group.member()];
  if (!is_mapped) memory_ = mapped(-1, std::max<std::size_t>(bytes_of(type, length * vectors), 1));
  if (!memory_) throw std::bad_alloc();
  const Count first = group.leads() || is_mapped ? slices_.starts[group.member()] : 0;
  own_ = {Array{memory_.get(), type}.from(first).data, type, -1, length};
  shares_memory_ = group.of_each(is_mapped || group.leads() ? 1 : 0);
}

/// Returns whether this rank has mapped a file that the leader has made.
bool GatheredArray::map_leaders_memory() {
  const std::size_t bytes = std::max<std::size_t>(bytes_of(type_, slices_.total * vectors_), 1);
  const bool may_share = group_.is_on_leaders_node() && number_in_environment("TENON_SHARED_MEMORY") != 0;
  rlimit file_size{};  // A file that grows past `ulimit -f` ends the process.
  getrlimit(RLIMIT_FSIZE, &file_size);
  const bool makes = may_share && group_.leads() && bytes <= file_size.rlim_cur;
  const OpenFile made(makes ? memfd_create("tenon", MFD_CLOEXEC) : -1);
  struct stat facts{};
  if (made.number >= 0 && ftruncate(made.number, static_cast<off_t>(bytes)) == 0 &&
      fstat(made.number, &facts) == 0)
    memory_ = mapped(made.number, bytes);
  FileAddress address{getpid(), memory_ ? made.number : -1, facts.st_dev, facts.st_ino};
  group_.ranks().agreed(group_.communicator()).broadcast(&address, sizeof address, 0);

  if (may_share && !group_.leads() && address.number >= 0) {
    const std::string path = text("/proc/", address.process, "/fd/", address.number);
    const bool is_same =
        stat(path.c_str(), &facts) == 0 && facts.st_dev == address.device && facts.st_ino == address.inode;
    const OpenFile found(is_same ? open(path.c_str(), O_RDWR | O_CLOEXEC) : -1);
    if (found.number >= 0) memory_ = mapped(found.number, bytes);
  }
  group_.ranks().agree();  // The leader must keep the file open until now.
  return memory_ != nullptr;
}

Count GatheredArray::bytes() const {
  const Count length = group_.leads() ? slices_.total : slices_.counts[group_.member()];
  return static_cast<Count>(bytes_of(type_, length * vectors_));
}

void GatheredArray::pin(const Devices &devices) {
  if (!pin_ && devices.uses_gpu()) pin_ = devices.pin(memory_.get(), static_cast<std::size_t>(bytes()));
}

void GatheredArray::collect(Count vectors) const { move(vectors, true); }
void GatheredArray::hand_back(Count vectors) const { move(vectors, false); }

void GatheredArray::move(Count vectors, bool to_leader) const {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  Communicator &members = group_.ranks().agreed(group_.communicator());
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (int member = 1; member < members.size(); ++member) {
    if (shares_memory_[member] != 0 || !(group_.leads() || member == group_.member())) continue;
    const std::size_t bytes = bytes_of(type_, slices_.counts[member]);
    const int other = group_.leads() ? member : 0;
    for (Count j = 0; j < vectors; ++j) {
      void *const slice =
          group_.leads() ? whole().vector(j).from(slices_.starts[member]).data : own_.vector(j).data;
      to_leader == group_.leads() ? members.receive(slice, bytes, other) : members.send(slice, bytes, other);
    }
  }
}

}  // namespace tenon::core
