// Implements the primitives of kit/backend/backend.hpp with CUDA.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "kit/abi/host.hpp"
#include "kit/backend/cuda/graph.hpp"
#include "kit/support/tiling.hpp"

namespace tenon::kit {

inline constexpr int team_bits = 5;
inline constexpr Index team_size = 1 << team_bits;
inline constexpr unsigned whole_warp = 0xffffffff;

// These sizes fix the order of every sum, so they are constants and do not depend on the GPU.
inline constexpr int block_size = 256;
// A large GPU runs this many blocks in one wave. A second wave would leave it half idle.
inline constexpr int max_reduction_blocks = 512;
inline constexpr int max_blocks = 1024;

__device__ inline int lane() { return static_cast<int>(threadIdx.x % team_size); }

/// Waits for the whole team, whose members then see each other's stores.
__device__ inline void team_barrier() { __syncwarp(); }

/// Returns the value that lane `source` holds.
template <class T>
__device__ T from_lane(T value, int source) {
  static_assert(sizeof(T) % sizeof(unsigned) == 0);
  unsigned words[sizeof(T) / sizeof(unsigned)];
  memcpy(words, &value, sizeof value);
  for (unsigned &word : words) word = __shfl_sync(whole_warp, word, source);
  memcpy(&value, words, sizeof value);
  return value;
}

/// Sums over each group of `lanes` lanes. The butterfly pattern gives every lane the result.
template <int lanes = team_size, class Sum>
__device__ Sum warp_sum(Sum sum) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) sum = sum + from_lane(sum, lane() ^ distance);
  return sum;
}

/// Returns term(begin) + ... + term(end - 1). The whole team must call it with the same range.
template <class Sum, class Term>
__device__ Sum team_sum(Index begin, Index end, Term term) {
  Sum sum{};
#pragma unroll 4
  for (Count k = Count{begin} + lane(); k < end; k += team_size) sum = sum + term(static_cast<Index>(k));
  return warp_sum(sum);
}

/// Works like team_sum, but each member of the team has a range of its own. The members share the long
/// ranges, so `term` must not depend on which lane calls it.
template <class Sum, class Term>
__device__ Sum range_sum(Index begin, Index end, Term term) {
  const bool is_long = end - begin > 2 * team_size;
  Sum sum{};
  if (!is_long) {
    for (Index k = begin; k < end; ++k) sum = sum + term(k);
  }
  for (unsigned waiting = __ballot_sync(whole_warp, is_long); waiting != 0; waiting &= waiting - 1) {
    const int owner = __ffs(static_cast<int>(waiting)) - 1;
    const Sum shared =
        team_sum<Sum>(__shfl_sync(whole_warp, begin, owner), __shfl_sync(whole_warp, end, owner), term);
    if (lane() == owner) sum = shared;
  }
  return sum;
}

/// Looks into the cache first, because many threads that all go to one place in memory must take turns.
__device__ inline void atomic_max(int &target, int value) {
  if (__ldca(&target) < value) atomicMax(&target, value);
}

__device__ inline void atomic_add(Count &target, Count value) {
  atomicAdd(reinterpret_cast<unsigned long long *>(&target), static_cast<unsigned long long>(value));
}

/// Returns the value before the increment.
__device__ inline Index atomic_increment(Index &target) { return atomicAdd(&target, 1); }

/// Loads data that a kernel touches only once, and leaves the cache to the data that the next kernel needs.
template <class T>
__device__ T load_once(const T &element) {
  return __ldcs(&element);
}

template <class T>
__device__ void store_once(T &element, T value) {
  __stcs(&element, value);
}

template <class Real>
__device__ Complex<Real> load_once(const Complex<Real> &element) {
  return {load_once(element.re), load_once(element.im)};
}

template <class Real>
__device__ void store_once(Complex<Real> &element, Complex<Real> value) {
  store_once(element.re, value.re);
  store_once(element.im, value.im);
}

/// A kernel may have 64 registers for each thread, or only 32 so that twice as many threads run at once.
enum class Registers { many = 1, few = 2 };

namespace detail {

/// Waits for the previous kernel, and returns whether the loop has stopped. Every kernel must call it first,
/// because it may be launched before the previous one has ended.
__device__ inline bool wait_then_check(const int *stop_flag) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  return stop_flag != nullptr && *stop_flag != 0;
}

/// Returns the sum over the block's threads in thread 0.
template <class Sum>
__device__ Sum block_sum(Sum sum) {
  constexpr int warps = block_size / team_size;
  alignas(16) __shared__ unsigned char storage[warps * sizeof(Sum)];
  Sum *const of_warp = reinterpret_cast<Sum *>(storage);
  sum = warp_sum(sum);
  if (lane() == 0) of_warp[threadIdx.x / team_size] = sum;
  __syncthreads();
  if (threadIdx.x < team_size) sum = warp_sum<warps>(of_warp[threadIdx.x % warps]);
  return sum;
}

