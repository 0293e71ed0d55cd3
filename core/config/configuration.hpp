// A configuration turns a file, its presets and the caller's overrides into the chain of solvers that a
// system tries in turn.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/config/advice.hpp"

namespace tenon::core {

class Configuration {
 public:
  /// An empty `file` means $TENON_CONFIG or the built-in default. All of the file's solvers are checked.
  Configuration(const std::string &file, const std::string &name);
  /// Takes the text of a file.
  static Configuration from_text(const std::string &yaml, const std::string &name);

  static void check_file(const std::string &file);

  /// Returns the chosen solver as it is written, before any advice.
  const SolverSpec &head() const { return written_[0]; }
  /// Returns the chosen solver and its fallbacks, depth first and each once. An adviser that has been asked
  /// is replaced by its proposals.
  const std::vector<SolverSpec> &chain() const { return advised_.empty() ? written_ : advised_; }
  /// Returns a file whose solver `default` is this chain, with the solver at `first` moved to the front. It
  /// spells out every key except those for dumps.
  std::string as_yaml(std::size_t first) const;

  /// Returns this configuration with one key, given by its dotted path, overridden.
  Configuration with(const std::string &path, const std::string &value) const;
  /// Overrides the key in place, which is quick enough for every step of a run. That works if a key of `stop`
  /// was overridden before, and gets the same value or a new tolerance. Otherwise it returns false.
  bool adjust(std::string_view path, std::string_view value);

  /// Advice lasts until its entry names other components or gets new advice, or until it is forgotten.
  Configuration with(Advice advice) const;
  void forget_advice() noexcept;

  /// Turns off `reuse`, `remember` and `past_solutions`, so that no solve depends on the ones before it.
  void forbid_reuse();
  bool forbids_reuse() const { return forbids_reuse_; }

 private:
  Configuration(std::optional<Setting> solvers, const std::string &name);
  void build_chain();

  std::shared_ptr<const Setting> solvers_;
  Setting chosen_;  // The chosen solver includes the overrides.
  std::vector<Advice> advice_;
  bool forbids_reuse_ = false;
  std::vector<SolverSpec> written_, advised_;
};

}  // namespace tenon::core
