#include "core/device/launch.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>

namespace tenon::core {
namespace {

struct Launcher {
  const char *rank, *ranks;  // its variables for this node
};

// Slurm comes last, since an mpiexec inside a job inherits its variables.
constexpr std::array<Launcher, 5> launchers{{{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                                             {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
                                             {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
                                             {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
                                             {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"}}};

/// The number that it starts with. Of Slurm's "8(x3),7" that is the fullest node's.
std::optional<int> number_in(const char *variable) noexcept {
  const char *const words = secure_getenv(variable);
  int number = -1;
  if (words) std::from_chars(words, words + std::strlen(words), number);
  return number >= 0 ? std::optional(number) : std::nullopt;
}

const Launcher *launcher() noexcept {
  const auto *const found =
      std::ranges::find_if(launchers, [](Launcher each) { return number_in(each.rank).has_value(); });
  return found == launchers.end() ? nullptr : found;
}

/// Those that the job may use. A thread that asks for all is given just these, whatever it was bound to.
int cores_of_job() noexcept {
  cpu_set_t own, allowed;
  if (sched_getaffinity(0, sizeof own, &own) != 0) return omp_get_num_procs();
  std::memset(&allowed, 0xff, sizeof allowed);
  sched_setaffinity(0, sizeof allowed, &allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  sched_setaffinity(0, sizeof own, &own);
  return CPU_COUNT(&allowed);
}

/// 0 for no limit.
int most_threads() noexcept {
  const int ranks = launcher() ? number_in(launcher()->ranks).value_or(1) : 1;
  return ranks < 2 || secure_getenv("OMP_NUM_THREADS") ? 0 : std::max(1, cores_of_job() / ranks);
}

}  // namespace

std::optional<int> local_rank() noexcept { return launcher() ? number_in(launcher()->rank) : std::nullopt; }

OwnCores::OwnCores() noexcept {
  static const int most = most_threads(), unless_chosen = most > 0 ? omp_get_num_procs() : 0;
  if (most == 0 || most >= unless_chosen || omp_get_max_threads() != unless_chosen) return;
  threads_before_ = unless_chosen;
  omp_set_num_threads(most);
}

OwnCores::~OwnCores() {
  if (threads_before_ > 0) omp_set_num_threads(threads_before_);
}

}  // namespace tenon::core