struct ReductionSpace {
  static constexpr std::size_t largest_sum = 96;
  alignas(16) unsigned char partials[max_reduction_blocks * largest_sum];
  alignas(16) unsigned char result[largest_sum];
  unsigned finished_blocks, tickets;
};

// This kernel runs backwards and reductions run forwards, so each starts on what the other has just left in
// the cache.
template <class Body>
__global__ void __launch_bounds__(block_size) for_each_kernel(const int *stop_flag, Count count, Body body) {
  if (wait_then_check(stop_flag)) return;
  for (Count block = divide_up(count, block_size) - 1 - blockIdx.x; block >= 0; block -= gridDim.x) {
    const Count i = block * block_size + threadIdx.x;
    if (i < count) body(static_cast<Index>(i));
  }
}

inline constexpr unsigned widest_block = 1024;

/// Returns how many of the widest blocks a multiprocessor is to run at once. Only some GPUs have room for
/// two.
constexpr int resident_blocks([[maybe_unused]] Registers registers) {
#if __CUDA_ARCH__ == 700 || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
  return static_cast<int>(registers);
#else
  return 1;
#endif
}

template <class Body, Registers registers>
__global__ void __launch_bounds__(widest_block, resident_blocks(registers))
    tiled_kernel(const int *stop_flag, unsigned count, unsigned tile, unsigned layers,
                 const __grid_constant__ Body body) {
  if (wait_then_check(stop_flag)) return;
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  const unsigned position = layers == 1 ? blockIdx.x : blockIdx.x / layers,
                 layer = blockIdx.x - position * layers;
  const unsigned end = min(count, (position + 1) * tile);
  for (unsigned i = position * tile + threadIdx.x; i < end; i += blockDim.x)
    body(static_cast<Index>(i), static_cast<Index>(layer));
}

inline constexpr unsigned small_block = 64;

// Only a running warp draws a ticket, so the lowest unfinished team never waits for a warp that has not
// started. Each warp draws one ticket too many, which wraps the counter round to 0.
template <class Body>
__global__ void __launch_bounds__(small_block)
    in_order_kernel(const int *stop_flag, unsigned teams, unsigned *tickets,
                    const __grid_constant__ Body body) {
  if (wait_then_check(stop_flag)) return;
  const unsigned last = teams + gridDim.x * (small_block / team_size) - 1;
  for (;;) {
    const unsigned ticket = __shfl_sync(whole_warp, lane() == 0 ? atomicInc(tickets, last) : 0, 0);
    if (ticket >= teams) return;
    body(static_cast<Index>(ticket));
  }
}

// One launch is enough: each block stores a partial sum, and the last to finish adds them in block order.
template <class Sum, class Term, class Finish>
__global__ void __launch_bounds__(block_size, 4)
    reduce_kernel(const int *stop_flag, Count count, Term term, Finish finish, ReductionSpace *space) {
  if (wait_then_check(stop_flag)) return;
  Sum sum{};
  const unsigned stride = gridDim.x * block_size;
  for (unsigned i = blockIdx.x * block_size + threadIdx.x; i < count; i += stride) {
    sum = sum + term(static_cast<Index>(i));
  }
  sum = block_sum(sum);

  Sum *const partials = reinterpret_cast<Sum *>(space->partials);
  bool is_last = false;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = sum;
    __threadfence();
    // The last block wraps the counter round to 0.
    is_last = atomicInc(&space->finished_blocks, gridDim.x - 1) == gridDim.x - 1;
    if (is_last) __threadfence();
  }
  if (!__syncthreads_or(is_last)) return;

  sum = Sum{};
#pragma unroll 4
  for (unsigned block = threadIdx.x; block < gridDim.x; block += block_size) sum = sum + partials[block];
  sum = block_sum(sum);
  if (threadIdx.x == 0) finish(sum);
}

template <class>
__global__ void probe() {}

template <class Sum>
struct Store {
  Sum *to;
  __device__ void operator()(Sum sum) const { *to = sum; }
};

}  // namespace detail

