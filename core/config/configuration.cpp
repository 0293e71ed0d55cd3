#include "core/config/configuration.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/config/keys.hpp"
#include "core/config/presets.hpp"
#include "core/support/words.hpp"

namespace tenon::core {
namespace {

constexpr std::size_t longest_chain = 32;
constexpr std::string_view option_origin = "option ";

std::string environment(const char *name) {
  const char *const value = secure_getenv(name);
  return value ? value : "";
}

std::vector<std::string> keys_of(const Setting &map) {
  std::vector<std::string> keys;
  for (const Setting &child : map.children) keys.push_back(child.key);
  return keys;
}

/// A fallback keeps the device, the problem and the tolerances of the solver that it stands in for, unless it
/// has its own.
Setting inheritance(const Setting &parent) {
  Setting kept{"", parent.origin};
  for (const char *key : {"device", "min_gpu_entries", "start", "null_space", "project_rhs", "stop"})
    kept.children.push_back(*parent.find(key));
  std::erase_if(kept.children.back().children, [](const Setting &child) {
    return child.key == "max_iterations" || child.key == "iterations";
  });
  return kept;
}

/// Lays these over one another, so that the later wins: the defaults, $TENON_DEVICE or the parent's keys, the
/// preset, and the solver's own keys.
Setting layered(const Setting &solver, const Setting *parent) {
  Setting settings = default_settings();
  if (parent) {
    settings.overlay(inheritance(*parent));
  } else if (const std::string device = environment("TENON_DEVICE"); !device.empty()) {
    *settings.find("device") = {"device", "$TENON_DEVICE", Setting::Kind::word, device};
  }

  lay_over_preset(settings, solver);
  settings.key = solver.key;
  return settings;
}

class ChainBuilder {
 public:
  explicit ChainBuilder(const Setting &solvers) : solvers_(solvers) {}

  std::vector<SolverSpec> build(const Setting &solver) && {
    add(layered(solver, nullptr));
    return std::move(chain_);
  }

 private:
  void add(const Setting &settings) {
    chain_.push_back(check_solver(settings));
    const Setting parent = chain_.back().settings;
    const Setting *const fallback = settings.find("fallback");
    if (fallback == nullptr) return;
    if (fallback->kind == Setting::Kind::map) fallback->fail("'fallback' takes a list of solver names");
    path_.push_back(settings.key);
    if (fallback->kind == Setting::Kind::word) follow(*fallback, parent);
    for (const Setting &entry : fallback->children) follow(entry, parent);
    path_.pop_back();
  }

  void follow(const Setting &entry, const Setting &parent) {
    const std::string &name = entry.as_word();
    if (std::find(path_.begin(), path_.end(), name) != path_.end()) {
      entry.fail("the fallbacks form a cycle: ", join(path_, " -> "), " -> ", name);
    }
    const Setting *const solver = solvers_.find(name);
    if (solver == nullptr) entry.fail(unknown("fallback solver", name, keys_of(solvers_)));
    if (std::any_of(chain_.begin(), chain_.end(), [&](const SolverSpec &s) { return s.name == name; }))
      return;
    if (chain_.size() == longest_chain)
      entry.fail("the fallback chain passes the limit of ", longest_chain, " solvers");
    add(layered(*solver, &parent));
  }

