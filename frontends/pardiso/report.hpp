// A Report is a copy of a system's report. Reading several figures from one copy costs less than asking for
// each, and a key that the solver has not set is no error here.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "frontends/pardiso/call.hpp"

namespace tenon::pardiso {

class Report {
 public:
  Report() = default;
  explicit Report(tenon_system *system) {
    const char *json = "";
    require(tenon_get_report(system, &json));
    json_ = json;
  }

  std::optional<Count> figure(const char *key) const {
    const std::string_view text = after(key);
    double value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{}) return std::nullopt;
    return static_cast<Count>(value);
  }

  /// The value must be one word.
  std::string_view word(const char *key) const {
    const std::string_view text = after(key);
    return text.substr(0, text.find('"'));
  }

 private:
  /// The JSON is one flat object.
  std::string_view after(const char *key) const {
    const std::string quoted = '"' + std::string(key) + "\":";
    const std::size_t found = json_.find(quoted);
    if (found == std::string::npos) return {};
    return std::string_view(json_).substr(json_.find_first_not_of(" \"", found + quoted.size()));
  }

  std::string json_;
};

}  // namespace tenon::pardiso
