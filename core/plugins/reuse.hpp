// The reuse policy decides whether a preconditioner is kept for new values, refreshed (set up again with its
// old structure, such as a multigrid hierarchy), or rebuilt.
#pragma once

#include <algorithm>
#include <limits>

#include "core/support/base.hpp"

namespace tenon::core {

/// Says when a refresh or a rebuild is due.
struct Renewal {
  static constexpr Count never = std::numeric_limits<Count>::max();

  Count period = 1;  // A renewal is due after this many occasions.
  bool adaptive = false;
  double growth = 0;
  // With `adaptive`, this weighs the extra iterations against the cost of a refresh. A hierarchy is then
  // kept while the matrix resembles the one that it was made for, and complete factors as their SetupBudget
  // says.
  bool weighs_cost = false;

  bool operator==(const Renewal &) const = default;
};

/// Holds the YAML key `reuse`. New values are an occasion to refresh, and a refresh is one to rebuild.
struct Reuse {
  Renewal refresh, rebuild;

  bool operator==(const Reuse &) const = default;
};

/// Tracks the age and the iteration counts of a preconditioner since a renewal.
class Aging {
 public:
  /// Returns the number of occasions on which it has been kept.
  Count age() const { return age_; }

  bool is_due(const Renewal &rule) const {
    if (!rule.adaptive) return age_ + 1 >= rule.period;
    constexpr Count iterations_for_a_refresh = 8;
    if (rule.weighs_cost) return extra_iterations_ >= iterations_for_a_refresh;
    return static_cast<double>(last_iterations_) > rule.growth * static_cast<double>(fresh_iterations_);
  }
  /// Without a solve an adaptive rule has nothing to go by.
  bool may_keep(const Renewal &rule) const {
    return !is_due(rule) && (!rule.adaptive || fresh_iterations_ > 0);
  }

  /// Returns the iterations after which an adaptive rule interrupts a solve, to renew at once. The constant
  /// is about the cost of a renewal, in iterations.
  Count patience(const Renewal &rule) const {
    if (!rule.adaptive || age_ == 0 || fresh_iterations_ == 0) return Renewal::never;
    return static_cast<Count>(std::min(2 * rule.growth * static_cast<double>(fresh_iterations_) + 30, 1e18));
  }

  /// A renewal can become overdue when the rule changes.
  bool is_overdue(const Renewal &rule) const { return !rule.adaptive && age_ >= rule.period; }

  void keep() { ++age_; }
  void note_solve(Count iterations) {
    if (fresh_iterations_ == 0) fresh_iterations_ = iterations;
    last_iterations_ = iterations;
    if (age_ > 0) extra_iterations_ += std::max<Count>(iterations - fresh_iterations_, 0);
  }

 private:
  Count age_ = 0, fresh_iterations_ = 0, last_iterations_ = 0, extra_iterations_ = 0;
};

/// Applies the policy to a preconditioner's history. Its numbers date from the last refresh, and its
/// structure, if that depends on the values, from the last rebuild.
class ReuseState {
 public:
  enum class Ending { solved, worsened, capped, failed };

  /// Returns the number of sets of values that its numbers have been kept for.
  Count age() const { return numbers_.age(); }
  bool is_overdue(const Reuse &reuse) const { return numbers_.is_overdue(reuse.refresh); }
  bool has_solved() const { return last_ending_ == Ending::solved; }
  /// A solve that ends at its cap with kept numbers is made again, so a refresh costs less than that risk.
  bool may_keep(const Reuse &reuse) const {
    if (reuse.refresh.weighs_cost && (!has_solved() || needs_rebuild(reuse))) return false;
    return numbers_.may_keep(reuse.refresh);
  }

  /// Returns whether to rebuild in place of a refresh. A structure that failed on its own values was not
  /// chosen for those that now succeed.
  bool needs_rebuild(const Reuse &reuse) const {
    return has_structure_ && (structure_.is_due(reuse.rebuild) || (reuse.rebuild.adaptive && has_recovered_));
  }

  Count patience(const Reuse &reuse) const {
    return numbers_.age() > 0 ? numbers_.patience(reuse.refresh) : structure_.patience(reuse.rebuild);
  }

  /// Returns whether to rebuild and solve again. If the fresh structure reached the iteration cap too, that
  /// cap is simply how the caller stops.
  bool merits_retry(Ending ending) const {
    if (numbers_.age() > 0) return ending != Ending::solved;
    return structure_.age() > 0 &&
           (ending == Ending::failed || (ending == Ending::capped && first_ending_ != Ending::capped));
  }

  void note_kept() { numbers_.keep(); }
  void note_refresh() {
    numbers_ = {};
    if (has_structure_) structure_.keep();
  }
  void note_structure() { has_structure_ = true; }

  void note_solve(Ending ending, Count iterations) {
    numbers_.note_solve(iterations);
    last_ending_ = ending;
    if (numbers_.age() > 0) return;  // Only fresh numbers show what the structure is worth.
    const auto succeeds = [](Ending one) { return one == Ending::solved || one == Ending::worsened; };
    if (structure_.age() == 0) first_ending_ = ending;
    if (!succeeds(ending)) return;
    structure_.note_solve(iterations);
    has_recovered_ = !succeeds(first_ending_);
  }

 private:
  Aging numbers_, structure_;
  bool has_structure_ = false, has_recovered_ = false;
  Ending first_ending_ = Ending::solved, last_ending_ = Ending::solved;
};

}  // namespace tenon::core
