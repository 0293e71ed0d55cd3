// Smooths by weighted block Jacobi sweeps, which solve for all unknowns of a node together (Saad, Iterative
// Methods for Sparse Linear Systems, 2nd edition, 2003, section 4.1.1):
//
//   for k = 1, ..., m:  r = b - Ax        relax
//                       x += ωₖ M⁻¹r      add_step
//
// M is the scaled block diagonal of level/block_diagonal.hpp, and the weights are those of polynomial.cpp.
#include <span>

#include "plugins/amg/smoothers/relax.hpp"
#include "plugins/amg/smoothers/smoother.hpp"

namespace tenon::amg {
namespace {

/// The cycle's residuals have been divided by the row norms D, so it needs M⁻¹D.
template <class Real>
void take_inverse(Backend &backend, const Level &level, const BlockDiagonal &m, Real *to) {
  backend.for_each(level.a.rows, [=, b = level.blocks.height, inverse = m.inverse(),
                                  norms = level.row_norms.norms()] TENON_KERNEL(Index row) {
    for (Index c = 0, first = row - row % b; c < b; ++c)
      to[Count{row} * b + c] = static_cast<Real>(inverse[Count{row} * b + c] * norms[first + c]);
  });
}

/// Sets out = x + ω·inverse·r, multiplied by *scale unless that is null.
template <class Real, class Element, class Out>
void add_step(Backend &backend, const Level &level, const Real *inverse, const Iterate<Element> &at,
              double omega, const Element *r, Out *out, const double *scale = nullptr) {
  backend.for_each(level.a.rows * at.layers, [=, n = level.a.rows, b = level.blocks.height, x = at.x,
                                              factor = at.factor] TENON_KERNEL(Index i) {
    const Index row = i - layer_for<Element>(i / n) * n;
    WideOf<Element> step{};
    for (Index c = 0, first = i - row % b; c < b; ++c)
      step += widen(inverse[Count{row} * b + c]) * widen(r[first + c]);
    const WideOf<Element> next = factor * widen(x[i]) + omega * step;
    out[i] = static_cast<Out>(scale ? *scale * next : next);
  });
}

template <class Element, class Base = Sweeps<Element>>
class BlockSweeps : public Base {
  using Real = RealOf<Element>;

 public:
  BlockSweeps(Backend &backend, SmoothedLevel<Real> on, std::vector<double> omegas, Buffer<Real> inverse,
              Index layers)
      : on_(on),
        omegas_(std::move(omegas)),
        inverse_(std::move(inverse)),
        r_(backend, Count{on.level.a.rows} * layers) {}

  void presmooth(Backend &backend, Iterate<Element> &at) const override {
    add_step(backend, on_.level, inverse_.data(), at, omegas_.front(), at.b, at.next);
    at.advance();
    sweep(backend, at, std::span(omegas_).subspan(1));
  }

  void postsmooth(Backend &backend, Iterate<Element> &at) const override { sweep(backend, at, omegas_); }

 protected:
  template <class Out>
  void step(Backend &backend, const Iterate<Element> &at, double omega, Out *out, const double *scale) const {
    relax(backend, on_.scaled, at, 0, 1, r_.data());
    add_step(backend, on_.level, inverse_.data(), at, omega, r_.data(), out, scale);
  }

  void sweep(Backend &backend, Iterate<Element> &at, std::span<const double> omegas) const {
    for (const double omega : omegas) {
      step(backend, at, omega, at.next, nullptr);
      at.advance();
    }
  }

  SmoothedLevel<Real> on_;
  std::vector<double> omegas_;
  Buffer<Real> inverse_;
  Buffer<Element> r_;
};

template <class Real>
class BlockPolynomial final : public BlockSweeps<Real, Smoother<Real>> {
  using Base = BlockSweeps<Real, Smoother<Real>>;
  using Base::on_, Base::omegas_, Base::inverse_;

 public:
  BlockPolynomial(Backend &backend, SmoothedLevel<Real> on, std::vector<double> omegas)
      : Base(backend, on, std::move(omegas), {backend, Count{on.level.a.rows} * on.level.blocks.height}, 1) {}

  void update(Backend &backend) override {
    if (const auto &m = on_.level.block_diagonal) take_inverse(backend, on_.level, *m, inverse_.data());
  }
  bool needs_two_vectors() const override { return true; }

  void finish(Backend &backend, Iterate<Real> &at, Output out) const override {
    this->sweep(backend, at, std::span(omegas_).first(omegas_.size() - 1));
    std::visit([&](auto *x) { this->step(backend, at, omegas_.back(), x, out.scale); }, out.x);
  }

  std::unique_ptr<Sweeps<Pack<Real>>> for_packs(Backend &backend) const override {
    return std::make_unique<BlockSweeps<Pack<Real>>>(
        backend, on_, omegas_, Buffer<Real>::borrowed(inverse_.data(), inverse_.size()), most_layers);
  }
};

}  // namespace

template <class Real>
std::unique_ptr<Smoother<Real>> make_block_polynomial_smoother(Backend &backend, SmoothedLevel<Real> on,
                                                               std::vector<double> omegas) {
  return std::make_unique<BlockPolynomial<Real>>(backend, on, std::move(omegas));
}

template std::unique_ptr<Smoother<float>> make_block_polynomial_smoother(Backend &, SmoothedLevel<float>,
                                                                         std::vector<double>);
template std::unique_ptr<Smoother<double>> make_block_polynomial_smoother(Backend &, SmoothedLevel<double>,
                                                                          std::vector<double>);

}  // namespace tenon::amg
