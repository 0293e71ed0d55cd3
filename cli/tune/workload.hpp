// Holds what a trial solves, which is either one system or the steps of a run.
#pragma once

#include <vector>

#include "cli/common/problem.hpp"
#include "cli/common/solver_file.hpp"

namespace tenon::cli {

struct Step {
  Problem problem;
  std::string stop{};          // A step of a run has this stopping rule, as YAML.
  bool has_new_matrix = true;  // Otherwise only b and the guess differ from those of the step before.
};

struct Workload {
  std::vector<Step> steps;
  bool is_run;

  const Problem &first() const { return steps.front().problem; }
  /// Returns the steps whose x is compared with a reference solution: the first, the middle one and the last.
  std::vector<std::size_t> judged_steps() const;
};

/// Returns the arguments that describe the system, or the first step of the run, and its solver.
ProblemArguments first_source(const ProblemArguments &given);

/// Starts no thread and no GPU, so the process may still fork afterwards.
Workload read_workload(const ProblemArguments &given);

}  // namespace tenon::cli
