// `tenon solve` reads a system or a run of them, solves it, and reports the result.
#include <iostream>

#include "cli/common/file_clashes.hpp"
#include "cli/common/output.hpp"
#include "cli/common/problem.hpp"
#include "cli/common/progress.hpp"
#include "cli/common/run.hpp"
#include "cli/common/summary.hpp"
#include "cli/page/page.hpp"
#include "io/matrix_file.hpp"
#include "io/output_file.hpp"

namespace tenon::cli {
namespace {

struct Solved {
  int status;
  std::string failure, source_of_b;
  Dense x;
  Sparsity sparsity;
};

Solved read_and_solve(const System &system, const ProblemArguments &arguments, bool for_page, bool verbose) {
  Progress progress(verbose, "reading the matrix");
  Problem problem = read_problem(arguments);
  Sparsity sparsity = for_page ? sparsity_of(problem.a) : Sparsity{};
  progress.enter("taking in the matrix");
  progress.follow_library();
  problem.set_on(system);

  const TypedNumbers b = problem.typed(problem.b);
  TypedNumbers x = problem.typed(problem.guess);
  // The library has its own copy of the matrix, and a factorisation may need the memory.
  problem.a = {0, 0, {}, {}, problem.typed({})};
  const tenon_array b_array = b.input(), x_array = x.array();
  progress.enter("solving");
  const int status = tenon_solve_arrays(system.get(), problem.b.cols, &b_array, &x_array, TENON_BLOCKING);
  problem.guess.values = x.widened();
  return {status, status == TENON_OK ? "" : tenon_last_error(), problem.source_of_b, std::move(problem.guess),
          std::move(sparsity)};
}

/// Gives one system the steps in turn. It follows each step's stopping rule, unless the user names a file.
int repeat_run(const SolveArguments &arguments, const std::vector<std::string> &steps, bool as_json,
               bool verbose) {
  const ProblemArguments &given = arguments.problem;
  refuse_vectors_for_run(given);
  check_outputs(given, {{"--out", arguments.out}, {"--report", arguments.page}});
  ProblemArguments step = given;
  if (given.config.empty()) step.config = settings_of_run(steps[0]);
  const System system = configured_system(step);

  std::vector<Report> reports;
  std::string json;
  bool has_failed = false;
  for (const std::string &folder : steps) {
    if (given.config.empty()) system.set("stop", stopping_rule_in(settings_of_run(folder)));
    for (const std::string &setting : given.settings) system.set(setting);
    step.matrix = folder;
    const Solved solved = read_and_solve(system, replaying(step), false, verbose);
    if (check(solved.status) != TENON_OK) complain(folder + ": not solved: " + solved.failure);
    has_failed |= solved.status != TENON_OK;
    reports.emplace_back(system.report());
    if (as_json) json += (json.empty() ? "[" : ",\n") + printable_json(system.report());
    if (&folder == &steps.back() && !arguments.out.empty()) write_dense(arguments.out, solved.x);
  }
  if (!arguments.page.empty()) write_text_file(arguments.page, page_about_run(given.matrix, reports));
  if (as_json) {
    std::cout << json << "]\n";
  } else {
    print_run(reports);
  }
  return has_failed ? exit_not_solved : exit_success;
}

}  // namespace

int run_solve(const SolveArguments &arguments, bool as_json, bool verbose) {
  if (const std::vector<std::string> steps = steps_of_run(arguments.problem.matrix); !steps.empty())
    return repeat_run(arguments, steps, as_json, verbose);
  const ProblemArguments problem = replaying(arguments.problem);
  check_outputs(arguments.problem, {{"--out", arguments.out}, {"--report", arguments.page}});
  const System system = configured_system(problem);

  const Solved solved = read_and_solve(system, problem, !arguments.page.empty(), verbose);
  if (!arguments.page.empty()) {
    write_text_file(arguments.page, page_about({arguments.problem.matrix, solved.source_of_b, solved.status,
                                                solved.failure, Report(system.report()), solved.sparsity}));
  }
  if (check(solved.status) != TENON_OK) complain("not solved: " + solved.failure);
  if (!arguments.out.empty()) write_dense(arguments.out, solved.x);

  if (as_json) {
    std::cout << printable_json(system.report()) << '\n';
  } else {
    print_summary(Report(system.report()), solved.source_of_b);
  }
  return solved.status == TENON_OK ? exit_success : exit_not_solved;
}

}  // namespace tenon::cli
