// Most programs have only each GPU's primary CUDA context, but GCC's OpenACC makes its own. Streams, events
// and pinned buffers belong to the context in which they were made, and end with it.
#pragma once

#include <cuda_runtime_api.h>

#include "core/device/runtime.hpp"

namespace tenon::core {

/// Stands for one lifetime of a CUDA context: after cudaDeviceReset the same handle is another Context. None
/// is ever freed, so its address identifies it. The driver must have started.
class Context {
 public:
  /// Returns the thread's current context. Without one, the ranks on a node take the GPUs in turn.
  static const Context &current();
  /// Returns the GPU of current(), but starts no context.
  static int current_ordinal();
  /// Returns the context that holds the caller's default stream on that GPU.
  static const Context &of_caller(int ordinal);
  /// The stream must not be a default stream.
  static const Context &of_stream(cudaStream_t stream);

  explicit Context(void *handle);

  int ordinal() const { return ordinal_; }
  bool is_alive() const noexcept;
  /// Returns false if the caller works in another context on this GPU.
  bool is_callers() const;

  /// Makes it the thread's current one, and returns what leave() needs to undo that.
  ThreadState enter() const noexcept;
  static void leave(ThreadState before) noexcept;

 private:
  static const Context &with_handle(void *handle);
  static const Context &primary(int ordinal);

  void *handle_;
  int ordinal_ = 0;
  unsigned long long id_ = 0;  // The id differs in each lifetime.
  // A handle that is not current may have been freed, and must not be asked for its id. Any address may be
  // queried, though, so a small allocation stands in for the context: the driver never reuses its number.
  void *witness_ = nullptr;
  unsigned long long witness_number_ = 0;
};

class InContext {
 public:
  explicit InContext(const Context &context) : before_(context.enter()) {}
  InContext(const InContext &) = delete;
  InContext &operator=(const InContext &) = delete;
  ~InContext() { Context::leave(before_); }

 private:
  ThreadState before_;
};

}  // namespace tenon::core
