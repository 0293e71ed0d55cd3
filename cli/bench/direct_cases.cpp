// These cases time sparse direct methods.
#include <iostream>

#include "cli/bench/modules.hpp"
#include "cli/bench/test_system.hpp"

namespace tenon::cli {
namespace {

Timing time_step(const TestSystem &bench, const System &tenon) {
  Timing timing{median_ms([&] {
    check(tenon_set_values(tenon.get(), bench.system.values));
    bench.solve(tenon);
  })};
  bench.verify("Tenon");
  timing.details = {{"factor_ms", tenon.number("setup_ms")}, {"solve_ms", tenon.number("solve_ms")}};
  return timing;
}

Timing against_one_shot_qr(Timing timing, const TestSystem &bench, const Platform &platform) {
  if (!platform.vendor) return timing;
  const auto baseline = platform.vendor->one_shot_qr(bench.system);
  std::array<double, 4> by_ordering{};  // cuSOLVER's orderings are none, RCM, AMD and METIS.
  for (int ordering = 0; ordering < std::ssize(by_ordering); ++ordering) {
    by_ordering[ordering] = median_ms([&] { baseline(ordering); });
    bench.verify("the baseline");
  }
  const auto *const fastest = std::min_element(by_ordering.begin(), by_ordering.end());
  timing.baseline_ms = *fastest;
  timing.details.emplace_back("baseline_ordering", fastest - by_ordering.begin());
  return timing;
}

}  // namespace

Timing time_qr_step(const TestMatrix &a, const Platform &platform) {
  const TestSystem bench(a, platform);
  return against_one_shot_qr(time_step(bench, bench.fresh_system("qr")), bench, platform);
}

Timing time_qr_first(const TestMatrix &a, const Platform &platform) {
  const TestSystem bench(a, platform);
  const Timing timing{median_of([&] {
    std::optional<System> tenon;  // It is freed after the timing, as the baseline's handle is.
    return milliseconds_of([&] { bench.solve(tenon.emplace(bench.fresh_system("qr"))); });
  })};
  bench.verify("Tenon");
  return against_one_shot_qr(timing, bench, platform);
}

Timing time_direct_step(const TestMatrix &a, const Platform &platform) {
  const TestSystem bench(a, platform);
  Timing timing = time_step(bench, bench.fresh_system("direct"));
  if (!platform.vendor) return timing;
  std::unique_ptr<VendorCholesky> baseline;
  try {
    baseline.reset(entry_of_module<MakeVendorCholesky>("cudss")(bench.system));
  } catch (const std::exception &error) {
    std::cerr << "tenon: direct-step has no baseline: " << error.what() << '\n';
    return timing;
  }
  timing.baseline_ms = median_ms([&] { baseline->factor_and_solve(); });
  bench.verify("the baseline");

  const System repeatable = bench.fresh_system("direct");
  repeatable.set("method.repeatable", "true");
  timing.details.emplace_back("repeatable_ms", time_step(bench, repeatable).tenon_ms);
  return timing;
}

}  // namespace tenon::cli
