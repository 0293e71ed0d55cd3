// Numbers as people read them, and text files.
#pragma once

#include <string>

namespace tenon::cli {

/// As by %g.
std::string rounded(double number, int digits = 3);
/// 1,234,567
std::string grouped(double count);
/// "1 step", "2 steps"
std::string counted(double count, const std::string &thing);
/// In ms, or from a second on in s.
std::string duration_text(double milliseconds);

/// Throws now, before the long work, what write_text_file would throw after it. An empty name passes.
void require_writable(const std::string &file);
void write_text_file(const std::string &file, const std::string &text);

}  // namespace tenon::cli
