#include "core/stopping.hpp"

#include <algorithm>

namespace tenon::core {

StoppingRule StoppingRule::resolved(bool single, bool direct) const {
  if (iterations && !direct) {
    return {.norm = norm,
            .rtol = 0,
            .min_iterations = *iterations,
            .max_iterations = *iterations,
            .iterations = iterations};
  }
  StoppingRule rule = *this;
  const bool has_other_test = reduction > 0 || atol > 0 || max_change > 0;
  if (!rtol) rule.rtol = has_other_test && !reference ? 0 : single ? 1e-4 : 1e-8;
  rule.iterations.reset();
  rule.min_iterations = direct ? 0 : min_iterations;
  rule.max_iterations = direct ? 0 : std::max(min_iterations, max_iterations);
  return rule;
}

Goal Goal::of(const StoppingRule &rule, double b_norm, double first_residual) {
  const double rtol = rule.rtol.value_or(0);
  std::optional<double> bound;
  const auto add_test = [&](double tolerance, double unit) {
    if (tolerance == 0) return;
    const double own = tolerance * unit, others = bound.value_or(own);
    bound = rule.require == StoppingRule::Require::all ? std::min(own, others) : std::max(own, others);
  };
  add_test(rtol, rule.reference.value_or(b_norm));
  add_test(rule.reduction, first_residual);
  add_test(rule.atol, 1);

  const bool bounds_change = rule.max_change > 0;
  // A least-squares residual does not vanish, so only the tests relative to it have a form for that.
  const double of_b = rule.reference ? 0 : rtol;
  const bool must_pass_others = rule.require == StoppingRule::Require::all && (rule.atol > 0 || of_b != rtol);
  // With every test off, only an exact solution will do.
  return {.residual = bound.value_or(bounds_change || rule.iterations ? unbounded : 0),
          .change = bounds_change ? rule.max_change : unbounded,
          .either = bound && bounds_change && rule.require == StoppingRule::Require::any,
          .min_iterations = rule.min_iterations,
          .normal = must_pass_others ? -1 : std::max(of_b, rule.reduction)};
}

tenon_solve_task Goal::task(const StoppingRule &rule, Count iterations, bool restart, double scale,
                            double norm, double epsilon) const {
  // A restart aims well below the residual that it has, or a near miss would be followed by another.
  const double aim = restart ? std::min(residual * scale, norm / 4) : residual * scale;
  tenon_solve_task task{};
  task.size = sizeof task;
  task.tolerance = std::max(aim, epsilon * norm);  // no run gains more digits than there are
  task.max_iterations = std::max<Count>(rule.max_iterations - iterations, 0);
  task.norm = rule.norm;
  task.either = either ? 1 : 0;
  task.min_iterations = std::max<Count>(min_iterations - iterations, 0);
  task.max_change = change * scale;
  task.change = -1;
  task.noise = epsilon * epsilon * norm;
  return task;
}

}  // namespace tenon::core
