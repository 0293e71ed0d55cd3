#include "core/support/thread_limit.hpp"

#include <omp.h>
#include <pthread.h>
#include <sys/stat.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "core/support/launcher_variables.hpp"
#include "kit/support/address_space.hpp"
#include "kit/support/error.hpp"

namespace tenon::core {
namespace {

// A forked child has only the thread that forked. GCC's OpenMP does not notice, and would wait for ever for
// that thread's old team. Threads that the child starts get new teams.
thread_local bool had_company_at_fork = false, has_lost_its_team = false;

void before_fork() {
  struct stat threads{};  // A folder has two links, and one more for each folder in it.
  had_company_at_fork = stat("/proc/self/task", &threads) != 0 || threads.st_nlink != 3;
}
void in_child() { has_lost_its_team = has_lost_its_team || had_company_at_fork; }
[[maybe_unused]] const int watches_for_forks = pthread_atfork(before_fork, nullptr, in_child);

/// OpenMP ends the process if a thread's stack cannot be mapped, so the stacks get a quarter of the room.
int threads_that_fit() noexcept {
  double threads = 1;
  kit::status_of([&] { threads += kit::free_address_space() / 4 / kit::thread_stack_bytes(); },
                 [](int status, const char *) { return status; });
  return static_cast<int>(std::clamp<double>(threads, 1, std::numeric_limits<int>::max()));
}

int most_threads_possible() noexcept {
  static const int fitting = threads_that_fit();
  return has_lost_its_team ? 1 : fitting;
}

thread_local std::optional<cpu_set_t> own_cores;  // A thread that has been moved returns to these.

}  // namespace

ThreadLimit::ThreadLimit() noexcept {
  static const int share = share_of_cores(), unless_chosen = share > 0 ? omp_get_num_procs() : 0;
  const int wanted = omp_get_max_threads();
  const int allowed =
      std::min(wanted == unless_chosen ? std::min(share, wanted) : wanted, most_threads_possible());
  if (allowed == wanted) return;
  threads_before_ = wanted;
  omp_set_num_threads(allowed);
}

ThreadLimit::~ThreadLimit() {
  if (threads_before_ > 0) omp_set_num_threads(threads_before_);
}

Cores Cores::of_this_thread() noexcept {
  Cores own{.threads = omp_get_max_threads()};
  sched_getaffinity(0, sizeof own.set, &own.set);
  return own;
}

Cores &Cores::operator+=(const Cores &more) noexcept {
  CPU_OR(&set, &set, &more.set);
  threads += more.threads;
  return *this;
}

int Cores::usable() const noexcept { return std::max(std::min(threads, CPU_COUNT(&set)), 1); }

BorrowedCores::BorrowedCores(const Cores &cores, int most_threads) noexcept
    : before_(Cores::of_this_thread()) {
  const int threads = std::min({cores.usable(), most_threads, most_threads_possible()});
  if (threads <= before_.threads) return;
  omp_set_num_threads(threads);
  is_moved_ = !CPU_EQUAL(&cores.set, &before_.set);
  if (!is_moved_) return;
  // A new thread starts on the cores of this one, which are busy, so this one moves first.
  sched_setaffinity(0, sizeof cores.set, &cores.set);
#pragma omp parallel
  if (const cpu_set_t now = Cores::of_this_thread().set; !CPU_EQUAL(&now, &cores.set)) {
    own_cores = now;
    sched_setaffinity(0, sizeof cores.set, &cores.set);
  }
}

BorrowedCores::~BorrowedCores() {
#pragma omp parallel if (is_moved_)
  if (is_moved_) {
    const cpu_set_t own = std::exchange(own_cores, std::nullopt).value_or(before_.set);
    sched_setaffinity(0, sizeof own, &own);
  }
  omp_set_num_threads(before_.threads);
}

}  // namespace tenon::core
