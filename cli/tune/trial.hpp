// Times one configuration in a child process.
#pragma once

#include <cmath>
#include <functional>

#include "cli/tune/candidates.hpp"
#include "cli/tune/judge/judge.hpp"
#include "cli/tune/workload.hpp"

namespace tenon::cli {

enum class Goal { first, step };

struct Trial {
  Candidate candidate;
  /// The status is the library's, or one of refused, too_slow, too_large, crashed, not_tried, wrong_x and
  /// unchecked.
  std::string status = "not_tried", message = "the budget was spent";
  std::string device{}, components{};  // These name what really ran.
  double iterations = 0, relative_residual = NAN, relative_error = NAN;
  // Each time is the least of several, or infinite if none was measured. Only the cold solve, the first of
  // its process, includes starting a device. For a run, the step is the mean of all, the first included.
  double cold_ms = INFINITY, first_ms = INFINITY, step_ms = INFINITY;

  static Trial before(const Candidate &candidate) {
    const auto device = candidate.keys.find("device");
    return {.candidate = candidate, .device = device == candidate.keys.end() ? "auto" : device->second};
  }

  /// Returns infinity unless every solve succeeded and x was right.
  double time(Goal goal) const {
    return status != "ok" ? INFINITY : goal == Goal::first ? first_ms : step_ms;
  }
};

struct TrialLimits {
  double seconds_per_solve, seconds_in_all;
  double seconds_to_repeat;  // Timings are repeated only within this time.
  double memory_bytes;
};

/// Takes a judge for each of the workload's judged steps. Calls `while_waiting` about twenty times a second.
Trial run_trial(const Workload &workload, const Candidate &candidate, const TrialLimits &limits,
                std::span<Judge> judges, const std::function<void()> &while_waiting);

}  // namespace tenon::cli
