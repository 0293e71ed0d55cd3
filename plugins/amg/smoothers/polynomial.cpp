// Smooths by weighted ℓ1-Jacobi sweeps (Baker, Falgout, Kolev and Yang, SIAM J. Sci. Comput. 33, 2011):
//
//   for k = 1, ..., m:  x += ωₖ D⁻¹(b - Ax)      one kernel, relax
//
// D holds the ℓ1 norms of the rows. The weights ωₖ are either all equal, or the reciprocals of the roots of a
// Chebyshev polynomial.
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "plugins/amg/smoothers/relax.hpp"
#include "plugins/amg/smoothers/smoother.hpp"

namespace tenon::amg {
namespace {

template <class Element, class Base = Sweeps<Element>>
class PolynomialSweeps : public Base {
 public:
  PolynomialSweeps(const CycleMatrix<RealOf<Element>> &a, std::vector<double> omegas)
      : a_(a), omegas_(std::move(omegas)) {}

  void presmooth(Backend &backend, Iterate<Element> &at) const override {
    at.factor = omegas_.front();
    sweep(backend, at, std::span(omegas_).subspan(1));
  }

  void postsmooth(Backend &backend, Iterate<Element> &at) const override { sweep(backend, at, omegas_); }

 protected:
  void sweep(Backend &backend, Iterate<Element> &at, std::span<const double> omegas) const {
    for (const double omega : omegas) {
      relax(backend, a_, at, 1, omega, at.next);
      at.advance();
    }
  }

  const CycleMatrix<RealOf<Element>> &a_;
  std::vector<double> omegas_;
};

template <class Real>
class Polynomial final : public PolynomialSweeps<Real, Smoother<Real>> {
  using Base = PolynomialSweeps<Real, Smoother<Real>>;
  using Base::a_, Base::omegas_;

 public:
  using Base::Base;

  void update(Backend &) override {}
  bool needs_two_vectors() const override { return omegas_.size() > 1; }

  void finish(Backend &backend, Iterate<Real> &at, Output out) const override {
    this->sweep(backend, at, std::span(omegas_).first(omegas_.size() - 1));
    std::visit([&](auto *x) { relax(backend, a_, at, 1, omegas_.back(), x, out.scale); }, out.x);
  }

  std::unique_ptr<Sweeps<Pack<Real>>> for_packs(Backend &) const override {
    return std::make_unique<PolynomialSweeps<Pack<Real>>>(a_, omegas_);
  }
};

}  // namespace

// The eigenvalues of D⁻¹A are at most 1. These weights minimise the largest error factor on [lowest, 1].
std::vector<double> chebyshev_weights(Count count) {
  std::vector<double> omegas(count);
  const auto degree = static_cast<double>(count);
  const double lowest = (2 / jacobi_weight - 1) / degree;
  for (Count k = 0; k < count; ++k) {
    // Small and large weights alternate, which keeps x bounded.
    const Count root = k % 2 == 0 ? k / 2 : count - 1 - k / 2;
    const double angle = std::numbers::pi * (static_cast<double>(root) + 0.5) / degree;
    omegas[k] = 2 / (1 + lowest + (1 - lowest) * std::cos(angle));
  }
  return omegas;
}

template <class Real>
std::unique_ptr<Smoother<Real>> make_polynomial_smoother(SmoothedLevel<Real> on, std::vector<double> omegas) {
  return std::make_unique<Polynomial<Real>>(on.scaled, std::move(omegas));
}

template std::unique_ptr<Smoother<float>> make_polynomial_smoother(SmoothedLevel<float>, std::vector<double>);
template std::unique_ptr<Smoother<double>> make_polynomial_smoother(SmoothedLevel<double>,
                                                                    std::vector<double>);

}  // namespace tenon::amg
