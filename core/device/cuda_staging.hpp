// Staging copies between pageable host memory and a GPU through small pinned buffers.
//
// The driver stages a pageable copy on one thread, at a fraction of the link's rate, and pinning the caller's
// array costs more than copying it. So several threads each fill one pinned buffer while their other is sent.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/device/cuda_context.hpp"
#include "core/device/runtime.hpp"
#include "kit/backend/cuda/check.hpp"

namespace tenon::core {

/// All systems in one context share it, and each copy borrows the buffers that it needs.
class Staging {
 public:
  explicit Staging(const Context &context) : context_(context) {}

  /// Returns the number of threads that share a copy of this size.
  static int threads_for(std::size_t bytes);

  /// On return the sources may change. The data arrives in stream order. If there is other `work`, the
  /// calling thread does that first, and leaves the copies to the other threads.
  void upload(std::span<const Upload> uploads, std::size_t bytes, cudaStream_t stream,
              const std::function<void()> &work = {});
  /// Returns once the data has arrived.
  void download(void *to, const void *from, std::size_t bytes, cudaStream_t stream);
  /// Implements Runtime::pin(). Copies of that memory then need no buffers.
  std::shared_ptr<void> pin(void *memory, std::size_t bytes);

 private:
  struct Slot {
    kit::Owned<void *, cudaFreeHost> memory;
    kit::Owned<cudaEvent_t, cudaEventDestroy> in_use_until;
  };
  using Lane = std::array<Slot, 2>;  // Each thread alternates between two buffers.

  bool is_pinned(const void *memory, std::size_t bytes);
  std::unique_ptr<Lane> borrow();
  void give_back(std::unique_ptr<Lane> lane) noexcept;

  template <class Transfer>
  void in_parallel(std::size_t bytes, Transfer transfer, const std::function<void()> &work = {});

  const Context &context_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Lane>> idle_;
  std::size_t lanes_made_ = 0;
  std::map<std::uintptr_t, std::uintptr_t> pinned_;  // It maps the end of each range to its start.
};

}  // namespace tenon::core
