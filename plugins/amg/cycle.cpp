#include "amg/cycle.hpp"

#include <array>
#include <span>
#include <utility>

#include "kit/product.hpp"

namespace tenon::amg {
namespace {

/// The present x of a level: `factor` times a vector, which at first is b itself.
template <class Real>
struct Iterate {
  const Real *b;
  Real *next, *other;  // free to be written
  const Real *x = b;
  double factor = 1;

  /// What has been written to `next` is now x.
  void advance() {
    x = next;
    factor = 1;
    std::swap(next, other);
  }
};

/// out = kept·x + ω(b - Ax), over *scale if there is one.
template <class Real, class Out>
void relax(Backend &backend, const Layout<Real> &a, const Iterate<Real> &at, double kept, double omega,
           Out *out, const double *inverse_scale = nullptr) {
  multiply(backend, a, at.x, [=, b = at.b, x = at.x, factor = at.factor] TENON_KERNEL(Index i, double ax) {
    const double own = kept == 0 ? 0 : kept * factor * x[i], next = own + omega * (b[i] - factor * ax);
    out[i] = static_cast<Out>(inverse_scale ? *inverse_scale * next : next);
  });
}

template <class Real>
void smooth(Backend &backend, const Layout<Real> &a, Iterate<Real> &at, std::span<const double> omegas) {
  for (const double omega : omegas) {
    relax(backend, a, at, 1, omega, at.next);
    at.advance();
  }
}

/// out = factor·x + M·in, where x may be null.
template <class Real>
void transfer(Backend &backend, const Layout<Real> &m, const Real *in, Real *out, const Real *x = nullptr,
              double factor = 0) {
  multiply(backend, m, in, [=] TENON_KERNEL(Index i, double moved) {
    out[i] = static_cast<Real>(x ? factor * x[i] + moved : moved);
  });
}

template <class Real, class Out>
void apply_inverse(Backend &backend, Index n, const double *inverse, const Real *b, Out *out,
                   const double *inverse_scale = nullptr) {
  const auto of_worker = [=] TENON_KERNEL(Index worker) {
    const Index i = worker / team_size;
    const auto sum = team_sum<double>(0, n, [&](Index j) { return inverse[i * n + j] * b[j]; });
    if (lane() == 0) out[i] = static_cast<Out>(inverse_scale ? *inverse_scale * sum : sum);
  };
  backend.for_each(Count{n} * team_size, of_worker);
}

/// b = scale·D⁻¹·in, for a power of two that puts the largest element high in the range of single precision,
/// with room above for x. `scales` are that and its inverse.
template <class Real, class Scalar>
void scale_in(Backend &backend, Index n, const double *norms, const Scalar *in, Real *b, double *scales) {
  backend.reduce<Largest<double>>(
      n, [=] TENON_KERNEL(Index i) -> Largest<double> { return {std::fabs(in[i] / norms[i])}; },
      [=] TENON_KERNEL(Largest<double> largest) {
        scales[0] = normalising_scale(0x1p-50 * largest.value);
        scales[1] = 1 / scales[0];
      });
  backend.for_each(n, [=] TENON_KERNEL(Index i) { b[i] = static_cast<Real>(*scales * (in[i] / norms[i])); });
}

}  // namespace

template <class Real>
Cycle<Real>::Cycle(Backend &backend, const Hierarchy &hierarchy, Sweeps sweeps)
    : hierarchy_(hierarchy), sweeps_(std::move(sweeps)), scale_(backend, 2) {
  for (const Level &level : hierarchy.levels()) {
    const Index n = level.a.rows;
    const bool is_finest = stages_.empty();
    // With one sweep, the finest level's residual and x take turns in one vector, and the result goes out.
    const bool needs_spare = !is_finest || sweeps_.fine.size() > 1;
    Stage &stage = stages_.emplace_back(Stage{{backend, n}, {backend, n}, {backend, needs_spare ? n : 0}});
    if (level.transfer || !hierarchy.inverse()) stage.a.emplace(backend, level.a, is_finest, false);
    if (!level.transfer) break;
    stage.p.emplace(backend, level.transfer->p.view(), false, true);
    stage.r.emplace(backend, level.transfer->r.view(), false, true);
  }
}

template <class Real>
void Cycle<Real>::take_values(Backend &backend) {
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const Level &level = hierarchy_.levels()[i];
    Stage &stage = stages_[i];
    const double *const norms = level.weights.norms();
    if (stage.a) stage.a->take(backend, Scaled<double>{level.a.values, nullptr, norms, nullptr});
    if (!level.transfer) break;
    const Csr<float> p = level.transfer->p.view(), r = level.transfer->r.view();
    stage.p->take(backend, Scaled<float>{p.values, nullptr, nullptr, nullptr});
    stage.r->take(backend,
                  Scaled<float>{r.values, r.columns, hierarchy_.levels()[i + 1].weights.norms(), norms});
  }
}

template <class Real>
template <class Scalar>
void Cycle<Real>::apply(Backend &backend, const Scalar *in, Scalar *out) const {
  const Level &finest = hierarchy_.levels().front();
  const std::size_t last = stages_.size() - 1;
  const double *const inverse_scale = scale_.data() + 1;
  scale_in(backend, finest.a.rows, finest.weights.norms(), in, stages_[0].b.data(), scale_.data());
  if (!stages_[0].a)
    return apply_inverse(backend, finest.a.rows, hierarchy_.inverse()->elements(), stages_[0].b.data(), out,
                         inverse_scale);

  const auto omegas = [&](std::size_t i) {
    return std::span<const double>(i == 0 ? sweeps_.fine : sweeps_.coarse);
  };
  std::array<Iterate<Real>, level_limit> at{};
  for (std::size_t i = 0; i <= last; ++i) {
    const Stage &stage = stages_[i];
    at[i] = {stage.b.data(), stage.x.data(), stage.spare.data(), stage.b.data(), omegas(i).front()};
    if (!stage.a) break;
    smooth(backend, stage.a->layout(), at[i], omegas(i).subspan(1));
    if (!stage.r) break;
    relax(backend, stage.a->layout(), at[i], 0, 1, at[i].next);
    transfer(backend, stage.r->layout(), at[i].next, stages_[i + 1].b.data());
  }
  for (std::size_t i = last + 1; i-- > 0;) {
    const Stage &stage = stages_[i];
    if (!stage.a) {
      apply_inverse(backend, static_cast<Index>(stage.b.size()), hierarchy_.inverse()->elements(), at[i].b,
                    at[i].next);
      at[i].advance();
      continue;
    }
    if (stage.p) {
      transfer(backend, stage.p->layout(), at[i + 1].x, at[i].next, at[i].x, at[i].factor);
      at[i].advance();
    }
    smooth(backend, stage.a->layout(), at[i], omegas(i).first(omegas(i).size() - (i == 0 ? 1 : 0)));
  }
  relax(backend, stages_[0].a->layout(), at[0], 1, sweeps_.fine.back(), out, inverse_scale);
}

template class Cycle<float>;
template class Cycle<double>;
template void Cycle<float>::apply(Backend &, const float *, float *) const;
template void Cycle<float>::apply(Backend &, const double *, double *) const;
template void Cycle<double>::apply(Backend &, const float *, float *) const;
template void Cycle<double>::apply(Backend &, const double *, double *) const;

}  // namespace tenon::amg
