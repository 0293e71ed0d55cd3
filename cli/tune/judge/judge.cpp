#include "cli/tune/judge/judge.hpp"

#include <cstdlib>

#include "cli/common/child_process.hpp"
#include "cli/common/output.hpp"
#include "cli/common/progress.hpp"
#include "cli/common/shared_vectors.hpp"
#include "cli/tune/judge/correction.hpp"

namespace tenon::cli {
namespace {

/// Removes the user's stopping rule, since the corrections have tolerances of their own.
SolverKeys without_rule(SolverKeys keys) {
  keys.erase("stop");
  return keys;
}

Verdict accepted(const Deviation &deviation) { return {.relative_error = deviation.relative_error}; }

}  // namespace

Judge::Judge(const Problem &problem, const SolverKeys &automatic, Limits limits)
    : problem_(problem),
      b_(problem.typed(problem.b).widened()),
      tolerances_(automatic, problem.single_vectors),
      limits_(std::move(limits)),
      automatic_(without_rule(automatic)),
      qr_{{"device", "cpu"}, {"method", "qr"}} {
  if (automatic.contains("null_space")) qr_["null_space"] = automatic.at("null_space");
}

Verdict Judge::verdict_on(VectorView x, const SolverKeys &keys) {
  if (known_) {
    if (const Deviation deviation = known_->deviation_of(x); deviation.is_allowed())
      return accepted(deviation);
  }
  // A singular system has many solutions, so x is wrong only if it is far from the one that it refines to. A
  // least-squares problem has no test of the residual, so there QR is trusted first.
  const SolverKeys own = without_rule(keys);
  const std::vector<SolverKeys> solvers = problem_.a.rows == problem_.a.cols
                                              ? std::vector{automatic_, own, qr_}
                                              : std::vector{qr_, automatic_, own};
  std::optional<ErrorBound> near = solution_from(x, solvers);
  if (!near) return {"unchecked", "no solution could be found to compare its x with: " + failure_};
  Deviation deviation = near->deviation_of(x);
  if (!deviation.is_allowed()) {
    if (!known_) known_ = solution_from(std::vector<Number>(x.size()), solvers);
    if (known_ && known_->deviation_of(near->solutions()).is_allowed()) return rejected(deviation);
    // The two solutions differ, so the corrections may have drifted along a null space. QR's corrections have
    // minimum norm, and so do not.
    near = solution_from(x, {qr_});
    if (near) deviation = near->deviation_of(x);
    if (!deviation.is_allowed()) return rejected(deviation);
  }
  known_ = std::move(near);
  return accepted(deviation);
}

/// Refines x to a solution with the first of the solvers that succeeds.
std::optional<ErrorBound> Judge::solution_from(VectorView x, const std::vector<SolverKeys> &solvers) {
  const SharedVectors shared(x.size());
  const std::span<Number> refined = shared.numbers();
  for (auto solver = solvers.begin(); solver != solvers.end(); ++solver) {
    if (std::find(solvers.begin(), solver, *solver) != solver) continue;
    std::ranges::copy(x, refined.begin());
    const std::string failure = correct_in_child(refined, *solver);
    if (failure.empty()) return ErrorBound(problem_.a, b_, {refined.begin(), refined.end()}, tolerances_);
    if (solver == solvers.begin()) failure_ = failure;
  }
  return std::nullopt;
}

/// Returns why the refinement failed, or "".
std::string Judge::correct_in_child(std::span<Number> x, const SolverKeys &solver) {
  if (beyond_limits_.contains(solver)) return beyond_limits_[solver];
  Child child([&](const Child::Send &send) {
    unsetenv("TENON_CONFIG");
    try {
      correct(problem_, b_, x, solver, tolerances_);
      send("");
    } catch (const std::exception &error) {
      send(printable(error.what()));
    }
  });
  const Clock::time_point start = Clock::now();
  while (!child.has_ended()) {
    limits_.while_waiting();
    if (const auto failure = child.receive(0.05)) return *failure;
    if (seconds_since(start) > limits_.seconds)
      return beyond_limits_[solver] = "the search took too long; raise --budget";
    if (child.resident_bytes() > limits_.memory_bytes)
      return beyond_limits_[solver] = "the search took too much memory; raise --memory";
  }
  return "the search did not finish: " + child.fate();
}

Verdict Judge::rejected(const Deviation &deviation) const {
  const auto rows = static_cast<std::size_t>(problem_.a.cols);
  std::string place = "row " + std::to_string(deviation.index % rows + 1);
  if (problem_.b.cols > 1) place += " for right-hand side " + std::to_string(deviation.index / rows + 1);
  return {"wrong_x",
          "it met the stopping rule, but x is off by " + rounded(deviation.error) + " in " + place +
              ", where the solution has the size " + rounded(deviation.solution) +
              " and the tolerance allows " + rounded(deviation.allowed),
          deviation.relative_error};
}

}  // namespace tenon::cli
