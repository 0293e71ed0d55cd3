#include "core/config/components.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/config/checks.hpp"
#include "core/config/presets.hpp"
#include "core/plugins/catalog.hpp"
#include "core/support/names.hpp"
#include "core/support/words.hpp"

namespace tenon::core {
namespace {

/// Holds an option as the first component with a given name declares it, and the choices that any component
/// with that name offers.
struct Declared {
  const tenon_option *option;
  Words choices{};
};

/// Returns the options of all variants of the component, on every device and over MPI ranks, so that one
/// configuration file serves every machine.
std::map<std::string, Declared> options_of(const ComponentSpec &spec) {
  std::map<std::string, Declared> options;
  for (const Component *variant : Catalog::get().variants(spec.role, spec.type)) {
    for (const tenon_option &option : variant->options) {
      Words &choices = options.emplace(option.name, Declared{&option}).first->second.choices;
      for (std::string &choice : split(option.choices ? option.choices : "", '|')) {
        if (!contains(choices, choice)) choices.push_back(std::move(choice));
      }
    }
  }
  return options;
}

bool is_adviser(int role, const std::string &name) {
  return Catalog::get().variants(role, name).front()->is_adviser;
}

const Setting *type_of(const Setting &component) {
  return component.kind == Setting::Kind::map ? component.find("type") : &component;
}

/// Expands a lone preconditioner or method into a solver entry that has only that key.
Setting entry_for(const Setting &given, Words valid) {
  const Setting *const type = type_of(given);
  if (type == nullptr) return given;
  // `direct` has both roles, and only the method takes `stop`.
  for (const int role : {TENON_ROLE_METHOD, TENON_ROLE_PRECONDITIONER}) {
    const Words names = Catalog::get().names(role);
    std::ranges::copy_if(names, std::back_inserter(valid),
                         [&](const std::string &name) { return !is_adviser(role, name); });
    if (!contains(names, lower_case(type->as_word()))) continue;

    // The keys `stop` and `reuse` belong to the entry, but may stand among the component's options.
    Setting entry{given.key, given.origin}, component = given;
    const auto is_entrys = [](const Setting &child) { return child.key == "stop" || child.key == "reuse"; };
    std::ranges::copy_if(given.children, std::back_inserter(entry.children), is_entrys);
    std::erase_if(component.children, is_entrys);
    component.key = role_name(role);
    entry.children.push_back(std::move(component));
    return entry;
  }
  type->fail(unknown(given.key.empty() ? "solver" : given.key, type->word, valid),
             Catalog::get().failure_hint());
}

void check_inner_stop(const Setting &settings, SubsystemSpec &spec) {
  if (const KeyValue exactly(settings, "stop.iterations"); exactly.is_number()) {
    spec.min_iterations = spec.max_iterations = exactly.count();
    spec.reuse.refresh.adaptive = false;  // A fixed count cannot show that the preconditioner has aged.
    return;
  }
  const KeyValue rtol(settings, "stop.rtol");
  spec.rtol = rtol.is_number() ? std::max(rtol.real, std::numeric_limits<double>::min()) : -1;
  spec.max_iterations = KeyValue(settings, "stop.max_iterations").count();
}

/// `choices` are the words that the option accepts besides a solver. The message for an unknown name suggests
/// them too.
SubsystemSpec check_inner_solver(const Setting &given, const Words &choices) {
  const Setting entry = entry_for(given, choices);
  check_keys(entry, {"preset", "method", "preconditioner", "product", "stop", "reuse"});
  if (const Setting *stop = entry.find("stop")) check_keys(*stop, {"rtol", "max_iterations", "iterations"});
  if (const Setting *reuse = entry.find("reuse")) check_keys(*reuse, {"refresh", "rebuild", "growth"});

  const Setting &defaults = default_settings();
  Setting settings{
      "", given.origin, Setting::Kind::map, "", {*defaults.find("stop"), *defaults.find("reuse")}};
  lay_over_preset(settings, entry);
  for (const char *group : {"stop", "reuse"}) {
    if (const Setting &keys = *settings.find(group); keys.children.empty())
      keys.fail("'", group, "' has no value");
  }

  SubsystemSpec spec;
  if (const Setting *method = settings.find("method")) {
    ComponentSpec chosen = check_component(*method, TENON_ROLE_METHOD);
    if (is_adviser(TENON_ROLE_METHOD, chosen.type))
      method->fail("an inner solver must name its method, and cannot be ", chosen.type);
    spec.preconditioner = check_preconditioner(settings, chosen);
    spec.method = std::move(chosen);
  } else if (const Setting *preconditioner = settings.find("preconditioner")) {
    if (const Setting *stop = entry.find("stop"))
      stop->fail("'stop' needs a method; a lone preconditioner is applied once");
    spec.preconditioner = check_component(*preconditioner, TENON_ROLE_PRECONDITIONER);
  } else {
    given.fail("'", given.key, "' needs a method or a preconditioner");
  }
  if (const Setting *product = settings.find("product"))
    spec.product = check_component(*product, TENON_ROLE_PRODUCT, defaults.find("product"));
  spec.reuse = check_reuse(settings);
  if (spec.reuse.refresh.weighs_cost)
    spec.reuse.refresh = {};  // The enclosing solver weighs that for all its parts.
  check_inner_stop(settings, spec);
  return spec;
}

void check_solver_option(const Setting &given, const Words &choices, ComponentSpec &spec) {
  const Setting *const type = type_of(given);
  if (type && contains(choices, lower_case(type->as_word()))) {
    if (type != &given) check_keys(given, {"type"});
    spec.options[given.key] = lower_case(type->word);
  } else {
    spec.solvers[given.key] = {check_inner_solver(given, choices)};
  }
}

void check_solver_list(const Setting &given, ComponentSpec &spec) {
  if (given.kind != Setting::Kind::list)
    given.fail("'", given.key, "' takes a list of solvers, such as [ilu0, direct]");
  std::vector<SubsystemSpec> &solvers = spec.solvers[given.key];
  for (const Setting &item : given.children) solvers.push_back(check_inner_solver(item, {}));
}

void check_option(const Setting &given, const Declared &declared, ComponentSpec &spec) {
  const tenon_option &option = *declared.option;
  switch (option.type) {
    case TENON_OPTION_PRECONDITIONER:
      spec.nested.push_back(check_component(given, TENON_ROLE_PRECONDITIONER));
      spec.nested.back().option_in_parent = given.key;
      break;
    case TENON_OPTION_SOLVER: check_solver_option(given, declared.choices, spec); break;
    case TENON_OPTION_SOLVER_LIST: check_solver_list(given, spec); break;
    case TENON_OPTION_CHOICE: spec.options[given.key] = checked_choice(given, declared.choices); break;
    case TENON_OPTION_TEXT: spec.options[given.key] = given.as_word(); break;
    default:
      checked_number(given, option.minimum, option.maximum, option.type == TENON_OPTION_INT);
      spec.options[given.key] = given.word;
  }
}

}  // namespace

ComponentSpec check_component(const Setting &setting, int role, const Setting *automatic) {
  const Setting *const type = type_of(setting);
  if (type == nullptr) setting.fail("'", setting.key, "' has options but no 'type'");

  ComponentSpec spec{role, lower_case(type->as_word())};
  if (automatic != nullptr && spec.type == "auto") spec.type = automatic->word;
  if (Words names = Catalog::get().names(role); !contains(names, spec.type)) {
    if (automatic != nullptr && spec.type == automatic->word) return spec;
    if (automatic && !contains(names, "auto")) names.emplace_back("auto");
    type->fail(unknown(role_name(role), type->word, names), Catalog::get().failure_hint());
  }
  if (type == &setting) return spec;

  const auto options = options_of(spec);
  Words keys{"type"};
  for (const auto &option : options) keys.push_back(option.first);
  check_keys(setting, keys);
  for (const Setting &given : setting.children) {
    if (&given != type) check_option(given, options.at(given.key), spec);
  }
  return spec;
}

std::optional<ComponentSpec> check_preconditioner(const Setting &solver, ComponentSpec &method) {
  const Setting *const given = solver.find("preconditioner");
  const ComponentSpec *const as_option = method.find_nested("preconditioner");
  if (given == nullptr) return as_option ? std::optional(*as_option) : std::nullopt;

  ComponentSpec preconditioner = check_component(*given, TENON_ROLE_PRECONDITIONER);
  preconditioner.option_in_parent = given->key;
  if (as_option) given->fail("the preconditioner is also given under 'method'");
  if (options_of(method).contains(given->key)) method.nested.push_back(preconditioner);
  return preconditioner;
}

}  // namespace tenon::core
