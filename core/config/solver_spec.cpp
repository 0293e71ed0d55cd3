#include "core/config/solver_spec.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/config/checks.hpp"
#include "core/config/components.hpp"
#include "core/config/keys.hpp"
#include "core/config/presets.hpp"
#include "core/plugins/catalog.hpp"
#include "core/support/words.hpp"

namespace tenon::core {
namespace {

struct KeysByLevel {
  Words own, deeper;
  std::map<std::string, Words> groups;

  KeysByLevel() {
    for (const Key &key : solver_keys()) {
      const Words path = split(key.path, '.');
      if (!contains(own, path[0])) own.push_back(path[0]);
      if (path.size() == 1) continue;
      deeper.emplace_back(key.path);
      groups[path[0]].push_back(path[1]);
    }
  }
};

/// Checks the solver's own keys and those under `stop` and `reuse`.
void check_all_keys(const Setting &solver) {
  const auto &[own, deeper, groups] = immortal<KeysByLevel>();
  check_keys(solver, own, deeper);
  for (const auto &[name, keys] : groups) {
    const Setting &group = *solver.find(name);
    check_keys(group, keys);
    if (group.children.empty()) group.fail("'", name, "' has no value");
  }
}

StoppingRule check_stop(const Setting &solver) {
  const auto value = [&](const char *key) { return KeyValue(solver, text("stop.", key)); };
  StoppingRule rule;
  const KeyValue norm = value("norm");
  rule.norm = norm.word == "2" ? TENON_NORM_2 : norm.word == "1" ? TENON_NORM_1 : TENON_NORM_MAX;
  if (const KeyValue rtol = value("rtol"); rtol.is_number()) rule.rtol = rtol.real;
  if (const KeyValue reference = value("reference"); reference.is_number()) rule.reference = reference.real;
  rule.reduction = value("reduction").real;
  rule.atol = value("atol").real;
  rule.max_change = value("max_change").real;
  rule.guard = value("guard").word == "true";
  if (const KeyValue scaled = value("scaled_rows"); scaled.is_number()) rule.scaled_rows = scaled.real;
  if (const std::string require = value("require").word; require != "auto") {
    rule.require = require == "any" ? StoppingRule::Require::any : StoppingRule::Require::all;
  }
  rule.min_iterations = value("min_iterations").count();
  rule.max_iterations = value("max_iterations").count();
  if (const KeyValue exactly = value("iterations"); exactly.is_number()) rule.iterations = exactly.count();
  return rule;
}

Count solves_of(const KeyValue &remember) {
  return remember.word == "always" ? SolverSpec::always : remember.count();
}

Start start_of(const KeyValue &start) {
  return start.word == "zero" ? Start::zero : start.word == "guess" ? Start::guess : Start::plausible;
}

DumpSpec check_dump(const Setting &settings) {
  const std::string &folder = settings.find("dump")->as_word();
  return {lower_case(folder) == "none" ? "" : folder, KeyValue(settings, "dump_when").word == "always",
          KeyValue(settings, "dump_limit").count()};
}

}  // namespace

bool SolverSpec::works_like(const SolverSpec &other) const {
  return name == other.name && device == other.device && method == other.method && product == other.product &&
         preconditioner == other.preconditioner && constant_null_space == other.constant_null_space;
}

SolverSpec check_solver(Setting settings) {
  const Setting &defaults = default_settings();
  check_all_keys(settings);
  const auto value = [&](const char *key) { return KeyValue(settings, key); };
  SolverSpec spec;
  spec.name = settings.key;
  if (const std::string device = value("device").word; device != "auto") {
    spec.device = device == "cpu" ? TENON_DEVICE_CPU : TENON_DEVICE_CUDA;
  }
  spec.method = check_component(*settings.find("method"), TENON_ROLE_METHOD, defaults.find("method"));
  spec.product = check_component(*settings.find("product"), TENON_ROLE_PRODUCT, defaults.find("product"));
  spec.preconditioner = check_preconditioner(settings, spec.method);
  const auto variants = Catalog::get().variants(TENON_ROLE_METHOD, spec.method.type);
  spec.method_flags = variants.empty() ? 0 : variants.front()->table.flags;
  if (const ComponentSpec *nested = spec.method.find_nested("preconditioner")) {
    const auto of_nested = Catalog::get().variants(TENON_ROLE_PRECONDITIONER, nested->type);
    spec.preconditioner_flags = of_nested.empty() ? 0 : of_nested.front()->table.flags;
  }
  spec.direct = (spec.method_flags & TENON_DIRECT) != 0;
  spec.advises = !variants.empty() && variants.front()->is_adviser;
  spec.min_gpu_entries = value("min_gpu_entries").count();
  if (const KeyValue limit = value("memory_limit"); limit.is_number()) spec.memory_limit = limit.count();
  if (const std::string placement = value("placement").word; placement != "auto")
    spec.placement = placement == "gather" ? RankPlacement::gather : RankPlacement::distribute;
  spec.remember = solves_of(value("remember"));
  spec.constant_null_space = value("null_space").word == "constant";
  spec.stop = check_stop(settings);
  spec.reuse = check_reuse(settings);
  if (spec.reuse.refresh.adaptive && spec.stop.iterations)
    spec.reuse.refresh = {};  // A fixed count cannot show that the preconditioner has aged.
  // A caller who prescribes the rebuilds, or an old solver's rule, gets a refresh for each set of values too.
  if (spec.reuse.refresh.weighs_cost && !(spec.reuse.rebuild.adaptive && spec.stop.guard))
    spec.reuse.refresh = {};
  spec.start = start_of(value("start"));
  if (const KeyValue past = value("past_solutions"); past.is_number()) spec.past_solutions = past.count();
  spec.project_rhs = value("project_rhs").word == "true";
  spec.dump = check_dump(settings);
  spec.settings = std::move(settings);
  return spec;
}

}  // namespace tenon::core
