// A Setting holds YAML as a plain tree in which every node knows where it was written.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/support/base.hpp"

namespace tenon::core {

struct Setting {
  enum class Kind { empty, word, list, map };

  std::string key;
  std::string origin;  // An origin looks like "solvers.yaml:12".
  Kind kind = Kind::map;
  std::string word{};
  std::vector<Setting> children{};

  const Setting *find(std::string_view child) const;
  Setting *find(std::string_view child);

  template <class... Pieces>
  [[noreturn]] void fail(const Pieces &...message) const {
    throw Error(TENON_INVALID_CONFIG, origin, ": ", message...);
  }

  /// These two throw, saying what is wanted, unless the setting has that form.
  const std::string &as_word() const;
  const std::vector<Setting> &as_map() const;

  /// Turns the keys below this node into lower case, and throws if one then occurs twice.
  void normalise_keys(int levels);
  static constexpr int all_levels = -1;

  /// Lays the keys of the map `over` on top of this map's. Maps below merge too, except that a new `type`
  /// drops the old one's options. A word counts as {type: word} where it meets a map.
  void overlay(const Setting &over);
};

/// Parses one YAML document of at most 1 MiB and 32 levels. With `count_lines`, origins are "source:line".
Setting parse_yaml(const std::string &yaml, const std::string &source, bool count_lines = true);

/// Returns the map `solvers` of a whole file.
Setting solvers_of(Setting document);
/// These two read a whole configuration.
Setting parse_document(std::string yaml, const std::string &source);
Setting read_yaml_file(const std::string &file);

std::string to_yaml(const Setting &document);

}  // namespace tenon::core
