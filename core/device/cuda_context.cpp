#include "core/device/cuda_context.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <list>
#include <mutex>

#include "core/support/launcher_variables.hpp"
#include "kit/backend/cuda/check.hpp"

namespace tenon::core {
namespace {

using kit::check;

/// Finds the driver's calls at run time. The runtime API has no contexts, and linking the driver would keep
/// this module from loading on a machine without one.
struct Driver {
  template <class Function>
  static Function *find(const char *name) noexcept {
    return reinterpret_cast<Function *>(dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name));
  }

  CUresult (*get_current)(void **) = find<CUresult(void **)>("cuCtxGetCurrent");
  CUresult (*set_current)(void *) = find<CUresult(void *)>("cuCtxSetCurrent");
  CUresult (*id_of)(void *,
                    unsigned long long *) = find<CUresult(void *, unsigned long long *)>("cuCtxGetId");
  CUresult (*context_of)(CUstream, void **) = find<CUresult(CUstream, void **)>("cuStreamGetCtx");
  decltype(&cuPointerGetAttributes) ask = find<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes");
};

const Driver &driver() noexcept {
  static const Driver calls;
  return calls;
}

void *current_handle() noexcept {
  void *handle = nullptr;
  driver().get_current(&handle);
  return handle;
}

/// Sets `number` to the allocation's id, or to 0 if nothing is allocated there.
CUresult find_allocation(void *memory, unsigned long long &number) noexcept {
  CUpointer_attribute question = CU_POINTER_ATTRIBUTE_BUFFER_ID;
  void *answer = &number;
  return driver().ask(1, &question, &answer, reinterpret_cast<CUdeviceptr>(memory));
}

thread_local int contexts_entered = 0;
thread_local void *handle_before_entering = nullptr;

void *callers_handle() noexcept { return contexts_entered > 0 ? handle_before_entering : current_handle(); }

// In the relaxed mode, waits and allocations do not spoil a graph that the caller is capturing from another
// stream.
ThreadState enter_handle(void *handle) noexcept {
  void *const before = current_handle();
  if (contexts_entered++ == 0) handle_before_entering = before;
  if (handle != before) driver().set_current(handle);
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  return {before, mode, handle != before};
}

/// Works like InContext, for a handle that may have no Context yet.
struct InHandle {
  explicit InHandle(void *handle) : before(enter_handle(handle)) {}
  InHandle(const InHandle &) = delete;
  InHandle &operator=(const InHandle &) = delete;
  ~InHandle() { Context::leave(before); }

  ThreadState before;
};

int ordinal_of(void *handle) {
  const InHandle there(handle);
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "find the current GPU");
  return ordinal;
}

}  // namespace

Context::Context(void *handle) : handle_(handle), ordinal_(ordinal_of(handle)) {
  const InHandle there(handle);
  check(cudaMalloc(&witness_, 1), "start on the GPU");
  find_allocation(witness_, witness_number_);
  driver().id_of(handle, &id_);
}

const Context &Context::with_handle(void *handle) {
  struct Known {
    std::mutex mutex;
    std::list<Context> newest_first;
  };
  auto &known = immortal<Known>();
  const std::lock_guard lock(known.mutex);
  for (const Context &context : known.newest_first) {
    if (context.handle_ == handle && context.is_alive()) return context;
  }
  return known.newest_first.emplace_front(handle);
}

const Context &Context::primary(int ordinal) {
  // cudaSetDevice cannot restore the context: it would start GPU 0 for a thread that had none.
  void *const before = current_handle();
  const cudaError_t status = cudaSetDevice(ordinal);
  void *const handle = current_handle();
  driver().set_current(before);
  check(status, "start on the GPU");
  return with_handle(handle);
}

const Context &Context::current() {
  void *const handle = current_handle();
  return handle ? with_handle(handle) : primary(current_ordinal());
}

int Context::current_ordinal() {
  if (void *const handle = current_handle()) return ordinal_of(handle);
  int count = 0;
  check(cudaGetDeviceCount(&count), "count the GPUs");
  return local_rank().value_or(0) % count;
}

const Context &Context::of_caller(int ordinal) {
  for (void *const handle : {callers_handle(), current_handle()}) {
    if (handle != nullptr && ordinal_of(handle) == ordinal) return with_handle(handle);
  }
  return primary(ordinal);
}

const Context &Context::of_stream(cudaStream_t stream) {
  void *handle = nullptr;
  if (driver().context_of(stream, &handle) != CUDA_SUCCESS)
    check(cudaErrorInvalidResourceHandle, "use the stream");
  return with_handle(handle);
}

bool Context::is_alive() const noexcept {
  unsigned long long number = 0;
  const bool is_current = current_handle() == handle_;
  const CUresult status = is_current ? driver().id_of(handle_, &number) : find_allocation(witness_, number);
  if (status == CUDA_SUCCESS) return number == (is_current ? id_ : witness_number_);
  // Any other failure is that of a kernel, which the next call reports by name.
  return status != CUDA_ERROR_CONTEXT_IS_DESTROYED && status != CUDA_ERROR_DEINITIALIZED;
}

bool Context::is_callers() const {
  void *const callers = callers_handle();
  return callers == handle_ || callers == nullptr || ordinal_of(callers) != ordinal_;
}

ThreadState Context::enter() const noexcept { return enter_handle(handle_); }

void Context::leave(ThreadState before) noexcept {
  auto mode = static_cast<cudaStreamCaptureMode>(before.capture_mode);
  cudaThreadExchangeStreamCaptureMode(&mode);
  if (before.changed_context) driver().set_current(before.context);
  --contexts_entered;
}

}  // namespace tenon::core
