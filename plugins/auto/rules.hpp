// The rules of `method: auto` lead from facts about a matrix to the solvers to try. docs/methods/auto.md
// states them in words.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugins/auto/costs.hpp"

namespace tenon::automatic {

struct Proposal {
  std::string name, keys;
  Kind kind;
  Effort effort;
  int cap = 0;                // It gives way after so many iterations, unless that is 0.
  bool is_fallback = true;    // It is tried when the ones before it have failed.
  bool is_candidate = false;  // It may be tried first in a run, in order to save work.

  std::optional<Effort> on_gpu{};  // A solver on the CPU has this if it would suit a GPU too.

  std::string as_yaml() const;
};

struct Plan {
  std::vector<Proposal> solvers;
  std::string reason;  // It says why the first comes first.
  double threads;      // The CPU is assumed to keep so many busy, whatever the machine has.
};

Plan plan_for(const Facts &facts);

}  // namespace tenon::automatic
