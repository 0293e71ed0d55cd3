#include "page/html.hpp"

#include <array>

namespace tenon::cli {
namespace {

constexpr std::size_t longest_text = 4000;

/// The bytes of the first character, or 0 if it is not valid UTF-8 or is a control character.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return (lead >= 0x20 && lead != 0x7f) || lead == '\n' || lead == '\t' ? 1 : 0;
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || text.size() < length) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 3> least_of_length{0xa0, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= least_of_length[length - 2] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

std::string_view entity_for(std::string_view character) {
  switch (character[0]) {
    case '&': return "&amp;";
    case '<': return "&lt;";
    case '>': return "&gt;";
    case '"': return "&quot;";
    case '\'': return "&#39;";
    default: return character;
  }
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  while (!text.empty() && safe.size() < longest_text) {
    const std::size_t length = printable_length(text);
    safe += length > 0 ? entity_for(text.substr(0, length)) : "\ufffd";
    text.remove_prefix(length > 0 ? length : 1);
  }
  return text.empty() ? safe : safe + "…";
}

std::string element(const std::string &tag, const std::string &inner, const std::string &style_class) {
  return "<" + tag + (style_class.empty() ? "" : " class=\"" + style_class + "\"") + ">" + inner + "</" +
         tag + ">";
}

}  // namespace tenon::cli
