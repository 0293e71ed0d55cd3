// Keeps each call of a library, and of its BLAS, on the calling thread. A threaded BLAS sums in an order that
// follows from the number of threads, and its workers do not have the caller's floating-point environment.
// Tenon instead divides the work into tasks that follow from the matrix alone, and gives those to a team of
// its own.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>

#include "kit/support/floating_point.hpp"
#include "kit/support/index.hpp"

namespace tenon::suitesparse {

/// The limit holds while this object lives, and the caller's settings then return.
class OneThread {
 public:
  OneThread();
  OneThread(const OneThread &) = delete;
  OneThread &operator=(const OneThread &) = delete;
  ~OneThread();

  /// Tells whether any thread holds a OneThread.
  static bool is_in_use();
  /// Returns the one that this thread holds, or null.
  static const OneThread *of_this_thread();

  /// Calls work() on this thread, in a team whose others run the tasks that it makes. It must not throw.
  template <class Work>
  void with_team(bool is_worthwhile, Work work) const {
    const int threads = is_worthwhile ? most_threads() : 1;
    omp_set_max_active_levels(openmp_levels_);
#pragma omp parallel num_threads(threads)
    {
      const kit::DefaultFloatingPoint environment;
      // If another thread makes tasks with dependences, GCC's OpenMP may leak its table of those.
      if (omp_get_thread_num() == 0) work();
#pragma omp barrier
    }
    omp_set_max_active_levels(0);
  }

  /// Returns the size of the largest team.
  int most_threads() const { return most_threads_; }

 private:
  int openmp_threads_, openmp_levels_, most_threads_;
};

/// Calls body(i) for each i below `count`, on those threads of the team that are idle.
template <class Body>
void share_out(kit::Index count, const Body &body) {
  std::atomic<kit::Index> next = 0;
  const auto take_turns = [&] {
    for (kit::Index i = next++; i < count; i = next++) body(i);
  };
  const int helpers = std::min(count, omp_get_num_threads()) - 1;
  if (helpers <= 0) return take_turns();
  for (int helper = 0; helper < helpers; ++helper) {
#pragma omp task shared(take_turns)
    take_turns();
  }
  take_turns();
#pragma omp taskwait
}

}  // namespace tenon::suitesparse
