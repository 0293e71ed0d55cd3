#include "core/device/gpu.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/support/backlog.hpp"
#include "core/support/shared_objects.hpp"

namespace tenon::core {
namespace {

std::atomic<bool> exiting = false;

void begin_exit() {
  Backlog::finish_all();
  exiting = true;
}

// exit() destroys the calling thread's thread_local objects before it runs any atexit handler, so this gives
// notice however the caller's handlers and CUDA's are ordered. The main thread's are destroyed only then.
struct ExitWatch {
  ~ExitWatch() { begin_exit(); }
};

bool watch_for_exit() noexcept {
  if (syscall(SYS_gettid) != getpid()) return false;
  [[maybe_unused]] thread_local const ExitWatch watch;
  return true;
}
[[maybe_unused]] const bool watching = watch_for_exit();

struct LoadedModule {
  const CudaModule *module = nullptr;
  std::string obstacle;

  LoadedModule() {
    try {
      module = &load_core_module<CudaModule>("cuda", "CUDA");
      obstacle = module->obstacle();
    } catch (const Error &error) {
      obstacle = error.what();
    }
    if (obstacle.empty()) finish_work_before_exit_handlers();
  }
};

using PointerQuery = int (*)(unsigned count, const int *attributes, void **answers, std::uintptr_t pointer);

/// Returns cuPointerGetAttributes, or null until somebody has loaded the driver. Until then there are no GPU
/// pointers.
PointerQuery pointer_query() noexcept {
  static std::atomic<PointerQuery> query = nullptr;
  if (query.load() != nullptr) return query;
  // Every call asks, so the search is repeated only after another library has been loaded.
  thread_local unsigned long long searched_at = 0;
  unsigned long long loads = 0;
  const auto count_loads = [](dl_phdr_info *object, std::size_t, void *count) {
    *static_cast<unsigned long long *>(count) = object->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(count_loads, &loads);
  if (std::exchange(searched_at, loads) == loads) return query;
  const auto is_driver = [](dl_phdr_info *object, std::size_t, void *) {
    return std::strstr(object->dlpi_name, "libcuda.so") != nullptr ? 1 : 0;
  };
  if (dl_iterate_phdr(is_driver, nullptr) == 0) return nullptr;  // dlopen would search the disk to say no.
  if (void *const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD)) {
    query = reinterpret_cast<PointerQuery>(dlsym(driver, "cuPointerGetAttributes"));
  }
  return query;
}

bool ask_about(const void *pointer, std::array<int, 2> attributes, std::array<void *, 2> answers) noexcept {
  const PointerQuery query = pointer ? pointer_query() : nullptr;
  return query && query(2, attributes.data(), answers.data(), reinterpret_cast<std::uintptr_t>(pointer)) == 0;
}

int gpu_if_of_type(const void *pointer, int wanted) noexcept {
  constexpr std::array attributes{2, 9};  // These are CU_POINTER_ATTRIBUTE_MEMORY_TYPE and _DEVICE_ORDINAL.
  int type = 0, ordinal = 0;
  return ask_about(pointer, attributes, {&type, &ordinal}) && type == wanted ? ordinal : Runtime::host_memory;
}

}  // namespace

const std::string &gpu_obstacle() { return immortal<LoadedModule>().obstacle; }

const CudaModule &cuda_module() {
  if (!gpu_obstacle().empty())
    throw Error(TENON_UNAVAILABLE, "no GPU can be used: ", gpu_obstacle(),
                "; with device: auto the CPU stands in");
  return *immortal<LoadedModule>().module;
}

GpuFacts describe_gpu() {
  try {
    return load_core_module<CudaModule>("cuda", "CUDA").describe();
  } catch (const Error &) {
    return {};
  }
}

int location_of(const void *pointer) noexcept {
  constexpr int device_memory = 2;  // Managed memory reports CU_MEMORYTYPE_DEVICE too.
  return gpu_if_of_type(pointer, device_memory);
}

int pinned_for(const void *pointer) noexcept {
  // This is CU_MEMORYTYPE_HOST. Memory that CUDA does not know has the type 0.
  constexpr int pinned_memory = 1;
  return gpu_if_of_type(pointer, pinned_memory);
}

int Locator::operator()(const void *pointer) noexcept {
  // These are CU_POINTER_ATTRIBUTE_MAPPING_SIZE and _MAPPING_BASE_ADDR.
  constexpr std::array attributes{18, 19};
  if (reinterpret_cast<std::uintptr_t>(pointer) - start_ < size_) return ordinal_;
  ordinal_ = location_of(pointer);
  size_ = 0;
  if (ordinal_ != Runtime::host_memory && !ask_about(pointer, attributes, {&size_, &start_})) size_ = 0;
  return ordinal_;
}

void finish_work_before_exit_handlers() {
  if (std::atexit(begin_exit) != 0) throw std::bad_alloc();
}

bool process_is_exiting() noexcept { return exiting; }

}  // namespace tenon::core
