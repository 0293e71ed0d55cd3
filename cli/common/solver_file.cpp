#include "cli/common/solver_file.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>

#include "cli/common/environment.hpp"
#include "kit/support/printable.hpp"

namespace tenon::cli {
namespace {

std::string lower_case(std::string word) {
  for (char &letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return word;
}

std::string flow_text(const YAML::Node &node) {
  YAML::Node copy = YAML::Clone(node);
  if (copy.IsMap() || copy.IsSequence()) copy.SetStyle(YAML::EmitterStyle::Flow);
  return YAML::Dump(copy);
}

SolverKeys keys_of(const YAML::Node &map) {
  SolverKeys keys;
  if (!map.IsMap()) return keys;
  for (const auto &entry : map) keys[lower_case(entry.first.Scalar())] = flow_text(entry.second);
  return keys;
}

/// Puts `type` first, as people write it.
std::string flow_text(const SolverKeys &keys) {
  std::string text = keys.contains("type") ? "type: " + keys.at("type") : "";
  for (const auto &[key, value] : keys) {
    if (key != "type") text += (text.empty() ? "" : ", ") + key + ": " + value;
  }
  return "{" + text + "}";
}

/// A component's bare name is short for {type: name}.
SolverKeys options_of(const std::string &value) {
  const YAML::Node node = YAML::Load(value);
  return node.IsScalar() ? SolverKeys{{"type", value}} : keys_of(node);
}

/// Maps merge by key, but naming another component drops the options of the one before.
std::string overlaid(const std::string &below, const std::string &above) {
  SolverKeys merged = options_of(below);
  const SolverKeys added = options_of(above);
  if (merged.empty() || added.empty()) return above;
  if (added.contains("type") && merged.contains("type") &&
      lower_case(added.at("type")) != lower_case(merged.at("type")))
    return above;
  for (const auto &[key, value] : added) {
    const bool is_map = value.starts_with('{');
    merged[key] = is_map ? overlaid(merged[key], value) : value;
  }
  return merged.size() == 1 && merged.contains("type") ? merged["type"] : flow_text(merged);
}

/// Quotes the name unless it is a plain word, so that it means the same in a block and in a flow map.
std::string key_text(const std::string &name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  YAML::Emitter out;
  if (!std::ranges::all_of(name, is_plain)) out << YAML::DoubleQuoted;
  out << name;
  return printable(out.c_str());  // The emitter does not escape DEL.
}

/// Returns the file of --config, or else that of $TENON_CONFIG, or else "".
std::string config_file_of(const ProblemArguments &arguments) {
  return arguments.config.empty() ? environment("TENON_CONFIG") : arguments.config;
}

}  // namespace

YAML::Node solvers_in(const YAML::Node &document) {
  for (const auto &part : document) {
    if (lower_case(part.first.Scalar()) == "solvers") return part.second;
  }
  return {};
}

SolverKeys given_keys(const ProblemArguments &arguments) {
  const std::string file = config_file_of(arguments);
  SolverKeys keys =
      file.empty() ? SolverKeys{} : keys_of(solvers_in(YAML::LoadFile(file))[arguments.solver_name()]);
  for (const std::string &setting : arguments.settings) {
    const std::size_t equals = setting.find('=');
    override_key(keys, lower_case(setting.substr(0, equals)), setting.substr(equals + 1));
  }
  std::erase_if(keys,
                [](const auto &key) { return key.first == "fallback" || key.first.starts_with("dump"); });
  if (keys.contains("device")) keys["device"] = lower_case(keys["device"]);
  return keys;
}

std::string option_in(const SolverKeys &keys, const std::string &key, const std::string &option) {
  return keys.contains(key) ? lower_case(options_of(keys.at(key))[option]) : "";
}

void override_key(SolverKeys &keys, const std::string &path, const std::string &value) {
  std::string key = path, nested = flow_text(YAML::Load(value));
  for (std::size_t dot = key.rfind('.'); dot != std::string::npos; dot = key.rfind('.')) {
    nested = "{" + key.substr(dot + 1) + ": " + nested + "}";
    key.resize(dot);
  }
  if (key == "preset" && lower_case(nested) != "default") {
    keys.erase("method");
    keys.erase("preconditioner");
  }
  keys[key] = overlaid(keys[key], nested);
}

std::string block_entry(const std::string &name, const SolverKeys &keys, int column) {
  const std::string indent(column, ' ');
  std::string text = indent + key_text(name) + ":\n";
  for (const auto &[key, value] : keys) text += indent + "  " + key + ": " + value + "\n";
  return text;
}

std::string flow_entry(const std::string &name, const SolverKeys &keys) {
  return key_text(name) + ": " + flow_text(keys);
}

std::string solver_file(const std::string &name, const SolverKeys &keys) {
  return "version: 1\nsolvers:\n" + block_entry(name, keys, 2);
}

}  // namespace tenon::cli
