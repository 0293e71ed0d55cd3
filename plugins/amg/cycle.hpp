// The V-cycle. Each level solves D⁻¹A x = D⁻¹b, for its norms D. So all its numbers are near 1 or in the
// units of x, whatever the scale of the matrix, and the first sweep from zero costs nothing.
#pragma once

#include <vector>

#include "amg/hierarchy.hpp"
#include "amg/operand.hpp"

namespace tenon::amg {

/// The ω of each sweep x += ω D⁻¹(b - Ax), on the finest level and on the others.
struct Sweeps {
  std::vector<double> fine, coarse;
};

template <class Real>
class Cycle {
 public:
  /// The hierarchy must last as long.
  Cycle(Backend &backend, const Hierarchy &hierarchy, Sweeps sweeps);

  /// Once after each refresh of the hierarchy, whose R it may scale in place.
  void take_values(Backend &backend);

  template <class Scalar>
  void apply(Backend &backend, const Scalar *in, Scalar *out) const;

  /// A level's vectors and matrices.
  struct Stage {
    Buffer<Real> b, x, spare;
    std::optional<Operand<Real>> a{}, p{}, r{};
  };

 private:
  const Hierarchy &hierarchy_;
  Sweeps sweeps_;
  std::vector<Stage> stages_;
  Buffer<double> scale_;
};

}  // namespace tenon::amg
