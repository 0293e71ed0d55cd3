#include "core/plugins/solver.hpp"

#include <algorithm>

#include "core/support/messages.hpp"

namespace tenon::core {

Instance &Solver::method(const ComponentSpec &spec) {
  if (!method_) {
    const PhaseScope phase(products_.ledger().times, Phase::analysis);
    if (preconditioner_spec_ && !spec.find_nested("preconditioner"))
      log(TENON_LOG_WARNING, "the method ", spec.type, " does not use the preconditioner");
    method_ = std::make_unique<Instance>(products_, this, spec, "method", *matrix_);
    ++products_.ledger().method.analyses;
    products_.matrix().device().runtime().trim();
  }
  return *method_;
}

Instance &Solver::preconditioner() {
  if (!preconditioner_) {
    const PhaseScope phase(products_.ledger().times, Phase::analysis);
    analysed_preconditioner();
    products_.matrix().device().runtime().trim();
  }
  return *preconditioner_;
}

void Solver::analyse_values() {
  const PhaseScope phase(products_.ledger().times, Phase::analysis);
  for (Instance *component : components()) {
    if (component) component->analyse_values();
  }
}

Instance &Solver::analysed_preconditioner() {
  if (!preconditioner_spec_) throw Error(TENON_INTERNAL_ERROR, "there is no preconditioner to analyse");
  if (!preconditioner_) {
    preconditioner_ =
        std::make_unique<Instance>(products_, this, *preconditioner_spec_, "preconditioner", *matrix_);
    ++products_.ledger().preconditioner.analyses;
  }
  return *preconditioner_;
}

Instance *Solver::preconditioner_if(const ComponentSpec &spec, const tenon_matrix &matrix) {
  const bool is_own = spec == preconditioner_spec_ && matrix.row_start == matrix_->row_start &&
                      matrix.values == matrix_->values;
  return is_own ? &analysed_preconditioner() : nullptr;
}

const tenon_factors &Solver::factors() {
  GivenFactors *const given = products_.additions().factors.get();
  if (given == nullptr)
    throw Error(TENON_OUT_OF_ORDER,
                "there are none yet; call tenon_set_factors first, and do not use them in an inner solver");
  factors_ = given->for_matrix(products_.matrix());
  factors_version_ = given->version();
  return factors_;
}

bool Solver::release() noexcept {
  const bool had_any = method_ || preconditioner_;
  method_.reset();
  preconditioner_.reset();
  reuse_state_ = {};
  budget_ = {};
  sketches_ = {};
  has_sketches_ = false;
  factors_version_ = 0;
  return had_any;
}

void Solver::set_up_preconditioner(const Reuse &reuse) {
  if (uses_factors() && factors_version_ != products_.additions().factors->version()) {
    factors();
    expire();
  }
  if (!preconditioner_) return;
  if (reuse_state_.is_overdue(reuse)) expire();
  const bool is_due = preconditioner_->needs_setup();
  if (is_due) {
    if (may_keep(reuse) && preconditioner_->keep()) {
      budget_.note_kept();
      return reuse_state_.note_kept();
    }
    if (reuse_state_.needs_rebuild(reuse)) rebuild();
    sketch_matrix(reuse);
    reuse_state_.note_refresh();
  }
  products_.set_up(*preconditioner_, products_.ledger().preconditioner);
  if (is_due) budget_.note_setup(preconditioner_->setup_cost());
  if (preconditioner_->keeps_choices()) reuse_state_.note_structure();
}

Count Solver::patience(const Reuse &reuse) const {
  if (ignores_preconditioner()) return Renewal::never;
  const bool is_budgeted = reuse.refresh.weighs_cost && budget_.applies() && reuse_state_.age() > 0;
  return is_budgeted ? budget_.patience() : reuse_state_.patience(reuse);
}

bool Solver::may_keep(const Reuse &reuse) const {
  if (reuse.refresh.weighs_cost && budget_.applies()) return reuse_state_.has_solved() && budget_.may_keep();
  if (!reuse_state_.may_keep(reuse)) return false;
  if (!reuse.refresh.weighs_cost) return true;
  const PhaseScope phase(products_.ledger().times, Phase::setup);
  return has_sketches_ && products_.matrix().arithmetic().resembles(*matrix_, sketches_.data());
}

/// The first set-up only takes the memory, since many systems never get new values.
void Solver::sketch_matrix(const Reuse &reuse) {
  const Matrix &matrix = products_.matrix();
  has_sketches_ = false;
  if (!reuse.refresh.weighs_cost || !preconditioner_->keeps_choices() || matrix.ranks()) return;
  const PhaseScope phase(products_.ledger().times, Phase::setup);
  if (sketches_.size() == 0) {
    sketches_ = {matrix.device().host(), matrix.arithmetic().bytes_to_sketch(matrix_->rows)};
    return;
  }
  matrix.arithmetic().sketch(*matrix_, sketches_.data());
  has_sketches_ = true;
}

void Solver::set_up(const Reuse &reuse) {
  if (!ignores_preconditioner()) set_up_preconditioner(reuse);
  Ledger::Counts uncounted;
  if (method_) products_.set_up(*method_, reuse_state_.age() > 0 ? uncounted : products_.ledger().method);
}

bool Solver::merits_retry(ReuseState::Ending ending) const {
  if (ending != ReuseState::Ending::solved && method_ && method_->has_stale_subsystem()) return true;
  return !ignores_preconditioner() && reuse_state_.merits_retry(ending);
}

bool Solver::is_stale() const {
  return reuse_state_.age() > 0 || std::ranges::any_of(components(), [](const Instance *one) {
           return one && one->has_stale_subsystem();
         });
}

bool Solver::keeps_choices() const {
  return std::ranges::any_of(components(), [](const Instance *one) { return one && one->keeps_choices(); });
}

void Solver::expire() {
  for (Instance *component : components()) {
    if (component) component->expire();
  }
}

void Solver::rebuild() {
  if (reuse_state_.age() > 0) budget_.note_interruption();
  expire();
  if (keeps_choices()) ++products_.ledger().rebuilds;
  for (Instance *component : components()) {
    if (component) component->forget();
  }
  reuse_state_ = {};
}

unsigned Solver::flags() const {
  unsigned flags = inherited_flags;
  for (const Instance *component : components()) flags &= component ? component->flags() : inherited_flags;
  return flags;
}

void Solver::add_to(Report &report) const {
  for (const Instance *component : components()) {
    if (component) component->add_to(report);
  }
  report.set("preconditioner_age", reuse_state_.age());
}

}  // namespace tenon::core
