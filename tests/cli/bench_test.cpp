// Tests the multigrid cases of `tenon bench`, with a mock in the place of AMGX.
#include <fstream>
#include <nlohmann/json.hpp>

#include "cli/bench/recorded.hpp"
#include "tests/support/support.hpp"

namespace tenon::test {
namespace {

using nlohmann::json;

/// Runs `tenon bench` with every GPU hidden, since the mock cannot read a GPU's memory.
Finished bench(const std::string &arguments, const std::string &library, const std::string &behaviour = "") {
  return run_tenon("bench " + arguments,
                   "CUDA_VISIBLE_DEVICES= TENON_AMGX_LIBRARY='" + library + "' MOCK_AMGX=" + behaviour);
}

Finished bench_both(const std::string &behaviour, const std::string &problem = "poisson2d:8") {
  return bench("amg-first amg-step --json " + problem, TENON_MOCK_AMGX, behaviour);
}

json results_of(const Finished &run) {
  if (run.exit_code != 0) throw std::runtime_error(run.err);
  return json::parse(run.out);
}

TEST(Bench, MultigridCasesGiveTheirDetails) {
  const json results = results_of(bench("amg-first amg-step --json poisson2d:40", ""));
  ASSERT_EQ(results.size(), 2);
  for (const json &result : results) {
    for (const char *key : {"tenon_ms", "iterations", "setup_ms", "solve_ms", "verify_ms", "peak_gb"})
      EXPECT_GT(result.at(key), 0) << key;
    EXPECT_GT(result.at("preconditioner.levels"), 1);
    EXPECT_GT(result.at("preconditioner.operator_complexity"), 1);
    EXPECT_TRUE(result.at("baseline_ms").is_null());
    EXPECT_FALSE(result.contains("baseline"));
  }
  EXPECT_GT(results[0].at("analysis_ms"), 0);
  EXPECT_EQ(results[1].at("analysis_ms"), 0);
  EXPECT_GT(results[1].at("values_ms"), 0);
}

// These problems are large enough to outweigh the 4 MB that MPICH allocates for its first messages.
TEST(RanksBench, BothSidesDoTheSameWorkAndMemoryFallsWithTheRanks) {
  const json results =
      results_of(run_tenon("bench mpi-overhead amg-cpu --json poisson3d:32", "OMP_NUM_THREADS=2"));
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].at("iterations"), results[0].at("baseline_iterations"));
  EXPECT_LT(results[0].at("mb_per_rank_of_2"), results[0].at("mb_per_rank_of_1"));
  for (const json &result : results) EXPECT_GT(result.at("baseline_ms"), 0);
  EXPECT_TRUE(exits(run_tenon("bench amg-cpu poisson2d:4", "TENON_MPIEXEC=false"), 1, {"TENON_MPIEXEC"}));
}

TEST(RanksBench, AGatheredStepIsTimedAgainstOneProcessAndAgainstHypre) {
  const json results =
      results_of(run_tenon("bench mpi-gather mpi-hypre --json elasticity3d:22", "OMP_NUM_THREADS=2"));
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].at("iterations"), results[1].at("iterations"));
  EXPECT_GT(results[0].at("held_over_rows"), 1);
  EXPECT_LE(results[0].at("held_over_rows"), 2);
  EXPECT_GT(results[1].at("baseline_iterations"), 0);
}

TEST(Bench, StepRefusesARebuiltHierarchy) {
  const Finished run = bench("amg-step poisson2d:40 --set reuse.rebuild=always", "");
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(contains(run.err, "rebuilt"));
}

cli::Recorded recorded_for(const char *name, const std::string &problem) {
  const std::string file = json::parse(std::ifstream(TENON_SOURCE_DIR "/bench/recorded/amgx.json")).dump();
  const cli::Benchmark benchmark{name, nullptr, {{problem}}, cli::Benchmark::against_amgx};
  return cli::with_recorded_times({benchmark}, file).at(0).runs.at(0).recorded;
}

TEST(Bench, RecordedFiguresAreFoundByCaseAndProblem) {
  EXPECT_EQ(recorded_for("amg-first", "mesh3d:128").on("NVIDIA H200"), 91);
  EXPECT_EQ(recorded_for("amg-step", "mesh3d:128").on("NVIDIA H200"), 39);
  EXPECT_THROW(recorded_for("amg-step", "mesh3d:127"), json::out_of_range);
}

