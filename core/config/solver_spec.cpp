#include "core/config/solver_spec.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/config/values.hpp"
#include "core/names.hpp"
#include "core/plugins/catalog.hpp"

namespace tenon::core {
namespace {

using Words = std::vector<std::string>;

bool contains(const Words &words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// `elsewhere` are keys of deeper levels, which are suggested but not accepted here.
void check_keys(const Setting &map, Words valid, const Words &elsewhere = {}) {
  for (const Setting &child : map.as_map()) {
    if (contains(valid, child.key)) continue;
    if (contains(elsewhere, child.key)) {
      const Words path = split(child.key, '.');
      child.fail("in a file, write '", child.key, "' as ", path[0], ": {", path[1], ": ...}");
    }
    valid.insert(valid.end(), elsewhere.begin(), elsewhere.end());
    child.fail(unknown("key", child.key, valid));
  }
}

std::string choice(const Setting &setting, const Words &choices) {
  std::string word = lower_case(setting.as_word());
  if (!contains(choices, word)) setting.fail(unknown(setting.key, setting.word, choices));
  return word;
}

double number(const Setting &setting, double minimum, double maximum, bool whole = false) {
  const std::optional<double> value = parse_number(setting.as_word());
  if (!value || (whole && *value != std::floor(*value))) {
    setting.fail("'", setting.key, "' must be ", whole ? "a whole number" : "a number, such as 1e-8 or 0.5",
                 ", not '", setting.word, "'");
  }
  if (*value < minimum || *value > maximum) {
    setting.fail("'", setting.key, "' is ", setting.word, ", out of its range from ", minimum, " to ",
                 maximum);
  }
  return *value;
}

Count count(const Setting &setting) { return static_cast<Count>(number(setting, 0, 1e18, true)); }

ComponentSpec check_component(const Setting &setting, int role, const Setting *automatic = nullptr);

void check_option(const Setting &given, const tenon_option &option, ComponentSpec &spec) {
  if (option.type == TENON_OPTION_PRECONDITIONER) {
    spec.nested.push_back(check_component(given, TENON_ROLE_PRECONDITIONER));
    spec.nested.back().option_in_parent = given.key;
  } else if (option.type == TENON_OPTION_CHOICE) {
    spec.options[given.key] = choice(given, split(option.choices, '|'));
  } else {
    number(given, option.minimum, option.maximum, option.type == TENON_OPTION_INT);
    spec.options[given.key] = given.word;
  }
}

/// The options of a component on any device, so that one file serves every machine.
std::map<std::string, const tenon_option *> options_of(const ComponentSpec &spec) {
  std::map<std::string, const tenon_option *> options;
  for (const Component *variant : Catalog::get().variants(spec.role, spec.type)) {
    for (const tenon_option &option : variant->options) options.emplace(option.name, &option);
  }
  return options;
}

/// `automatic` is the built-in choice. A build may lack its plugin, which is a fault only once it is needed.
ComponentSpec check_component(const Setting &setting, int role, const Setting *automatic) {
  const bool has_options = setting.kind == Setting::Kind::map;
  const Setting *const type = has_options ? setting.find("type") : &setting;
  if (type == nullptr) setting.fail("'", setting.key, "' has options but no 'type'");

  ComponentSpec spec{role, lower_case(type->as_word())};
  if (automatic != nullptr && spec.type == "auto") spec.type = automatic->word;
  if (Words names = Catalog::get().names(role); !contains(names, spec.type)) {
    if (automatic != nullptr && spec.type == automatic->word) return spec;
    if (automatic && !contains(names, "auto")) names.emplace_back("auto");
    type->fail(unknown(role_name(role), type->word, names), Catalog::get().failure_hint());
  }
  if (!has_options) return spec;

  const auto options = options_of(spec);
  Words keys{"type"};
  for (const auto &option : options) keys.push_back(option.first);
  check_keys(setting, keys);
  for (const Setting &given : setting.children) {
    if (&given != type) check_option(given, *options.at(given.key), spec);
  }
  return spec;
}

/// The key `preconditioner` sets the method's option of that name. A method without one leaves it unused.
ComponentSpec attach_preconditioner(const Setting &given, ComponentSpec &method) {
  ComponentSpec preconditioner = check_component(given, TENON_ROLE_PRECONDITIONER);
  preconditioner.option_in_parent = given.key;
  if (method.find_nested(given.key)) given.fail("the preconditioner is also given under 'method'");
  if (options_of(method).contains(given.key)) method.nested.push_back(preconditioner);
  return preconditioner;
}

const Words stop_keys{"norm",        "rtol",    "reference",      "reduction",      "atol",      "max_change",
                      "scaled_rows", "require", "min_iterations", "max_iterations", "iterations"};

StoppingRule check_stop(const Setting &stop) {
  check_keys(stop, stop_keys);
  if (stop.children.empty()) stop.fail("'stop' has no value");
  constexpr double any_size = std::numeric_limits<double>::max();
  const auto is = [&](const char *key, const char *word) {
    return lower_case(stop.find(key)->as_word()) == word;
  };
  const auto real = [&](const char *key, double maximum) { return number(*stop.find(key), 0, maximum); };

  StoppingRule rule;
  const std::string norm = choice(*stop.find("norm"), {"1", "2", "max"});
  rule.norm = norm == "2" ? TENON_NORM_2 : norm == "1" ? TENON_NORM_1 : TENON_NORM_MAX;
  if (!is("rtol", "auto")) rule.rtol = real("rtol", 1);
  if (!is("reference", "b")) rule.reference = real("reference", any_size);
  rule.reduction = real("reduction", 1);
  rule.atol = real("atol", any_size);
  rule.max_change = real("max_change", any_size);
  if (!is("scaled_rows", "auto")) rule.scaled_rows = real("scaled_rows", any_size);
  if (const std::string require = choice(*stop.find("require"), {"auto", "any", "all"}); require != "auto") {
    rule.require = require == "any" ? StoppingRule::Require::any : StoppingRule::Require::all;
  }
  rule.min_iterations = count(*stop.find("min_iterations"));
  rule.max_iterations = count(*stop.find("max_iterations"));
  if (!is("iterations", "auto")) rule.iterations = count(*stop.find("iterations"));
  return rule;
}

const Words reuse_keys{"refresh", "rebuild", "growth"};

Renewal check_renewal(const Setting &given, double growth) {
  if (parse_number(given.as_word())) return {.period = static_cast<Count>(number(given, 1, 1e18, true))};
  const std::string when = choice(given, {"always", "adaptive", "never"});
  return {when == "never" ? Renewal::never : 1, when == "adaptive", growth};
}

Reuse check_reuse(const Setting &reuse) {
  check_keys(reuse, reuse_keys);
  if (reuse.children.empty()) reuse.fail("'reuse' has no value");
  const double growth = number(*reuse.find("growth"), 1, 1e6);
  return {check_renewal(*reuse.find("refresh"), growth), check_renewal(*reuse.find("rebuild"), growth)};
}

Count check_remember(const Setting &given) {
  if (parse_number(given.as_word())) return count(given);
  return choice(given, {"always", "never"}) == "always" ? std::numeric_limits<Count>::max() : 0;
}

Start check_start(const Setting &given) {
  const std::string start = choice(given, {"auto", "guess", "plausible", "zero"});
  return start == "zero" ? Start::zero : start == "plausible" ? Start::plausible : Start::guess;
}

/// Whoever leaves the method to Tenon cannot know whether it reads x, or minds the scales of the rows. The
/// precautions are spelt out, so that the fallbacks inherit them.
void take_precautions(Setting &settings) {
  const auto unless_given = [](Setting *setting, const char *word) {
    if (setting && lower_case(setting->word) == "auto") setting->word = word;
  };
  unless_given(settings.find("start"), "plausible");
  unless_given(settings.find("stop")->find("scaled_rows"), "100");
}

DumpSpec check_dump(const Setting &settings) {
  const std::string &folder = settings.find("dump")->as_word();
  return {lower_case(folder) == "none" ? "" : folder,
          choice(*settings.find("dump_when"), {"failure", "always"}) == "always",
          count(*settings.find("dump_limit"))};
}

}  // namespace

unsigned ComponentSpec::flags_in(const tenon_component &table) const {
  const auto request = options.find("repeatable");
  const bool repeats = (table.flags & TENON_REPEATABLE_ON_REQUEST) != 0 && request != options.end() &&
                       request->second == "true";
  return table.flags | (repeats ? unsigned{TENON_REPEATABLE} : 0);
}

const ComponentSpec *ComponentSpec::find_nested(std::string_view option) const {
  const auto found = std::find_if(nested.begin(), nested.end(),
                                  [&](const ComponentSpec &s) { return s.option_in_parent == option; });
  return found == nested.end() ? nullptr : &*found;
}

bool SolverSpec::works_like(const SolverSpec &other) const {
  return name == other.name && device == other.device && method == other.method && product == other.product &&
         preconditioner == other.preconditioner && constant_null_space == other.constant_null_space;
}

SolverSpec check_solver(Setting settings, const Setting &defaults) {
  Words deeper;
  for (const std::string &key : stop_keys) deeper.push_back("stop." + key);
  for (const std::string &key : reuse_keys) deeper.push_back("reuse." + key);
  check_keys(
      settings,
      {"device", "min_gpu_entries", "method", "preconditioner", "product", "start", "stop", "reuse",
       "null_space", "project_rhs", "fallback", "remember", "preset", "dump", "dump_when", "dump_limit"},
      deeper);
  SolverSpec spec;
  spec.name = settings.key;
  if (const std::string device = choice(*settings.find("device"), {"auto", "cpu", "cuda"});
      device != "auto") {
    spec.device = device == "cpu" ? TENON_DEVICE_CPU : TENON_DEVICE_CUDA;
  }
  spec.method = check_component(*settings.find("method"), TENON_ROLE_SOLVER, defaults.find("method"));
  spec.product = check_component(*settings.find("product"), TENON_ROLE_PRODUCT, defaults.find("product"));
  if (const Setting *given = settings.find("preconditioner")) {
    spec.preconditioner = attach_preconditioner(*given, spec.method);
  } else if (const ComponentSpec *nested = spec.method.find_nested("preconditioner")) {
    spec.preconditioner = *nested;
  }
  const auto variants = Catalog::get().variants(TENON_ROLE_SOLVER, spec.method.type);
  spec.method_flags = variants.empty() ? 0 : variants.front()->table.flags;
  spec.direct = (spec.method_flags & TENON_DIRECT) != 0;
  spec.advises = !variants.empty() && variants.front()->table.advise != nullptr;
  if (spec.advises) take_precautions(settings);
  spec.min_gpu_entries = count(*settings.find("min_gpu_entries"));
  spec.remember = check_remember(*settings.find("remember"));
  spec.constant_null_space = choice(*settings.find("null_space"), {"none", "constant"}) == "constant";
  spec.stop = check_stop(*settings.find("stop"));
  spec.reuse = check_reuse(*settings.find("reuse"));
  if (spec.reuse.refresh.adaptive && spec.stop.iterations)
    spec.reuse.refresh = {};  // a fixed count shows no wear
  spec.start = check_start(*settings.find("start"));
  spec.project_rhs = choice(*settings.find("project_rhs"), {"false", "true"}) == "true";
  spec.dump = check_dump(settings);
  spec.settings = std::move(settings);
  return spec;
}

}  // namespace tenon::core
