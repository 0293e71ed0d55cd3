// Making a GPU a thread's current one for a while.
#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "core/device/runtime.hpp"

namespace tenon::core {

// The way back is by the driver's context, not by cudaSetDevice: that would start GPU 0 for a thread that had
// none, and would not bring back a context that OpenACC made.
struct ContextCalls {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  int (*get)(void **) = reinterpret_cast<int (*)(void **)>(dlsym(driver, "cuCtxGetCurrent"));
  int (*set)(void *) = reinterpret_cast<int (*)(void *)>(dlsym(driver, "cuCtxSetCurrent"));
};

inline const ContextCalls &context_calls() noexcept {
  static const ContextCalls calls;
  return calls;
}

/// The driver must have started. In the relaxed mode, waits and allocations do not spoil a graph that the
/// caller is capturing from another stream.
inline ThreadState enter_gpu(int ordinal) noexcept {
  void *context = nullptr;
  int current = ordinal;
  context_calls().get(&context);
  if (context != nullptr) cudaGetDevice(&current);
  const bool changes_gpu = context == nullptr || current != ordinal;
  if (changes_gpu) cudaSetDevice(ordinal);
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  return {context, mode, changes_gpu};
}

inline void leave_gpu(ThreadState before) noexcept {
  auto mode = static_cast<cudaStreamCaptureMode>(before.capture_mode);
  cudaThreadExchangeStreamCaptureMode(&mode);
  if (before.changed_gpu) context_calls().set(before.context);
}

class OnGpu {
 public:
  explicit OnGpu(int ordinal) : before_(enter_gpu(ordinal)) {}
  OnGpu(const OnGpu &) = delete;
  OnGpu &operator=(const OnGpu &) = delete;
  ~OnGpu() { leave_gpu(before_); }

 private:
  ThreadState before_;
};

}  // namespace tenon::core
