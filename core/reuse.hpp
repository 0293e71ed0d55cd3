// When a preconditioner is kept for new values, refreshed, or rebuilt.
#pragma once

#include <limits>

#include "core/base.hpp"

namespace tenon::core {

/// When something is made again.
struct Renewal {
  static constexpr Count never = std::numeric_limits<Count>::max();

  Count period = 1;  // the occasions from one renewal to the next
  bool adaptive = false;
  double growth = 0;
};

/// The YAML key `reuse`. New values are an occasion to refresh, and a refresh is one to rebuild.
struct Reuse {
  Renewal refresh, rebuild;
};

/// How something has fared since it was renewed.
class Wear {
 public:
  /// The occasions on which it has been kept.
  Count age() const { return age_; }

  bool is_worn(const Renewal &rule) const {
    if (!rule.adaptive) return age_ + 1 >= rule.period;
    return static_cast<double>(last_iterations_) > rule.growth * static_cast<double>(fresh_iterations_);
  }
  /// Without a solve an adaptive rule has nothing to go by.
  bool may_keep(const Renewal &rule) const {
    return !is_worn(rule) && (!rule.adaptive || fresh_iterations_ > 0);
  }

  /// As it may be after a change of rule.
  bool is_overdue(const Renewal &rule) const { return !rule.adaptive && age_ >= rule.period; }

  void keep() { ++age_; }
  void note_solve(Count iterations) {
    if (fresh_iterations_ == 0) fresh_iterations_ = iterations;
    last_iterations_ = iterations;
  }

 private:
  Count age_ = 0, fresh_iterations_ = 0, last_iterations_ = 0;
};

}  // namespace tenon::core
