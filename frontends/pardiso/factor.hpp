// A Factor is one of the `maxfct` factorisations of a handle. It is a Tenon system, whose solver may also be
// multigrid.
#pragma once

#include "frontends/pardiso/report.hpp"
#include "frontends/pardiso/singular.hpp"

namespace tenon::pardiso {

class Factor {
 public:
  /// Each choice is surer than the one before to show the inertia.
  enum class Choice { configured, factors_or_multigrid, factors, factors_on_cpu };

  /// Takes the call's pattern. An equal one keeps its analysis.
  void analyse(const Call &call, bool wants_inertia);
  /// Takes the call's values, and writes the results to its iparm.
  void factor(Call &call);
  /// Solves for x, and writes the results to iparm.
  void solve(Call &call);

  /// Returns whether solve() may be tried. A singular matrix still has a solution for a consistent b.
  bool may_solve() const { return may_solve_; }
  void forget_values() {
    may_solve_ = false;
    singular_.reset();
  }
  Count bytes() const { return !system_ ? 0 : Report(system_.get()).figure("memory_bytes").value_or(0); }
  /// Names the method and the device, for msglvl.
  std::string description() const;

  /// A new system is made whenever these change.
  struct Outline {
    Count rows = 0, entries = 0, mtype = 0;
    tenon_scalar scalar = TENON_SCALAR_DOUBLE;
    bool wants_inertia = false;
    std::string configuration{};

    bool operator==(const Outline &) const = default;
  };
  const Outline &outline() const { return outline_; }

 private:
  struct Inertia {
    Count positive, negative, zero;

    bool is_known() const { return zero >= 0; }  // Otherwise each count is -1.
  };

  void start(Choice choice);
  bool start_as_configured();
  void take_pattern(const Call &call);
  int set_up(const Call &call);
  Inertia reported_inertia() const;
  Inertia find_inertia(const Call &call, int &status);
  bool proves_definite(const Call &call);
  void report_costs(Call &call) const;
  const char *tolerance() const;

  System system_{nullptr, tenon_destroy};
  Outline outline_;
  Report report_;  // It describes the last set-up.
  Choice choice_ = Choice::configured;
  bool may_solve_ = false, is_singular_ = false;
  std::unique_ptr<SingularSolver> singular_;  // It is made for the first solve that needs it.
};

}  // namespace tenon::pardiso
