// One verified solve. The method is only ever asked for a correction: solve Ad = b - Ax, add d to x, check.
// That one loop gives a warm start, a restart when a Krylov method's own residual has drifted from the true
// one, and iterative refinement for a direct method. The guess survives until something better is known.
#pragma once

#include <string>

#include "core/null_space.hpp"
#include "core/phase.hpp"
#include "core/plugins/instance.hpp"
#include "core/solve_vectors.hpp"

namespace tenon::core {

struct Outcome {
  int status = TENON_OK;
  std::string message{};
  Count iterations = 0, refinements = 0;
  tenon_norm norm = TENON_NORM_2;
  Norms b{}, first_residual{};
  Assessment last{};
  double last_change = 0;  // max|Δx|
  bool from_guess = false;
  double inconsistency = 0;  // the share of b that lies along the null space
};

class Refinement {
 public:
  /// Takes in the caller's b and guess (null for zero), and throws if either is not finite.
  Refinement(Matrix &matrix, SolveVectors &vectors, NullSpace *null_space, const SolverSpec &spec,
             const Array &b, const Array &guess, PhaseTimes &times);

  /// Leaves the answer in vectors.x. `first_step` may be the method's answer to b, from FirstSteps.
  Outcome run(Instance &method, const void *first_step) &&;
  /// Where no method can run: the start stands, with this status unless it already meets the rule.
  Outcome keep_start(int status, const char *message) &&;

 private:
  static constexpr const char *blow_up = "the solution blows up: the matrix is singular to working precision";

  RightHandSide take_b(const Array &given, bool project);
  bool take_guess();
  void assess_start();
  void start();
  bool correct(Instance &method);
  tenon_solve_task task_for(const Verifier::Target &target) const;
  void call(Instance &method, tenon_solve_task &task);
  bool take_step(const tenon_solve_task &task, double scale);
  bool gains_on(const Assessment &before, const Assessment &after, double factor) const;
  void fail(int status, std::string message);

  // refinement_verdict.cpp
  Outcome conclude();
  void warn_of_hidden_rows();
  void name_the_failure();
  void blame_null_space();

  Matrix &matrix_;
  SolveVectors &vectors_;
  NullSpace *null_space_;
  const StoppingRule rule_;
  const bool direct_, doubts_guess_;
  PhaseTimes &times_;
  Outcome outcome_;
  RightHandSide b_;
  Array guess_;
  const void *first_step_ = nullptr;
  bool has_guess_, met_ = false, minimises_ = false;
  Verifier verifier_;
};

}  // namespace tenon::core
