// A Machine describes the nodes and the GPUs that the ranks of a system run on.
#pragma once

#include "core/mpi/ranks.hpp"

namespace tenon::core {

/// Says whose GPU is looked for. A rank that looks starts the driver.
enum class GpuSurvey { none, first_rank, all_ranks };

struct Machine {
  GpuSurvey survey = GpuSurvey::none;
  int ranks = 1, nodes = 1;
  // These describe the node of rank 0, which leads a gathered system.
  int ranks_on_node = 1, cores_on_node = 1;
  double bytes_on_node = 0;  // Rank 0 could still get so many when the first pattern came.
  double bytes_on_gpu = 0;
  /// The ranks that share a GPU form a group, as far as $TENON_RANKS_PER_LEADER allows. Any other rank is a
  /// group by itself.
  int groups = 1;
  int own_leader = 0;  // All other members are the same on every rank.

  /// All ranks call it together.
  static Machine of(Ranks &ranks, GpuSurvey survey);
};

}  // namespace tenon::core
