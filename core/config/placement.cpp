#include "core/config/placement.hpp"

#include "core/device/gpu.hpp"
#include "core/plugins/catalog.hpp"
#include "core/support/names.hpp"

namespace tenon::core {
namespace {

/// Finds a system's components on either device, and loads their plugins.
struct Finder {
  tenon_scalar scalar;
  bool distributed;

  const Component *on(tenon_device device, const ComponentSpec &spec) const {
    return Catalog::get().find(spec.role, spec.type, device, scalar, distributed);
  }

  const ComponentSpec *first_for_cpu_only(const ComponentSpec &spec) const {
    if (!on(TENON_DEVICE_CUDA, spec) && on(TENON_DEVICE_CPU, spec)) return &spec;
    for (const ComponentSpec &nested : spec.nested) {
      if (const ComponentSpec *found = first_for_cpu_only(nested)) return found;
    }
    for (const auto &[option, solvers] : spec.solvers) {
      for (const SubsystemSpec &inner : solvers) {
        if (const ComponentSpec *found = first_for_cpu_only(inner)) return found;
      }
    }
    return nullptr;
  }

  const ComponentSpec *first_for_cpu_only(const SubsystemSpec &inner) const {
    const Finder in_one_process{scalar, false};
    for (const std::optional<ComponentSpec> *part : {&inner.method, &inner.preconditioner, &inner.product}) {
      if (const ComponentSpec *found = *part ? in_one_process.first_for_cpu_only(**part) : nullptr)
        return found;
    }
    return nullptr;
  }

  bool repeats_on(tenon_device device, const ComponentSpec &spec) const {
    const Component *const found = on(device, spec);
    return found != nullptr && (spec.flags_in(found->table) & TENON_REPEATABLE) != 0;
  }
};

}  // namespace

Placement place(const SolverSpec &spec, tenon_scalar scalar, SizeHint size_hint) {
  if (size_hint.has_leader) return {TENON_DEVICE_CPU, "the rows go to a leader"};
  if (spec.device) return {*spec.device, "it was asked for"};
  const Finder find{scalar, size_hint.distributed};
  if (size_hint.distributed && !find.on(TENON_DEVICE_CUDA, spec.product))
    return {TENON_DEVICE_CPU, "no plugin for MPI ranks was built for a GPU"};
  const bool is_small =
      spec.is_automatic() && size_hint.entries < spec.min_gpu_entries && !size_hint.caller_uses_gpu;
  if (is_small && !size_hint.is_long_run) {
    return {TENON_DEVICE_CPU, text("a system of under ", spec.min_gpu_entries,
                                   " entries does not repay starting a GPU (min_gpu_entries)")};
  }
  if (!gpu_obstacle().empty()) return {TENON_DEVICE_CPU, text("no GPU can be used: ", gpu_obstacle())};
  for (const ComponentSpec *part : {&spec.method, &spec.product}) {
    if (const ComponentSpec *held_back = find.first_for_cpu_only(*part)) {
      return {TENON_DEVICE_CPU, text("no plugin has the ", role_name(held_back->role), " ", held_back->type,
                                     " for the GPU", Catalog::get().failure_hint())};
    }
  }
  if (spec.is_proposed() && !find.repeats_on(TENON_DEVICE_CUDA, spec.method) &&
      find.repeats_on(TENON_DEVICE_CPU, spec.method))
    return {TENON_DEVICE_CPU, text("only there does ", spec.method.type, " give the same bits on every run")};
  return {TENON_DEVICE_CUDA,
          is_small ? "the run has become long enough to repay starting a GPU" : "a GPU is present"};
}

}  // namespace tenon::core
