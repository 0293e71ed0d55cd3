#include "core/solve/refinement.hpp"

#include <algorithm>
#include <utility>

namespace tenon::core {

void Refinement::start() {
  const PhaseScope phase(times_, Phase::verify);
  round_ = 0;
  assess_guesses();
  for (Column &column : setting_.columns) column.bound = column.goal.error;
  if (setting_.guard) accept_good_guesses();
}

void Refinement::refine() {
  while (std::ranges::any_of(setting_.columns, &Column::is_open)) {
    aim();
    finish_round();
  }
}

void Refinement::finish_round() {
  correct();
  judge();
  decide();
  ++round_;
}

std::span<const double> Refinement::begin_guard() {
  return setting_.guard->begin(
      {setting_.b, setting_.has_guess ? setting_.x : nullptr, setting_.r, residual_scale()});
}

/// Accepts the guesses that need no correction. Goal::for_guess says how good they must be.
void Refinement::accept_good_guesses() {
  const std::span<Column> columns = setting_.columns;
  const Precision precision = precision_of_guess();
  std::ranges::transform(columns, setting_.demands.begin(), [&](Column &column) {
    const bool may_stay =
        std::exchange(column.awaits_verdict, false) &&
        column.goal.may_take_guess(column.first_residual, precision.noise * column.magnitude);
    return Demand{.bound = column.goal.for_guess(), .active = may_stay};
  });
  if (std::ranges::none_of(setting_.demands, &Demand::active)) return;

  const Iterate guesses{setting_.b, setting_.x, setting_.r, residual_scale()};
  setting_.guard->begin(guesses);
  const std::span<const Verdict> verdicts = setting_.guard->judge(guesses, precision, setting_.demands);
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (!setting_.demands[j].active || !verdicts[j].passes()) continue;
    columns[j].verdict = verdicts[j];
    columns[j].succeed();
  }
}

tenon_solve_task Refinement::task_for(const Column &column, const Goal &goal) const {
  return goal.task(setting_.rule, column.iterations, column.is_restart, column.target.scale,
                   column.target.norm, epsilon_of(setting_.scalar));
}

void Refinement::aim() {
  const PhaseScope phase(times_, Phase::verify);
  const std::span<Column> columns = setting_.columns;
  const auto has_failed = [](const Column &column) { return column.is_open && !column.verdict.passes(); };
  for (Column &column : columns) column.is_restart = round_ > 0;
  std::ranges::any_of(columns, has_failed) ? focus() : choose_targets();
  if (setting_.guard && round_ == 0) return aim_first();

  for (std::size_t j = 0; j < columns.size(); ++j) {
    const Column &column = columns[j];
    tenon_solve_task &task = setting_.tasks[j] = task_for(column, column.goal);
    if (has_failed(column))
      column.goal.narrow(task, column.focus, column.target.scale, column.target.norm,
                         epsilon_of(setting_.scalar));
  }
}

/// Sets the tasks of the first correction under the guard. The fixed rows are solved first, and the other
/// rows are measured against what then remains of b.
void Refinement::aim_first() {
  const std::span<Column> columns = setting_.columns;
  if (setting_.treats_rows) settle_fixed_rows();
  drop_rounding_errors();
  const std::span<const double> sizes = begin_guard();

  for (std::size_t j = 0; j < columns.size(); ++j) {
    Column &column = columns[j];
    const Verifier::Target &target = column.target;
    const Goal aim = column.goal.at_first(setting_.rule, column.load, target.norm / target.scale,
                                          setting_.has_guess && sizes[j] > 0);
    column.first_aim = aim.residual;
    column.bound = aim.error;
    aim.bound_error(setting_.tasks[j] = task_for(column, aim), sizes[j], target.scale,
                    epsilon_of(setting_.callers_type));
  }
}

void Refinement::settle_fixed_rows() {
  Guard &guard = *setting_.guard;
  const std::span<Column> columns = setting_.columns;
  const auto count = static_cast<Index>(columns.size());
  bool has_any = false;
  for (Index j = 0; j < count; ++j) {
    has_any |= guard.has_fixed_rows(j);
    setting_.demands[j] = {.active = columns[j].is_open};
  }
  if (!has_any) return;

  guard.settle_fixed_rows(setting_.b, setting_.x, setting_.scratch, setting_.demands);
  assess_settled();
  guard.silence_fixed_rows(setting_.r, residual_scale(), epsilon_of(setting_.callers_type));
  measure_targets();

  // From a zero guess, what remains of b is the residual.
  std::span<const Norms> loads;
  if (setting_.has_guess && setting_.rule.is_relative_to_b()) {
    guard.remaining_load(setting_.b, setting_.x, setting_.scratch);
    loads = norms_of(setting_.scratch);
  }
  for (Index j = 0; j < count; ++j) {
    if (!guard.has_fixed_rows(j)) continue;
    const Verifier::Target &target = columns[j].target;
    columns[j].load = loads.empty() ? target.norm / target.scale : loads[j].in(setting_.rule.norm);
  }
}

/// Narrows the residual of each column that the guard has failed to the part that causes too large an error.
void Refinement::focus() {
  sharpen_residuals();
  std::span<const Focus> foci;
  if (setting_.treats_rows)
    foci = setting_.guard->focus(setting_.r, residual_scale(), rounding_share(setting_.callers_type));
  for (std::size_t j = 0; j < setting_.columns.size(); ++j) {
    Column &column = setting_.columns[j];
    column.focus = foci.empty()
                       ? Focus{1 / (4 * std::max(column.verdict.excess, 4.0)), column.verdict.allowed}
                       : foci[j];
  }
  measure_targets();
}

void Refinement::judge() {
  const std::span<Column> columns = setting_.columns;
  if (std::ranges::none_of(columns, &Column::awaits_verdict)) return;
  const PhaseScope phase(times_, Phase::verify);
  std::ranges::transform(columns, setting_.demands.begin(), [](const Column &column) {
    return Demand{column.bound, column.method_error, column.awaits_verdict};
  });
  const std::span<const Verdict> verdicts = estimate_errors(setting_.demands);
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (std::exchange(columns[j].awaits_verdict, false)) columns[j].verdict = verdicts[j];
  }
}

}  // namespace tenon::core
