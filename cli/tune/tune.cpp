// `tenon tune` times the candidate solvers on a system, and writes out the quickest.
#include <iostream>

#include "cli/common/child_process.hpp"
#include "cli/common/file_clashes.hpp"
#include "cli/common/output.hpp"
#include "cli/tune/merge.hpp"
#include "cli/tune/ranking.hpp"
#include "cli/tune/search.hpp"
#include "io/output_file.hpp"

namespace tenon::cli {
namespace {

void check_arguments(const TuneArguments &arguments) {
  if (!(arguments.budget_seconds > 0 && std::isfinite(arguments.budget_seconds)))
    throw BadInput("--budget must be a positive number of seconds");
  if (arguments.memory_gib && !(*arguments.memory_gib > 0))
    throw BadInput("--memory must be a positive number of GiB");
  check_outputs(arguments.problem, {{"--out", arguments.out}});
  // A dry run of the merge refuses a file that cannot take the winner, before the trials start.
  if (!arguments.out.empty())
    merged_into(arguments.out, arguments.problem.solver_name(), {{"method", "auto"}});
}

/// Ends the progress thread before it returns, so that the process may fork.
Workload read_with_progress(const ProblemArguments &arguments, bool verbose) {
  const Progress progress(verbose, "reading the matrix");
  return read_workload(arguments);
}

SolverKeys keys_to_tune_from(const ProblemArguments &arguments) {
  SolverKeys keys = given_keys(arguments);
  if (const std::string count = option_in(keys, "stop", "iterations"); !count.empty() && count != "auto")
    throw BadInput("under stop.iterations every method succeeds, so none can be ranked; give a tolerance");
  return keys;
}

Ranking rank_candidates(const TuneArguments &arguments, const ProblemArguments &source, bool verbose) {
  const Workload workload = read_with_progress(arguments.problem, verbose);
  const Problem &problem = workload.first();
  const Installation installation = installation_for(source, problem);
  const std::vector<Candidate> candidates = candidates_for(problem, keys_to_tune_from(source), installation);
  const Goal goal = arguments.goal == "first" ? Goal::first : Goal::step;
  const double memory_bytes =
      arguments.memory_gib ? *arguments.memory_gib * (1 << 30) : 0.8 * free_memory_bytes();

  StatusLine line(verbose);
  const Clock::time_point start = Clock::now();
  std::vector<Trial> trials =
      search(workload, candidates, {goal, arguments.budget_seconds, memory_bytes}, line);
  std::ranges::stable_sort(trials, {}, [&](const Trial &trial) { return trial.time(goal); });
  return {goal, workload.is_run, std::move(trials), seconds_since(start)};
}

}  // namespace

int run_tune(const TuneArguments &arguments, bool as_json, bool verbose) {
  const ProblemArguments source = first_source(arguments.problem);
  check_arguments(arguments);
  const Ranking ranking = rank_candidates(arguments, source, verbose);
  const Trial *const winner = ranking.winner();
  const std::string yaml = winner ? solver_file(source.solver_name(), winner->candidate.keys) : "";
  if (as_json) {
    print_ranking_json(ranking, yaml);
  } else {
    print_ranking_table(ranking);
  }
  if (winner == nullptr) {
    complain("not solved: no configuration met the stopping rule with a right x within the limits");
    return exit_not_solved;
  }
  if (arguments.out.empty()) {
    if (!as_json) std::cout << '\n' << yaml;
    return exit_success;
  }
  const Merged merged = merged_into(arguments.out, source.solver_name(), winner->candidate.keys);
  write_text_file(arguments.out, merged.text);
  if (!as_json) {
    std::cout << printable("The winner is in " + arguments.out + ", as the solver '" + source.solver_name() +
                           "'.")
              << (merged.replaces_entry ? " The earlier one of that name stays there as a comment.\n" : "\n");
  }
  return exit_success;
}

}  // namespace tenon::cli
