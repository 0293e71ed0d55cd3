#include "plugins/direct/suitesparse/one_thread.hpp"

#include <dlfcn.h>
#include <sys/resource.h>

#include <atomic>
#include <mutex>

namespace tenon::suitesparse {
namespace {

std::atomic<int> threads_in_libraries = 0;
thread_local const OneThread *held = nullptr;

/// Looks a symbol up only among this plugin's own libraries, since the program may have another OpenBLAS.
template <class Function>
Function *find(const char *name) noexcept {
  Dl_info plugin{};
  dladdr(&threads_in_libraries, &plugin);
  return reinterpret_cast<Function *>(dlsym(dlopen(plugin.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name));
}

/// Controls the builds of OpenBLAS that ignore OpenMP's settings.
class OpenBlas {
 public:
  static OpenBlas &loaded() {
    static OpenBlas blas;
    return blas;
  }

  bool takes_several_callers() const { return build_ != Build::sequential; }

  void enter() {
    if (build_ == Build::sequential) mutex_.lock();  // Its buffers may have no locks of their own.
    if (build_ != Build::own_threads) return;
    const std::lock_guard lock(mutex_);
    if (users_++ > 0) return;
    callers_threads_ = get_threads_();
    set_threads_(1);
  }

  void leave() {
    if (build_ == Build::sequential) mutex_.unlock();
    if (build_ != Build::own_threads) return;
    const std::lock_guard lock(mutex_);
    if (--users_ == 0) set_threads_(callers_threads_);
  }

 private:
  enum class Build { sequential, own_threads, other };

  OpenBlas() {
    const auto parallel = find<int()>("openblas_get_parallel");
    if (!parallel || !get_threads_ || !set_threads_) return;
    if (parallel() == 0) build_ = Build::sequential;
    if (parallel() == 1) build_ = Build::own_threads;
  }

  int (*get_threads_)() = find<int()>("openblas_get_num_threads");
  void (*set_threads_)(int) = find<void(int)>("openblas_set_num_threads");
  Build build_ = Build::other;
  std::mutex mutex_;
  int users_ = 0, callers_threads_ = 1;  // The number of threads is one setting for the whole process.
};

/// OpenBLAS maps a large buffer for each thread inside it. It hangs if there is no room for one, and its
/// usual builds have places for no more than 128.
int most_threads_in_blas() {
  rlimit addresses{};
  getrlimit(RLIMIT_AS, &addresses);
  if (addresses.rlim_cur != RLIM_INFINITY || !OpenBlas::loaded().takes_several_callers()) return 1;
  return std::max(64 / (threads_in_libraries + 1), 1);
}

}  // namespace

OneThread::OneThread()
    : openmp_threads_(omp_get_max_threads()),
      openmp_levels_(omp_get_max_active_levels()),
      most_threads_(std::min(openmp_threads_, most_threads_in_blas())) {
  OpenBlas::loaded().enter();
  ++threads_in_libraries;
  held = this;
  omp_set_num_threads(1);
  omp_set_max_active_levels(0);  // CHOLMOD's loops ask for four threads explicitly.
}

OneThread::~OneThread() {
  omp_set_max_active_levels(openmp_levels_);
  omp_set_num_threads(openmp_threads_);
  held = nullptr;
  --threads_in_libraries;
  OpenBlas::loaded().leave();
}

bool OneThread::is_in_use() { return threads_in_libraries > 0; }

const OneThread *OneThread::of_this_thread() { return held; }

}  // namespace tenon::suitesparse
