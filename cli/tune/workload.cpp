#include "cli/tune/workload.hpp"

#include <algorithm>

#include "cli/common/run.hpp"

namespace tenon::cli {
namespace {

ProblemArguments source_of_step(ProblemArguments arguments, const std::string &folder) {
  if (arguments.config.empty()) arguments.config = settings_of_run(folder);
  arguments.matrix = folder;
  return replaying(arguments);
}

bool share_matrix(const Problem &one, const Problem &other) {
  return one.a == other.a && one.null_space.values == other.null_space.values &&
         one.coordinates.values == other.coordinates.values && one.fields == other.fields;
}

}  // namespace

std::vector<std::size_t> Workload::judged_steps() const {
  std::vector<std::size_t> judged{0, steps.size() / 2, steps.size() - 1};
  judged.erase(std::unique(judged.begin(), judged.end()), judged.end());
  return judged;
}

ProblemArguments first_source(const ProblemArguments &given) {
  const std::vector<std::string> folders = steps_of_run(given.matrix);
  if (folders.empty()) return replaying(given);
  refuse_vectors_for_run(given);
  return source_of_step(given, folders[0]);
}

Workload read_workload(const ProblemArguments &given) {
  const std::vector<std::string> folders = steps_of_run(given.matrix);
  Workload all{{}, !folders.empty()};
  if (!all.is_run) all.steps.push_back({read_problem(replaying(given))});
  for (const std::string &folder : folders) {
    const ProblemArguments source = source_of_step(given, folder);
    check(tenon_check_config(source.config.c_str()));
    Step step{read_problem(source), given_keys(source)["stop"]};
    step.has_new_matrix = all.steps.empty() || !share_matrix(step.problem, all.steps.back().problem);
    all.steps.push_back(std::move(step));
  }
  return all;
}

}  // namespace tenon::cli
