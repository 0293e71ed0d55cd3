// These are the cases of `tenon bench`, which docs/guide/performance.md describes.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/bench/platform.hpp"

namespace tenon::cli {

struct Timing {
  double tenon_ms = 0;
  std::optional<double> baseline_ms{};  // Most cases have no baseline without a GPU.
  std::vector<std::pair<const char *, double>> details{};
  std::string layout{}, baseline_configuration{};
  bool is_recorded = false;  // The baseline was recorded earlier, and not timed in this run.
};

/// The imaginary parts and the nodes' coordinates are empty for a matrix that has none.
struct TestMatrix : Csr {
  std::vector<double> imaginary{};
  Dense coordinates{};
  std::string source{};  // This names the file or the model problem.
};

// Each case throws on a wrong result, so that no time is printed for one.

Timing time_cg(const TestMatrix &a, const Platform &platform);
Timing time_overlap(const TestMatrix &a, const Platform &platform);
Timing time_many_solves(const TestMatrix &a, const Platform &platform);

Timing time_qr_step(const TestMatrix &a, const Platform &platform);
Timing time_qr_first(const TestMatrix &a, const Platform &platform);
Timing time_direct_step(const TestMatrix &a, const Platform &platform);

Timing time_ilu_analysis(const TestMatrix &a, const Platform &platform);
Timing time_ilu_exact(const TestMatrix &a, const Platform &platform);
Timing time_ilu_cg(const TestMatrix &a, const Platform &platform);
Timing time_idle_step(const TestMatrix &a, const Platform &platform);
Timing time_cpu_ilu_cg(const TestMatrix &a, const Platform &platform);
Timing time_cpu_ilu_bicgstab(const TestMatrix &a, const Platform &platform);

Timing time_amg_first(const TestMatrix &a, const Platform &platform);
Timing time_amg_step(const TestMatrix &a, const Platform &platform);
/// Times only Tenon's side of time_amg_step(), under that `reuse.refresh`.
Timing time_own_amg_step(const TestMatrix &a, const Platform &platform, const char *refresh);
Timing time_amg_eight(const TestMatrix &a, const Platform &platform);

Timing time_mpi_overhead(const TestMatrix &a, const Platform &platform);
Timing time_gathered_step(const TestMatrix &a, const Platform &platform);
Timing time_gathered_against_hypre(const TestMatrix &a, const Platform &platform);
Timing time_cpu_amg(const TestMatrix &a, const Platform &platform);

Timing time_upload(const TestMatrix &a, const Platform &platform);
Timing time_intake(const TestMatrix &a, const Platform &platform);

Timing time_spmv(const TestMatrix &a, const Platform &platform);
Timing time_transposed_spmv(const TestMatrix &a, const Platform &platform);
Timing time_many_vectors(const TestMatrix &a, const Platform &platform);
Timing time_many_matrices(const TestMatrix &a, const Platform &platform);
Timing time_cpu_spmv(const TestMatrix &a, const Platform &platform);

}  // namespace tenon::cli
