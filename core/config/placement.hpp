// Placement chooses the device on which a solver runs.
#pragma once

#include <string>

#include "core/config/solver_spec.hpp"

namespace tenon::core {

struct Placement {
  tenon_device device;
  std::string reason;
};

/// Holds what is known of a system before its pattern has been read.
struct SizeHint {
  Count entries = 0;
  bool caller_uses_gpu = false;  // The cost of starting the GPU has then been paid.
  bool distributed = false;
  bool is_long_run = false;  // The solves so far would have repaid that cost.
  bool has_leader = false;   // These rows go to another system, which does the solving.
};

/// `device: auto` takes the GPU, unless there is none or a component exists for the CPU only. An adviser and
/// its proposals also stay on the CPU for a small system, and to be repeatable.
/// A device that was named is returned as it is, usable or not.
Placement place(const SolverSpec &spec, tenon_scalar scalar, SizeHint size_hint);

}  // namespace tenon::core
