// This file lists the cases of `tenon bench` by name, with their standard problems and targets.
#pragma once

#include <map>
#include <vector>

#include "cli/bench/cases.hpp"

namespace tenon::cli {

/// These times were recorded earlier, and stand in for a baseline that cannot be timed now.
struct Recorded {
  std::map<std::string, double> ms_by_gpu{};

  /// Matches the whole name, because the PCIe and NVL cards of the same chip are slower.
  std::optional<double> on(const std::string &gpu_name) const {
    const auto found = ms_by_gpu.find(gpu_name);
    return found == ms_by_gpu.end() ? std::nullopt : std::optional(found->second);
  }
};

struct Run {
  std::string problem;
  double target = 0;  // The baseline's time over Tenon's should reach this on the case's usual device.
  bool suits_cpu = true;
  Recorded recorded{};
};

struct Benchmark {
  enum Trait { takes_complex = 1, always_on_cpu = 2, against_amgx = 4, starts_ranks = 8 };

  const char *name;
  Timing (*time)(const TestMatrix &a, const Platform &platform);
  std::vector<Run> runs;
  int traits = 0;
};

inline std::vector<Benchmark> all_benchmarks() {
  constexpr bool too_large = false;
  return {
      {"cg",
       time_cg,
       {{"poisson2d:100", 9},
        {"poisson2d:316", 8},
        {"poisson2d:1024", 3.2, too_large},
        {"aquifer3d:128", 2.1, too_large}}},
      {"upload", time_upload, {{"stencil27:128", 4.3}}},
      {"qr-step", time_qr_step, {{"poisson2d:77", 11}, {"poisson2d:131", 16}}},
      {"qr-first", time_qr_first, {{"poisson2d:131", 2.3}}},
      {"direct-step", time_direct_step, {{"poisson3d:64", 0.9, too_large}}},
      {"intake", time_intake, {{"stencil27:58"}, {"stencil27:124", 0, too_large}}},
      {"spmv",
       time_spmv,
       {{"poisson2d:2048", 1.7},
        {"aquifer3d:128", 1.7},
        {"poisson3d:256", 1.7, too_large},
        {"stencil27:128", 1.7, too_large},
        {"mesh3d:128", 1.35, too_large},
        {"powerlaw:2000000", 1, too_large},
        {"dense63:8192", 1.2, too_large}},
       Benchmark::takes_complex},
      {"spmv-transposed", time_transposed_spmv, {{"mesh3d:128", 2.5}}, Benchmark::takes_complex},
      {"many-vectors",
       time_many_vectors,
       {{"tridiag:1000", 1.5}, {"tridiag:100000", 2}},
       Benchmark::takes_complex},
      {"many-matrices", time_many_matrices, {{"tridiag:1000", 32}}, Benchmark::takes_complex},
      {"overlap", time_overlap, {{"poisson2d:100", 3}}},
      {"ilu-analysis", time_ilu_analysis, {{"poisson3d:128", 10, too_large}}},
      {"ilu-exact",
       time_ilu_exact,
       {{"poisson2d:1024", 3.3, too_large},
        {"poisson3d:128", 2.4, too_large},
        {"mesh3d:128", 2.5, too_large}}},
      {"ilu-cg",
       time_ilu_cg,
       {{"poisson3d:128", 5.4, too_large},
        {"aquifer3d:128", 4.5, too_large},
        {"stencil27:128", 5, too_large},
        {"mesh3d:128", 5.5, too_large}}},
      {"many-solves", time_many_solves, {{"poisson2d:32", 3000}}},
      {"amg-first",
       time_amg_first,
       {{"poisson3d:128", 3, too_large},
        {"poisson3d:256", 3.1, too_large},
        {"poisson2d:2048", 3.9, too_large},
        {"aquifer3d:128", 3.3, too_large},
        {"convdiff3d:128", 2.5, too_large},
        {"mesh3d:128", 2.5, too_large}},
       Benchmark::against_amgx},
      {"amg-step",
       time_amg_step,
       {{"poisson3d:128", 3.5, too_large},
        {"poisson3d:256", 3.5, too_large},
        {"poisson2d:2048", 3.5, too_large},
        {"aquifer3d:128", 3.5, too_large},
        {"convdiff3d:128", 3.5, too_large},
        {"mesh3d:128", 3.5, too_large}},
       Benchmark::against_amgx},
      {"amg-eight",
       time_amg_eight,
       {{"poisson3d:64", 2},
        {"poisson3d:128", 2, too_large},
        {"poisson2d:2048", 2, too_large},
        {"aquifer3d:128", 2, too_large},
        {"convdiff3d:128", 2, too_large},
        {"mesh3d:128", 2, too_large},
        {"elasticity3d:64", 2, too_large}}},
      {"spmv-cpu",
       time_cpu_spmv,
       {{"poisson2d:2048", 1},
        {"aquifer3d:128", 1},
        {"stencil27:128", 1},
        {"mesh3d:128", 1},
        {"powerlaw:2000000", 1},
        {"dense63:8192", 1}},
       Benchmark::takes_complex | Benchmark::always_on_cpu},
      {"ilu-cg-cpu",
       time_cpu_ilu_cg,
       {{"poisson2d:32", 1},
        {"poisson2d:100", 1},
        {"aquifer3d:32", 1},
        {"poisson3d:96", 1},
        {"stencil27:48", 1},
        {"mesh3d:48", 1}},
       Benchmark::always_on_cpu},
      {"ilu-bicgstab-cpu",
       time_cpu_ilu_bicgstab,
       {{"convdiff3d:10", 1}, {"convdiff3d:32", 1}, {"convdiff3d:96", 1}},
       Benchmark::always_on_cpu},
      {"idle-step-cpu",
       time_idle_step,
       {{"poisson2d:10"}, {"poisson3d:10"}, {"poisson2d:100"}},
       Benchmark::always_on_cpu},
      {"mpi-overhead",
       time_mpi_overhead,
       {{"poisson3d:96", 0.91}},
       Benchmark::always_on_cpu | Benchmark::starts_ranks},
      {"mpi-gather",
       time_gathered_step,
       {{"aquifer3d:200", 0.8, too_large}, {"elasticity3d:64", 0.8, too_large}},
       Benchmark::starts_ranks},
      {"mpi-hypre",
       time_gathered_against_hypre,
       {{"aquifer3d:200", 20, too_large}, {"elasticity3d:64", 20, too_large}},
       Benchmark::starts_ranks},
      {"amg-cpu",
       time_cpu_amg,
       {{"poisson3d:96", 1}, {"aquifer3d:96", 1}, {"poisson2d:1024", 1}, {"mesh3d:64", 1}},
       Benchmark::always_on_cpu | Benchmark::starts_ranks},
  };
}

}  // namespace tenon::cli
