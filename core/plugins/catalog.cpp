#include "core/plugins/catalog.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>

#include "core/config/values.hpp"
#include "core/messages.hpp"
#include "core/plugins/at_our_size.hpp"
#include "core/plugins/host_table.hpp"
#include "core/plugins/shared_objects.hpp"

namespace tenon::core {
namespace {

namespace fs = std::filesystem;

tenon_option checked_option(const tenon_component &component, std::size_t index) {
  const auto *const first = reinterpret_cast<const std::byte *>(component.options);
  const auto option = at_our_size<tenon_option>(first + index * component.options->size);
  if (!option.name || !option.default_value || !option.help ||
      (option.type == TENON_OPTION_CHOICE && !option.choices)) {
    throw Error(TENON_UNAVAILABLE, "option ", index, " of ", component.name,
                " lacks its name, default, choices or help");
  }
  if (option.type < TENON_OPTION_INT || option.type > TENON_OPTION_TEXT) {
    throw Error(TENON_UNAVAILABLE, "the option ", option.name, " of ", component.name, " has the type ",
                option.type, ", which this Tenon does not know");
  }
  return option;
}

Component checked_component(const tenon_component *given) {
  Component component{given ? at_our_size<tenon_component>(given) : tenon_component{}, {}};
  const tenon_component &table = component.table;
  if (!table.name || !table.help) throw Error(TENON_UNAVAILABLE, "a component lacks its name or help");
  const bool has_main_step = table.role == TENON_ROLE_METHOD
                                 ? table.solve != nullptr || table.advise != nullptr
                                 : table.apply != nullptr;
  if (!table.analyse || !table.setup || !table.destroy || !has_main_step ||
      (table.option_count > 0 && !table.options)) {
    throw Error(TENON_UNAVAILABLE, "the component ", table.name, " lacks a step or its options");
  }
  for (std::size_t i = 0; i < table.option_count; ++i) component.options.push_back(checked_option(table, i));
  return component;
}

Plugin load_plugin(const fs::path &file) {
  const auto entry = reinterpret_cast<decltype(&tenon_plugin_entry)>(load_symbol(file, "tenon_plugin_entry"));
  set_plugin_failure(TENON_UNAVAILABLE, "no reason given");
  const tenon_plugin *const given = entry(&host_table);
  if (given == nullptr) throw Error(TENON_UNAVAILABLE, "it declined: ", plugin_failure());
  const auto table = at_our_size<tenon_plugin>(given);
  if (table.abi_version < 1 || table.abi_version > TENON_PLUGIN_ABI_VERSION) {
    throw Error(TENON_UNAVAILABLE, "it needs plugin ABI ", table.abi_version, ", and this Tenon has ",
                TENON_PLUGIN_ABI_VERSION);
  }
  if (!table.name || (table.component_count > 0 && !table.components)) {
    throw Error(TENON_UNAVAILABLE, "it lacks its name or its components");
  }
  Plugin plugin{table.name, file, {}};
  for (std::size_t i = 0; i < table.component_count; ++i) {
    plugin.components.push_back(checked_component(table.components[i]));
  }
  return plugin;
}

}  // namespace

const tenon_option *Component::option(std::string_view name) const {
  const auto found =
      std::find_if(options.begin(), options.end(), [&](const tenon_option &o) { return o.name == name; });
  return found == options.end() ? nullptr : &*found;
}

Catalog::Catalog() {
  const char *const search_path = secure_getenv("TENON_PLUGIN_PATH");
  for (const std::string &directory : split(search_path ? search_path : "", ':')) {
    if (fs::path(directory).is_absolute()) {
      load_directory(directory);
    } else {
      failures_.push_back({directory, "a folder on TENON_PLUGIN_PATH must be an absolute path"});
    }
  }
  load_directory(own_plugin_directory());
  for (const LoadFailure &failure : failures_) {
    log(TENON_LOG_WARNING, failure.file.string(), " did not load: ", failure.cause);
  }
}

void Catalog::load_directory(const fs::path &directory) {
  std::set<fs::path> files;  // sorted, so that the order does not depend on the file system
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".so") files.insert(entry->path());
  }
  if (error) failures_.push_back({directory, error.message()});
  for (const fs::path &file : files) {
    try {
      plugins_.push_back(load_plugin(file));
    } catch (const Error &failure) {
      failures_.push_back({file, failure.what()});
    }
  }
}

std::vector<const Component *> Catalog::variants(int role, std::string_view name) const {
  std::vector<const Component *> found;
  for (const Plugin &plugin : plugins_) {
    for (const Component &component : plugin.components) {
      if (component.table.role != role || component.table.name != name) continue;
      found.insert(
          component.is_distributed() ? found.end() : std::ranges::find_if(found, &Component::is_distributed),
          &component);
    }
  }
  return found;
}

const Component *Catalog::find(int role, std::string_view name, tenon_device device, tenon_scalar scalar,
                               bool distributed) const {
  for (const Component *component : variants(role, name)) {
    const tenon_component &table = component->table;
    if (table.device == device && table.matrix_scalar == scalar && table.vector_scalar == scalar &&
        component->is_distributed() == distributed)
      return component;
  }
  return nullptr;
}

std::vector<std::string> Catalog::names(int role) const {
  std::set<std::string> found;
  for (const Plugin &plugin : plugins_) {
    for (const Component &component : plugin.components) {
      if (component.table.role == role) found.insert(component.table.name);
    }
  }
  return {found.begin(), found.end()};
}

std::string Catalog::failure_hint() const {
  std::string hint;
  for (const LoadFailure &failure : failures_) {
    hint += text("; ", failure.file.filename().string(), " did not load: ", failure.cause);
  }
  return hint;
}

}  // namespace tenon::core
