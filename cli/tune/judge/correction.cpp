#include "cli/tune/judge/correction.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "cli/common/output.hpp"

namespace tenon::cli {
namespace {

constexpr int most_refinement_steps = 40;
constexpr double enough_roundings = 16;
constexpr double tightest_rtol = 1e-6;  // A solver can reach this even if the matrix is ill-conditioned.
constexpr double least_squares_rtol = 1e-13;

struct Residual {
  std::vector<Number> unresolved;  // This copy of r is zero in the rows where r is mere rounding.
  double norm = 0, backward_error = 0;
};

Residual residual_of(const Matrix &a, VectorView b, VectorView x, double epsilon) {
  using Extended = std::complex<long double>;
  std::vector<Extended> r(b.begin(), b.end());
  a.for_each_entry([&](std::int32_t row, std::int32_t column, Number value) {
    r[row] -= Extended(value) * Extended(x[column]);
  });
  const std::vector<double> magnitudes = row_magnitudes(a, b, part_sizes(a, b, x).sizes);
  Residual residual{std::vector<Number>(a.rows)};
  for (std::int32_t row = 0; row < a.rows; ++row) {
    const Number element(r[row]);
    const double size = std::abs(element);
    if (!std::isfinite(size)) throw std::runtime_error("the residual is not finite");
    if (size <= epsilon * magnitudes[row]) continue;
    residual.unresolved[row] = element;
    residual.norm = std::hypot(residual.norm, size);
    residual.backward_error = std::max(residual.backward_error, size / magnitudes[row]);
  }
  return residual;
}

class Corrector {
 public:
  Corrector(const Problem &problem, const SolverKeys &solver, const Tolerances &tolerances)
      : problem_(problem), solver_(solver), tolerances_(tolerances) {}

  void refine(VectorView b, std::span<Number> x) {
    Residual residual = residual_of(problem_.a, b, x, epsilon());
    for (int round = 0; residual.backward_error > enough_roundings * epsilon(); ++round) {
      if (round == most_refinement_steps) throw std::runtime_error("iterative refinement did not settle");
      const std::vector<Number> before(x.begin(), x.end());
      const Solved correction =
          solve(residual.unresolved, std::max(epsilon() / residual.backward_error, tightest_rtol));
      std::ranges::transform(x, correction.x, x.begin(), std::plus{});
      const double norm_before = residual.norm;
      residual = residual_of(problem_.a, b, x, epsilon());
      if (residual.norm < norm_before / 2) continue;
      if (!correction.failure.empty()) throw std::runtime_error(correction.failure);
      const Deviation change =
          ErrorBound(problem_.a, b, {x.begin(), x.end()}, tolerances_).deviation_of(before);
      if (change.error <= change.allowed / 10) return;
    }
  }

  /// Sets x to A⁺b + (x - A⁺Ax), where A⁺ is the pseudoinverse. This takes two solves, since one solve with
  /// the residual r would lose its gain in the rounding of Aᴴr.
  void refine_least_squares(VectorView b, std::span<Number> x) {
    std::vector<Number> image(b.size());
    problem_.a.for_each_entry(
        [&](std::int32_t row, std::int32_t column, Number value) { image[row] += value * x[column]; });
    const Solved of_b = solve({b.begin(), b.end()}, least_squares_rtol),
                 of_image = solve(image, least_squares_rtol);
    for (const Solved *each : {&of_b, &of_image}) {
      if (!each->failure.empty()) throw std::runtime_error(each->failure);
    }
    for (std::size_t j = 0; j < x.size(); ++j) x[j] = of_b.x[j] + (x[j] - of_image.x[j]);
  }

 private:
  struct Solved {
    std::vector<Number> x;
    std::string failure;  // The text says why the solve may be incomplete, or is "".
  };

  bool has_null_space() const {
    return problem_.null_space.cols > 0 || option_in(solver_, "null_space", "type") == "constant";
  }

  /// A null space holds only to the precision of the matrix, and so do the equations.
  double epsilon() const {
    return problem_.single_matrix && has_null_space() ? std::numeric_limits<float>::epsilon()
                                                      : std::numeric_limits<double>::epsilon();
  }

  /// Sets the solver up on first use, since x may need no correction.
  const System &system() {
    if (system_) return *system_;
    const System &made = system_.emplace();
    for (const auto &[key, value] : std::views::reverse(solver_)) made.set(key, value);
    if (has_null_space()) made.set("project_rhs", "true");  // Rounding makes a small residual inconsistent.
    problem_.set_on(made);
    return made;
  }

  Solved solve(const std::vector<Number> &right_hand_side, double rtol) {
    system().set("stop.rtol", rounded(rtol));
    const TypedNumbers b(right_hand_side, problem_.is_complex(), false, problem_.a.rows);
    TypedNumbers x(std::vector<double>(problem_.a.cols), problem_.is_complex(), false, problem_.a.cols);
    const tenon_array b_array = b.input(), x_array = x.array();
    const int status = check(tenon_solve_arrays(system().get(), 1, &b_array, &x_array, TENON_BLOCKING));
    // QR gives the least-squares solution even where it reports that b is not in the range.
    const bool is_complete = status == TENON_OK || status == TENON_ACCURACY_LIMIT ||
                             (status == TENON_SINGULAR && option_in(solver_, "method", "type") == "qr");
    return {x.widened(), is_complete ? "" : tenon_last_error()};
  }

  const Problem &problem_;
  const SolverKeys &solver_;
  const Tolerances &tolerances_;
  std::optional<System> system_;
};

}  // namespace

void correct(const Problem &problem, VectorView b, std::span<Number> x, const SolverKeys &solver,
             const Tolerances &tolerances) {
  const Matrix &a = problem.a;
  Corrector corrector(problem, solver, tolerances);
  for (std::size_t column = 0; column * a.cols < x.size(); ++column) {
    const VectorView one_b = b.subspan(column * a.rows, a.rows);
    const std::span<Number> one_x = x.subspan(column * a.cols, a.cols);
    a.rows > a.cols ? corrector.refine_least_squares(one_b, one_x) : corrector.refine(one_b, one_x);
  }
}

}  // namespace tenon::cli
