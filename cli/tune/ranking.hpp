// Holds the result of `tune`, and prints it as a table or as JSON.
#pragma once

#include <algorithm>

#include "cli/tune/trial.hpp"

namespace tenon::cli {

struct Ranking {
  Goal goal;
  bool is_run;
  std::vector<Trial> trials;  // Their times for the goal ascend, so the ranked trials come first.
  double seconds;

  const char *name_of_step() const { return is_run ? "mean step" : "steady step"; }
  bool ranks(const Trial &trial) const { return std::isfinite(trial.time(goal)); }
  const Trial *winner() const { return ranks(trials.front()) ? &trials.front() : nullptr; }

  /// Returns the time of `auto` divided by the least time of the others, or NaN unless both are known.
  double auto_over_best(Goal of) const {
    double automatic = INFINITY, best = INFINITY;
    for (const Trial &trial : trials) {
      double &least = trial.candidate.is_auto() ? automatic : best;
      least = std::min(least, trial.time(of));
    }
    return std::isfinite(automatic) && std::isfinite(best) ? automatic / best : NAN;
  }
};

void print_ranking_table(const Ranking &ranking);
/// `yaml` is the winner's solver file, or "".
void print_ranking_json(const Ranking &ranking, const std::string &yaml);

}  // namespace tenon::cli
