// This file takes in b and the initial guess of a single solve.
#include <utility>

#include "core/solve/single_refinement.hpp"

namespace tenon::core {

SingleRefinement::SingleRefinement(Matrix &matrix, SolveVectors &vectors, NullSpace *null_space,
                                   const SolverSpec &spec, const Array &b, const Guess &guess,
                                   PhaseTimes &times)
    : Refinement({spec.stop.resolved(is_single(b.type), spec.direct), matrix.scalar(), b.scalar()}, times),
      matrix_(matrix),
      vectors_(vectors),
      null_space_(null_space),
      direct_(spec.direct),
      doubts_guess_(spec.start == Start::plausible || !guess.is_start),
      b_(take_b(b, spec.project_rhs && null_space != nullptr)),
      guess_(guess),
      has_guess_(spec.start != Start::zero && take_guess()),
      verifier_(matrix, rule(), b_, null_space != nullptr, vectors.r.data(), vectors.normal.data(),
                guard_for_solve()) {
  setting_.guard = verifier_.guard();
  setting_.treats_rows = !direct_ && !is_tall();
  setting_.b = b_.data;
  setting_.x = vectors.x.data();
  setting_.r = vectors.r.data();
  setting_.scratch = vectors.step.data();
  setting_.columns = {&column_, 1};
  setting_.tasks = {&task_, 1};
  setting_.demands = {&demand_, 1};
}

bool SingleRefinement::judge_guess() {
  start();
  outcome_.is_untouched = !column_.is_open;
  return column_.is_open;
}

tenon_solve_task &SingleRefinement::pose_first_task() {
  aim();
  complete_task();
  clear_step();
  is_posed_ = true;
  return task_;
}

void SingleRefinement::take_first_result(int status, std::string message) {
  fail(status, std::move(message));
  has_first_result_ = true;
}

Outcome SingleRefinement::run(Instance &method, PastSolutions *past) && {
  method_ = &method;
  past_ = past;
  if (is_posed_) {
    if (setting_.guard) begin_guard();
    finish_round();
  }
  refine();
  return conclude();
}

Outcome SingleRefinement::keep_start(int status, const char *message) && {
  fail(status, message);
  return conclude();
}

RightHandSide SingleRefinement::take_b(const Array &given, bool project) {
  const PhaseScope phase(times_, Phase::verify);
  RightHandSide b = vectors_.take_b(given, rule().norm, project);
  if (project && b.norms.two > 0) {
    outcome_.inconsistency = null_space_->make_consistent(vectors_.b.data()) / b.norms.two;
    // The rounding errors of that projection may be all that is left. If a second one removes them too, b lay
    // wholly along the null space.
    const double rounding = null_space_->make_consistent(vectors_.b.data());
    b.norms = matrix_.norms(b.data, matrix_.view().rows);
    if (b.norms.two <= 1024 * epsilon_of(matrix_.scalar()) * rounding) {
      matrix_.arithmetic().combine(vectors_.b.data(), nullptr, 0, {}, matrix_.view().rows);
      b.norms = matrix_.norms(b.data, matrix_.view().rows);
    }
  }
  return b;
}

bool SingleRefinement::take_guess() {
  const PhaseScope phase(times_, Phase::verify);
  const bool answer_is_zero = b_.norms.two == 0 && rule().is_relative_to_b();
  const Array given = std::exchange(guess_.is_uploaded, false) ? matrix_.typed(vectors_.x.data()) : guess_.x;
  return given.data != nullptr && !answer_is_zero && vectors_.take_guess(given, doubts_guess_);
}

void SingleRefinement::assess_guess() {
  if (has_guess_) outcome_.last = verifier_.start(vectors_.x.data());
  outcome_.from_guess = has_guess_ && outcome_.last.finite &&
                        !(doubts_guess_ && is_garbage(rule(), outcome_.last.residual.two, b_.norms.two));
  if (!outcome_.from_guess) start_from_zero();
}

void SingleRefinement::start_from_zero() {
  matrix_.arithmetic().combine(vectors_.x.data(), nullptr, 0, {}, matrix_.view().cols);
  outcome_.last = verifier_.start(nullptr);
  outcome_.from_guess = false;
}

/// Returns null if the guard is off or has nothing to measure, as with a least-norm x, or a least-squares x
/// from a factorisation.
Guard *SingleRefinement::guard_for_solve() {
  const tenon_matrix &a = matrix_.view();
  const bool has_measure = a.rows == a.cols || (is_tall() && !direct_);
  if (!rule().guard || !has_measure || !matrix_.has_unknowns()) return nullptr;
  const PhaseScope phase(times_, Phase::verify);
  return &vectors_.guard();
}

void SingleRefinement::assess_guesses() {
  assess_guess();
  outcome_.norm = rule().norm;
  outcome_.b = b_.norms;
  outcome_.first_residual = outcome_.last.residual;
  outcome_.has_guess = outcome_.from_guess;
  if (outcome_.from_guess && !guess_.is_start) start_from_zero();
  vectors_.restart_history(rule().max_iterations);
  vectors_.history.push_back(outcome_.first_residual.in(rule().norm));

  const Assessment &guess = outcome_.last;
  const Goal &goal = verifier_.goal();
  setting_.has_guess = outcome_.from_guess;
  column_ = {.goal = goal,
             .first_residual = guess.error,
             .load = b_.norms.in(rule().norm),
             .magnitude = guess.magnitude};
  // Only a step can show that x has stopped moving.
  if (!(matrix_.has_unknowns() ? goal.met(guess.passes, Goal::unbounded, 0) : guess.passes)) return;
  if (!setting_.guard || !outcome_.from_guess || is_last_answer()) return column_.succeed();
  if (guess.error == 0) {
    column_.verdict.error = epsilon_of(b_.callers_type);
    column_.succeed();
  } else if (!is_tall()) {
    column_.awaits_verdict = true;
  } else if (goal.error.of_x == 0) {
    column_.succeed();
  }
}

/// Returns whether the guess is the x that the guard has last passed for this matrix and b. If so, the
/// earlier estimate of its error is reused.
bool SingleRefinement::is_last_answer() {
  const auto &last = vectors_.passed;
  if (!last || last->values_version != matrix_.version() || last->residual != outcome_.last.residual.two ||
      !(last->error <= column_.goal.error.of_x) ||
      last->signature != setting_.guard->signature(b_.data, vectors_.x.data()))
    return false;
  column_.verdict.error = last->error;
  return true;
}

void SingleRefinement::remember_answer() {
  const PhaseScope phase(times_, Phase::verify);
  vectors_.passed = {matrix_.version(), setting_.guard->signature(b_.data, vectors_.x.data()),
                     outcome_.last.residual.two, column_.verdict.error};
}

Precision SingleRefinement::precision(int rounded_to) const {
  return {epsilon_of(b_.callers_type), epsilon_of(null_space_ ? b_.callers_type : matrix_.given_in()),
          rounding_share(rounded_to), null_space_ != nullptr};
}

/// In single precision the change over a time step may be smaller than the rounding errors of the residual
/// and still matter, so only the rounding of double precision is excused. A singular matrix is the exception,
/// because it may have no correction for those errors.
Precision SingleRefinement::precision_of_guess() const {
  return precision(null_space_ ? verifier_.coarsest() : TENON_SCALAR_DOUBLE);
}

}  // namespace tenon::core
