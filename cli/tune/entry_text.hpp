// Puts one solver into a YAML file by editing its text, since a YAML emitter would drop the comments.
#pragma once

#include "cli/common/solver_file.hpp"

namespace tenon::cli {

/// Returns `text` with the solver in it. An earlier solver of that name stays as a comment. `text` must be a
/// valid solver file, or have only comments. Unusual YAML can mislead the edit, so the caller must check the
/// result.
std::string with_entry(std::string text, const std::string &name, const SolverKeys &keys);

/// Returns whether the text has nothing but blank lines and comments.
bool has_only_comments(const std::string &text);

}  // namespace tenon::cli
