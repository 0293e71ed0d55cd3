// A Runtime hides what differs between the CPU and a GPU. The CUDA side lives in a module that is loaded at
// run time.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/guard/guard.hpp"
#include "core/kernels/arithmetic.hpp"
#include "core/kernels/intake.hpp"

namespace tenon::core {

/// Saves the part of a thread's CUDA state that Tenon changes while it works.
struct ThreadState {
  void *context = nullptr;
  int capture_mode = 0;
  bool changed_context = false;
};

/// Marks a point in the work of a stream on one GPU. Any thread may use it, whichever GPU is current.
class Marker {
 public:
  virtual ~Marker() = default;

  /// Moves the marker to the end of what the stream holds now.
  virtual void place(void *stream) = 0;
  /// Makes later work on the stream wait for it.
  virtual void hold(void *stream) const = 0;
  virtual void wait() const = 0;
  virtual bool is_reached() const = 0;
};

/// Names one copy from the host's memory to a device's.
struct Upload {
  void *to;
  const void *from;
};

/// Serves one system on one device.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual std::string name() const = 0;
  virtual std::unique_ptr<Intake> intake(const Host &host) const = 0;
  virtual std::unique_ptr<Arithmetic> arithmetic(const Host &host, tenon_scalar scalar) const = 0;
  virtual std::unique_ptr<Guard> guard(const Host &host, tenon_scalar scalar,
                                       std::unique_ptr<Peers> peers) const = 0;

  virtual void *allocate(std::size_t bytes) = 0;
  virtual void release(void *memory) noexcept = 0;
  /// Implements tenon_host.copy.
  virtual void copy(void *to, const void *from, std::size_t bytes) = 0;

  // The rest concerns GPUs only.

  /// Returns whether a copy of this size from the host gains from upload_during().
  virtual bool overlaps_upload(std::size_t /*bytes*/) const { return false; }
  /// Has other threads make these copies, each of `bytes`, while this one calls work(). That must not touch
  /// their destinations. Afterwards they are in stream order, as after copy().
  virtual void upload_during(std::span<const Upload> /*uploads*/, std::size_t /*bytes*/,
                             const std::function<void()> & /*work*/) {}
  /// Lets the GPU copy this host memory directly, for as long as the result lives. That is null if the driver
  /// refuses. Pinning pays only for memory that is copied many times.
  virtual std::shared_ptr<void> pin(void * /*memory*/, std::size_t /*bytes*/) { return nullptr; }
  /// Returns the CUDA device number, or `host_memory` for the CPU.
  virtual int ordinal() const { return host_memory; }
  /// Identifies the CUDA context in which the system works, or returns null for the CPU.
  virtual const void *context() const { return nullptr; }
  /// Returns whether that context has been destroyed, as by cudaDeviceReset. Nothing else may then be called.
  virtual bool is_lost() const noexcept { return false; }
  /// Returns false if the caller works in another context on this GPU, whose streams cannot take our kernels.
  virtual bool is_in_callers_context() const { return true; }
  virtual void *stream() const { return nullptr; }
  /// Makes stream() return the given stream, or its own again if none is given. While it is diverted, nothing
  /// may allocate or touch the host.
  virtual void divert(std::optional<void *> /*stream*/) noexcept {}
  virtual void synchronise() {}
  /// Orders the stream after what the caller's default stream on that GPU holds now.
  virtual void wait_for_caller(int /*ordinal*/) {}
  /// Gives the pool's unused memory back to the driver.
  virtual void trim() noexcept {}
  /// Makes this GPU the thread's current one, and returns what leave() needs to undo that.
  virtual ThreadState enter() const noexcept { return {}; }
  virtual void leave(ThreadState) const noexcept {}

  static constexpr int host_memory = -1;
  /// More threads gain nothing in a copy to a GPU, since the link is full.
  static constexpr int most_copying_threads = 8;
};

std::unique_ptr<Runtime> make_cpu_runtime();

/// Describes a GPU on which no context may have been started yet.
struct GpuFacts {
  std::array<char, 16> identity{};  // It is the same in every process, whatever GPUs that can see.
  Count bytes = 0;                  // It is 0 if there is no GPU.
};

/// The CUDA module exports this table as `tenon_cuda_module`. It must come from the same build as the
/// library.
struct CudaModule {
  const char *version;
  /// Returns why no GPU can be used, or "". This starts the driver.
  std::string (*obstacle)();
  /// Opens a runtime in the calling thread's current context, or without one on the GPU of its local rank.
  std::unique_ptr<Runtime> (*open)();
  /// Given Runtime::host_memory, it takes the GPU that open() would.
  std::unique_ptr<Marker> (*make_marker)(int ordinal);
  bool (*is_capturing)(void *stream);
  void (*wait_for_gpu)(int ordinal);
  /// Describes the GPU that open() would take.
  GpuFacts (*describe)();
};

}  // namespace tenon::core
