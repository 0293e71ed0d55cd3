// From a file, its presets and the caller's overrides to the solvers that a system tries in turn.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/config/solver_spec.hpp"

namespace tenon::core {

class Configuration {
 public:
  /// An empty `file` means $TENON_CONFIG or the built-in default. All of the file's solvers are checked.
  Configuration(const std::string &file, const std::string &name);

  static void check_file(const std::string &file);

  /// The chosen solver, then its fallbacks, depth first and each once.
  const std::vector<SolverSpec> &chain() const { return chain_; }

  /// A file whose solver `default` is this chain, with every key spelt out but those that dump.
  std::string as_yaml() const;

  /// This configuration with one key, given by its dotted path, overridden.
  Configuration with(const std::string &path, const std::string &value) const;

  /// Until the next with().
  void forbid_reuse() {
    for (SolverSpec &spec : chain_) spec.reuse = {};
  }

 private:
  std::shared_ptr<const Setting> solvers_;
  Setting chosen_;  // with the overrides
  std::vector<SolverSpec> chain_;
};

}  // namespace tenon::core
