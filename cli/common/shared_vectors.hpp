// Provides the shared memory through which a child process hands vectors to its parent.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <complex>
#include <new>
#include <span>

namespace tenon::cli {

class SharedVectors {
 public:
  using Number = std::complex<double>;

  /// The memory must be mapped before the child is forked.
  explicit SharedVectors(std::size_t count)
      : count_(count),
        memory_(mmap(nullptr, bytes(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) {
    if (memory_ == MAP_FAILED) throw std::bad_alloc();
  }
  SharedVectors(const SharedVectors &) = delete;
  SharedVectors &operator=(const SharedVectors &) = delete;
  ~SharedVectors() { munmap(memory_, bytes()); }

  std::span<Number> numbers() const { return {static_cast<Number *>(memory_), count_}; }

 private:
  std::size_t bytes() const { return std::max<std::size_t>(count_, 1) * sizeof(Number); }

  std::size_t count_;
  void *memory_;
};

}  // namespace tenon::cli
