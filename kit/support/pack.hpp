// A Pack holds the elements of four real vectors at one index. A product with a vector of packs reads the
// matrix once for all four, and each of its scattered reads brings four numbers.
#pragma once

#include "kit/support/index.hpp"
#include "kit/support/scalar.hpp"

namespace tenon::kit {

inline constexpr int pack_width = 4;

/// The operators work on each of the four numbers.
template <class Real>
struct alignas(16) Pack {
  Real of[pack_width];

  Pack() = default;
  template <class Other>
  TENON_ANYWHERE explicit Pack(const Pack<Other> &other) {
    for (int j = 0; j < pack_width; ++j) of[j] = static_cast<Real>(other.of[j]);
  }

  TENON_ANYWHERE Pack &operator+=(const Pack &other) {
    for (int j = 0; j < pack_width; ++j) of[j] += other.of[j];
    return *this;
  }
  TENON_ANYWHERE friend Pack operator+(Pack one, const Pack &other) { return one += other; }
  TENON_ANYWHERE friend Pack operator-(Pack one, const Pack &other) {
    for (int j = 0; j < pack_width; ++j) one.of[j] -= other.of[j];
    return one;
  }
  TENON_ANYWHERE friend Pack operator*(Real factor, Pack pack) {
    for (int j = 0; j < pack_width; ++j) pack.of[j] *= factor;
    return pack;
  }
};

template <class Number>
struct ScalarTraits<Pack<Number>> {
  using Real = Number;
  using Wide = Pack<double>;
};

/// Several vectors of packs may follow one another, each called a layer. A vector of scalars is always one
/// layer, and this lets its kernels know so when they are compiled.
template <class Element>
TENON_ANYWHERE Index layer_for(Index layer) {
  return std::is_same_v<Element, Pack<RealOf<Element>>> ? layer : 0;
}

}  // namespace tenon::kit
