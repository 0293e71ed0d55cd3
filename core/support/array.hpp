// An Array has a type that is known only at run time.
#pragma once

#include <cstddef>
#include <limits>

#include "core/support/base.hpp"

namespace tenon::core {

/// Any scalar fits in a Number.
using Number = kit::Complex<double>;

constexpr bool is_complex(int type) {
  return type == TENON_SCALAR_COMPLEX_DOUBLE || type == TENON_SCALAR_COMPLEX_FLOAT;
}
constexpr bool is_single(int type) {
  return type == TENON_SCALAR_FLOAT || type == TENON_SCALAR_COMPLEX_FLOAT;
}

constexpr tenon_scalar scalar_of(bool complex, bool single) {
  if (complex) return single ? TENON_SCALAR_COMPLEX_FLOAT : TENON_SCALAR_COMPLEX_DOUBLE;
  return single ? TENON_SCALAR_FLOAT : TENON_SCALAR_DOUBLE;
}

/// Returns the narrowest type that holds both exactly.
constexpr tenon_scalar wider_of(int one, int other) {
  return scalar_of(is_complex(one) || is_complex(other), is_single(one) && is_single(other));
}

constexpr double epsilon_of(int type) {
  return is_single(type) ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
}

/// Returns the relative tolerance of a solve for which the user gives none.
constexpr double default_rtol(bool single) { return single ? 1e-4 : 1e-8; }

/// Returns the size of `count` scalars or indices.
constexpr std::size_t bytes_of(int type, Count count = 1) {
  const std::size_t part = is_single(type) || type == TENON_INDEX_INT32 ? 4 : 8;
  return static_cast<std::size_t>(count) * part * (is_complex(type) ? 2 : 1);
}

/// The members mean what they do in tenon_array.
struct Array {
  void *data = nullptr;
  int type = 0;
  Count length = -1, leading = 0;

  /// The array must hold scalars, not indices.
  tenon_scalar scalar() const { return scalar_of(is_complex(type), is_single(type)); }
  Array from(Count element) const { return {static_cast<std::byte *>(data) + bytes_of(type, element), type}; }
  /// Returns the vector with this number, which the others still follow.
  Array vector(Count number) const { return {from(number * leading).data, type, -1, leading}; }

  /// The array must hold scalars in memory that the calling code can reach.
  TENON_ANYWHERE Number element(Count i) const {
    switch (type) {
      case TENON_SCALAR_DOUBLE: return static_cast<const double *>(data)[i];
      case TENON_SCALAR_FLOAT: return static_cast<const float *>(data)[i];
      case TENON_SCALAR_COMPLEX_FLOAT: return Number(static_cast<const kit::Complex<float> *>(data)[i]);
      default: return static_cast<const Number *>(data)[i];
    }
  }

  /// Throws unless it can hold `vectors` vectors of `needed` elements.
  void require(const char *name, Count needed, Count vectors = 1) const {
    if (needed == 0 || vectors == 0) return;
    if (data == nullptr) throw Error(TENON_INVALID_ARGUMENT, name, " is null");
    if (vectors > 1 && (leading < needed || leading > kit::max_index)) {
      throw Error(TENON_INVALID_ARGUMENT, "the leading dimension of ", name, " is ", leading,
                  ", but must be from ", needed, " to 2^31 - 1");
    }
    const Count all = needed + (vectors - 1) * leading;
    if (length >= 0 && length < all)
      throw Error(TENON_INVALID_ARGUMENT, name, " has ", length, " elements, but needs ", all);
  }
};

}  // namespace tenon::core
