// A launcher such as mpiexec or srun tells each process its share of the node through environment variables.
#pragma once

#include <optional>

namespace tenon::core {

/// Returns the number that the variable starts with. In Slurm's "8(x3),7" that is the fullest node's.
std::optional<int> number_in_environment(const char *variable) noexcept;

/// Returns this process's place among the ranks on its node.
std::optional<int> local_rank() noexcept;
/// Returns the number of ranks on this node, which is 1 without a launcher.
int local_ranks() noexcept;

/// Returns the most threads that keep to the rank's share of the cores, or 0 if there is no such limit.
int share_of_cores() noexcept;

}  // namespace tenon::core
