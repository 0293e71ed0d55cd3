// Refinement runs iterative refinement, the loop around every method, for several right-hand sides or systems
// at once. Each of them is called a column.
//
//   r = b − Ax, and keep the guess if it meets the rule and passes the guard
//   repeat for the columns that are still open:
//     aim       choose which part of r to remove, and how far
//     correct   let the method solve Ad = r from zero, and assess x + d
//     judge     let the guard estimate the error of each x that meets the stopping rule
//     decide    close each column that has succeeded, or that cannot improve
//
// The loop thus gives a warm start, a restart when a Krylov method's own residual has drifted from the true
// one, and refinement for a direct method. A subclass supplies the arithmetic and the decisions.
// SingleRefinement treats one column with every precaution, and BatchRefinement treats many small systems in
// the same kernels.
#pragma once

#include <span>

#include "core/solve/verification.hpp"
#include "core/support/phase.hpp"

namespace tenon::core {

class Refinement {
 public:
  Refinement(const Refinement &) = delete;
  Refinement &operator=(const Refinement &) = delete;
  virtual ~Refinement() = default;

 protected:
  struct Column {
    bool is_open = true, has_succeeded = false;
    bool awaits_verdict = false;  // The guard is to judge the present x.
    Goal goal{};
    Count iterations = 0;
    // `first_residual` and `load` are the norms of the guess's residual and of b, in the rule's norm.
    // `magnitude` is ‖|b| + |A||x|‖₂.
    double first_residual = 0, load = 0, magnitude = 0;

    Verifier::Target target{};
    bool is_restart = false;
    double first_aim = Goal::unbounded;  // The first correction under the guard aims at this residual.
    Focus focus{};

    ErrorBound bound{};
    double method_error = -1;
    Verdict verdict{};  // The verdict is a pass until the guard has failed the present x.

    void succeed() {
      has_succeeded = true;
      is_open = false;
    }
  };

  /// A subclass fills this in before start(). The vectors hold the columns one after another.
  struct Setting {
    StoppingRule rule{};
    tenon_scalar scalar = TENON_SCALAR_DOUBLE, callers_type = TENON_SCALAR_DOUBLE;
    Guard *guard = nullptr;
    /// The guard can single out rows only for an iterative method on a square matrix.
    bool treats_rows = false;
    bool has_guess = false;
    const void *b = nullptr;
    void *x = nullptr, *r = nullptr, *scratch = nullptr;
    std::span<Column> columns{};
    std::span<tenon_solve_task> tasks{};
    std::span<Demand> demands{};
  };

  Refinement(Setting setting, PhaseTimes &times) : setting_(setting), times_(times) {}

  void start();
  /// Runs the rounds that are still needed. A round consists of the next two calls.
  void refine();
  void aim();
  void finish_round();
  /// Gives the guard the start of the iteration, and returns max|x| of each column.
  std::span<const double> begin_guard();

  /// Sets each column's goal and norms. A guess that meets the rule succeeds, or awaits the guard's verdict.
  virtual void assess_guesses() = 0;
  /// Sets each open column's target for the residual that was assessed last.
  virtual void choose_targets() = 0;
  /// Sets the targets after the guard has cleared some rows of r.
  virtual void measure_targets() = 0;
  /// Completes the open columns' tasks with their vectors, solves them, and assesses each x + d.
  virtual void correct() = 0;
  virtual void decide() = 0;

  // The remaining functions serve the guard.

  /// Computes r again, after the fixed rows (see guard.hpp) have been solved for their unknowns.
  virtual void assess_settled() = 0;
  virtual std::span<const Norms> norms_of(const void *vectors) = 0;
  virtual Precision precision_of_guess() const = 0;
  virtual std::span<const Verdict> estimate_errors(std::span<const Demand> demands) = 0;
  /// Returns the factor by which r has been multiplied.
  virtual double residual_scale() const { return 1; }
  /// May clear a first residual that no correction could remove.
  virtual void drop_rounding_errors() {}
  /// May compute r more accurately, before a correction that the guard has asked for.
  virtual void sharpen_residuals() {}

  Setting setting_;
  PhaseTimes &times_;
  Count round_ = 0;  // The round is the number of corrections before the present one.

 private:
  void accept_good_guesses();
  void aim_first();
  void settle_fixed_rows();
  void focus();
  void judge();
  tenon_solve_task task_for(const Column &column, const Goal &goal) const;
};

}  // namespace tenon::core