  const Setting &solvers_;
  std::vector<std::string> path_;
  std::vector<SolverSpec> chain_;
};

Setting checked_solvers(Setting document) {
  Setting solvers = solvers_of(std::move(document));
  for (const Setting &solver : solvers.children) ChainBuilder(solvers).build(solver);
  return solvers;
}

std::optional<Setting> solvers_in_file(const std::string &file) {
  const std::string source = file.empty() ? environment("TENON_CONFIG") : file;
  if (source.empty()) return std::nullopt;
  return checked_solvers(read_yaml_file(source));
}

/// Removes the solver's own keys that the preset `base` sets. They normally win over a preset, but not over
/// one that comes as an override.
void make_way_for(const Setting &base, Setting &solver) {
  const std::string name = lower_case(base.as_word());
  if (name == "default" || std::ranges::count(preset_names(), name) == 0) return;
  const Setting keys = preset_settings(name);
  std::erase_if(solver.children, [&](const Setting &own) {
    return keys.find(own.key) || (own.key == "preconditioner" && keys.find("method"));
  });
}

/// Turns ("stop.rtol", "1e-8") into the solver {stop: {rtol: 1e-8}}.
Setting override_of(const std::string &path, const std::string &value) {
  // The origin is cut short because each node of the value has a copy.
  const std::string origin = text(option_origin, path.substr(0, 200));
  std::vector<std::string> keys = split(path, '.');
  Setting setting = parse_yaml(value, origin, false);
  if (keys.empty() || keys.size() > 32) setting.fail("the key must be a dotted path, such as stop.rtol");
  for (; !keys.empty(); keys.pop_back()) {
    setting.key = keys.back();
    setting = {"", origin, Setting::Kind::map, "", {setting}};
  }
  setting.normalise_keys(Setting::all_levels);
  return setting;
}

/// Returns the value if the key is one of the rule's tolerances, and the value a plain number in its range.
std::optional<double> tolerance_of(std::string_view path, std::string_view value) {
  if (!StoppingRule().set_tolerance(path, 0)) return std::nullopt;
  const Key &key = *std::ranges::find(solver_keys(), path, &Key::path);
  const std::optional<double> number = parse_number(value);
  return number >= key.minimum && number <= key.maximum ? number : std::nullopt;
}

}  // namespace

Configuration::Configuration(const std::string &file, const std::string &name)
    : Configuration(solvers_in_file(file), name) {}

Configuration Configuration::from_text(const std::string &yaml, const std::string &name) {
  return {checked_solvers(parse_document(yaml, "the YAML text")), name};
}

/// Without any solvers, every name stands for the built-in default.
Configuration::Configuration(std::optional<Setting> solvers, const std::string &name)
    : solvers_(std::make_shared<Setting>(solvers ? std::move(*solvers) : Setting{})) {
  chosen_.key = name.empty() ? "default" : name;
  if (solvers) {
    const Setting *const solver = solvers_->find(chosen_.key);
    if (solver == nullptr) solvers_->fail(unknown("solver", chosen_.key, keys_of(*solvers_)));
    chosen_ = *solver;
  }
  build_chain();
}

void Configuration::build_chain() {
  written_ = ChainBuilder(*solvers_).build(chosen_);
  if (forbids_reuse_) {
    for (SolverSpec &spec : written_) spec.reuse = {};
    written_[0].remember = 0;
    written_[0].past_solutions = 0;
  }
  std::erase_if(advice_, [&](const Advice &advice) {
    return std::ranges::none_of(written_,
                                [&](const SolverSpec &spec) { return spec.works_like(advice.asked); });
  });
  advised_.clear();
  if (advice_.empty()) return;
  for (const SolverSpec &entry : written_) {
    const auto advice =
        std::ranges::find_if(advice_, [&](const Advice &a) { return entry.works_like(a.asked); });
    if (advice == advice_.end()) {
      advised_.push_back(entry);
      continue;
    }
    for (SolverSpec &proposal : advice->proposals(entry)) {
      proposal.reuse = forbids_reuse_ ? Reuse{} : proposal.reuse;
      advised_.push_back(std::move(proposal));
    }
  }
}

void Configuration::check_file(const std::string &file) { checked_solvers(read_yaml_file(file)); }

std::string Configuration::as_yaml(std::size_t first) const {
  const auto name_of = [](std::size_t position) {
    return position == 0 ? "default" : text("fallback", position);
  };
  Setting solvers{"solvers", ""}, fallbacks{"fallback", "", Setting::Kind::list};
  std::vector<const SolverSpec *> order{&chain()[first]};
  for (std::size_t position = 0; position < chain().size(); ++position) {
    if (position != first) order.push_back(&chain()[position]);
  }
  for (const SolverSpec *spec : order) {
    const std::string name = name_of(solvers.children.size());
    if (!solvers.children.empty()) fallbacks.children.push_back({"", "", Setting::Kind::word, name});
    Setting &solver = solvers.children.emplace_back(spec->settings);
    solver.key = name;
    std::erase_if(solver.children, [](const Setting &s) {
      return s.key == "fallback" || s.key == "preset" || s.key.starts_with("dump");
    });
  }
  if (!fallbacks.children.empty()) solvers.children[0].children.push_back(fallbacks);
  return to_yaml({"", "", Setting::Kind::map, "", {{"version", "", Setting::Kind::word, "1"}, solvers}});
}

Configuration Configuration::with(const std::string &path, const std::string &value) const {
  Configuration next = *this;
  const Setting change = override_of(path, value);
  if (const Setting *base = change.find("preset")) make_way_for(*base, next.chosen_);
  next.chosen_.overlay(change);
  next.build_chain();
  return next;
}

bool Configuration::adjust(std::string_view path, std::string_view value) {
  // An override's origin goes with it into each solver that inherits it.
  const auto override_in = [&](Setting &solver) -> Setting * {
    auto *const found = const_cast<Setting *>(find_path(solver, path));
    const bool is_override = found && found->kind == Setting::Kind::word &&
                             found->origin.starts_with(option_origin) &&
                             std::string_view(found->origin).substr(option_origin.size()) == path;
    return is_override ? found : nullptr;
  };
  Setting *const own = path.starts_with("stop.") ? override_in(chosen_) : nullptr;
  if (own == nullptr) return false;
  if (own->word == value) return true;
  const std::optional<double> number = tolerance_of(path, value);
  if (!number) return false;

  const auto for_each_heir = [&](auto change) {
    for (std::vector<SolverSpec> *specs : {&written_, &advised_}) {
      for (SolverSpec &spec : *specs) {
        if (Setting *const inherited = override_in(spec.settings)) change(spec, *inherited);
      }
    }
  };
  // Reserving first ensures that all change or none.
  for_each_heir([&](SolverSpec &, Setting &inherited) { inherited.word.reserve(value.size()); });
  own->word = value;
  for_each_heir([&](SolverSpec &spec, Setting &inherited) {
    inherited.word = value;
    spec.stop.set_tolerance(path, *number);
  });
  return true;
}

Configuration Configuration::with(Advice advice) const {
  Configuration next = *this;
  std::erase_if(next.advice_, [&](const Advice &earlier) { return earlier.asked.works_like(advice.asked); });
  next.advice_.push_back(std::move(advice));
  next.build_chain();
  return next;
}

void Configuration::forget_advice() noexcept {
  advice_.clear();
  advised_.clear();
}

void Configuration::forbid_reuse() {
  forbids_reuse_ = true;
  build_chain();
}

}  // namespace tenon::core
