// Represents one solver of a YAML file. A trial and the file that `tune` writes come from the same keys.
#pragma once

#include <map>
#include <string>

#include "cli/common/commands.hpp"

namespace YAML {
class Node;
}

namespace tenon::cli {

/// Maps keys in lower case to their values, which are YAML in flow style.
using SolverKeys = std::map<std::string, std::string>;

/// Returns the solver that --config, --solver and --set describe, without its fallbacks and dumps. The
/// library must have accepted those arguments.
SolverKeys given_keys(const ProblemArguments &arguments);

/// Returns `option` of the map under `key`, in lower case, or "".
std::string option_in(const SolverKeys &keys, const std::string &key, const std::string &option);
/// Sets a key as tenon_set_option does.
void override_key(SolverKeys &keys, const std::string &path, const std::string &value);

/// Writes the solver as lines of a block map whose keys start in that column.
std::string block_entry(const std::string &name, const SolverKeys &keys, int column);
/// Writes the solver as an entry of a flow map.
std::string flow_entry(const std::string &name, const SolverKeys &keys);
/// Writes a whole file that has only this solver.
std::string solver_file(const std::string &name, const SolverKeys &keys);

/// Returns the map `solvers` of a whole file.
YAML::Node solvers_in(const YAML::Node &document);

}  // namespace tenon::cli
