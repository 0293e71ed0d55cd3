// A Report maps keys to integers, reals and text.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "core/support/base.hpp"

namespace tenon::core {

class Report {
 public:
  using Value = std::variant<Count, double, std::string>;
  using Entries = std::map<std::string, Value, std::less<>>;

  void set(std::string_view key, Value value);
  const Entries &entries() const { return entries_; }

  /// Returns the entries as bytes, which unpacked() reads in another process of the same program.
  std::string packed() const;
  static Report unpacked(std::string_view bytes);

  Count integer(std::string_view key) const;
  double real(std::string_view key) const;
  std::string as_text(std::string_view key) const;

 private:
  const Value &at(std::string_view key) const;

  Entries entries_;
};

}  // namespace tenon::core
