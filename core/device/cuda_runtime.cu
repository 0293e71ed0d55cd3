// The CUDA module keeps a stream for each system, and a memory pool and staging buffers for each context.
#include <cstdint>
#include <cstring>
#include <limits>
#include <map>
#include <mutex>
#include <utility>

#include "core/device/cuda_context.hpp"
#include "core/device/cuda_staging.hpp"
#include "core/device/runtime.hpp"

namespace tenon::core {
namespace {

using kit::check;

struct SharedGpu {
  cudaMemPool_t pool = nullptr;
  Staging staging;
  std::string name;

  explicit SharedGpu(const Context &context) : staging(context) {
    const int ordinal = context.ordinal();
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal), "describe the GPU");
    name = properties.name;

    // The pool is our own, so that its settings touch nothing of the caller's. Only trim() shrinks it.
    cudaMemPoolProps wanted{};
    wanted.allocType = cudaMemAllocationTypePinned;
    wanted.location.type = cudaMemLocationTypeDevice;
    wanted.location.id = ordinal;
    check(cudaMemPoolCreate(&pool, &wanted), "create a memory pool");
    std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep), "create a memory pool");
  }

  static SharedGpu &of(const Context &context) {
    struct All {
      std::mutex mutex;
      std::map<const Context *, SharedGpu> gpus;
    };
    auto &all = immortal<All>();
    const std::lock_guard lock(all.mutex);
    return all.gpus.try_emplace(&context, context).first->second;
  }
};

bool is_on_host(const void *pointer) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "examine a pointer");
  return attributes.type == cudaMemoryTypeUnregistered || attributes.type == cudaMemoryTypeHost;
}

/// The event belongs to the context of the stream in which the marker was last placed.
class CudaMarker final : public Marker {
 public:
  explicit CudaMarker(int ordinal)
      : ordinal_(ordinal == Runtime::host_memory ? Context::current().ordinal() : ordinal) {}
  CudaMarker(const CudaMarker &) = delete;
  CudaMarker &operator=(const CudaMarker &) = delete;
  ~CudaMarker() override { drop_event(); }

  void place(void *given) override {
    auto *const stream = static_cast<cudaStream_t>(given);
    const bool is_default = stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
    const Context &context = is_default ? Context::of_caller(ordinal_) : Context::of_stream(stream);
    const InContext there(context);
    if (&context != context_) {
      drop_event();
      check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "create an event");
      context_ = &context;
    }
    check(cudaEventRecord(event_, stream), "use the stream");
  }
  void hold(void *stream) const override {
    check(cudaStreamWaitEvent(static_cast<cudaStream_t>(stream), event_, 0), "use the stream");
  }
  void wait() const override {
    const InContext there(*context_);
    check(cudaEventSynchronize(event_), "finish the stream's work");
  }
  bool is_reached() const override {
    const InContext there(*context_);
    return cudaEventQuery(event_) != cudaErrorNotReady;  // wait() reports any failure.
  }

 private:
  void drop_event() noexcept {
    const Context *const context = std::exchange(context_, nullptr);
    if (context == nullptr || !context->is_alive()) return;
    const InContext there(*context);
    cudaEventDestroy(event_);
  }

  int ordinal_;
  const Context *context_ = nullptr;  // The context is null while there is no event.
  cudaEvent_t event_ = nullptr;
};

class CudaRuntime final : public Runtime {
 public:
  explicit CudaRuntime(const Context &context) : context_(context), gpu_(SharedGpu::of(context)) {
    check(cudaStreamCreateWithFlags(kit::out(stream_), cudaStreamNonBlocking), "create a stream");
    check(cudaEventCreateWithFlags(kit::out(event_), cudaEventDisableTiming), "create an event");
  }

  std::string name() const override { return gpu_.name; }
  std::unique_ptr<Intake> intake(const Host &host) const override { return make_intake(host); }
  std::unique_ptr<Arithmetic> arithmetic(const Host &host, tenon_scalar scalar) const override {
    return make_arithmetic(host, scalar);
  }
  std::unique_ptr<Guard> guard(const Host &host, tenon_scalar scalar,
                               std::unique_ptr<Peers> peers) const override {
    return make_guard(host, scalar, std::move(peers));
  }

