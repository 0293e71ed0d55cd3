#include "core/config/checks.hpp"

#include <algorithm>
#include <cmath>

#include "core/config/keys.hpp"
#include "core/support/words.hpp"

namespace tenon::core {
namespace {

/// Parses "8GB", "1.5 GiB" or a number of bytes.
double checked_size(const Setting &setting, double minimum, double maximum) {
  constexpr std::array<std::pair<std::string_view, double>, 9> units{{{"", 1},
                                                                      {"kb", 1e3},
                                                                      {"mb", 1e6},
                                                                      {"gb", 1e9},
                                                                      {"tb", 1e12},
                                                                      {"kib", 0x1p10},
                                                                      {"mib", 0x1p20},
                                                                      {"gib", 0x1p30},
                                                                      {"tib", 0x1p40}}};
  const std::string word = lower_case(setting.as_word());
  for (const auto &[unit, bytes] : units) {
    if (!word.ends_with(unit)) continue;
    std::string_view digits(word.data(), word.size() - unit.size());
    if (digits.ends_with(' ')) digits.remove_suffix(1);
    const double value = parse_number(digits).value_or(0) * bytes;
    if (value >= minimum && value <= maximum) return value;
  }
  setting.fail("'", setting.key, "' must be a size, such as 8GB, 512MiB or a number of bytes, not '",
               setting.word, "'");
}

Renewal renewal_of(const KeyValue &when, double growth) {
  if (when.is_number()) return {.period = when.count()};
  return {when.word == "never" ? Renewal::never : 1, when.word == "adaptive" || when.word == "auto", growth,
          when.word == "auto"};
}

}  // namespace

bool contains(const Words &words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

void check_keys(const Setting &map, Words valid, const Words &elsewhere) {
  for (const Setting &child : map.as_map()) {
    if (contains(valid, child.key)) continue;
    if (contains(elsewhere, child.key)) {
      const Words path = split(child.key, '.');
      child.fail("in a file, write '", child.key, "' as ", path[0], ": {", path[1], ": ...}");
    }
    valid.insert(valid.end(), elsewhere.begin(), elsewhere.end());
    child.fail(unknown("key", child.key, valid));
  }
}

std::string checked_choice(const Setting &setting, const Words &choices) {
  std::string word = lower_case(setting.as_word());
  if (!contains(choices, word)) setting.fail(unknown(setting.key, setting.word, choices));
  return word;
}

double checked_number(const Setting &setting, double minimum, double maximum, bool whole) {
  const std::optional<double> value = parse_number(setting.as_word());
  if (!value || (whole && *value != std::floor(*value))) {
    setting.fail("'", setting.key, "' must be ", whole ? "a whole number" : "a number, such as 1e-8 or 0.5",
                 ", not '", setting.word, "'");
  }
  if (*value < minimum || *value > maximum) {
    setting.fail("'", setting.key, "' is ", setting.word, ", out of its range from ", minimum, " to ",
                 maximum);
  }
  return *value;
}

KeyValue::KeyValue(const Setting &solver, std::string_view path) {
  const Key &key = *std::ranges::find(solver_keys(), path, &Key::path);
  const Setting &given = *find_path(solver, path);
  const Words words = split(key.words, '|');
  const bool may_be_typo = words.size() > 1 && !parse_number(given.as_word());
  if (!key.takes_numbers() || may_be_typo || contains(words, lower_case(given.as_word()))) {
    word = checked_choice(given, words);
  } else if (key.type == Key::Type::size) {
    real = checked_size(given, key.minimum, key.maximum);
  } else {
    real = checked_number(given, key.minimum, key.maximum, key.type == Key::Type::integer);
  }
}

Reuse check_reuse(const Setting &solver) {
  const double growth = KeyValue(solver, "reuse.growth").real;
  return {renewal_of({solver, "reuse.refresh"}, growth), renewal_of({solver, "reuse.rebuild"}, growth)};
}

}  // namespace tenon::core
