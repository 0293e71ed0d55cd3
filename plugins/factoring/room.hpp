// The refusal of a factor that would not fit.
#pragma once

#include "kit/error.hpp"

namespace tenon::factoring {

inline std::string size_in_words(double bytes) {
  if (bytes < 999e6) return kit::text(bytes / 1e6, " MB");
  return bytes < 999e9 ? kit::text(bytes / 1e9, " GB") : kit::text(bytes / 1e12, " TB");
}

inline kit::Error no_room(const char *factorisation, double bytes, const std::string &shortage) {
  return kit::Error(TENON_OUT_OF_MEMORY, "the ", factorisation, " factorisation needs about ",
                    size_in_words(bytes), ", and ", shortage, "; use an iterative method");
}

}  // namespace tenon::factoring
