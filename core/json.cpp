#include "core/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/config/presets.hpp"
#include "core/config/values.hpp"
#include "core/device/gpu.hpp"
#include "core/names.hpp"
#include "core/plugins/catalog.hpp"

namespace tenon::core {
namespace {

using Json = nlohmann::json;

// File and solver names need not be UTF-8.
std::string dump(const Json &json) { return json.dump(2, ' ', false, Json::error_handler_t::replace); }

Json describe(const tenon_option &option) {
  Json json{{"name", option.name}, {"default", option.default_value}, {"help", option.help}};
  if (option.type == TENON_OPTION_PRECONDITIONER) {
    json["type"] = "preconditioner";
  } else if (option.type == TENON_OPTION_CHOICE) {
    json["type"] = "choice";
    json["choices"] = split(option.choices, '|');
  } else {
    json["type"] = option.type == TENON_OPTION_INT ? "integer" : "real";
    json["minimum"] = option.minimum;
    json["maximum"] = option.maximum;
  }
  return json;
}

Json describe(const Component &component) {
  const tenon_component &table = component.table;
  Json options = Json::array();
  for (const tenon_option &option : component.options) options.push_back(describe(option));
  return {{"name", table.name},
          {"role", role_name(table.role)},
          {"device", device_name(table.device)},
          {"types", Json::array()},
          {"repeatable", (table.flags & TENON_REPEATABLE) != 0},
          {"repeatable_on_request", (table.flags & TENON_REPEATABLE_ON_REQUEST) != 0},
          {"direct", (table.flags & TENON_DIRECT) != 0},
          {"least_squares", (table.flags & TENON_LEAST_SQUARES) != 0},
          {"minimum_norm", (table.flags & TENON_MINIMUM_NORM) != 0},
          {"distributed", component.is_distributed()},
          {"adviser", table.advise != nullptr},
          {"help", table.help},
          {"options", options}};
}

Json describe(const Plugin &plugin) {
  Json components = Json::array();
  for (const Component &component : plugin.components) {
    Json one = describe(component);
    const auto differs_only_in_type = [&](Json listed) {
      listed["types"].clear();
      return listed == one;
    };
    auto listed = std::find_if(components.begin(), components.end(), differs_only_in_type);
    if (listed == components.end()) listed = components.insert(listed, one);
    (*listed)["types"].push_back(scalar_name(component.table.vector_scalar));
  }
  return {{"name", plugin.name}, {"file", plugin.file.string()}, {"components", components}};
}

}  // namespace

std::string to_json(const Report &report, std::span<const double> history) {
  Json json{{"history", std::vector(history.begin(), history.end())}};
  for (const auto &entry : report.entries()) {
    std::visit([&](const auto &value) { json[entry.first] = value; }, entry.second);
  }
  return dump(json);
}

std::string describe_installation() {
  Json json{{"version", TENON_VERSION}, {"plugins", Json::array()}, {"failures", Json::array()}};
  json["devices"] =
      Json::array({{{"name", "cpu"}, {"available", true}, {"reason", ""}},
                   {{"name", "cuda"}, {"available", gpu_obstacle().empty()}, {"reason", gpu_obstacle()}}});
  json["presets"] = preset_names();
  for (const Plugin &plugin : Catalog::get().plugins()) json["plugins"].push_back(describe(plugin));
  for (const LoadFailure &failure : Catalog::get().failures()) {
    json["failures"].push_back({{"file", failure.file.string()}, {"cause", failure.cause}});
  }
  return dump(json);
}

}  // namespace tenon::core
