// This file replaces the advisers of a chain by the solvers that they propose.
#include "core/solve/chain.hpp"
#include "core/support/messages.hpp"

namespace tenon::core {

/// Consults the head's adviser before the guess is read, since the advice decides whether the guess is used.
/// If there are fallbacks, a first failure is ignored here, because attempt() will meet it again.
void Chain::consult(tenon_scalar scalar) {
  if (adviser_ && adviser_->products().matrix().scalar() == scalar) return follow_run();
  if (!solvers()[0].advises) return;
  if (solvers().size() == 1) return take_advice({0, scalar});
  kit::status_of([&] { together(ranks(), [&] { take_advice({0, scalar}); }); }, set_plugin_failure);
}

void Chain::take_advice(StageKey key) {
  const SolverSpec &spec = solvers()[key.first];
  Products &products = products_.of(spec, key.second);
  const PhaseScope phase(problem_.ledger.times, Phase::analysis);
  auto adviser = std::make_unique<Adviser>(products, spec);
  const std::optional<Advice> advice = adviser->advise(spec);
  if (!advice) throw Error(TENON_INTERNAL_ERROR, spec.method.type, " gave no advice");
  Configuration next = configuration_.with(*advice);
  log(TENON_LOG_INFO, spec.name, " starts with ", advice->solvers.children[0].key, ", because ",
      advice->reason);
  reconfigure(std::move(next));
  if (key.first == 0 && adviser->follows_run() && !configuration_.forbids_reuse() && !ranks())
    adviser_ = std::move(adviser);
}

/// On new advice, only the stages of the new first solver are kept, so that the memory of the others is free.
void Chain::follow_run() {
  products_.updated(adviser_->products());
  std::optional<PhaseScope> inspection;
  if (adviser_->awaits_values()) inspection.emplace(problem_.ledger.times, Phase::setup);
  const std::optional<Advice> advice = adviser_->advise(head());
  inspection.reset();
  if (!advice) return;
  const PhaseScope phase(problem_.ledger.times, Phase::analysis);
  Configuration next = configuration_.with(*advice);
  log(TENON_LOG_INFO, head().name, " goes on with ", advice->solvers.children[0].key, ", because ",
      advice->reason);

  std::map<StageKey, Stage> kept;
  while (!stages_.empty()) {
    auto node = stages_.extract(stages_.begin());
    if (node.key().first != for_precondition) {
      if (!node.mapped().solver().has_method() || !node.mapped().serves(next.chain()[0])) continue;
      node.key().first = 0;
    }
    kept.insert(std::move(node));
  }
  answer_.reset();
  remembered_ = {};
  reconfigure(std::move(next));
  stages_ = std::move(kept);
  products_.reconfigure(head(), [this](const Products &products) { return uses(products); });
}

/// With a limit on `remember`, the caller has said which solver comes first, and so the adviser learns
/// nothing.
void Chain::tell_adviser(StageKey key, const Outcome &outcome) {
  if (!adviser_ || outcome.is_untouched || head().remember != SolverSpec::always) return;
  // A proposal is named after its entry, as in default/amg-cg.
  const std::string &name = solvers()[key.first].name, &entry = head().name;
  if (solvers()[key.first].is_proposed() && name.starts_with(entry) && name[entry.size()] == '/')
    adviser_->observe(&name[entry.size() + 1], outcome);
}

}  // namespace tenon::core
