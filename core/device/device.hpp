// A Device holds all that one system owns on the CPU or a GPU: streams, memory, library handles and the
// core's kernels.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/device/runtime.hpp"
#include "core/support/memory_account.hpp"

namespace tenon::core {
class Device;
class Instance;
class Part;
}  // namespace tenon::core

struct tenon_context {
  tenon::core::Device *device;
  tenon::core::Part *part;          // The core's own kernels have no part.
  tenon::core::Instance *instance;  // This equals `part`, or is null for a subsystem.
  tenon::core::MemoryShare counted;
};

namespace tenon::core {

class Devices;

class Device {
 public:
  Device(Devices &siblings, tenon_device kind, std::unique_ptr<Runtime> runtime);
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;
  ~Device();

  tenon_device kind() const { return kind_; }
  Devices &siblings() const { return siblings_; }
  Runtime &runtime() const { return *runtime_; }
  MemoryAccount &memory() const;
  /// Returns the services for Buffers and kernels that belong to no component.
  const Host &host() const { return host_; }

  Intake &intake();
  Arithmetic &arithmetic(tenon_scalar scalar);

  void *allocate(std::size_t bytes);
  void release(void *block) noexcept;
  /// Implements tenon_host.copy. Either side may be on a GPU, even if this device is the CPU.
  void copy(void *to, const void *from, std::size_t bytes);
  /// to = scale · from, between any types and memories. A real type takes the real part.
  void convert(const Array &to, const Array &from, Count count, Number scale = 1);
  /// Returns a host copy of scalars of any type and in any memory. This device must be the CPU.
  std::vector<Number> numbers_of(const Array &from, Count count);
  /// Returns whether this device's kernels can use the pointer as it is.
  bool reaches(const void *pointer) const;

  void *library_handle(const tenon_library &library);

 private:
  Devices &siblings_;
  tenon_device kind_;
  std::unique_ptr<Runtime> runtime_;
  tenon_context context_;
  Host host_;
  std::unordered_map<void *, std::size_t> blocks_;
  std::map<std::string, std::unique_ptr<void, void (*)(void *)>, std::less<>> handles_;
  Buffer<std::byte> scratch_;  // convert() stages its data here.
  std::unique_ptr<Intake> intake_;
  std::map<tenon_scalar, std::unique_ptr<Arithmetic>> arithmetic_;
};

/// Holds the CPU and the GPU, and opens each when the system first needs it.
class Devices {
 public:
  /// The account must outlive the devices.
  explicit Devices(MemoryAccount &memory) : memory_(memory) {}

  Device &operator[](tenon_device kind);

  void synchronise();
  MemoryAccount &memory() const { return memory_; }
  bool uses_gpu() const { return gpu_context() != nullptr; }
  /// Calls Runtime::pin() of the GPU, which must be in use.
  std::shared_ptr<void> pin(void *memory, std::size_t bytes) const {
    return gpu_->runtime().pin(memory, bytes);
  }
  /// Returns Runtime::context() of the GPU. This and the next two may be called while another thread works on
  /// the system.
  const void *gpu_context() const;
  bool gpu_is_lost() const;
  void refuse_lost_gpu() const;

  /// While it lives, the system's GPU is this thread's current one, even if it is opened only meanwhile.
  class Scope {
   public:
    explicit Scope(const Devices &devices);
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

    static void enter_new_gpu(const Devices &devices) noexcept;

   private:
    void enter() noexcept;

    const Devices &devices_;
    Scope *outer_;
    std::optional<ThreadState> before_;
  };

 private:
  MemoryAccount &memory_;
  std::unique_ptr<Device> cpu_, gpu_;
  std::atomic<const Runtime *> gpu_runtime_ = nullptr;
};

}  // namespace tenon::core
