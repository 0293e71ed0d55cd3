#include "core/device/cuda_staging.hpp"

#include <omp.h>

#include <algorithm>
#include <cstring>
#include <exception>

namespace tenon::core {
namespace {

using kit::check;

constexpr std::size_t slot_bytes = std::size_t{2} << 20;
constexpr int most_threads = Runtime::most_copying_threads;

/// Nothing overlaps the first and the last piece of a copy, so a short copy goes in smaller ones.
std::size_t piece_bytes(std::size_t bytes) {
  return bytes > 2 * slot_bytes * most_threads ? slot_bytes : slot_bytes / 2;
}

}  // namespace

std::shared_ptr<void> Staging::pin(void *memory, std::size_t bytes) {
  if (cudaHostRegister(memory, bytes, cudaHostRegisterDefault) != cudaSuccess) {
    cudaGetLastError();
    return nullptr;
  }
  const auto start = reinterpret_cast<std::uintptr_t>(memory), end = start + bytes;
  std::shared_ptr<void> pin(memory, [this, end](void *pinned) {
    if (context_.is_alive()) {
      const InContext ours(context_);
      cudaHostUnregister(pinned);
    }
    const std::lock_guard lock(mutex_);
    pinned_.erase(end);
  });
  const std::lock_guard lock(mutex_);
  pinned_.emplace(end, start);
  return pin;
}

bool Staging::is_pinned(const void *memory, std::size_t bytes) {
  const auto start = reinterpret_cast<std::uintptr_t>(memory);
  const std::lock_guard lock(mutex_);
  const auto range = pinned_.lower_bound(start + bytes);
  return range != pinned_.end() && range->second <= start;
}

std::unique_ptr<Staging::Lane> Staging::borrow() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) {
    idle_.reserve(lanes_made_ + 1);  // give_back() then cannot fail.
    auto lane = std::make_unique<Lane>();
    for (Slot &slot : *lane) {
      const cudaError_t pinned = cudaMallocHost(kit::out(slot.memory), slot_bytes);
      if (pinned == cudaErrorMemoryAllocation) {  // The host has run out, but check() would blame the GPU.
        cudaGetLastError();
        throw std::bad_alloc();
      }
      check(pinned, "pin a staging buffer");
      check(cudaEventCreateWithFlags(kit::out(slot.in_use_until), cudaEventDisableTiming), "create an event");
    }
    ++lanes_made_;
    return lane;
  }
  auto lane = std::move(idle_.back());
  idle_.pop_back();
  return lane;
}

void Staging::give_back(std::unique_ptr<Lane> lane) noexcept {
  const std::lock_guard lock(mutex_);
  if (lane) idle_.push_back(std::move(lane));
}

int Staging::threads_for(std::size_t bytes) {
  const auto wanted = std::clamp<std::size_t>(bytes / piece_bytes(bytes), 1, most_threads);
  return std::min(static_cast<int>(wanted), omp_get_max_threads());
}

/// Divides the bytes among threads, each of which calls transfer(lane, begin, end). The team has the same
/// size with other work as without, because OpenMP ends the threads that a smaller team leaves over.
template <class Transfer>
void Staging::in_parallel(std::size_t bytes, Transfer transfer, const std::function<void()> &work) {
  const int threads = threads_for(bytes), parts = std::max(threads - (work ? 1 : 0), 1);
  std::array<std::unique_ptr<Lane>, most_threads> lanes;
  std::array<std::exception_ptr, most_threads + 1> failures;
  const auto attempt = [&](int part, const auto &step) {
    try {
      step();
    } catch (...) {
      failures[part] = std::current_exception();
    }
  };
  const auto boundary = [&](int part) { return part == parts ? bytes : bytes / parts / 4096 * 4096 * part; };

  // All lanes are borrowed first, so that the number of buffers made does not depend on timing.
  for (int part = 0; part < parts; ++part) attempt(part, [&] { lanes[part] = borrow(); });
#pragma omp parallel num_threads(threads) if (threads > 1)
  {
    if (work && omp_get_thread_num() == 0) attempt(most_threads, work);
    // The parts go to the last threads first, so that the calling one is spared if the team is complete.
    const int team = omp_get_num_threads();
    for (int part = team - 1 - omp_get_thread_num(); part < parts; part += team) {
      if (!lanes[part]) continue;
      const InContext ours(context_);  // The thread may be one of the caller's.
      attempt(part, [&] { transfer(*lanes[part], boundary(part), boundary(part + 1)); });
    }
  }
  for (auto &lane : lanes) give_back(std::move(lane));
  for (const std::exception_ptr &failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void Staging::upload(std::span<const Upload> uploads, std::size_t bytes, cudaStream_t stream,
                     const std::function<void()> &work) {
  if (std::ranges::all_of(uploads, [&](const Upload &one) { return is_pinned(one.from, bytes); })) {
    for (const auto &[to, from] : uploads)
      check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream), "copy to the GPU");
    if (work) work();
    return check(cudaStreamSynchronize(stream), "finish a copy");
  }
  const std::size_t piece = piece_bytes(bytes);
  const auto transfer = [&](Lane &lane, std::size_t begin, std::size_t end) {
    for (const auto &[to, from] : uploads) {
      for (std::size_t at = begin; at < end; at += piece, std::swap(lane[0], lane[1])) {
        const std::size_t length = std::min(piece, end - at);
        check(cudaEventSynchronize(lane[0].in_use_until.get()), "finish a copy");
        std::memcpy(lane[0].memory.get(), static_cast<const std::byte *>(from) + at, length);
        check(cudaMemcpyAsync(static_cast<std::byte *>(to) + at, lane[0].memory.get(), length,
                              cudaMemcpyHostToDevice, stream),
              "copy to the GPU");
        check(cudaEventRecord(lane[0].in_use_until.get(), stream), "copy to the GPU");
      }
    }
  };
  in_parallel(bytes, transfer, work);
}

void Staging::download(void *to, const void *from, std::size_t bytes, cudaStream_t stream) {
  if (is_pinned(to, bytes)) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream), "copy from the GPU");
    return check(cudaStreamSynchronize(stream), "finish its work");
  }
  const std::size_t piece = piece_bytes(bytes);
  in_parallel(bytes, [&](Lane &lane, std::size_t begin, std::size_t end) {
    const auto request = [&](Slot &slot, std::size_t at) {
      if (at >= end) return;
      check(cudaEventSynchronize(slot.in_use_until.get()), "finish a copy");
      check(cudaMemcpyAsync(slot.memory.get(), static_cast<const std::byte *>(from) + at,
                            std::min(piece, end - at), cudaMemcpyDeviceToHost, stream),
            "copy from the GPU");
      check(cudaEventRecord(slot.in_use_until.get(), stream), "copy from the GPU");
    };
    request(lane[0], begin);
    for (std::size_t at = begin; at < end; at += piece, std::swap(lane[0], lane[1])) {
      request(lane[1], at + piece);
      check(cudaEventSynchronize(lane[0].in_use_until.get()), "finish its work");
      std::memcpy(static_cast<std::byte *>(to) + at, lane[0].memory.get(), std::min(piece, end - at));
    }
  });
}

}  // namespace tenon::core
