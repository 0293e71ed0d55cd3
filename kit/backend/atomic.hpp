// Gives atomic access to an integer, for threads that need no order among their other accesses.
#pragma once

#ifdef __CUDACC__
#include <cuda/atomic>
#else
#include <atomic>
#endif

#include "kit/support/index.hpp"

namespace tenon::kit {

class RelaxedIndex {
 public:
  TENON_KERNEL explicit RelaxedIndex(Index &target) : target_(target) {}

  TENON_KERNEL Index load() const { return Everywhere(target_).load(relaxed); }
  /// May return an older value from a multiprocessor's cache, and is far quicker if all threads read it.
  TENON_KERNEL Index load_cached() const { return Nearby(target_).load(relaxed); }
  TENON_KERNEL void store(Index value) const { Everywhere(target_).store(value, relaxed); }
  /// Stores `value` if the integer holds `expected`, and returns what it held before (compare-and-swap).
  TENON_KERNEL Index replace(Index expected, Index value) const {
    Everywhere(target_).compare_exchange_strong(expected, value, relaxed);
    return expected;
  }

 private:
#ifdef __CUDACC__
  static constexpr auto relaxed = cuda::memory_order_relaxed;
  using Everywhere = cuda::atomic_ref<Index, cuda::thread_scope_device>;
  using Nearby = cuda::atomic_ref<Index, cuda::thread_scope_block>;
#else
  static constexpr auto relaxed = std::memory_order_relaxed;
  using Everywhere = std::atomic_ref<Index>;
  using Nearby = Everywhere;
#endif

  Index &target_;
};

}  // namespace tenon::kit
