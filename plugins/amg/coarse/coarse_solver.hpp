// The coarse solver solves the last level. Like the coarsening and the smoother it can be replaced, and the
// option `coarse_solver` chooses it.
#pragma once

#include <memory>

#include "kit/support/pack.hpp"
#include "plugins/amg/level/level.hpp"

namespace tenon::amg {

class CoarseSolver {
 public:
  virtual ~CoarseSolver() = default;

  /// Takes the level's present values.
  virtual void update(Backend &backend) = 0;
  /// Returns whether a cycle in single precision would keep the digits that its solution needs.
  virtual bool suits_single(Backend &backend) const = 0;
  /// Solves D⁻¹A x = b.
  virtual void solve(Backend &backend, AnyVector b, Output x) const = 0;
  /// Returns the dense inverse of D⁻¹A, row by row, or null if the solver has none.
  virtual const double *inverse() const { return nullptr; }
};

/// Multiplies each layer of b by a dense inverse, and then by *scale unless that is null.
template <class Element, class Out>
void apply_inverse(Backend &backend, Index n, const double *inverse, const Element *b, Out *out,
                   const double *scale, Index layers = 1) {
  const auto of_worker = [=] TENON_KERNEL(Index worker) {
    const Index i = worker / team_size, first = layer_for<Element>(i / n) * n;
    const auto sum = team_sum<WideOf<Element>>(
        0, n, [&](Index j) { return inverse[(i - first) * n + j] * widen(b[first + j]); });
    if (lane() == 0) out[i] = static_cast<Out>(scale ? *scale * sum : sum);
  };
  backend.for_each(Count{n} * layers * team_size, of_worker);
}

// The level must outlive the solver.
std::unique_ptr<CoarseSolver> make_dense_inverse(Backend &backend, const Level &level);
std::unique_ptr<CoarseSolver> make_inner_coarse_solver(Backend &backend, const Level &level);

}  // namespace tenon::amg
