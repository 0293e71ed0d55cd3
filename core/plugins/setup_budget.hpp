// A SetupBudget decides how long a preconditioner with a dear set-up, such as a complete factorisation,
// serves later values. All costs are counted in iterations.
//
// A cycle starts with a set-up. Each later set of values takes more iterations than the one before, so the
// cycle should end once a set has cost more than the cycle's mean, for that mean would only rise from then
// on.
#pragma once

#include <algorithm>

#include "core/support/base.hpp"

namespace tenon::core {

class SetupBudget {
 public:
  /// Returns whether the preconditioner has stated the cost of its set-up.
  bool applies() const { return cost_ > 0; }

  /// Without a solve there is nothing to go by.
  bool may_keep() const {
    return cost_ >= least_cost && pause_ == 0 && in_set_ > 0 && in_set_ * (sets_ > 1 ? sets_ : 8) <= spent_;
  }
  /// Returns the iterations after which a solve with kept factors is interrupted, to renew them at once.
  Count patience() const { return std::max<Count>(cost_ - in_set_, 1); }

  void note_setup(double cost) {
    spent_ = cost_ = static_cast<Count>(cost);
    if (sets_ > 2) penalty_ = 0;
    pause_ = std::max<Count>(pause_ - 1, 0);
    sets_ = 1;
    in_set_ = 0;
  }
  void note_kept() {
    ++sets_;
    in_set_ = 0;
  }
  void note_solve(Count iterations) {
    in_set_ += iterations;
    spent_ += iterations;
  }
  /// If factors have not even served the next values, the next try waits, and twice as long each time.
  void note_interruption() {
    if (sets_ == 2) pause_ = penalty_ = 2 * penalty_ + 2;
  }

 private:
  static constexpr Count least_cost = 10;  // Even slightly changed values take about half as many iterations.

  Count cost_ = 0, spent_ = 0;   // The second is the cost of the whole cycle so far.
  Count sets_ = 0, in_set_ = 0;  // The cycle has had so many sets of values, and the last so many iterations.
  Count pause_ = 0, penalty_ = 0;  // So many set-ups must come before factors are kept again.
};

}  // namespace tenon::core
