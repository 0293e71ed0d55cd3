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
    return updated(other, [](auto &own, const auto &theirs) { own += theirs; });
  }
  TENON_ANYWHERE friend Pack operator+(Pack one, const Pack &other) { return one += other; }
  TENON_ANYWHERE friend Pack operator-(Pack one, const Pack &other) {
    return one.updated(other, [](auto &own, const auto &theirs) { own -= theirs; });
  }
  TENON_ANYWHERE friend Pack operator*(double factor, Pack pack) {
    const auto narrow = static_cast<Real>(factor);
    return pack.updated(pack, [=](auto &own, const auto &) { own *= narrow; });
  }

 private:
  /// On the CPU a pack becomes one SIMD value, or the compiler would shuffle those of several rows together.
  template <class Update>
  TENON_ANYWHERE Pack &updated(const Pack &other, Update update) {
#ifdef __CUDACC__
    for (int j = 0; j < pack_width; ++j) update(of[j], other.of[j]);
#else
    using Simd [[gnu::vector_size(pack_width * sizeof(Real))]] = Real;
    Simd own, theirs;
    memcpy(&own, of, sizeof of);
    memcpy(&theirs, other.of, sizeof of);
    update(own, theirs);
    memcpy(of, &own, sizeof of);
#endif
    return *this;
  }
};

/// Packs are summed in their own precision, since converting each number would take longer than reading it.
/// The errors of a short sum are like those of rounding its terms.
template <class Number>
struct ScalarTraits<Pack<Number>> {
  using Real = Number;
  using Wide = Pack<Number>;
};

/// Several vectors of packs may follow one another, each called a layer. A vector of scalars is always one
/// layer, and this lets its kernels know so when they are compiled.
template <class Element>
TENON_ANYWHERE Index layer_for(Index layer) {
  return std::is_same_v<Element, Pack<RealOf<Element>>> ? layer : 0;
}

}  // namespace tenon::kit
