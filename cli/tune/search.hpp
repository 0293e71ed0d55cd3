// Shares a time budget among the candidates.
#pragma once

#include "cli/common/progress.hpp"
#include "cli/tune/trial.hpp"

namespace tenon::cli {

struct SearchLimits {
  Goal goal;
  double seconds, memory_bytes;
};

/// Returns a trial for each candidate, in their order. The first candidate must be `auto`.
std::vector<Trial> search(const Workload &workload, const std::vector<Candidate> &candidates,
                          const SearchLimits &limits, StatusLine &line);

}  // namespace tenon::cli
