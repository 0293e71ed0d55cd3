// This file makes one correction d of a single solve. It sets the method's task, and decides whether x + d
// replaces x and whether another correction is worth a try.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/solve/single_refinement.hpp"
#include "core/support/messages.hpp"

namespace tenon::core {

void SingleRefinement::choose_targets() {
  if (has_lowered_aim_ && round_ == 1) column_.is_restart = false;
  column_.target = setting_.guard && round_ == 0 ? verifier_.whole_target(outcome_.last)
                                                 : verifier_.target(outcome_.last, vectors_.x.data());
}

void SingleRefinement::assess_settled() {
  if (is_single(b_.callers_type))
    matrix_.arithmetic().round_to_single(vectors_.x.data(), matrix_.view().cols);
  outcome_.last = verifier_.assess(vectors_.x.data());
}

std::span<const Norms> SingleRefinement::norms_of(const void *vector) {
  norms_ = matrix_.norms(vector, matrix_.view().rows);
  return {&norms_, 1};
}

/// Returns whether the guess passes with a residual of rounding errors alone. Those need not lie in the range
/// of a singular matrix, so an iterative method could chase them to its cap. If the matrix is known to be
/// singular they are left alone, and otherwise the method gets a short trial.
bool SingleRefinement::has_only_rounding() const {
  return outcome_.from_guess && !direct_ && outcome_.last.passes &&
         verifier_.at_rounding_level(outcome_.last);
}

void SingleRefinement::drop_rounding_errors() {
  if (null_space_ && has_only_rounding())
    matrix_.arithmetic().combine(vectors_.r.data(), nullptr, 0, {}, matrix_.view().rows);
}

void SingleRefinement::sharpen_residuals() {
  verifier_.sharpen();
  outcome_.last = verifier_.assess(vectors_.x.data());
}

void SingleRefinement::correct() {
  if (!std::exchange(is_posed_, false)) complete_task();
  call_method();
  // If a restart ends before the method has estimated the error, the earlier estimate stands.
  if (task_.error >= 0 && (round_ == 0 || std::isfinite(task_.error)))
    column_.method_error = task_.error / column_.target.scale;
  if (step_.is_trial && outcome_.status == TENON_NOT_CONVERGED) fail(TENON_OK, "");
  step_.is_taken = deserves_step();
}

void SingleRefinement::complete_task() {
  step_ = {.before = outcome_.last, .excess_before = column_.verdict.excess};
  const Verifier::Target &target = column_.target;
  const Assessment &last = outcome_.last;
  const double epsilon = epsilon_of(matrix_.scalar());
  // The rounding errors of huge rows put the goal out of reach, so the method is to find the best x.
  if (target.is_hidden && !last.passes) task_.tolerance = epsilon * target.norm;
  task_.one_sided_null_space = null_space_ && !null_space_->is_two_sided() ? 1 : 0;
  if (null_space_ && null_space_->is_two_sided()) null_space_->remove_from(vectors_.r.data());
  task_.b = vectors_.r.data();
  task_.x = vectors_.step.data();
  task_.history = vectors_.recorded.data();
  task_.history_capacity = std::max<Count>(vectors_.recorded.size() - outcome_.iterations, 0);

  // For a tall matrix the tolerance is a share of the present ‖Aᴴr‖.
  const double scaled_b = b_.norms.two * target.scale;
  if (!column_.verdict.passes()) {
    const Focus &focus = column_.focus;
    task_.normal_tolerance = std::max(focus.reduction, epsilon) * last.error * scaled_b;
    step_.can_refute = direct_ || (focus.is_enough && focus.reduction >= epsilon);
    return;
  }
  const double share = last.relative_normal > 0 ? column_.goal.normal / last.relative_normal : 0;
  task_.normal_tolerance = last.error * scaled_b * (column_.is_restart ? std::min(share, 0.25) : share);

  if (!setting_.guard || round_ > 0) return;
  constexpr Count trial_iterations = 50;
  step_.aims_high = column_.first_aim < column_.goal.residual || last.passes;
  step_.is_trial = task_.min_iterations <= trial_iterations && task_.max_iterations > trial_iterations &&
                   has_only_rounding();
  if (step_.is_trial) task_.max_iterations = trial_iterations;
}

void SingleRefinement::clear_step() {
  matrix_.arithmetic().combine(task_.x, nullptr, 0, {}, matrix_.view().cols);
}

void SingleRefinement::call_method() {
  const PhaseScope phase(times_, Phase::solve);
  PastSolutions *const past = std::exchange(past_, nullptr);
  if (!std::exchange(has_first_result_, false)) {
    if (past) take_head_start(*past);
    clear_step();
    try {
      method_->solve(task_);
      matrix_.device().runtime().synchronise();
    } catch (const Error &error) {
      if (error.status() < 0) throw;
      fail(error.status(), error.what());
    }
  }
  column_.iterations = outcome_.iterations += task_.iterations;
  if (null_space_) null_space_->remove_from(task_.x);
  if (past) past->complete(task_.x, outcome_.status == TENON_OK);
}

/// Leaves the method only the part of the correction that the past solutions cannot give.
void SingleRefinement::take_head_start(PastSolutions &past) {
  const HeadStart &start = outcome_.head_start = past.project(task_.b, task_.x);
  if (start.solutions == 0) return;
  task_.b = past.remaining_residual();
  // What is left is partly the smooth error of the earlier solves, which a few iterations hardly show. The
  // method's estimate of the error therefore gets a wider margin.
  constexpr double margin = 10;
  task_.max_error = std::max(task_.max_error, task_.relative_error * start.size) / margin;
  task_.relative_error /= margin;
}

/// A method that has stopped at its iteration cap might still have done better, so it is not at the limit.
bool SingleRefinement::is_at_accuracy_limit(const Assessment &after) const {
  return outcome_.status != TENON_NOT_CONVERGED && verifier_.at_rounding_level(after) &&
         !verifier_.is_huge(after);
}

/// Returns whether a step is taken even if the residual has not fallen.
bool SingleRefinement::is_due(const Assessment &after, bool is_at_limit) const {
  const bool spoils_guess = step_.aims_high && outcome_.from_guess && outcome_.last.passes && !after.passes;
  if (outcome_.status != TENON_OK) return outcome_.status == TENON_NOT_CONVERGED && !spoils_guess;
  if (outcome_.iterations < verifier_.goal().min_iterations) return true;
  // Rounding errors can make the residual of a better x the larger one.
  return (is_at_limit && round_ == 0) || (!column_.verdict.passes() && !verifier_.grew_huge(after));
}

/// Returns whether the residual has fallen by more than `factor`, or by more than half with the rows scaled
/// alike. The second test is needed because the rounding errors of huge rows may dominate the norm.
bool SingleRefinement::gains_on(const Assessment &before, const Assessment &after, double factor) const {
  if (after.error * factor < before.error) return true;
  const double scaled_before = before.scaled.magnitude > 0 ? before.scaled.residual : after.scaled.b;
  return matrix_.view().rows == matrix_.view().cols && 2 * after.scaled.residual < scaled_before;
}

void SingleRefinement::record_history() {
  const Verifier::Target &target = column_.target;
  step_.recorded = std::clamp<Count>(task_.history_length, 0, task_.history_capacity);
  vectors_.extend_history(step_.recorded, target.scale);
  const double given = target.norm / target.scale * (round_ == 0 ? outcome_.head_start.reduction : 1);
  if (step_.recorded > 0 && given > 0) outcome_.own_reduction *= vectors_.history.back() / given;
}

/// Forms x + d in place of d, and returns whether that should become the new x.
bool SingleRefinement::deserves_step() {
  const PhaseScope phase(times_, Phase::verify);
  Arithmetic &arithmetic = matrix_.arithmetic();
  const Index cols = matrix_.view().cols;
  const double scale = column_.target.scale;
  record_history();
  step_.change = (task_.change < 0 ? matrix_.norms(task_.x, cols).max : task_.change) / scale;

  void *const candidate = task_.x;
  arithmetic.combine(candidate, vectors_.x.data(), 1 / scale, matrix_.typed(task_.x), cols);
  if (is_single(b_.callers_type) && !is_single(matrix_.scalar())) arithmetic.round_to_single(candidate, cols);
  const Assessment &after = step_.after = verifier_.assess(candidate);
  // The x that met the rule stays if a correction that only the guard asked for diverges.
  if (!column_.verdict.passes() && outcome_.status == TENON_DIVERGED) return false;
  if (!after.finite) {
    if (outcome_.status <= TENON_NOT_CONVERGED) fail(TENON_DIVERGED, "the solution overflowed");
    return false;
  }

  // An x that has blown up changes little in the last iterations, which alone must not pass for convergence.
  const Goal &goal = column_.goal;
  const bool grew_huge = verifier_.grew_huge(after),
             vouched_for = after.passes && goal.residual < Goal::unbounded;
  step_.meets_rule = goal.met(after.passes, step_.change, outcome_.iterations) &&
                     (!grew_huge || vouched_for || rule().iterations);
  // An x at the limit of accuracy is handed over as the best there is, so the guard must pass it too.
  const bool is_at_limit = !step_.meets_rule && is_at_accuracy_limit(after);
  if (step_.is_trial && !(step_.meets_rule || is_at_limit)) return false;
  if (!step_.meets_rule && !is_due(after, is_at_limit) && !gains_on(step_.before, after, 1)) {
    if (outcome_.status == TENON_OK && grew_huge) fail(TENON_SINGULAR, blow_up);
    return false;
  }
  column_.verdict = {};
  column_.awaits_verdict = setting_.guard != nullptr && (step_.meets_rule || is_at_limit);
  return true;
}

std::span<const Verdict> SingleRefinement::estimate_errors(std::span<const Demand> demands) {
  const bool refutes = step_.can_refute && outcome_.status == TENON_OK;
  const Iterate iterate{b_.data, task_.x, vectors_.r.data(), verifier_.scale(),
                        refutes ? vectors_.x.data() : nullptr};
  const Precision rounding = precision(verifier_.coarsest());
  if (!is_tall()) return setting_.guard->judge(iterate, rounding, demands);
  fit_verdict_ = setting_.guard->judge_fit(matrix_.operated(TENON_CONJUGATE_TRANSPOSE).view(), iterate,
                                           rounding, demands[0]);
  return {&fit_verdict_, 1};
}

void SingleRefinement::decide() {
  const PhaseScope phase(times_, Phase::verify);
  if (step_.is_taken) take_step();
  if (step_.is_taken && step_.meets_rule && column_.verdict.passes()) return column_.succeed();
  column_.is_open = step_.is_taken ? may_go_on() : may_lower_aim();
  if (!column_.is_open) return;
  outcome_.refinements = round_ + 1;
  log(TENON_LOG_DEBUG, "after ", outcome_.iterations, " iterations the residual is still ",
      outcome_.last.residual.in(rule().norm),
      column_.verdict.passes() ? "" : text(", and the estimated error ", column_.verdict.error),
      "; refinement ", outcome_.refinements);
}

void SingleRefinement::take_step() {
  matrix_.device().copy(vectors_.x.data(), task_.x, vectors_.x.bytes());
  outcome_.last = step_.after;
  // The norm of the true residual replaces the last norm that the method has recorded.
  if (step_.recorded > 0 && step_.recorded == task_.iterations) vectors_.history.pop_back();
  if (direct_ || task_.iterations > 0) {
    vectors_.history.push_back(step_.after.residual.in(rule().norm));
    outcome_.last_change = step_.change;
  }
}

bool SingleRefinement::may_go_on() {
  if (!column_.verdict.passes()) return may_correct_error();
  // A recurrence that has stalled after real progress may do better from the true residual.
  const bool gains = gains_on(step_.before, outcome_.last, 2) && round_ < most_refinements;
  if (outcome_.status == TENON_STAGNATED && gains) fail(TENON_OK, "");
  if (outcome_.status != TENON_OK) return false;
  const bool owes_iterations = task_.iterations > 0 && task_.iterations < task_.min_iterations;
  return round_ == 0 || owes_iterations || gains;
}

/// After the guard has failed x, a method that has stalled gets another try only while the error falls.
bool SingleRefinement::may_correct_error() {
  const Verdict &verdict = column_.verdict;
  if (verdict.floats || round_ >= most_refinements || outcome_.status == TENON_NOT_CONVERGED) return false;
  if (outcome_.status != TENON_OK && step_.excess_before > 1 && 2 * verdict.excess > step_.excess_before)
    return false;
  fail(TENON_OK, "");
  return true;
}

/// Returns whether to retry a refused step with the rule's own bound as its aim. A smaller residual may be
/// out of reach, as when b is not quite in the range of a singular matrix.
bool SingleRefinement::may_lower_aim() {
  if (!step_.aims_high || !outcome_.from_guess || direct_) return false;
  has_lowered_aim_ = true;
  fail(TENON_OK, "");
  outcome_.last = verifier_.assess(vectors_.x.data());
  return true;
}

void SingleRefinement::fail(int status, std::string message) {
  outcome_.status = status;
  outcome_.message = std::move(message);
}

}  // namespace tenon::core
