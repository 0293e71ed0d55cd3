// A SolverSpec holds a solver's settings, checked against what the plugins declare.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/config/setting.hpp"
#include "core/config/stopping.hpp"
#include "core/plugins/component_spec.hpp"
#include "core/support/memory_account.hpp"

namespace tenon::core {

struct DumpSpec {
  std::string folder;  // An empty name turns dumps off.
  bool always = false;
  Count limit = 0;
};

enum class Start { guess, plausible, zero };
enum class RankPlacement { automatic, gather, distribute };

struct SolverSpec {
  std::string name;
  std::optional<tenon_device> device;  // `device: auto` leaves it empty.
  ComponentSpec method, product;
  // A given preconditioner is kept even if the method takes none.
  std::optional<ComponentSpec> preconditioner;
  bool constant_null_space = false;
  unsigned method_flags = 0, preconditioner_flags = 0;
  bool direct = false;   // The method does not iterate.
  bool advises = false;  // The method only chooses other solvers.
  std::string reason;    // An adviser that has proposed this solver says why.
  Count min_gpu_entries = 0;
  RankPlacement placement = RankPlacement::automatic;  // Only that of the chain's first solver counts.

  // These change neither an analysis nor a set-up.
  StoppingRule stop;
  Reuse reuse;
  Count memory_limit = MemoryAccount::unlimited;  // Only the limit of the chain's first solver counts.
  Start start = Start::plausible;
  std::optional<Count> past_solutions;  // `auto` leaves it empty. Only the first solver's counts.
  bool project_rhs = false;
  static constexpr Count always = std::numeric_limits<Count>::max();
  Count remember = 0;  // This many solves start at a fallback once it has succeeded.
  DumpSpec dump;

  Setting settings;  // The other members were made from these settings.

  bool is_proposed() const { return !reason.empty(); }
  bool is_automatic() const { return advises || is_proposed(); }
  /// Returns whether the two would do the same with a system, given the same tolerances.
  bool works_like(const SolverSpec &other) const;
  bool ignores_preconditioner() const { return preconditioner && !method.find_nested("preconditioner"); }
};

/// `settings` must already lie over the built-in defaults, which are what `auto` stands for.
SolverSpec check_solver(Setting settings);

}  // namespace tenon::core
