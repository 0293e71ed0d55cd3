// An Adviser is a method that only proposes other solvers, such as `auto`, at work on one matrix.
#pragma once

#include <optional>

#include "core/config/advice.hpp"
#include "core/plugins/solver.hpp"
#include "core/solve/single_refinement.hpp"

namespace tenon::core {

class Adviser {
 public:
  Adviser(Products &products, const SolverSpec &entry);

  Products &products() const { return products_; }
  bool follows_run() const { return method_.observes(); }
  /// Returns whether it has yet to see the present values.
  bool awaits_values() const { return method_.needs_setup(); }
  bool wants_gpu() const { return wants_gpu_; }

  /// Returns the advice for the present values and the entry's present keys, or nothing if the last stands.
  std::optional<Advice> advise(const SolverSpec &entry);
  /// `solver` is the name that the advice has given it.
  void observe(const char *solver, const Outcome &outcome);

 private:
  Products &products_;
  Solver around_;
  Instance method_;
  bool wants_gpu_ = false;
};

}  // namespace tenon::core