TEST(Bench, RecordedFiguresAreForTwoCardsOnly) {
  const cli::Recorded recorded = recorded_for("amg-first", "poisson3d:128");
  EXPECT_EQ(recorded.on("NVIDIA H100 80GB HBM3"), 74);
  EXPECT_EQ(recorded.on("NVIDIA H200"), 64);
  for (const char *other : {"NVIDIA H100 PCIe", "NVIDIA H200 NVL", "NVIDIA GH200 480GB"})
    EXPECT_FALSE(recorded.on(other)) << other;
  EXPECT_FALSE(cli::Run{"poisson3d:128"}.recorded.on("NVIDIA H200"));
}

TEST(Bench, AmgxIsCalledInOrderAndKeptQuiet) {
  const Finished run = bench_both("");
  const json results = results_of(run);
  ASSERT_EQ(results.size(), 2);
  for (const json &result : results) {
    EXPECT_EQ(result.at("baseline"), "measured");
    for (const char *key : {"baseline_ms", "baseline_iterations", "ratio"})
      EXPECT_GT(result.at(key), 0) << key;
    EXPECT_EQ(result.at("baseline_failures"), 0);
  }
  EXPECT_GT(results[1].at("baseline_copies_ms"), 0);
  EXPECT_TRUE(contains(run.err, "mock: finalized, refreshed, pinned"));
  EXPECT_TRUE(contains(bench("amg-first poisson2d:8", TENON_MOCK_AMGX).out, "baseline_configuration=PCG/"));
}

TEST(Bench, TheMatrixChoosesTheMethod) {
  const TemporaryFile triangle("%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 2\n2 1 -1\n2 2 2\n",
                               "poisson.mtx");
  for (const std::string &problem :
       {std::string("aquifer3d:4"), std::string("convdiff3d:4"), triangle.path()}) {
    for (const json &result : results_of(bench_both("", problem))) {
      const std::string name = result.at("baseline_configuration");
      EXPECT_EQ(name.starts_with("PCG/"), problem == "aquifer3d:4") << problem;
    }
  }
}

/// In this mode of the mock, aggregates of 8 are as fast as those of 2, but give a wrong answer.
TEST(Bench, TheFastestRightConfigurationWins) {
  for (const json &result : results_of(bench_both("uneven"))) {
    EXPECT_EQ(result.at("baseline_configuration"), "PCG/aggregates-of-2");
    EXPECT_GT(result.at("baseline_failures"), 0);
  }
}

TEST(Bench, WhatAmgxCannotDoIsSkipped) {
  for (const json &result : results_of(bench_both("small_memory"))) {
    EXPECT_TRUE(contains(result.at("baseline_configuration"), "aggregates"));
    EXPECT_EQ(result.at("baseline_failures"), 5);
  }
  EXPECT_EQ(results_of(bench_both("no_pinning")).at(1).at("baseline_failures"), 0);
}

TEST(Bench, AWrongResultIsNoBaseline) {
  for (const char *behaviour : {"wrong_x", "no_x", "no_convergence"}) {
    const Finished run = bench_both(behaviour);
    for (const json &result : results_of(run)) EXPECT_TRUE(result.at("baseline_ms").is_null()) << behaviour;
    EXPECT_TRUE(contains(run.err, "no configuration of AMGX solved this"));
  }
  EXPECT_TRUE(results_of(bench_both("stale_values")).at(1).at("baseline_ms").is_null());
}

TEST(Bench, ANamedLibraryMustLoad) {
  const TemporaryFile text("no library", "libamgxsh.so");
  const auto refuses = [](const Finished &run, const std::string &reason) {
    EXPECT_EQ(run.exit_code, 2);
    EXPECT_TRUE(contains(run.err, "TENON_AMGX_LIBRARY"));
    EXPECT_TRUE(contains(run.err, reason));
  };
  refuses(bench("amg-first poisson2d:8", text.path()), text.path());
  refuses(bench("amg-first poisson2d:8", text.directory() + "/absent.so"), "absent.so");
  refuses(bench("amg-step poisson2d:8", TENON_PARTIAL_AMGX), "lacks AMGX_solver_resetup");
  refuses(bench_both("no_gpu"), "AMGX_initialize failed");
  EXPECT_EQ(bench("cg poisson2d:8", text.path()).exit_code, 0);
}

}  // namespace
}  // namespace tenon::test
