// What the factorisations behind `direct` have in common.
#pragma once

#include "factoring/options.hpp"
#include "suitesparse/by_column.hpp"

namespace tenon::suitesparse {

using factoring::Ordering;

struct FactorFacts {
  Ordering ordering = Ordering::automatic;  // the one that was used
  double entries = 0, bytes = 0, flops = 0;
};

/// Of a scaled matrix in double precision. The constructor is the symbolic analysis.
template <class Scalar>
class Factors {
 public:
  Factors() = default;
  Factors(const Factors &) = delete;
  Factors &operator=(const Factors &) = delete;
  virtual ~Factors() = default;

  virtual FactorFacts facts() const = 0;
  virtual void solve(Index count, Scalar *b, Scalar *x) = 0;
  /// Frees the numbers and keeps the analysis.
  virtual void release() = 0;
};

}  // namespace tenon::suitesparse
