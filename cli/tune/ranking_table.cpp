// Prints the ranking for `tenon tune` when --json is not given.
#include <cstdio>

#include "cli/common/output.hpp"
#include "cli/tune/ranking.hpp"

namespace tenon::cli {
namespace {

std::string label_of(const Trial &trial) {
  const bool has_own_choice = trial.candidate.is_auto() || trial.candidate.is_given();
  return printable(trial.candidate.name +
                   (has_own_choice && trial.status == "ok" ? ": " + trial.components : ""));
}

std::string time_text(double milliseconds) {
  return std::isfinite(milliseconds) ? duration_text(milliseconds) : "-";
}

void print_ranked(const Ranking &ranking, int width) {
  std::printf("rank  %-*s  device  first solve  %11s  to best  iterations  residual     error\n", width,
              "solver", ranking.name_of_step());
  int rank = 0;
  for (const Trial &trial : ranking.trials) {
    if (!ranking.ranks(trial)) break;
    std::printf("%4d  %-*s  %-6s  %11s  %11s  %6.2fx  %10s  %8.1e  %8.1e\n", ++rank, width,
                label_of(trial).c_str(), trial.device.c_str(), time_text(trial.first_ms).c_str(),
                time_text(trial.step_ms).c_str(),
                trial.time(ranking.goal) / ranking.winner()->time(ranking.goal),
                trial.iterations > 0 ? grouped(trial.iterations).c_str() : "-", trial.relative_residual,
                trial.relative_error);
  }
  std::printf("\n");
}

void print_unranked(const Ranking &ranking, int width) {
  bool is_first = true;
  for (const Trial &trial : ranking.trials) {
    if (ranking.ranks(trial)) continue;
    if (std::exchange(is_first, false)) std::printf("not ranked\n");
    const std::string why = trial.status == "ok" ? "its first solve took " + duration_text(trial.first_ms) +
                                                       (ranking.is_run ? ", and the run did not end in time"
                                                                       : ", and no step ended in time")
                                                 : trial.status + ": " + trial.message;
    std::printf("      %-*s  %-6s  %s\n", width, label_of(trial).c_str(), printable(trial.device).c_str(),
                printable(why).c_str());
  }
  if (!is_first) std::printf("\n");
}

void print_standing_of_auto(const Ranking &ranking) {
  const double first = ranking.auto_over_best(Goal::first), step = ranking.auto_over_best(Goal::step);
  if (std::isnan(first)) return;
  std::printf("Against the best of the others, auto takes %.2fx for the first solve", first);
  if (!std::isnan(step)) std::printf(" and %.2fx for a step", step);
  std::printf(".\n");
}

}  // namespace

void print_ranking_table(const Ranking &ranking) {
  int width = 6;
  for (const Trial &trial : ranking.trials) width = std::max(width, static_cast<int>(label_of(trial).size()));
  if (ranking.winner()) print_ranked(ranking, width);
  print_unranked(ranking, width);
  std::printf("Ranked by the %s, after %s of trials.\n",
              ranking.goal == Goal::first ? "first solve" : ranking.name_of_step(),
              duration_text(1000 * ranking.seconds).c_str());
  print_standing_of_auto(ranking);
}

}  // namespace tenon::cli