class Backend : public Host {
 public:
  explicit Backend(const Host &host) : Host(host), space_(host, 1) {
    kit::check(cudaMemsetAsync(space_.data(), 0, space_.bytes(), stream()), "clear memory");
    int gpu = 0;
    kit::check(cudaGetDevice(&gpu), "find the current GPU");
    kit::check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, gpu),
               "describe the GPU");
    can_launch_early_ = kernels_can_wait();
  }

  cudaStream_t stream() const { return static_cast<cudaStream_t>(table().stream(context())); }

  /// From now on, each kernel is launched while the previous one in the stream is still ending.
  void overlap_launches() { overlaps_launches_ = can_launch_early_; }
  LoopState loop() const { return loop_; }

  /// Only the CPU back end uses the grain.
  static constexpr Count default_grain = 0;

  template <class Body>
  void for_each(Count count, Body body, Count /*grain*/ = 0) {
    if (count > 0)
      launch(detail::for_each_kernel<Body>, blocks_for(count, max_blocks), block_size, count, body);
  }

  // Small blocks start and end fastest, and a block's second round finds its neighbour's data in L1.
  // Scattered gathers, however, hit L1 only if a whole multiprocessor works on one stretch of indices. They
  // get wide blocks, and each multiprocessor gets the same number of stretches.
  template <Registers registers = Registers::many, class Body>
  void for_each_tiled(Count count, Tiling tiling, const Body &body) {
    constexpr Count small_block = detail::small_block, longest_stretch = 16384;
    if (count == 0) return;
    Count threads = small_block, tile = small_block;
    if (count >= Count{multiprocessors_} * detail::widest_block) {
      const Count stretches = static_cast<int>(registers) * Count{multiprocessors_} *
                              divide_up(count, multiprocessors_ * longest_stretch);
      threads = tiling.scattered ? detail::widest_block : small_block;
      tile = tiling.scattered ? divide_up(count, stretches * team_size) * team_size : 2 * small_block;
    }
    launch(detail::tiled_kernel<Body, registers>, divide_up(count, tile) * tiling.layers, threads,
           static_cast<unsigned>(count), static_cast<unsigned>(tile), static_cast<unsigned>(tiling.layers),
           body);
  }

  template <class Body>
  void for_each_in_order(Count teams, Count window, const Body &body) {
    constexpr Count teams_per_block = detail::small_block / team_size, most_resident_blocks = 32;
    if (teams == 0) return;
    const Count blocks = std::min(divide_up(std::min(teams, window), teams_per_block),
                                  most_resident_blocks * multiprocessors_);
    launch(detail::in_order_kernel<Body>, blocks, detail::small_block, static_cast<unsigned>(teams),
           &space_.data()->tickets, body);
  }

  template <class Sum, class Term, class Finish>
  void reduce(Count count, Term term, Finish finish, Count /*grain*/ = 0) {
    static_assert(sizeof(Sum) <= detail::ReductionSpace::largest_sum);
    launch(detail::reduce_kernel<Sum, Term, Finish>, blocks_for(count, max_reduction_blocks), block_size,
           count, term, finish, space_.data());
  }

  template <class Sum, class Term>
  Sum total(Count count, Term term) {
    Sum *const result = reinterpret_cast<Sum *>(space_.data()->result);
    reduce<Sum>(count, term, detail::Store<Sum>{result});
    return read(result);
  }

 private:
  friend class InLoop;
  friend class Group;
  friend class Scratch;

  // An early launch (programmatic dependent launch) needs code compiled for Hopper or later. It has been
  // tried in a WHILE node only from CUDA 13 on.
  static bool kernels_can_wait() {
    cudaFuncAttributes compiled{};
    kit::check(cudaFuncGetAttributes(&compiled, detail::probe<void>), "load a kernel");
    return CUDART_VERSION >= 13000 && compiled.ptxVersion >= 90;
  }

  static Count blocks_for(Count count, Count most) {
    return std::clamp<Count>(divide_up(count, block_size), 1, most);
  }

  template <class... Arguments>
  void launch(void (*kernel)(const int *, Arguments...), Count blocks, Count threads,
              const Arguments &...arguments) {
    launch_with_shared(0, kernel, blocks, threads, arguments...);
  }

  template <class... Arguments>
  void launch_with_shared(unsigned bytes, void (*kernel)(const int *, Arguments...), Count blocks,
                          Count threads, const Arguments &...arguments) {
    std::array<void *, 1 + sizeof...(arguments)> addresses{
        static_cast<void *>(&loop_.stop_flag), const_cast<void *>(static_cast<const void *>(&arguments))...};
    void *const function = reinterpret_cast<void *>(kernel);
    const auto grid = static_cast<unsigned>(blocks), block = static_cast<unsigned>(threads);
    // An early launch saves a tenth of the time of a small iteration.
    if (loop_.recording)
      return add_kernel(*loop_.recording, function, grid, block, bytes, addresses.data(), can_launch_early_);
    cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization, {}, {}};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t shape{grid, block, bytes, stream(), &early, overlaps_launches_ ? 1U : 0U};
    kit::check(cudaLaunchKernelExC(&shape, function, addresses.data()), "launch a kernel");
  }

  Buffer<detail::ReductionSpace> space_;
  int multiprocessors_ = 0;
  bool can_launch_early_ = false, overlaps_launches_ = false;
  LoopState loop_;
};

}  // namespace tenon::kit
