// These cases time algebraic multigrid.
#include <cmath>
#include <random>

#include "cli/bench/amgx_baseline.hpp"
#include "kit/sparse/csr.hpp"
#include "kit/sparse/symmetry.hpp"

namespace tenon::cli {
namespace {

bool is_symmetric(const Csr &given) {
  const kit::Csr<double> a{
      {given.rows, given.cols, given.row_start.back(), given.row_start.data(), given.columns.data()},
      given.values.data()};
  const auto diagonal = [&](std::int32_t i) { return std::abs(a.diagonal(i)); };
  bool symmetric = true;
#pragma omp parallel for reduction(&& : symmetric)
  for (std::int32_t row = 0; row < a.rows; ++row) {
    for (std::int32_t k = a.row_start[row]; symmetric && k < a.row_start[row + 1]; ++k)
      symmetric =
          !kit::differs_from_mirror(a.values[k], a.at(a.columns[k], row), row, a.columns[k], diagonal);
  }
  return symmetric;
}

const char *preset_for(bool symmetric) { return symmetric ? "amg-cg" : "amg-bicgstab"; }

/// Adds the report's figures, which describe the solve that has just been timed.
Timing with_report(double milliseconds, const System &tenon) {
  Timing timing{milliseconds};
  for (const char *key : {"iterations", "preconditioner.levels", "preconditioner.operator_complexity",
                          "analysis_ms", "setup_ms", "solve_ms", "verify_ms"})
    timing.details.emplace_back(key, tenon.number(key));
  timing.details.emplace_back("peak_gb", tenon.number("peak_memory_bytes") / 1e9);
  return timing;
}

Timing time_tenon_step(const TestMatrix &a, const Platform &platform, bool symmetric, Steps &steps,
                       const char *refresh) {
  const System tenon = platform.system(preset_for(symmetric));
  tenon.set("reuse.refresh", refresh);
  tenon.set_pattern(a);
  if (a.coordinates.rows > 0) tenon.set_coordinates(a.coordinates);
  const auto step = [&] {
    check(tenon_set_values(tenon.get(), steps.next_values()));
    TestSystem::expect_solved(tenon_solve(tenon.get(), steps.b.data(), steps.x.data()));
  };
  step();  // The first step builds the hierarchy, so it is not timed.
  const auto sample = [&] {
    Timing timing = with_report(milliseconds_of(step), tenon);
    timing.details.emplace_back("values_ms", tenon.number("values_ms"));
    return timing;
  };
  Timing timing = steps.verified_median("Tenon", sample, &Timing::tenon_ms);
  if (tenon.number("rebuilds") != 0)
    throw std::runtime_error("Tenon rebuilt its hierarchy, where this case times a refresh");
  return timing;
}

}  // namespace

Timing time_amg_first(const TestMatrix &a, const Platform &platform) {
  const TestSystem bench(a, platform);
  const bool symmetric = is_symmetric(a);
  const auto sample = [&] {
    const System fresh = bench.fresh_system(preset_for(symmetric));
    if (a.coordinates.rows > 0) fresh.set_coordinates(a.coordinates);
    return with_report(milliseconds_of([&] { bench.solve(fresh); }), fresh);
  };
  Timing timing = median_of(sample, &Timing::tenon_ms);
  bench.verify("Tenon");
  if (platform.amgx) add_amgx_first(timing, bench, platform, symmetric);
  return timing;
}

Timing time_own_amg_step(const TestMatrix &a, const Platform &platform, const char *refresh) {
  Steps steps(a);
  return time_tenon_step(a, platform, is_symmetric(a), steps, refresh);
}

Timing time_amg_step(const TestMatrix &a, const Platform &platform) {
  Steps steps(a);
  const bool symmetric = is_symmetric(a);
  Timing timing = time_tenon_step(a, platform, symmetric, steps, "always");
  // The values change so little that the default keeps the hierarchy. The baseline refreshes its own.
  timing.details.emplace_back("kept_ms", time_tenon_step(a, platform, symmetric, steps, "auto").tenon_ms);
  if (platform.amgx) add_amgx_step(timing, steps, platform, symmetric);
  return timing;
}

/// Times one call for eight right-hand sides against a call for each, with the set-up already done.
Timing time_amg_eight(const TestMatrix &a, const Platform &platform) {
  constexpr std::ptrdiff_t count = 8;
  const std::ptrdiff_t n = a.rows;
  const System tenon = TestSystem(a, platform).fresh_system(preset_for(is_symmetric(a)));
  if (a.coordinates.rows > 0) tenon.set_coordinates(a.coordinates);
  std::vector<double> all_b(count * n), all_x(count * n);
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run is to solve the same systems.
  std::ranges::generate(all_b, [&] { return std::uniform_real_distribution(0.0, 2.0)(random); });
  DeviceArrays arrays(platform);
  const double *const b = arrays.copy_of(all_b);
  double *const x = arrays.copy_of(all_x);
  const auto solve = [&](std::ptrdiff_t first, std::int32_t some) {
    TestSystem::expect_solved(tenon_solve_many(tenon.get(), some, b + first * n, n, x + first * n, n));
  };

  Timing timing = with_report(median_ms([&] { solve(0, count); }), tenon);
  platform.copy(all_x.data(), x, all_x.size() * sizeof(double));
  for (std::ptrdiff_t j = 0; j < count; ++j) {
    const auto of = [&](const std::vector<double> &all) { return std::vector(&all[j * n], &all[j * n] + n); };
    TestSystem::expect_small(a.relative_residual(of(all_b), of(all_x)), "Tenon");
  }
  timing.details.emplace_back("three_ms", median_ms([&] { solve(0, 3); }));
  timing.baseline_ms = median_ms([&] {
    for (std::ptrdiff_t j = 0; j < count; ++j) solve(j, 1);
  });
  return timing;
}

}  // namespace tenon::cli
