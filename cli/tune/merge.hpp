// Merges the winner of `tune` into what the file of --out already holds.
#pragma once

#include "cli/common/solver_file.hpp"

namespace tenon::cli {

struct Merged {
  std::string text;
  bool replaces_entry = false;
};

/// Returns the contents of `file` with this solver in it. Throws if the file is not a solver file, or if the
/// result would not load or would change another solver.
Merged merged_into(const std::string &file, const std::string &name, const SolverKeys &keys);

}  // namespace tenon::cli
