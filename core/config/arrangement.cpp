#include "core/config/arrangement.hpp"

#include <algorithm>
#include <cmath>

#include "core/plugins/catalog.hpp"

namespace tenon::core {
namespace {

/// Returns whether one of the components with that name, for ranks or for one process, takes its options.
bool is_offered(const ComponentSpec &spec, bool distributed) {
  return std::ranges::any_of(Catalog::get().variants(spec.role, spec.type), [&](const Component *variant) {
    return variant->is_distributed() == distributed && Options(spec, *variant).first_foreign().empty();
  });
}

template <class Condition>
const ComponentSpec *first_where(const ComponentSpec &spec, Condition condition) {
  if (condition(spec)) return &spec;
  for (const ComponentSpec &nested : spec.nested) {
    if (const ComponentSpec *found = first_where(nested, condition)) return found;
  }
  return nullptr;
}

template <class Condition>
const ComponentSpec *first_where(std::span<const SolverSpec> solvers, Condition condition) {
  for (const SolverSpec &solver : solvers) {
    for (const ComponentSpec *part :
         {&solver.method, &solver.product, solver.preconditioner ? &*solver.preconditioner : nullptr}) {
      if (const ComponentSpec *found = part ? first_where(*part, condition) : nullptr) return found;
    }
  }
  return nullptr;
}

bool distributes_on_gpu(const SolverSpec &head) {
  return std::ranges::any_of(Catalog::get().variants(TENON_ROLE_PRODUCT, head.product.type),
                             [](const Component *variant) {
                               return variant->is_distributed() && variant->table.device == TENON_DEVICE_CUDA;
                             });
}

/// Names what the system has that only a gathered one takes, or returns null.
const char *need_to_gather(const RankedSystem &system) {
  if (system.needs_gather) return system.needs_gather;
  if (system.solvers[0].memory_limit != MemoryAccount::unlimited) return "the key memory_limit";
  return system.solvers[0].dump.folder.empty() ? nullptr : "the key dump";
}

/// Estimates a step of multigrid in milliseconds. docs/guide/mpi.md has the model, and what it was fitted to.
struct StepModel {
  double entries;  // They are counted in millions.
  const Machine &machine;

  double gathered(bool on_gpu) const {
    const double from_afar = 1 - static_cast<double>(machine.ranks_on_node) / machine.ranks;
    return 3 + entries * (2 * from_afar + (on_gpu ? 1.35 : 40 + 200.0 / machine.cores_on_node));
  }
  double distributed(bool on_gpus) const {
    const double share = entries / (on_gpus ? machine.groups : machine.ranks),
                 hops = std::log2(machine.nodes);
    return on_gpus ? 45 + 10 * hops + 4 * share : 10 + 10 * hops + 1300 * share;
  }
};

}  // namespace

GpuSurvey survey_for(const RankedSystem &system) {
  const SolverSpec &head = system.solvers[0];
  const bool is_small =
      head.is_automatic() && system.entries < head.min_gpu_entries && !system.caller_uses_gpu;
  if (head.placement == RankPlacement::gather || (head.device ? head.device == TENON_DEVICE_CPU : is_small))
    return GpuSurvey::none;
  if (distributes_on_gpu(head)) return GpuSurvey::all_ranks;
  return head.placement == RankPlacement::automatic ? GpuSurvey::first_rank : GpuSurvey::none;
}

Arrangement arrange(const RankedSystem &system, const Machine &machine) {
  const SolverSpec &head = system.solvers[0];
  const char *const need = need_to_gather(system);
  const auto gather = [](std::string reason) { return Arrangement{true, 1, 0, std::move(reason)}; };
  const auto distribute = [&](std::string reason) {
    if (need)
      throw Error(TENON_UNSUPPORTED, "hypre does not take ", need, ", and so needs placement: gather; but ",
                  reason);
    return Arrangement{false, machine.groups, machine.own_leader, std::move(reason)};
  };
  if (head.placement == RankPlacement::gather) return gather("it was asked for");
  if (head.placement == RankPlacement::distribute) return distribute("placement: distribute was asked for");

  const auto is_only_hypres = [](const ComponentSpec &spec) {
    return is_offered(spec, true) && !is_offered(spec, false);
  };
  if (const ComponentSpec *named = first_where(system.solvers, is_only_hypres))
    return distribute(text("the options of ", named->type, " are hypre's own"));
  if (need) return gather(text("hypre does not take ", need));
  if (const ComponentSpec *lacking =
          first_where(system.solvers, [](const ComponentSpec &spec) { return !is_offered(spec, true); }))
    return gather(text("no plugin for MPI ranks has ", lacking->type, " with these options"));
  const bool on_gpu = machine.bytes_on_gpu > 0, on_gpus = on_gpu && machine.survey == GpuSurvey::all_ranks;
  if (head.device == TENON_DEVICE_CUDA && !distributes_on_gpu(head))
    return gather("no plugin for MPI ranks was built for a GPU");

  if (system.has_gathered_for) return gather(text("hypre does not take ", system.has_gathered_for));
  // Multigrid takes up to eight times the bytes of CSR, and merging the rows three times.
  const double csr = 12.0 * static_cast<double>(system.entries) + 4.0 * static_cast<double>(system.rows);
  const double on_node = (on_gpu ? 3 : 8) * csr;
  if (system.entries >= kit::max_index) return distribute("the system has more than 2^31 - 1 entries");
  if (on_gpu && 8 * csr > machine.bytes_on_gpu)
    return distribute(text("the system would need about ", kit::size_in_words(8 * csr), " on one GPU"));
  if (on_node > machine.bytes_on_node)
    return distribute(text("the system would need about ", kit::size_in_words(on_node), " on one node"));
  if (machine.nodes == 1 && !(on_gpus && machine.groups > 1))
    return gather("the system fits its leader, and the ranks share one node");
  const StepModel model{1e-6 * static_cast<double>(system.entries), machine};
  const double gathered = model.gathered(on_gpu), distributed = model.distributed(on_gpus);
  const std::string reason = text("a step should take about ", std::lround(gathered), " ms gathered, and ",
                                  std::lround(distributed), " ms distributed");
  return gathered <= distributed ? gather(reason) : distribute(reason);
}

}  // namespace tenon::core
