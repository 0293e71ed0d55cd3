// Chooses the configurations that are worth a trial.
#pragma once

#include "cli/common/solver_file.hpp"
#include "cli/tune/installation.hpp"

namespace tenon::cli {

struct Candidate {
  std::string name;
  SolverKeys keys;
  bool is_direct = false, may_start_gpu = false;

  bool is_auto() const { return name == "auto"; }
  bool is_given() const { return name == "as given"; }
};

/// Lists `auto` first, then the method of `given` if it names one, and then the rest with the most promising
/// in front. All keep the device and the other keys of `given`.
std::vector<Candidate> candidates_for(const Problem &problem, const SolverKeys &given,
                                      const Installation &installation);

}  // namespace tenon::cli
