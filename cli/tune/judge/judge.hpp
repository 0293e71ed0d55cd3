// Decides whether a trial's x is right. A small residual does not show that, so x is compared with a refined
// solution.
#pragma once

#include <functional>

#include "cli/tune/judge/error_bound.hpp"

namespace tenon::cli {

struct Verdict {
  std::string status = "ok", message{};  // The status may also be wrong_x or unchecked.
  double relative_error = NAN;
};

class Judge {
 public:
  /// Each search for a solution runs in a child process with these limits.
  struct Limits {
    double seconds, memory_bytes;
    std::function<void()> while_waiting;
  };

  /// `automatic` holds the keys of the candidate `auto`, which has the user's stopping rule.
  Judge(const Problem &problem, const SolverKeys &automatic, Limits limits);

  /// Judges the x that a solver with those keys has found from zero, for all right-hand sides.
  Verdict verdict_on(VectorView x, const SolverKeys &keys);

 private:
  std::optional<ErrorBound> solution_from(VectorView x, const std::vector<SolverKeys> &solvers);
  std::string correct_in_child(std::span<Number> x, const SolverKeys &solver);
  Verdict rejected(const Deviation &deviation) const;

  const Problem &problem_;
  std::vector<Number> b_;  // The trials see this b, which may be rounded to single precision.
  Tolerances tolerances_;
  Limits limits_;
  SolverKeys automatic_, qr_;
  std::optional<ErrorBound> known_;
  /// These solvers exceeded a limit, for the reason given, and are not started again.
  std::map<SolverKeys, std::string> beyond_limits_;
  std::string failure_;  // The first solver of the last search failed for this reason.
};

}  // namespace tenon::cli
