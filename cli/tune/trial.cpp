#include "cli/tune/trial.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <ranges>

#include "cli/common/child_process.hpp"
#include "cli/common/json.hpp"
#include "cli/common/output.hpp"
#include "cli/common/progress.hpp"
#include "cli/common/report.hpp"
#include "cli/common/shared_vectors.hpp"

namespace tenon::cli {
namespace {

constexpr int most_timing_rounds = 10;
constexpr double enough_seconds = 0.3;  // Warm rounds that last this long give a steady minimum time.
/// A child sends this line first. Its turn starts only then, since loading the plugins can take seconds on a
/// cluster's file system.
constexpr const char *ready = "ready";

/// Holds x for the parent to judge: that of each judged step of a run, or else of the first solve and the
/// first step.
using Solutions = std::map<std::size_t, SharedVectors>;

Solutions room_for_solutions(const Workload &workload) {
  Solutions room;
  for (const std::size_t step : workload.is_run ? workload.judged_steps() : std::vector<std::size_t>{0, 1})
    room.try_emplace(step, workload.steps[workload.is_run ? step : 0].problem.guess.values.size());
  return room;
}

std::string in_step(std::size_t number) { return "in step " + std::to_string(number + 1) + ", "; }

/// Times the solves in the child. It sends a line after each, so that the measurements survive if the child
/// is killed.
class Stopwatch {
 public:
  Stopwatch(const Workload &workload, const Candidate &candidate, const Child::Send &send)
      : workload_(workload), candidate_(candidate), send_(send) {}

  /// Times the workload with a new system. The solutions go to `kept`, unless that is null.
  bool time_round(const Solutions *kept = nullptr) {
    const System system;
    // The keys are set in reverse order, since a preset that came after the method or the preconditioner
    // would replace them.
    for (const auto &[key, value] : std::views::reverse(candidate_.keys)) system.set(key, value);
    kept_ = kept;
    total_ms_ = 0;
    return workload_.is_run ? time_run(system) : time_repeats(system, kept ? 1 : 2);
  }

 private:
  bool time_repeats(const System &system, std::size_t steps) {
    const Problem &problem = workload_.first();
    system.set("past_solutions", "0");  // A repeated solve would otherwise start from its own answer.
    if (!time_solve(0, system, problem, [&] { problem.set_on(system); })) return false;
    for (std::size_t step = 1; step <= steps; ++step) {
      // Doubled values are new to the library, and make a problem that is exactly as hard.
      const TypedNumbers values = step % 2 == 1 ? problem.a.values.doubled() : problem.a.values;
      const tenon_array array = values.input();
      const auto set_values = [&] { check(tenon_set_values_arrays(system.get(), nullptr, &array, nullptr)); };
      if (!time_solve(step, system, problem, set_values)) return false;
    }
    return true;
  }

  bool time_run(const System &system) {
    for (std::size_t number = 0; number < workload_.steps.size(); ++number) {
      const Step &step = workload_.steps[number];
      if (number > 0 && step.stop != workload_.steps[number - 1].stop) system.set("stop", step.stop);
      const auto set_matrix = [&] {
        if (step.has_new_matrix) step.problem.set_on(system);
      };
      if (!time_solve(number, system, step.problem, set_matrix)) return false;
    }
    return true;
  }

  /// Only a step of a run starts from its guess.
  bool time_solve(std::size_t number, const System &system, const Problem &problem,
                  const std::function<void()> &set_matrix) {
    const TypedNumbers b = problem.typed(problem.b);
    TypedNumbers x = workload_.is_run
                         ? problem.typed(problem.guess)
                         : TypedNumbers(std::vector<double>(problem.guess.values.size()),
                                        problem.is_complex(), problem.single_vectors, problem.guess.rows);
    const tenon_array b_array = b.input(), x_array = x.array();
    const Clock::time_point start = Clock::now();
    set_matrix();
    const int status = tenon_solve_arrays(system.get(), problem.b.cols, &b_array, &x_array, TENON_BLOCKING);
    const double milliseconds = 1000 * seconds_since(start);
    const std::string message = status == TENON_OK ? "" : tenon_last_error();
    if (kept_ && kept_->contains(number)) std::ranges::copy(x.widened(), kept_->at(number).numbers().begin());
    const Report report(system.report());
    Json news{{"status", tenon_status_name(status)},
              {"message", workload_.is_run && status != TENON_OK ? in_step(number) + message : message},
              {"device", report.text("device")},
              {"components", report.components()},
              {"iterations", report.number("iterations")},
              {"relative_residual", status < 0 ? NAN : report.number("relative_residual")}};
    total_ms_ += milliseconds;
    if (number == 0) news["first_ms"] = milliseconds;
    if (number > 0 && !workload_.is_run) news["step_ms"] = milliseconds;
    if (workload_.is_run && number + 1 == workload_.steps.size())
      news["step_ms"] = total_ms_ / static_cast<double>(workload_.steps.size());
    send_(one_line(news));
    return status == TENON_OK;
  }

