// A sketch sums up a row of the matrix in four numbers, from which Tenon can later tell how far the row has
// changed. One is a random projection (Alon, Matias and Szegedy, J. Comput. Syst. Sci. 58, 1999).
#pragma once

#include <cmath>
#include <limits>

#include "core/kernels/short_double.hpp"
#include "kit/backend/backend.hpp"
#include "kit/sparse/csr.hpp"

namespace tenon::core {

template <class Scalar>
struct RowSketch {
  using Wide = kit::WideOf<Scalar>;
  using Share = kit::SingleOf<Scalar>;

  ShortDouble size;     // Σⱼ|aᵢⱼ|
  ShortDouble weakest;  // The least nonzero |aᵢⱼ| counts as no less than the row's rounding errors.
  Share sum, mixed;     // These are Σⱼaᵢⱼ, and Σⱼ±aᵢⱼ with random signs, both divided by the size.

  struct Sums {
    double size = 0, weakest = std::numeric_limits<double>::infinity();
    Wide sum{}, mixed{};

    TENON_KERNEL Sums operator+(const Sums &more) const {
      return {size + more.size, weakest < more.weakest ? weakest : more.weakest, sum + more.sum,
              mixed + more.mixed};
    }
  };

  /// The whole team must call it, so the row may be past the last.
  TENON_KERNEL static RowSketch of(const kit::Csr<Scalar> &a, Index row) {
    const Index begin = row < a.rows ? a.row_start[row] : 0, end = row < a.rows ? a.row_start[row + 1] : 0;
    const Sums sums = kit::range_sum<Sums>(begin, end, [&](Index k) -> Sums {
      const Wide value = kit::widen(a.values[k]);
      if (value == Wide{}) return {};
      return {kit::magnitude(value), kit::magnitude(value), value, sign_of(k) * value};
    });
    if (!(sums.size > 1e-300)) return {};
    return {ShortDouble::of(sums.size),
            ShortDouble::of(kit::larger(sums.weakest, 64 * kit::epsilon<double> * sums.size)),
            Share((1 / sums.size) * sums.sum), Share((1 / sums.size) * sums.mixed)};
  }

  /// The row sum and the weakest link are compared with themselves, because they decide on the smallest
  /// eigenvalues however small they are.
  TENON_KERNEL bool resembles(const RowSketch &old) const {
    using kit::magnitude, kit::widen;
    constexpr double factor = 1.5, most_mixed = 0.125, negligible_sum = 1e-5;
    const double smaller_sum = std::fmin(magnitude(widen(sum)), magnitude(widen(old.sum)));
    const auto are_near = [](ShortDouble one, ShortDouble other, double most) {
      return one.value() <= most * other.value() && other.value() <= most * one.value();
    };
    return are_near(size, old.size, factor) && are_near(weakest, old.weakest, 2 * factor) &&
           magnitude(widen(mixed) - widen(old.mixed)) <= most_mixed &&
           magnitude(widen(sum) - widen(old.sum)) <= (factor - 1) * smaller_sum + negligible_sum;
  }

  static void take_all(kit::Backend &backend, const kit::Csr<Scalar> &a, RowSketch *sketches) {
    backend.for_each(kit::whole_teams(a.rows), [=] TENON_KERNEL(Index row) {
      const RowSketch now = of(a, row);
      if (row < a.rows) sketches[row] = now;
    });
  }

  static bool all_resemble(kit::Backend &backend, const kit::Csr<Scalar> &a, const RowSketch *sketches) {
    const auto differs = [=] TENON_KERNEL(Index row) -> bool {
      const RowSketch now = of(a, row);
      return row < a.rows && !now.resembles(sketches[row]);
    };
    return !kit::find_first(backend, kit::whole_teams(a.rows), differs).found();
  }

 private:
  TENON_KERNEL static double sign_of(Index k) { return (kit::scrambled(k) & 1) != 0 ? 1 : -1; }
};

}  // namespace tenon::core
