#include "core/support/report.hpp"

#include <cstring>
#include <utility>

#include "core/support/words.hpp"

namespace tenon::core {

void Report::set(std::string_view key, Value value) {
  if (const auto known = entries_.find(key); known != entries_.end()) {
    known->second = std::move(value);
  } else {
    entries_.emplace(key, std::move(value));
  }
}

/// Each entry is its key, a zero byte, the index of its type, and eight bytes or text with a zero byte.
std::string Report::packed() const {
  std::string bytes;
  for (const auto &[key, value] : entries_) {
    bytes.append(key.c_str(), key.size() + 1).push_back(static_cast<char>(value.index()));
    if (const auto *words = std::get_if<std::string>(&value)) {
      bytes.append(*words, 0, words->find('\0')).push_back(0);
    } else {
      std::visit([&](const auto &number) { bytes.append(reinterpret_cast<const char *>(&number), 8); },
                 value);
    }
  }
  return bytes;
}

Report Report::unpacked(std::string_view bytes) {
  const auto next = [&](std::size_t length, std::size_t gap) {
    return std::exchange(bytes, bytes.substr(length + gap)).substr(0, length);
  };
  const auto number = [&](auto zero) {
    next(8, 0).copy(reinterpret_cast<char *>(&zero), 8);
    return zero;
  };
  Report report;
  while (!bytes.empty()) {
    const std::string_view key = next(bytes.find('\0'), 1);
    const char type = next(1, 0)[0];
    report.set(key, type == 0   ? Value(number(Count{}))
                    : type == 1 ? Value(number(0.0))
                                : Value(std::string(next(bytes.find('\0'), 1))));
  }
  return report;
}

const Report::Value &Report::at(std::string_view key) const {
  auto known = entries_.find(key);
  if (known == entries_.end()) known = entries_.find(lower_case(key));
  if (known != entries_.end()) return known->second;
  std::vector<std::string> keys;
  for (const auto &entry : entries_) keys.push_back(entry.first);
  throw Error(TENON_INVALID_ARGUMENT, "the report has no key '", key, "'; did you mean '", nearest(key, keys),
              "'?");
}

Count Report::integer(std::string_view key) const {
  if (const Count *value = std::get_if<Count>(&at(key))) return *value;
  throw Error(TENON_INVALID_ARGUMENT, "the report's '", key, "' is not an integer");
}

double Report::real(std::string_view key) const {
  const Value &value = at(key);
  if (const double *real = std::get_if<double>(&value)) return *real;
  if (const Count *integer = std::get_if<Count>(&value)) return static_cast<double>(*integer);
  throw Error(TENON_INVALID_ARGUMENT, "the report's '", key, "' is text, not a number");
}

std::string Report::as_text(std::string_view key) const {
  const Value &value = at(key);
  if (const auto *words = std::get_if<std::string>(&value)) return *words;
  if (const Count *integer = std::get_if<Count>(&value)) return text(*integer);
  return exact_text(std::get<double>(value));
}

}  // namespace tenon::core
