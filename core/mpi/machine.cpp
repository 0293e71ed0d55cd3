#include "core/mpi/machine.hpp"

#include <algorithm>

#include "core/device/gpu.hpp"
#include "core/support/launcher_variables.hpp"
#include "core/support/thread_limit.hpp"
#include "kit/support/address_space.hpp"
#include "kit/support/free_memory.hpp"

namespace tenon::core {

Machine Machine::of(Ranks &ranks, GpuSurvey survey) {
  struct Neighbour {
    int rank;
    Cores cores;
    GpuFacts gpu;
  };
  const bool looks = survey == GpuSurvey::all_ranks || (survey == GpuSurvey::first_rank && ranks.rank() == 0);
  const Neighbour own{ranks.rank(), Cores::of_this_thread(), looks ? describe_gpu() : GpuFacts{}};
  const std::unique_ptr<Communicator> node = ranks.agreed(ranks.communicator()).split_by_node();

  const int most = number_in_environment("TENON_RANKS_PER_LEADER").value_or(0);
  const bool has_gpu = survey == GpuSurvey::all_ranks && own.gpu.bytes > 0;
  Cores cores;
  int leader = own.rank, earlier = 0;
  for (const Neighbour &other : ranks.of_each(*node, own)) {
    cores += other.cores;
    if (other.rank > own.rank || (has_gpu ? other.gpu.identity != own.gpu.identity : most == 0)) continue;
    if (most == 0 ? earlier == 0 : earlier % most == 0) leader = other.rank;
    ++earlier;
  }

  Machine machine{.survey = survey,
                  .ranks = ranks.size(),
                  .nodes = ranks.total(node->rank() == 0 ? 1 : 0),
                  .ranks_on_node = node->size(),
                  .cores_on_node = cores.usable(),
                  .bytes_on_gpu = static_cast<double>(own.gpu.bytes),
                  .groups = ranks.total(leader == own.rank ? 1 : 0)};
  if (own.rank == 0)
    machine.bytes_on_node =
        std::min({kit::room_in_machine(), kit::room_in_control_groups(), kit::free_address_space()});
  ranks.agreed(ranks.communicator()).broadcast(&machine, sizeof machine, 0);
  machine.own_leader = leader;
  return machine;
}

}  // namespace tenon::core
