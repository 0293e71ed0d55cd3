// The options that direct methods have in common on every device.
#pragma once

#include <array>

#include "kit/component.hpp"

namespace tenon::factoring {

enum class Ordering { automatic, metis, amd, natural };

inline Ordering ordering_of(const kit::Host &host) {
  if (host.option_is("ordering", "auto")) return Ordering::automatic;
  if (host.option_is("ordering", "metis")) return Ordering::metis;
  return host.option_is("ordering", "amd") ? Ordering::amd : Ordering::natural;
}

constexpr const char *name_of(Ordering ordering) {
  return std::array{"auto", "metis", "amd", "natural"}[static_cast<std::size_t>(ordering)];
}

inline constexpr std::array direct_options{
    kit::choice_option("factorisation", "auto", "auto|cholesky|ldlt|dense|lu",
                       "On the CPU; auto takes the first of the others that suits the values."),
    kit::choice_option("ordering", "auto", "auto|metis|amd|natural",
                       "Nested dissection, minimum degree or as given; auto goes by the fill."),
};

}  // namespace tenon::factoring
