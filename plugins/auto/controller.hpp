// The Controller follows a run, and decides which solver of a plan is tried first.
//
// After each solve it estimates what each other candidate would have cost, and adds up the savings. It
// changes over once they exceed the price of the change, so that a wrong estimate costs at most about as much
// again as has been spent (Karlin, Manasse, Rudolph and Sleator, Algorithmica 3, 1988). That price doubles
// each time a solver fails or is left. All costs are counted from iterations, and none is timed.
#pragma once

#include <string>
#include <vector>

#include "plugins/auto/rules.hpp"
#include "tenon_plugin.h"

namespace tenon::automatic {

class Controller {
 public:
  Controller(Plan plan, double digits);

  void note_new_values() { has_new_values_ = true; }
  void observe(const tenon_attempt &attempt);

  /// Returns whether the order of the solvers has changed since it was last asked.
  bool take_change();
  /// These three are as in tenon_advice.
  std::string solvers() const;
  const std::string &reason() const { return reason_; }
  bool wants_gpu() const;

 private:
  struct Candidate : Proposal {
    double savings = 0, wasted = 0;
    int setbacks = 0;
    bool has_failed = false;   // It has not succeeded since.
    bool is_measured = false;  // Its iterations are known from a solve.
  };

  void move_to(std::size_t position, std::string reason);
  void learn_iterations(const tenon_attempt &attempt);
  void count_savings(double cost, kit::Count iterations);
  void count_savings_on_gpu(double cost);
  double expected_iterations(const Candidate &candidate) const;

  std::vector<Candidate> candidates_;
  std::size_t first_ = 0;
  std::string reason_;
  double digits_;  // The last iterative solve has gained so many.
  double threads_, savings_on_gpu_ = 0;
  bool is_calibrated_ = false;  // The first solver's iterations have been measured since it became the first.
  bool has_new_values_ = true, has_changed_ = true;
};

}  // namespace tenon::automatic
