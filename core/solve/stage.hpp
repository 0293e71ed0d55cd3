// A Stage is one entry of the chain at work on one matrix. It holds a Solver, and the work vectors and the
// null space that a verified solve needs.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/config/solver_spec.hpp"
#include "core/plugins/solver.hpp"
#include "core/solve/joint_solve.hpp"

namespace tenon::core {

/// Holds what may shorten the first correction of a solve.
struct Help {
  PastSolutions *past = nullptr;
  Count begun = -1;  // Unless it is negative, the right-hand side had this number in Stage::begin_together().
};

class Stage {
 public:
  Stage(Products &products, const SolverSpec &spec);
  ~Stage();

  Products &products() const { return products_; }
  Matrix &matrix() const { return products_.matrix(); }
  Solver &solver() { return *solver_; }
  const Solver &solver() const { return *solver_; }

  /// Returns the stage that solves with op(A), which is made on first use. Its matrix has the present values.
  Stage &operated(tenon_operation operation, const SolverSpec &spec);
  /// Returns that stage if it has been made, and otherwise this one.
  const Stage &made_for(tenon_operation operation) const;

  /// Returns whether its analyses are those that `spec` would lead to, on the same device.
  bool serves(const SolverSpec &spec) const {
    return solver().serves(spec.method, spec.preconditioner) && spec.product == products_.spec() &&
           spec.constant_null_space == constant_null_space_;
  }
  /// Returns whether the pattern has been accepted, so that any refusal must concern the values.
  bool is_analysed() const { return solver().has_method() || null_space_; }
  /// Frees the method and the preconditioner, which are made again if needed. Returns whether it had either.
  bool release() noexcept;

  // These two do at once what a solve would otherwise do.
  void analyse(const SolverSpec &spec, bool has_values);
  void set_up(const SolverSpec &spec);

  /// Throws if solve() would refuse these vectors.
  void check_vectors(const SolverSpec &spec, const Array &b, const Guess &guess) {
    refinement(spec, b, guess);
  }
  /// Solves, and keeps the answer on the device until deliver().
  Outcome solve(const SolverSpec &spec, const Array &b, const Guess &guess, Help help);
  const std::vector<double> &history() const { return vectors_->history; }
  void deliver(const Array &x);

  /// Finds the first corrections for as many of the `count` right-hand sides as the method takes together,
  /// and returns their number. It returns 0 if they must be solved in turn, as after any failure.
  Count begin_together(const SolverSpec &spec, const Array &b, const Guess &guesses, Count count);
  /// Frees the memory that solving together has taken, for good. Returns whether there was any.
  bool give_way() noexcept;

  /// Computes z = M⁻¹r for tenon_precondition.
  void precondition(const SolverSpec &spec, const Array &r, const Array &z);

 private:
  struct Transposed;

  PhaseTimes &times() const { return products_.ledger().times; }
  bool is_singular() const { return products_.additions().null_space || constant_null_space_; }
  void prepare(const SolverSpec &spec);
  void find_range(const SolverSpec &spec);
  void prepare_to_solve(const SolverSpec &spec);
  Instance &ready_method(const SolverSpec &spec);
  SingleRefinement refinement(const SolverSpec &spec, const Array &b, const Guess &guess);
  void upload_during_set_up(const SolverSpec &spec, Array &b, Guess &guess);
  Outcome attempt(const SolverSpec &spec, Array b, Guess guess, Help help);

  Products &products_;
  bool constant_null_space_;
  std::unique_ptr<SolveVectors> vectors_;
  std::unique_ptr<JointSolve> joint_;
  bool has_given_way_ = false;
  bool has_needed_method_ = false;  // The last guess was not good enough.
  std::unique_ptr<NullSpace> null_space_;
  Solver own_solver_;
  // A stage for op(A) borrows the solver of A while that one's factors serve it.
  Solver *solver_ = &own_solver_;
  tenon_operation borrowed_for_ = TENON_NO_TRANSPOSE;
  Ledger range_ledger_;  // The solves for the range of a singular matrix stay out of the report.
  std::unique_ptr<Transposed> for_range_;
  std::array<std::unique_ptr<Transposed>, 3> transposed_;  // It is indexed by the operation.
};

}  // namespace tenon::core