  const Workload &workload_;
  const Candidate &candidate_;
  const Child::Send &send_;
  const Solutions *kept_ = nullptr;
  double total_ms_ = 0;
};

void time_rounds(Stopwatch stopwatch, const Solutions &kept, double seconds_to_repeat) {
  const Clock::time_point start = Clock::now();
  if (!stopwatch.time_round(&kept)) return;
  const double cold_seconds = seconds_since(start);
  if (2.5 * cold_seconds > seconds_to_repeat) return;
  const double end = std::min(cold_seconds + enough_seconds, seconds_to_repeat);
  for (int round = 1; round < most_timing_rounds && seconds_since(start) < end; ++round) {
    if (!stopwatch.time_round()) return;
  }
}

void work(const Workload &workload, const Candidate &candidate, const Solutions &kept,
          double seconds_to_repeat, const Child::Send &send) {
  unsetenv("TENON_CONFIG");  // The candidate already has all the keys that it takes from that file.
  try {
    const System loads_the_plugins;
    send(ready);
    time_rounds(Stopwatch(workload, candidate, send), kept, seconds_to_repeat);
  } catch (const std::bad_alloc &) {
    send(one_line({{"status", "out_of_memory"}, {"message", "out of memory"}}));
  } catch (const std::exception &error) {
    send(one_line({{"status", "refused"}, {"message", error.what()}}));
  }
}

void take_in(const Json &news, Trial &trial) {
  trial.status = news.at("status");
  trial.message = news.at("message");
  if (!news.contains("device")) return;
  trial.device = news.at("device");
  trial.components = news.at("components");
  trial.iterations = news.at("iterations");
  trial.relative_residual =
      news.at("relative_residual").is_number() ? news["relative_residual"].get<double>() : NAN;
  if (trial.status != "ok") return;
  trial.first_ms = std::min(trial.first_ms, news.value("first_ms", trial.first_ms));
  trial.step_ms = std::min(trial.step_ms, news.value("step_ms", trial.step_ms));
  if (std::isinf(trial.cold_ms)) trial.cold_ms = trial.first_ms;
}

Trial ended(Trial trial, std::string status, std::string message) {
  trial.status = std::move(status);
  trial.message = std::move(message);
  return trial;
}

Trial timed(const Workload &workload, const Candidate &candidate, const TrialLimits &limits,
            const Solutions &kept, const std::function<void()> &while_waiting) {
  Trial trial = Trial::before(candidate);
  const Clock::time_point start = Clock::now();
  std::optional<Clock::time_point> last_news;
  Child child(
      [&](const Child::Send &send) { work(workload, candidate, kept, limits.seconds_to_repeat, send); });
  while (!child.has_ended()) {
    while_waiting();
    const double solving = last_news ? seconds_since(*last_news) : 0;
    const double left =
        std::min(limits.seconds_per_solve - solving, limits.seconds_in_all - seconds_since(start));
    if (const auto line = child.receive(std::min(left, 0.05))) {
      if (*line != ready) take_in(Json::parse(*line), trial);
      last_news = Clock::now();
    } else if (left <= 0) {
      if (trial.status != "not_tried") return trial;  // The solves that it has finished still count.
      return ended(trial, "too_slow", "stopped after " + duration_text(1000 * seconds_since(start)));
    } else if (child.resident_bytes() > limits.memory_bytes) {
      return ended(trial, "too_large",
                   "stopped at " + rounded(limits.memory_bytes / (1 << 30)) + " GiB of memory");
    }
  }
  const std::string fate = child.fate();
  return fate.empty() ? trial : ended(trial, "crashed", fate);
}

}  // namespace

Trial run_trial(const Workload &workload, const Candidate &candidate, const TrialLimits &limits,
                std::span<Judge> judges, const std::function<void()> &while_waiting) {
  const Solutions kept = room_for_solutions(workload);
  Trial trial = timed(workload, candidate, limits, kept, while_waiting);
  if (trial.status != "ok") return trial;
  auto judge = judges.begin();
  for (const auto &[number, x] : kept) {
    if (number > 0 && !std::isfinite(trial.step_ms)) break;
    if (number > 0 && workload.is_run) ++judge;
    if (number > 0 && !workload.is_run) {
      for (Number &element : x.numbers()) element *= 2;  // That step solved with 2A.
    }
    const Verdict verdict = judge->verdict_on(x.numbers(), candidate.keys);
    trial.relative_error = std::fmax(trial.relative_error, verdict.relative_error);
    if (verdict.status != "ok")
      return ended(trial, verdict.status, (workload.is_run ? in_step(number) : "") + verdict.message);
  }
  return trial;
}

}  // namespace tenon::cli
