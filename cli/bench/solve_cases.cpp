// The cases that solve.
#include <deque>

#include "bench/cases.hpp"

namespace tenon::cli {
namespace {

constexpr double rtol = 1e-8;

/// A matrix with b = 1 and an x, on the device that is being timed.
class Workbench {
 public:
  Workbench(const Csr &a, const Rig &rig) : a_(a), rig_(rig), b_(a.rows, 1.0), shelf_(rig) {
    if (a.rows != a.cols || a.rows == 0) throw BadInput("this case needs a square matrix");
    system = {a.rows,
              a.row_start.back(),
              shelf_.place(a.row_start),
              shelf_.place(a.columns),
              shelf_.place(a.values),
              shelf_.place(b_),
              shelf_.place(b_)};
  }

  /// A system that has the matrix, and has analysed nothing.
  System fresh_system(const char *preset) const {
    System fresh = rig_.system(preset);
    check(
        tenon_set_csr(fresh.get(), system.rows, system.rows, system.row_start, system.columns, TENON_BASE0));
    check(tenon_set_values(fresh.get(), system.values));
    return fresh;
  }

  void solve(const System &tenon) const { expect_solved(tenon_solve(tenon.get(), system.b, system.x)); }
  static void expect_solved(int status) {
    if (check(status) != TENON_OK) throw std::runtime_error(tenon_last_error());
  }

  /// Checks x on the host, and spoils it so that the next contestant cannot inherit it.
  void verify(const char *who) const {
    std::vector<double> x(a_.cols);
    rig_.copy(x.data(), system.x, x.size() * sizeof(double));
    // The baseline stops on its recurrence, which drifts a little from the true residual.
    if (!(a_.relative_residual(b_, x) <= 2 * rtol))
      throw std::runtime_error(std::string(who) + " gave a wrong result");
    rig_.copy(system.x, b_.data(), x.size() * sizeof(double));
  }

  GpuSystem system{};

 private:
  const Csr &a_;
  const Rig &rig_;
  std::vector<double> b_;
  Shelf shelf_;
};

/// A solve by a system that has yet to analyse and set up.
double first_solve_ms(const Workbench &bench, const char *preset) {
  return median_of([&] {
    const System fresh = bench.fresh_system(preset);
    return milliseconds_of([&] { bench.solve(fresh); });
  });
}

}  // namespace

Timing time_cg(const Subject &a, const Rig &rig) {
  const Workbench bench(a, rig);
  const System tenon = bench.fresh_system("jacobi-cg");
  Timing timing{median_ms([&] { bench.solve(tenon); })};
  bench.verify("Tenon");
  timing.details = {{"iterations", tenon.number("iterations")},
                    {"first_solve_ms", first_solve_ms(bench, "jacobi-cg")}};
  bench.verify("Tenon");
  if (!rig.vendor) return timing;

  const auto baseline = rig.vendor->jacobi_cg(bench.system, rtol, Scalars::on_host);
  int iterations = 0;
  timing.baseline_ms = median_ms([&] { iterations = baseline(); });
  bench.verify("the baseline");
  timing.details.emplace_back("baseline_iterations", iterations);
  timing.details.emplace_back("baseline_device_scalars_ms",
                              median_ms(rig.vendor->jacobi_cg(bench.system, rtol, Scalars::on_device)));
  bench.verify("the baseline with device scalars");
  return timing;
}

Timing time_qr_step(const Subject &a, const Rig &rig) {
  const Workbench bench(a, rig);
  const System tenon = bench.fresh_system("qr");
  Timing timing{median_ms([&] {
    check(tenon_set_values(tenon.get(), bench.system.values));
    bench.solve(tenon);
  })};
  bench.verify("Tenon");
  timing.details = {{"factor_ms", tenon.number("setup_ms")}, {"first_solve_ms", first_solve_ms(bench, "qr")}};
  bench.verify("Tenon");
  if (!rig.vendor) return timing;

  const auto baseline = rig.vendor->one_shot_qr(bench.system);
  std::array<double, 4> by_ordering{};  // none, RCM, AMD, METIS
  for (int ordering = 0; ordering < std::ssize(by_ordering); ++ordering) {
    by_ordering[ordering] = median_ms([&] { baseline(ordering); });
    bench.verify("the baseline");
  }
  const auto *const fastest = std::min_element(by_ordering.begin(), by_ordering.end());
  timing.baseline_ms = *fastest;
  timing.details.emplace_back("baseline_ordering", fastest - by_ordering.begin());
  return timing;
}

/// Eight systems at once, against the same eight in turn.
Timing time_overlap(const Subject &a, const Rig &rig) {
  constexpr int count = 8;
  std::deque<Workbench> benches;
  std::vector<System> systems;
  for (int i = 0; i < count; ++i) systems.push_back(benches.emplace_back(a, rig).fresh_system("jacobi-cg"));

  Timing timing{median_ms([&] {
    for (int i = 0; i < count; ++i)
      check(tenon_solve_async(systems[i].get(), benches[i].system.b, benches[i].system.x));
    for (const System &system : systems) Workbench::expect_solved(tenon_wait(system.get()));
  })};
  for (const Workbench &bench : benches) bench.verify("Tenon");
  timing.baseline_ms = median_ms([&] {
    for (int i = 0; i < count; ++i) benches[i].solve(systems[i]);
  });
  for (const Workbench &bench : benches) bench.verify("Tenon");
  return timing;
}

}  // namespace tenon::cli
