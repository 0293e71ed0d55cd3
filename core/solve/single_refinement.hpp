// SingleRefinement runs one verified solve. It keeps x until a better one is known, computes the residual
// more accurately where rounding could decide the result, and names the cause of a failure.
#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "core/config/solver_spec.hpp"
#include "core/matrix/null_space.hpp"
#include "core/plugins/instance.hpp"
#include "core/solve/past_solutions.hpp"
#include "core/solve/refinement.hpp"
#include "core/solve/solve_vectors.hpp"

namespace tenon::core {

struct Outcome {
  int status = TENON_OK;
  std::string message{};
  Count iterations = 0, refinements = 0;
  tenon_norm norm = TENON_NORM_2;
  Norms b{}, first_residual{};
  Assessment last{};
  double last_change = 0;     // max|Δx|
  double error = -1;          // The guard's estimate of the error is negative if it made none.
  bool has_guess = false;     // The caller's guess was plausible.
  bool from_guess = false;    // The solve started from that guess.
  double inconsistency = 0;   // This share of b lies along the null space.
  bool is_untouched = false;  // The guess has succeeded as it was, and no method was set up for it.
  bool has_kept = false;      // The preconditioner dates from earlier values.
  HeadStart head_start{};
  double own_reduction = 1;  // The method has multiplied the residuals that it was given by this, in all.
};

/// A null x stands for zero. A direct method does not start from the guess, whose residual is only reported.
struct Guess {
  Array x{};
  bool is_start = true;
  bool is_uploaded = false;  // SolveVectors::x holds it already.

  /// Returns the guess for one of several right-hand sides.
  Guess vector(Count j) const { return {x.data ? x.vector(j) : Array{}, is_start}; }
};

class SingleRefinement final : Refinement {
 public:
  /// Takes in the caller's b and guess, and throws if either is refused.
  SingleRefinement(Matrix &matrix, SolveVectors &vectors, NullSpace *null_space, const SolverSpec &spec,
                   const Array &b, const Guess &guess, PhaseTimes &times);

  /// Lowers the rule's cap on the iterations, as far as its minimum allows.
  void limit_iterations(Count most) {
    setting_.rule.max_iterations = std::clamp(most, rule().min_iterations, rule().max_iterations);
  }
  /// Returns whether the initial x needs a correction. Either run() or keep_start() must follow.
  bool judge_guess();
  /// Returns the task of the first correction, which a JointSolve may then solve along with others. The guard
  /// is free for those until run().
  tenon_solve_task &pose_first_task();
  void take_first_result(int status, std::string message);
  /// Solves, and leaves the answer in vectors.x. The past solutions may be null.
  Outcome run(Instance &method, PastSolutions *past) &&;
  /// Keeps the initial x as the answer when no method can run. The outcome has this status unless that x
  /// already meets the rule.
  Outcome keep_start(int status, const char *message) &&;

 private:
  static constexpr Count most_refinements = 10;
  static constexpr const char *blow_up = "the solution blows up: the matrix is singular to working precision";

  /// Holds the present correction from correct() to decide().
  struct Step {
    Assessment before{}, after{};
    double excess_before = 0, change = 0;
    Count recorded = 0;       // The method has recorded so many residual norms for the history.
    bool aims_high = false;   // The correction aims below the rule's own bound on the residual.
    bool is_trial = false;    // The correction has a lower iteration cap, and may be discarded.
    bool can_refute = false;  // The correction reduces the residual as far as the guard has asked.
    bool is_taken = false, meets_rule = false;
  };

  const StoppingRule &rule() const { return setting_.rule; }
  bool is_tall() const { return matrix_.view().rows > matrix_.view().cols; }

  // single_start.cpp takes in b and the guess.
  RightHandSide take_b(const Array &given, bool project);
  bool take_guess();
  Guard *guard_for_solve();
  void assess_guess();
  void start_from_zero();
  void assess_guesses() override;
  bool is_last_answer();
  void remember_answer();
  Precision precision(int rounded_to) const;
  Precision precision_of_guess() const override;

  // single_step.cpp makes a correction, and decides on it.
  void choose_targets() override;
  void measure_targets() override { column_.target = verifier_.remaining_target(); }
  void assess_settled() override;
  std::span<const Norms> norms_of(const void *vector) override;
  double residual_scale() const override { return verifier_.scale(); }
  bool has_only_rounding() const;
  void drop_rounding_errors() override;
  void sharpen_residuals() override;
  void correct() override;
  void complete_task();
  void clear_step();
  void call_method();
  void take_head_start(PastSolutions &past);
  void record_history();
  bool deserves_step();
  bool is_at_accuracy_limit(const Assessment &after) const;
  bool is_due(const Assessment &after, bool is_at_limit) const;
  bool gains_on(const Assessment &before, const Assessment &after, double factor) const;
  std::span<const Verdict> estimate_errors(std::span<const Demand> demands) override;
  void decide() override;
  void take_step();
  bool may_go_on();
  bool may_correct_error();
  bool may_lower_aim();
  void fail(int status, std::string message);

  // single_outcome.cpp gives the status and the message.
  Outcome conclude();
  void warn_of_hidden_rows();
  void name_the_failure();
  void blame_null_space();

  Matrix &matrix_;
  SolveVectors &vectors_;
  NullSpace *null_space_;
  const bool direct_, doubts_guess_;
  Outcome outcome_;
  RightHandSide b_;
  Guess guess_;
  bool has_guess_;
  Verifier verifier_;

  Instance *method_ = nullptr;
  PastSolutions *past_ = nullptr;
  bool is_posed_ = false, has_first_result_ = false;
  Column column_;
  tenon_solve_task task_{};
  Demand demand_;
  Step step_;
  Norms norms_;          // norms_of() returns this.
  Verdict fit_verdict_;  // estimate_errors() returns this for a tall matrix.
  bool has_lowered_aim_ = false;
};

}  // namespace tenon::core
