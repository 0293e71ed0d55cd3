// The subcommands. Each returns the exit code, or throws.
#pragma once

#include <string>
#include <vector>

namespace tenon::cli {

enum ExitCode { exit_success = 0, exit_not_solved = 1, exit_bad_input = 2 };

struct SolveArguments {
  std::string matrix, rhs, guess, null_space, coordinates, out, config, solver;
  std::string matrix_precision, vector_precision;  // "single", or else double
  std::vector<std::string> settings;
};

struct BenchArguments {
  std::vector<std::string> cases, problems, settings;
};

/// Where `arguments.matrix` is the folder of a dump. The arguments that were given stay.
SolveArguments replaying(SolveArguments arguments);

int run_solve(const SolveArguments &given, bool as_json);
int run_info(const std::string &source, bool as_json);
int run_plugins(bool as_json);
int run_bench(const BenchArguments &arguments, bool as_json);

}  // namespace tenon::cli
