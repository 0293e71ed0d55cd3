// Threshold pivoting compares the entries of a column, so the fill depends on the scaling. Largest entries
// of 1 do not settle that: [εA Bᵀ; B 0] has them for every small ε, and all its pivots from A are delayed.
// Equal sums of the rows do settle it, because B has fewer rows than columns and A must make up the rest.
// The symmetric form of Sinkhorn and Knopp's iteration finds them:
//
//   repeat:  sᵢ = sᵢ / √(Σⱼ sᵢ|aᵢⱼ|sⱼ)
#pragma once

#include <algorithm>
#include <vector>

#include "kit/backend/backend.hpp"
#include "kit/sparse/csr.hpp"

namespace tenon::suitesparse {

/// Returns the diagonal of S, in powers of two, for which the rows of S|A|S have sums near 1.
template <class Scalar>
std::vector<double> balancing_scales(const kit::Host &host, const kit::Csr<Scalar> &a) {
  using kit::Index;
  constexpr int most_passes = 100;       // A pass gains a factor of about √2 in ε.
  constexpr double most_scale = 0x1p40;  // The scales of a structurally singular matrix never settle.
  kit::Backend backend(host);
  std::vector<double> scales(a.rows, 1), next(a.rows);
  for (int pass = 0; pass < most_passes; ++pass) {
    const auto moved = backend.total<Index>(a.rows, [&](Index row) {
      double sum = 0;
      for (Index k = a.row_start[row]; k < a.row_start[row + 1]; ++k)
        sum += kit::magnitude(a.values[k]) * scales[a.columns[k]];
      next[row] = sum > 0 ? std::clamp(std::sqrt(scales[row] / sum), 1 / most_scale, most_scale) : 1;
      return std::abs(next[row] - scales[row]) > 0.05 * scales[row] ? 1 : 0;
    });
    scales.swap(next);
    if (moved == 0) break;
  }
  for (double &scale : scales) scale = std::ldexp(1.0, std::ilogb(scale));
  return scales;
}

}  // namespace tenon::suitesparse
