#include "cli/tune/search.hpp"

#include <algorithm>

#include "cli/common/output.hpp"

namespace tenon::cli {
namespace {

constexpr double gpu_start_seconds = 3, least_patience_seconds = 0.5;
// A solve is stopped after this many times the leader's first solve. A direct method gets longer, since it
// may spend most of its first solve on an analysis that no step repeats.
constexpr double patience = 5, patience_with_analysis = 20;
constexpr double least_check_seconds = 10;  // A GPU can start in this time, however small the budget.
constexpr std::size_t finalists = 3;

SolverKeys with_rule(SolverKeys keys, const Step &step) {
  if (!step.stop.empty()) keys["stop"] = step.stop;
  return keys;
}

class Search {
 public:
  Search(const Workload &workload, const std::vector<Candidate> &candidates, const SearchLimits &limits,
         StatusLine &line)
      : workload_(workload), limits_(limits), line_(line), allowed_(candidates.size()) {
    const Judge::Limits of_check{std::max(limits.seconds / 2, least_check_seconds), limits.memory_bytes,
                                 [&line] { line.show("checking x"); }};
    for (const std::size_t step : workload.judged_steps())
      judges_.emplace_back(workload.steps[step].problem,
                           with_rule(candidates.front().keys, workload.steps[step]), of_check);
    for (const Candidate &candidate : candidates) trials_.push_back(Trial::before(candidate));
  }

  /// Gives each candidate a short turn while the budget lasts, and then longer turns to those that ran out of
  /// time. Until one has succeeded, nothing tells how long a solve should take.
  void try_all() {
    for (double turn = share(); seconds_left() > 0; turn *= 4) {
      for (std::size_t i = 0; i < trials_.size(); ++i) give_turn(i, turn);
      if (turn >= limits_.seconds) return;
    }
  }

  /// Times the best candidates and `auto` again, so that a busy moment of the machine does not decide their
  /// order.
  void retime_finalists() {
    std::vector<Trial *> order;
    for (Trial &trial : trials_) {
      if (std::isfinite(trial.time(limits_.goal))) order.push_back(&trial);
    }
    if (order.size() < 2) return;
    std::ranges::stable_sort(order, {}, [&](const Trial *trial) { return trial->time(limits_.goal); });
    for (std::size_t place = 0; place < order.size(); ++place) {
      if (place < finalists || order[place]->candidate.is_auto()) retime(*order[place]);
    }
  }

  std::vector<Trial> trials() && { return std::move(trials_); }

 private:
  double seconds_left() const { return limits_.seconds - seconds_since(start_); }
  /// Returns twice an equal share of the budget, since most trials end sooner.
  double share() const { return 2 * limits_.seconds / static_cast<double>(trials_.size()); }

  const Trial *leader() const {
    const Trial &best =
        *std::ranges::min_element(trials_, {}, [&](const Trial &trial) { return trial.time(limits_.goal); });
    return std::isfinite(best.time(limits_.goal)) ? &best : nullptr;
  }

  static double start_up(const Candidate &candidate) {
    return candidate.may_start_gpu ? gpu_start_seconds : 0;
  }

  double seconds_per_solve(const Candidate &candidate, double turn) const {
    const Trial *const best = leader();
    if (candidate.is_auto()) return std::max(turn, limits_.seconds / 3);
    if (best == nullptr) return turn;
    const double factor =
        candidate.is_direct && limits_.goal == Goal::step ? patience_with_analysis : patience;
    const double hopeless = std::max(factor * best->first_ms / 1000, least_patience_seconds);
    return std::min(hopeless, std::max(turn, seconds_left() / 3));
  }

  /// A run may be hopeless although each of its steps is within the limit for a solve.
  double seconds_in_all(const Candidate &candidate) const {
    const Trial *const best = leader();
    if (!workload_.is_run || !best || !std::isfinite(best->step_ms) || candidate.is_auto())
      return seconds_left();
    const double best_run = best->step_ms / 1000 * static_cast<double>(workload_.steps.size());
    return std::min(std::max(patience * best_run, 1.0) + start_up(candidate), seconds_left());
  }

  void give_turn(std::size_t i, double turn) {
    Trial &trial = trials_[i];
    if (trial.status != "not_tried" && trial.status != "too_slow") return;
    const double seconds =
        std::min(seconds_per_solve(trial.candidate, turn) + start_up(trial.candidate), seconds_left());
    if (seconds <= 2 * allowed_[i]) return;
    allowed_[i] = seconds;
    trial = run(trial.candidate, seconds, std::to_string(i + 1) + " of " + std::to_string(trials_.size()));
  }

  void retime(Trial &trial) {
    if (seconds_left() < 3 * trial.cold_ms / 1000) return;
    const Trial again = run(trial.candidate, seconds_left(), "again");
    if (again.status == "ok") {
      trial.cold_ms = std::min(trial.cold_ms, again.cold_ms);
      trial.first_ms = std::min(trial.first_ms, again.first_ms);
      trial.step_ms = std::min(trial.step_ms, again.step_ms);
    } else if (again.status != "too_slow" && again.status != "unchecked") {
      trial = again;  // A solver that fails now and then must not win.
    }
  }

  Trial run(const Candidate &candidate, double seconds, const std::string &count) {
    std::string text = count + ": " + candidate.name + " on " + Trial::before(candidate).device;
    if (const Trial *best = leader())
      text += "; best is " + best->candidate.name + ", " + duration_text(best->time(limits_.goal));
    const double seconds_to_repeat = std::min(share() + 2 * start_up(candidate), seconds_left());
    return run_trial(workload_, candidate,
                     {seconds, seconds_in_all(candidate), seconds_to_repeat, limits_.memory_bytes}, judges_,
                     [&] { line_.show(text); });
  }

  const Workload &workload_;
  SearchLimits limits_;
  StatusLine &line_;
  std::vector<Trial> trials_;
  std::vector<double> allowed_;  // Each candidate had this many seconds for a solve in its last turn.
  std::vector<Judge> judges_;    // Each judged step has one.
  Clock::time_point start_ = Clock::now();
};

}  // namespace

std::vector<Trial> search(const Workload &workload, const std::vector<Candidate> &candidates,
                          const SearchLimits &limits, StatusLine &line) {
  Search search(workload, candidates, limits, line);
  search.try_all();
  search.retime_finalists();
  return std::move(search).trials();
}

}  // namespace tenon::cli
