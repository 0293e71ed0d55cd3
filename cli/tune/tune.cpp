// tenon tune
#include <filesystem>
#include <iostream>

#include "output.hpp"
#include "tune/child.hpp"
#include "tune/ranking.hpp"
#include "tune/search.hpp"

namespace tenon::cli {
namespace {

void check_arguments(const TuneArguments &arguments, const ProblemArguments &problem) {
  if (!(arguments.budget_seconds > 0 && std::isfinite(arguments.budget_seconds)))
    throw BadInput("--budget must be a positive number of seconds");
  if (arguments.memory_gib && !(*arguments.memory_gib > 0))
    throw BadInput("--memory must be a positive number of GiB");
  require_writable(arguments.out);
  if (std::error_code ignored; std::filesystem::equivalent(arguments.out, config_file_of(problem), ignored))
    throw BadInput(arguments.out + ": this is the configuration file, whose other entries would be lost");
}

/// Its thread has ended by the time of the first fork.
Problem read_with_progress(const ProblemArguments &arguments, bool verbose) {
  const Progress progress(verbose, "reading the matrix");
  return read_problem(arguments);
}

SolverKeys keys_to_tune_from(const ProblemArguments &arguments) {
  SolverKeys keys = given_keys(arguments);
  if (const std::string count = option_in(keys, "stop", "iterations"); !count.empty() && count != "auto")
    throw BadInput("under stop.iterations every method succeeds, so none can be ranked; give a tolerance");
  return keys;
}

Ranking rank_candidates(const TuneArguments &arguments, const ProblemArguments &source, bool verbose) {
  const Problem problem = read_with_progress(source, verbose);
  const Installation installation = installation_for(source, problem);
  const std::vector<Candidate> candidates = candidates_for(problem, keys_to_tune_from(source), installation);
  const Goal goal = arguments.goal == "first" ? Goal::first : Goal::step;
  const double memory_bytes =
      arguments.memory_gib ? *arguments.memory_gib * (1 << 30) : 0.8 * free_memory_bytes();

  StatusLine line(verbose);
  const Clock::time_point start = Clock::now();
  std::vector<Trial> trials =
      search(problem, candidates, {goal, arguments.budget_seconds, memory_bytes}, line);
  std::ranges::stable_sort(trials, {}, [&](const Trial &trial) { return trial.time(goal); });
  return {goal, std::move(trials), seconds_since(start)};
}

}  // namespace

int run_tune(const TuneArguments &arguments, bool as_json, bool verbose) {
  const ProblemArguments source = replaying(arguments.problem);
  check_arguments(arguments, source);
  const Ranking ranking = rank_candidates(arguments, source, verbose);
  const Trial *const winner = ranking.winner();
  const std::string yaml = winner ? solver_file(source.solver_name(), winner->candidate.keys) : "";
  if (as_json) {
    print_ranking_json(ranking, yaml);
  } else {
    print_ranking_table(ranking);
  }
  if (winner == nullptr) {
    std::cerr << "tenon: not solved: no configuration met the stopping rule within the limits\n";
    return exit_not_solved;
  }
  if (!arguments.out.empty()) write_text_file(arguments.out, yaml);
  if (!as_json)
    std::cout << (arguments.out.empty() ? "\n" + yaml : "The winner is in " + arguments.out + ".\n");
  return exit_success;
}

}  // namespace tenon::cli
