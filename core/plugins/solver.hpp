// A Solver holds a method and its preconditioner for one matrix, with the state of the reuse policy. Each is
// analysed when it is first needed. The preconditioner can be applied without the method, as
// tenon_precondition and a smoother do.
#pragma once

#include "core/plugins/products.hpp"
#include "core/plugins/setup_budget.hpp"

namespace tenon::core {

class Solver {
 public:
  Solver(Products &products, std::optional<ComponentSpec> preconditioner)
      : products_(products),
        matrix_(&products.matrix().view()),
        preconditioner_spec_(std::move(preconditioner)) {}
  Solver(const Solver &) = delete;
  Solver &operator=(const Solver &) = delete;

  /// Gives the components this matrix in place of that of the products. It must come before any analysis.
  void use_matrix(const tenon_matrix &matrix) { matrix_ = &matrix; }
  /// Returns whether the components analysed so far match these specifications.
  bool serves(const ComponentSpec &method, const std::optional<ComponentSpec> &preconditioner) const {
    return (!method_ || method_->spec() == method) && preconditioner == preconditioner_spec_;
  }

  /// The first call of each runs the analysis, which needs no values.
  Instance &method(const ComponentSpec &spec);
  Instance &preconditioner();
  /// Does the parts of both analyses that wait for the values.
  void analyse_values();
  bool has_method() const { return method_ != nullptr; }
  /// Returns whether it has a method, which has not been set up for the present values.
  bool awaits_set_up() const { return method_ && method_->needs_setup(); }
  /// Frees the method and the preconditioner, which are made again if needed. Returns whether it had either.
  bool release() noexcept;

  /// Keeps, refreshes or rebuilds the preconditioner for the present values, as the policy says.
  void set_up_preconditioner(const Reuse &reuse);
  /// Sets up the preconditioner in that way, and then the method.
  void set_up(const Reuse &reuse);
  void note_solve(ReuseState::Ending ending, Count iterations) {
    reuse_state_.note_solve(ending, iterations);
    budget_.note_solve(iterations);
  }
  /// Returns the iterations that a solve may take before a preconditioner from earlier values is renewed.
  Count patience(const Reuse &reuse) const;
  /// Returns whether a preconditioner that dates from earlier values may be why a solve has ended so.
  bool merits_retry(ReuseState::Ending ending) const;
  /// Returns whether its preconditioner, or that of a subsystem, was kept for the present values.
  bool is_stale() const;
  bool keeps_choices() const;
  /// Makes the next set-up a real one.
  void expire();
  /// Makes the next set-up a real one that also chooses its structure afresh.
  void rebuild();

  /// Returns the flags that all its components have.
  unsigned flags() const;
  void add_to(Report &report) const;

  // The components call these two.

  /// Returns its own preconditioner if that is the one asked for, and otherwise null.
  Instance *preconditioner_if(const ComponentSpec &spec, const tenon_matrix &matrix);
  const tenon_factors &factors();
  bool uses_factors() const { return factors_version_ != 0; }

 private:
  bool ignores_preconditioner() const {
    return preconditioner_spec_ && method_ && !method_->spec().find_nested("preconditioner");
  }
  Instance &analysed_preconditioner();
  bool may_keep(const Reuse &reuse) const;
  void sketch_matrix(const Reuse &reuse);
  std::array<Instance *, 2> components() const { return {method_.get(), preconditioner_.get()}; }

  Products &products_;
  const tenon_matrix *matrix_;
  std::optional<ComponentSpec> preconditioner_spec_;
  tenon_factors factors_{};
  Count factors_version_ = 0;  // The components use this version of the caller's factors, or none if it is 0.
  std::unique_ptr<Instance> preconditioner_, method_;
  ReuseState reuse_state_;
  SetupBudget budget_;
  Buffer<std::byte> sketches_;
  bool has_sketches_ = false;  // They are those of the matrix that the preconditioner was last set up for.
};

}  // namespace tenon::core
