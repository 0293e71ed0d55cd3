// The keys of a solver. Checking, `tenon plugins`, the schema and the reference all follow from this list.
#pragma once

#include <span>

#include "core/config/setting.hpp"

namespace tenon::core {

struct Key {
  /// What it takes beside its words.
  enum class Type { choice, integer, real, size, folder, preset, solvers, method, preconditioner, product };

  const char *path;   // "stop.rtol"
  const char *words;  // "first|second"
  Type type;
  double minimum, maximum;  // for numbers, both included
  const char *help;

  bool takes_numbers() const { return type == Type::integer || type == Type::real || type == Type::size; }
};

/// Their defaults are in config/default.yaml.
std::span<const Key> solver_keys();

/// A solver's setting for a key's path, or null.
const Setting *find_path(const Setting &solver, std::string_view path);

const char *name_of(Key::Type type);

}  // namespace tenon::core
