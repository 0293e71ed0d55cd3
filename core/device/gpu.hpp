// These functions tell whether the process has a GPU, and which of the caller's pointers are on one. Nothing
// here links CUDA.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/device/runtime.hpp"

namespace tenon::core {

/// Returns why no GPU can be used, or "". The first call starts the driver, after which a forked child has no
/// CUDA, so call it only for a system that may want a GPU.
const std::string &gpu_obstacle();

/// Throws if there is an obstacle.
const CudaModule &cuda_module();

/// Describes the GPU that this thread would use. That starts the driver, but no context.
GpuFacts describe_gpu();

/// Returns the number of the GPU that holds `pointer`, or Runtime::host_memory. It never starts the driver.
int location_of(const void *pointer) noexcept;

/// Returns the number of the GPU for which CUDA has allocated or registered the pinned memory at `pointer`,
/// or Runtime::host_memory for all other memory. It never starts the driver.
int pinned_for(const void *pointer) noexcept;

/// Caches location_of() for the pointers of one call, so that all in one mapping cost one query of the
/// driver.
class Locator {
 public:
  int operator()(const void *pointer) noexcept;

 private:
  std::uintptr_t start_ = 0;
  std::size_t size_ = 0;
  int ordinal_ = 0;
};

/// Makes an exit() from any thread wait for asynchronous work, and set process_is_exiting(), before a
/// library's own exit handlers run. Call it after that library has been loaded or started.
void finish_work_before_exit_handlers();

/// Returns whether exit() has begun. CUDA may already be gone then, and must not be called.
bool process_is_exiting() noexcept;

}  // namespace tenon::core