  void *allocate(std::size_t bytes) override {
    void *memory = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, gpu_.pool, stream_.get());
    if (status != cudaSuccess)
      check(status, text("allocate ", kit::size_in_words(static_cast<double>(bytes))).c_str());
    return memory;
  }
  void release(void *memory) noexcept override { cudaFreeAsync(memory, stream_.get()); }

  void copy(void *to, const void *from, std::size_t bytes) override {
    const bool from_host = is_on_host(from), to_host = is_on_host(to);
    if (from_host && to_host) {
      std::memcpy(to, from, bytes);
    } else if (from_host) {
      const Upload upload{to, from};
      gpu_.staging.upload({&upload, 1}, bytes, stream_.get());
    } else if (to_host) {
      gpu_.staging.download(to, from, bytes, stream_.get());
    } else {
      check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, static_cast<cudaStream_t>(stream())),
            "copy on the GPU");
    }
  }

  bool overlaps_upload(std::size_t bytes) const override { return Staging::threads_for(bytes) > 1; }

  void upload_during(std::span<const Upload> uploads, std::size_t bytes,
                     const std::function<void()> &work) override {
    if (!copies_)
      check(cudaStreamCreateWithFlags(kit::out(copies_), cudaStreamNonBlocking), "create a stream");
    order(stream_.get(), copies_.get());
    try {
      gpu_.staging.upload(uploads, bytes, copies_.get(), work);
    } catch (...) {
      cudaStreamSynchronize(copies_.get());  // The destinations may be freed next.
      throw;
    }
    order(copies_.get(), stream_.get());
  }

  std::shared_ptr<void> pin(void *memory, std::size_t bytes) override {
    return gpu_.staging.pin(memory, bytes);
  }

  int ordinal() const override { return context_.ordinal(); }
  const void *context() const override { return &context_; }
  bool is_lost() const noexcept override { return !context_.is_alive(); }
  bool is_in_callers_context() const override { return context_.is_callers(); }
  void *stream() const override { return diversion_.value_or(stream_.get()); }
  void divert(std::optional<void *> stream) noexcept override { diversion_ = stream; }
  void synchronise() override { check(cudaStreamSynchronize(stream_.get()), "finish its work"); }

  // The legacy stream itself waits for per-thread default streams, so this covers both kinds.
  void wait_for_caller(int ordinal) override {
    if (ordinal != context_.ordinal() || !context_.is_callers()) {
      const InContext other(Context::of_caller(ordinal));
      check(cudaStreamSynchronize(cudaStreamLegacy), "wait for the default stream");
    }
    order(cudaStreamLegacy, stream_.get());
  }

  void trim() noexcept override {
    // The slack lets small systems come and go without the driver.
    constexpr std::size_t slack = std::size_t{32} << 20;
    std::uint64_t used = 0;
    cudaStreamSynchronize(stream_.get());
    cudaMemPoolGetAttribute(gpu_.pool, cudaMemPoolAttrUsedMemCurrent, &used);
    cudaMemPoolTrimTo(gpu_.pool, used + slack);
  }

  ThreadState enter() const noexcept override { return context_.enter(); }
  void leave(ThreadState before) const noexcept override { Context::leave(before); }

 private:
  /// Makes later work in one stream wait for what the other holds now.
  void order(cudaStream_t earlier, cudaStream_t later) {
    check(cudaEventRecord(event_.get(), earlier), "wait for another stream");
    check(cudaStreamWaitEvent(later, event_.get(), 0), "wait for another stream");
  }

  const Context &context_;
  SharedGpu &gpu_;
  kit::Owned<cudaStream_t, cudaStreamDestroy> stream_, copies_;
  kit::Owned<cudaEvent_t, cudaEventDestroy> event_;
  std::optional<void *> diversion_;
};

__global__ void probe() {}

std::string obstacle() {
  int driver = 0, count = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
    return "no NVIDIA driver is installed; install one, or run on a node with a GPU (nvidia-smi must work "
           "there)";
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) return kit::explain(status);
  if (count == 0) return kit::explain(cudaErrorNoDevice);

  const Context &context = Context::current();
  const InContext there(context);
  cudaFuncAttributes attributes{};
  if (const cudaError_t loaded = cudaFuncGetAttributes(&attributes, probe); loaded != cudaSuccess)
    return kit::explain(loaded);
  int has_pools = 0;
  cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, context.ordinal());
  return has_pools != 0 ? "" : "the GPU does not support memory pools";
}

std::unique_ptr<Runtime> open() {
  const Context &context = Context::current();
  const InContext there(context);
  return std::make_unique<CudaRuntime>(context);
}

std::unique_ptr<Marker> make_marker(int ordinal) { return std::make_unique<CudaMarker>(ordinal); }

void wait_for_gpu(int ordinal) {
  const InContext there(Context::of_caller(ordinal));
  check(cudaDeviceSynchronize(), "finish its work");
}

GpuFacts describe() {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) return {};
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, Context::current_ordinal()), "describe the GPU");
  GpuFacts facts{.bytes = static_cast<Count>(properties.totalGlobalMem)};
  std::memcpy(facts.identity.data(), properties.uuid.bytes, facts.identity.size());
  return facts;
}

bool is_capturing(void *stream) {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(static_cast<cudaStream_t>(stream), &status), "use the stream");
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace
}  // namespace tenon::core

extern "C" TENON_API const tenon::core::CudaModule tenon_cuda_module;
const tenon::core::CudaModule tenon_cuda_module{TENON_VERSION,
                                                tenon::core::obstacle,
                                                tenon::core::open,
                                                tenon::core::make_marker,
                                                tenon::core::is_capturing,
                                                tenon::core::wait_for_gpu,
                                                tenon::core::describe};
