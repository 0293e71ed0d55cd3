// The smoother makes the sweeps before and after the coarse-grid correction, and the option `smoother`
// chooses it. Any preconditioner can already smooth, through inner_smoother.cpp. Implement this class only to
// fuse a sweep with the cycle's own product.
#pragma once

#include <memory>
#include <vector>

#include "plugins/amg/level/cycle_matrix.hpp"
#include "plugins/amg/level/level.hpp"

namespace tenon::amg {

/// The sweeps work on D⁻¹A x = b, in the cycle's precision.
template <class Element>
class Sweeps {
 public:
  virtual ~Sweeps() = default;

  /// Starts from x = 0.
  virtual void presmooth(Backend &backend, Iterate<Element> &at) const = 0;
  virtual void postsmooth(Backend &backend, Iterate<Element> &at) const = 0;
};

template <class Real>
class Smoother : public Sweeps<Real> {
 public:
  /// Takes the level's present values.
  virtual void update(Backend &backend) = 0;
  /// Returns whether the finest level, where finish() replaces postsmooth(), needs the iterate's `other`
  /// vector too.
  virtual bool needs_two_vectors() const = 0;
  /// Postsmooths the finest level, and writes the result to `out`.
  virtual void finish(Backend &backend, Iterate<Real> &at, Output out) const = 0;

  /// Returns the same sweeps for vectors of packs, or null if the vectors must come in turn. They follow this
  /// smoother's values, and must not outlive it.
  virtual std::unique_ptr<Sweeps<Pack<Real>>> for_packs(Backend &) const { return nullptr; }
};

/// Describes the level that a smoother is made for. The level and its scaled matrix D⁻¹A outlive the
/// smoother.
template <class Real>
struct SmoothedLevel {
  const Level &level;
  const CycleMatrix<Real> &scaled;
  Count sweeps;
};

/// Returns the weights of so many sweeps that together make a Chebyshev polynomial.
std::vector<double> chebyshev_weights(Count count);

// These two make one sweep for each weight.
template <class Real>
std::unique_ptr<Smoother<Real>> make_polynomial_smoother(SmoothedLevel<Real> on, std::vector<double> omegas);
template <class Real>
std::unique_ptr<Smoother<Real>> make_block_polynomial_smoother(Backend &backend, SmoothedLevel<Real> on,
                                                               std::vector<double> omegas);

/// The level's scaled matrix must have its values in the order of CSR.
template <class Real>
std::unique_ptr<Smoother<Real>> make_gauss_seidel(Backend &backend, SmoothedLevel<Real> on);
template <class Real>
std::unique_ptr<Smoother<Real>> make_inner_smoother(Backend &backend, SmoothedLevel<Real> on);

}  // namespace tenon::amg
