// Every plugin that this process could load, and those that it could not.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base.hpp"

namespace tenon::core {

/// A component's tables, copied to this build's size: what an older plugin lacks is zero.
struct Component {
  tenon_component table;
  std::vector<tenon_option> options;

  const tenon_option *option(std::string_view name) const;
  bool is_distributed() const { return (table.flags & TENON_DISTRIBUTED) != 0; }
};

struct Plugin {
  std::string name;
  std::filesystem::path file;
  std::vector<Component> components;
};

struct LoadFailure {
  std::filesystem::path file;
  std::string cause;
};

class Catalog {
 public:
  /// Loads each *.so of the folders on $TENON_PLUGIN_PATH, then of the library's own.
  Catalog();
  static const Catalog &get() { return immortal<Catalog>(); }

  const std::vector<Plugin> &plugins() const { return plugins_; }
  const std::vector<LoadFailure> &failures() const { return failures_; }

  /// The components of that role and name, for any device or type, in the order of loading, but with
  /// those for distributed systems last.
  std::vector<const Component *> variants(int role, std::string_view name) const;
  /// The first of them that fits, or null.
  const Component *find(int role, std::string_view name, tenon_device device, tenon_scalar scalar,
                        bool distributed) const;
  std::vector<std::string> names(int role) const;

  /// For a message about a missing component: "" or "; x.so did not load: ...".
  std::string failure_hint() const;

 private:
  void load_directory(const std::filesystem::path &directory);

  std::vector<Plugin> plugins_;
  std::vector<LoadFailure> failures_;
};

}  // namespace tenon::core
