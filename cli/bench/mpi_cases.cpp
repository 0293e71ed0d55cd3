// These cases start one MPI rank for each thread of this process, so that both sides use the same cores.
#include <omp.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>

#include "cli/bench/modules.hpp"
#include "cli/bench/test_system.hpp"
#include "cli/common/json.hpp"

namespace tenon::cli {
namespace {

std::string output_of(std::vector<std::string> command) {
  std::vector<char *> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string &word) { return word.data(); });
  const std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(std::tmpfile(), std::fclose);
  if (!file) throw std::runtime_error("there is no room for a temporary file");
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(file.get()), STDOUT_FILENO);
  pid_t child = 0;
  int status = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0 || waitpid(child, &status, 0) != child || status != 0)
    throw std::runtime_error(command[0] + " failed; $TENON_MPIEXEC names the launcher and its options");
  std::string output(1 << 16, ' ');
  output.resize(std::max<ssize_t>(pread(fileno(file.get()), output.data(), output.size(), 0), 0));
  return output;
}

Json on_ranks(int ranks, const TestMatrix &a, const char *what) {
  if (!std::filesystem::exists(ranks_program()))
    throw BadInput("this case needs a Tenon that was built with MPI and hypre");
  const char *const launcher = std::getenv("TENON_MPIEXEC");
  std::istringstream words(launcher ? launcher : "mpiexec");
  std::vector<std::string> command{std::istream_iterator<std::string>(words), {}};
  command.insert(command.end(),
                 {"-n", std::to_string(ranks), "env", "OMP_NUM_THREADS=1", ranks_program(), a.source, what});
  const std::string output = output_of(command);
  return Json::parse(output.substr(std::min(output.rfind('{'), output.size())));
}

}  // namespace

Timing time_mpi_overhead(const TestMatrix &a, const Platform &) {
  const int ranks = omp_get_max_threads();
  const Json both = on_ranks(ranks, a, "overhead");
  Timing timing{both.at("tenon_ms"), both.at("baseline_ms").get<double>()};
  timing.details = {{"ranks", ranks},
                    {"iterations", both.at("iterations")},
                    {"baseline_iterations", both.at("baseline_iterations")}};
  for (const auto &[count, key] : {std::pair{1, "mb_per_rank_of_1"},
                                   {2, "mb_per_rank_of_2"},
                                   {4, "mb_per_rank_of_4"},
                                   {8, "mb_per_rank_of_8"},
                                   {16, "mb_per_rank_of_16"}}) {
    if (count <= ranks) timing.details.emplace_back(key, on_ranks(count, a, "memory").at("heap_mb"));
  }
  return timing;
}

/// Times a step of `amg-step` on all ranks against the same in this process.
Timing time_gathered_step(const TestMatrix &a, const Platform &platform) {
  const int ranks = omp_get_max_threads();
  const Json many = on_ranks(ranks, a, platform.vendor ? "gather-cuda" : "gather-cpu");
  Timing timing{many.at("tenon_ms"), time_own_amg_step(a, platform, "always").tenon_ms};
  timing.details = {{"ranks", ranks}};
  for (const char *key : {"iterations", "values_ms", "held_over_rows", "busy_share"})
    timing.details.emplace_back(key, many.at(key));
  return timing;
}

Timing time_gathered_against_hypre(const TestMatrix &a, const Platform &platform) {
  const int ranks = omp_get_max_threads();
  const Json both = on_ranks(ranks, a, platform.vendor ? "gather-cuda+boomeramg" : "gather-cpu+boomeramg");
  Timing timing{both.at("tenon_ms"), both.at("baseline_ms").get<double>()};
  timing.details = {{"ranks", ranks}};
  for (const char *key : {"iterations", "baseline_iterations", "aggressive_levels", "threshold"})
    timing.details.emplace_back(key, both.at(key));
  return timing;
}

Timing time_cpu_amg(const TestMatrix &a, const Platform &platform) {
  const TestSystem bench(a, platform);
  std::unique_ptr<System> tenon;
  Timing timing{median_of([&] {
    tenon.reset();
    return milliseconds_of([&] {
      tenon = std::make_unique<System>(bench.fresh_system("amg-cg"));
      bench.solve(*tenon);
    });
  })};
  bench.verify("Tenon");
  for (const char *key : {"iterations", "analysis_ms", "setup_ms", "solve_ms"})
    timing.details.emplace_back(key, tenon->number(key));
  tenon.reset();

  const int ranks = omp_get_max_threads();
  const Json best = on_ranks(ranks, a, "boomeramg");
  timing.baseline_ms = best.at("baseline_ms").get<double>();
  timing.details.emplace_back("cores", ranks);
  for (const char *key : {"baseline_iterations", "aggressive_levels", "threshold"})
    timing.details.emplace_back(key, best.at(key));
  return timing;
}

}  // namespace tenon::cli
