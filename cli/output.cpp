#include "output.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "input/sparse.hpp"

namespace tenon::cli {
namespace {

[[noreturn]] void refuse(const std::string &file, int cause) {
  throw BadInput(file + ": cannot be written: " + std::generic_category().message(cause));
}

}  // namespace

std::string rounded(double number, int digits) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*g", digits, number);
  return text.data();
}

std::string grouped(double count) {
  std::string text = std::to_string(std::llround(count));
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string counted(double count, const std::string &thing) {
  return grouped(count) + " " + thing + (count == 1 ? "" : "s");
}

std::string duration_text(double milliseconds) {
  if (milliseconds < 999.5) return rounded(milliseconds) + " ms";
  const double seconds = milliseconds / 1000;
  return (seconds < 100 ? rounded(seconds) : grouped(seconds)) + " s";
}

void require_writable(const std::string &file) {
  if (file.empty()) return;
  if (std::error_code ignored; std::filesystem::is_directory(file, ignored)) refuse(file, EISDIR);
  if (access(file.c_str(), W_OK) == 0) return;
  if (errno != ENOENT) refuse(file, errno);
  const std::filesystem::path folder = std::filesystem::path(file).parent_path() / ".";
  if (access(folder.c_str(), W_OK) != 0) refuse(file, errno);
}

void write_text_file(const std::string &file, const std::string &text) {
  std::ofstream out(file, std::ios::binary);
  out << text;
  out.close();
  if (!out) refuse(file, errno);
}

}  // namespace tenon::cli
