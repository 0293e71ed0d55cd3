// Defines the entry point of every plugin that is written with the kit.
#include <array>

#include "kit/abi/component.hpp"
#include "kit/abi/libraries.hpp"

namespace {

// Nothing here has a destructor: a caller's atexit handler may still reach the components.
const tenon_host *given_host = nullptr;
std::array<const tenon_component *, 256> components{};
tenon_plugin plugin{sizeof(tenon_plugin), TENON_PLUGIN_ABI_VERSION, TENON_PLUGIN_NAME, 0, components.data()};

}  // namespace

const tenon_host &tenon::kit::host_table() { return *given_host; }

void tenon::kit::enlist(const tenon_component &component) noexcept {
  if (plugin.component_count < components.size()) components[plugin.component_count++] = &component;
}

[[gnu::weak]] void tenon::kit::check_libraries() {}

const tenon_plugin *tenon_plugin_entry(const tenon_host *host) {
  given_host = host;
  if (host->load_library == nullptr) return &plugin;  // The machine that builds may lack the libraries.
  return tenon::kit::status_of(tenon::kit::check_libraries, host->fail) == TENON_OK ? &plugin : nullptr;
}
