// When a preconditioner is kept for new values.
#pragma once

#include <limits>

#include "core/base.hpp"

namespace tenon::core {

/// The YAML key `reuse`.
struct ReusePolicy {
  static constexpr Count never = std::numeric_limits<Count>::max();

  Count period = 1;  // sets of values from one refresh to the next
  bool adaptive = false;
  double growth = 0;
};

/// How a preconditioner has fared since it was refreshed.
class Wear {
 public:
  /// The sets of values that it has been kept for.
  Count age() const { return age_; }

  bool may_keep(const ReusePolicy &policy) const {
    if (!policy.adaptive) return age_ + 1 < policy.period;
    // Without a solve there is nothing to go by.
    return fresh_iterations_ > 0 &&
           static_cast<double>(last_iterations_) <= policy.growth * static_cast<double>(fresh_iterations_);
  }

  /// As it may be after a change of policy.
  bool is_overdue(const ReusePolicy &policy) const { return !policy.adaptive && age_ >= policy.period; }

  void keep() { ++age_; }
  void note_solve(Count iterations) {
    if (fresh_iterations_ == 0) fresh_iterations_ = iterations;
    last_iterations_ = iterations;
  }

 private:
  Count age_ = 0, fresh_iterations_ = 0, last_iterations_ = 0;
};

}  // namespace tenon::core
