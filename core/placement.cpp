#include "core/placement.hpp"

#include "core/device/gpu.hpp"
#include "core/names.hpp"
#include "core/plugins/catalog.hpp"

namespace tenon::core {
namespace {

const ComponentSpec *first_for_cpu_only(const ComponentSpec &spec, tenon_scalar scalar) {
  const auto exists_on = [&](tenon_device device) {
    return Catalog::get().find(spec.role, spec.type, device, scalar) != nullptr;
  };
  if (exists_on(TENON_DEVICE_CPU) && !exists_on(TENON_DEVICE_CUDA)) return &spec;
  for (const ComponentSpec &nested : spec.nested) {
    if (const ComponentSpec *found = first_for_cpu_only(nested, scalar)) return found;
  }
  return nullptr;
}

bool repeats_on_cpu_only(const ComponentSpec &spec, tenon_scalar scalar) {
  const auto repeats_on = [&](tenon_device device) {
    const Component *const found = Catalog::get().find(spec.role, spec.type, device, scalar);
    return found != nullptr && (spec.flags_in(found->table) & TENON_REPEATABLE) != 0;
  };
  return repeats_on(TENON_DEVICE_CPU) && !repeats_on(TENON_DEVICE_CUDA);
}

}  // namespace

Placement place(const SolverSpec &spec, tenon_scalar scalar, Bulk bulk) {
  if (spec.device) return {*spec.device, "it was asked for"};
  if (spec.is_automatic() && bulk.entries < spec.min_gpu_entries && !bulk.caller_uses_gpu) {
    return {TENON_DEVICE_CPU, text("a system of under ", spec.min_gpu_entries,
                                   " entries does not repay starting a GPU (min_gpu_entries)")};
  }
  if (!gpu_obstacle().empty()) return {TENON_DEVICE_CPU, text("no GPU can be used: ", gpu_obstacle())};
  for (const ComponentSpec *part : {&spec.method, &spec.product}) {
    if (const ComponentSpec *held_back = first_for_cpu_only(*part, scalar)) {
      return {TENON_DEVICE_CPU, text("no plugin has the ", role_name(held_back->role), " ", held_back->type,
                                     " for the GPU", Catalog::get().failure_hint())};
    }
  }
  if (spec.is_proposed() && repeats_on_cpu_only(spec.method, scalar))
    return {TENON_DEVICE_CPU, text("only there does ", spec.method.type, " give the same bits on every run")};
  return {TENON_DEVICE_CUDA, "a GPU is present"};
}

}  // namespace tenon::core
