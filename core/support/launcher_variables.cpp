#include "core/support/launcher_variables.hpp"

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
  const char *rank, *ranks;  // These variables give the local rank and the number of ranks on this node.
};

// Slurm comes last, since an mpiexec inside a job inherits its variables.
constexpr std::array<Launcher, 5> launchers{{{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                                             {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
                                             {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
                                             {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
                                             {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"}}};

const Launcher *launcher() noexcept {
  const auto *const found = std::ranges::find_if(
      launchers, [](Launcher each) { return number_in_environment(each.rank).has_value(); });
  return found == launchers.end() ? nullptr : found;
}

/// Counts the cores that the job may use. A thread that asks for all is given just these, whatever it was
/// bound to.
int cores_of_job() noexcept {
  cpu_set_t own, allowed;
  if (sched_getaffinity(0, sizeof own, &own) != 0) return omp_get_num_procs();
  std::memset(&allowed, 0xff, sizeof allowed);
  sched_setaffinity(0, sizeof allowed, &allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  sched_setaffinity(0, sizeof own, &own);
  return CPU_COUNT(&allowed);
}

}  // namespace

std::optional<int> number_in_environment(const char *variable) noexcept {
  const char *const words = secure_getenv(variable);
  int number = -1;
  if (words) std::from_chars(words, words + std::strlen(words), number);
  return number >= 0 ? std::optional(number) : std::nullopt;
}

std::optional<int> local_rank() noexcept {
  return launcher() ? number_in_environment(launcher()->rank) : std::nullopt;
}

int local_ranks() noexcept { return launcher() ? number_in_environment(launcher()->ranks).value_or(1) : 1; }

int share_of_cores() noexcept {
  const int ranks = local_ranks();
  return ranks < 2 || secure_getenv("OMP_NUM_THREADS") ? 0 : std::max(1, cores_of_job() / ranks);
}

}  // namespace tenon::core
