// Pieces of HTML and SVG.
#pragma once

#include <string>
#include <string_view>

namespace tenon::cli {

/// Safe in an element and in a quoted attribute. Control characters and bytes that are not UTF-8 become
/// U+FFFD, and a very long text is cut.
std::string escaped(std::string_view text);

/// `inner` is markup, so text must have been escaped.
std::string element(const std::string &tag, const std::string &inner, const std::string &style_class = "");

}  // namespace tenon::cli
