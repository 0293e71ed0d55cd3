// An Arrangement says which ranks solve a system that is spread over MPI ranks. The key `placement` chooses
// it.
#pragma once

#include <span>

#include "core/config/solver_spec.hpp"
#include "core/mpi/machine.hpp"

namespace tenon::core {

struct Arrangement {
  /// One leader solves with Tenon's own components. Otherwise hypre runs on the leaders.
  bool gathers = false;
  int leaders = 0;
  int own_leader = 0;
  std::string reason{};

  bool is_like(const Arrangement &other) const {
    return gathers == other.gathers && leaders == other.leaders;
  }
};

/// Describes a system over ranks. Each member is the same on all of them.
struct RankedSystem {
  std::span<const SolverSpec> solvers;
  Count rows, entries;
  bool caller_uses_gpu;
  /// Unless they are null, these name something that hypre does not take. The system holds the first now, and
  /// an earlier call has asked for the second.
  const char *needs_gather, *has_gathered_for;
};

/// Returns whose GPUs arrange() must know of.
GpuSurvey survey_for(const RankedSystem &system);
/// Throws if the system must be distributed, and cannot be.
Arrangement arrange(const RankedSystem &system, const Machine &machine);

}  // namespace tenon::core
