// Finds the size against which each unknown's error is measured.
//
// One norm of all of x would hide the error of a small field beside a large one. Each unknown's own size
// would ask too much where x passes through zero, or decays. So the unknowns are divided into parts, which
// are connected and have no jump in size, and each unknown is measured against the largest in its part.
#pragma once

#include <span>

#include "cli/common/problem.hpp"

namespace tenon::cli {

using Number = std::complex<double>;
using VectorView = std::span<const Number>;

struct PartSizes {
  /// Element j is the size of the part that holds unknown j.
  std::vector<double> sizes;
  /// A part of this size or less has no source in b, and is zero but for noise.
  double negligible;
};

/// Takes one right-hand side and its solution.
PartSizes part_sizes(const Matrix &a, VectorView b, VectorView x);

/// Returns |A| sizes + |b|.
std::vector<double> row_magnitudes(const Matrix &a, VectorView b, const std::vector<double> &sizes);

}  // namespace tenon::cli
