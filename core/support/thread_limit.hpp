// ThreadLimit bounds the number of OpenMP threads that a call may use. No result depends on their number.
#pragma once

#include <sched.h>

namespace tenon::core {

/// While it lives, this thread's teams keep to the rank's share of the cores, unless the caller has chosen
/// their size. In any case they are no larger than OpenMP can start without hanging or ending the process.
class ThreadLimit {
 public:
  ThreadLimit() noexcept;
  ThreadLimit(const ThreadLimit &) = delete;
  ThreadLimit &operator=(const ThreadLimit &) = delete;
  ~ThreadLimit();

 private:
  int threads_before_ = 0;  // 0 means that the number is unchanged.
};

/// Holds the cores that some threads are bound to, and how many threads their owners would run on them.
struct Cores {
  cpu_set_t set{};
  int threads = 0;

  static Cores of_this_thread() noexcept;
  Cores &operator+=(const Cores &more) noexcept;
  int usable() const noexcept;
};

/// While it lives, this thread and its teams run on those cores, whose owners must be idle.
class BorrowedCores {
 public:
  BorrowedCores(const Cores &cores, int most_threads) noexcept;
  BorrowedCores(const BorrowedCores &) = delete;
  BorrowedCores &operator=(const BorrowedCores &) = delete;
  ~BorrowedCores();

 private:
  Cores before_;
  bool is_moved_ = false;
};

}  // namespace tenon::core
