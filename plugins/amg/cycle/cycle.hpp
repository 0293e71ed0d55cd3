// Applies one V-cycle (Saad, Iterative Methods for Sparse Linear Systems, 2nd edition, 2003, chapter 13):
//
//   cycle(level, b):  on the last level, return the coarse solver's x   solve_level
//                     x = presmooth(b)                                  presmooth_and_correct
//                     x += P · cycle(level + 1, R(b - Ax))              presmooth_and_correct
//                     return postsmooth(b, x)                           solve_level, apply
//
// A last level that has no coarse solver is only smoothed.
//
// Each level solves D⁻¹A x = D⁻¹b, where D holds its row norms. All its numbers are therefore near 1 or in
// the units of x, whatever the scale of the matrix, and single precision has the range for them.
#pragma once

#include <memory>
#include <vector>

#include "plugins/amg/cycle/hierarchy.hpp"
#include "plugins/amg/level/cycle_matrix.hpp"
#include "plugins/amg/smoothers/smoother.hpp"

namespace tenon::amg {

/// Returns a power of two that puts the largest element of b high in the range of single precision, but
/// leaves room above it for x.
TENON_ANYWHERE inline double scale_for_cycle(double largest) { return normalising_scale(0x1p-50 * largest); }

template <class Real>
class Cycle {
 public:
  /// The hierarchy must outlive the cycle.
  Cycle(Backend &backend, const Hierarchy &hierarchy, const Settings &settings);

  /// Must be called exactly once after the hierarchy is built or refreshed, because it may scale R in place.
  void take_values(Backend &backend);

  template <class Scalar>
  void apply(Backend &backend, const Scalar *in, Scalar *out) const;

  /// Returns the finest level's b for `most_layers` layers of packs, which is zero at first. Returns null if
  /// the smoother or the coarse solver cannot take packs. The first call allocates.
  Pack<Real> *packed_b(Backend &backend);
  /// Runs the cycle on so many layers of that b, which must be divided by the row norms, and returns x.
  const Pack<Real> *apply_to_packs(Backend &backend, Index layers) const;

 private:
  /// A level that the coarse solver treats has neither a matrix nor a smoother here.
  struct WorkingLevel {
    std::unique_ptr<CycleMatrix<Real>> a{};
    std::unique_ptr<Smoother<Real>> smoother{};
  };
  struct WorkingTransfer {
    CycleMatrix<Real> p, r;
  };
  /// Holds a level's vectors, and the sweeps that work on them.
  template <class Element>
  struct Vectors {
    Buffer<Element> b, x, spare;
    const Sweeps<Element> *sweeps;
  };

  template <class Element>
  const Element *solve_level(Backend &backend, const std::vector<Vectors<Element>> &vectors,
                             std::size_t level, Index layers) const;
  template <class Element>
  Iterate<Element> presmooth_and_correct(Backend &backend, const std::vector<Vectors<Element>> &vectors,
                                         std::size_t level, Index layers) const;

  const Hierarchy &hierarchy_;
  std::vector<WorkingLevel> levels_;
  std::vector<WorkingTransfer> transfers_;
  std::vector<Vectors<Real>> scalars_;
  std::vector<Vectors<Pack<Real>>> packs_;
  std::vector<std::unique_ptr<Sweeps<Pack<Real>>>> sweeps_for_packs_;
  Buffer<double> scale_;
};

}  // namespace tenon::amg
