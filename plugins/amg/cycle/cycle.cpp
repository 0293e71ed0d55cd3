#include "plugins/amg/cycle/cycle.hpp"

#include <span>
#include <utility>

#include "plugins/amg/level/cycle_product.hpp"
#include "plugins/amg/smoothers/relax.hpp"

namespace tenon::amg {

namespace {

/// A Chebyshev polynomial is small only on the real axis, so a level with strong convection gets equal
/// weights.
template <class Real>
std::unique_ptr<Smoother<Real>> make_smoother(Backend &backend, SmoothedLevel<Real> on,
                                              Settings::Smoother chosen) {
  if (chosen == Settings::Smoother::inner_solver) return make_inner_smoother(backend, on);
  if (chosen == Settings::Smoother::gauss_seidel) return make_gauss_seidel(backend, on);
  const bool is_chebyshev = chosen == Settings::Smoother::chebyshev;
  std::vector<double> omegas = is_chebyshev && !on.level.is_convective()
                                   ? chebyshev_weights(on.sweeps)
                                   : std::vector(on.sweeps, jacobi_weight);
  if (is_chebyshev && on.level.block_diagonal)
    return make_block_polynomial_smoother(backend, on, std::move(omegas));
  return make_polynomial_smoother(on, std::move(omegas));
}

/// Sets out = factor·x + M·in, where x may be null.
template <class Real, class Element>
void transfer(Backend &backend, const CycleMatrix<Real> &m, Index layers, const Element *in, Element *out,
              const Element *x = nullptr, double factor = 0) {
  const auto store = [=] TENON_KERNEL(Index i, WideOf<Element> moved) {
    out[i] = static_cast<Element>(x ? factor * widen(x[i]) + moved : moved);
  };
  multiply(backend, m, in, store, layers);
}

/// Sets b = scale·D⁻¹·in, with the scale of scale_for_cycle(). `scales` receives the scale and its inverse.
template <class Real, class Scalar>
void scale_in(Backend &backend, Index n, const double *norms, const Scalar *in, Real *b, double *scales) {
  backend.reduce<Largest<double>>(
      n, [=] TENON_KERNEL(Index i) -> Largest<double> { return {std::fabs(in[i] / norms[i])}; },
      [=] TENON_KERNEL(Largest<double> largest) {
        scales[0] = scale_for_cycle(largest.value);
        scales[1] = 1 / scales[0];
      });
  backend.for_each(n, [=] TENON_KERNEL(Index i) { b[i] = static_cast<Real>(*scales * (in[i] / norms[i])); });
}

}  // namespace

template <class Real>
Cycle<Real>::Cycle(Backend &backend, const Hierarchy &hierarchy, const Settings &settings)
    : hierarchy_(hierarchy), scale_(backend, 2) {
  for (const Level &level : hierarchy.levels()) {
    const Index n = level.a.rows;
    WorkingLevel &own = levels_.emplace_back();
    Vectors<Real> &vectors = scalars_.emplace_back(Vectors<Real>{{backend, n}, {backend, n}, {}, nullptr});
    if (hierarchy.coarse_solver() && &level == &hierarchy.levels().back()) break;
    const bool is_sliced = level.is_finest && settings.smoother != Settings::Smoother::gauss_seidel;
    own.a = std::make_unique<CycleMatrix<Real>>(backend, level.for_products, is_sliced, false);
    own.smoother = make_smoother<Real>(
        backend, {level, *own.a, level.is_finest ? settings.sweeps : settings.coarse_sweeps},
        settings.smoother);
    vectors.sweeps = own.smoother.get();
    if (!level.is_finest || own.smoother->needs_two_vectors()) vectors.spare = {backend, n};
  }
  for (const auto &operators : hierarchy.transfers())
    transfers_.push_back({{backend, operators->prolongation(), false, true},
                          {backend, operators->restriction(), false, true}});
}

template <class Real>
void Cycle<Real>::take_values(Backend &backend) {
  const auto norms_of = [&](std::size_t level) { return hierarchy_.levels()[level].row_norms.norms(); };
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    CycleMatrix<Real> *const a = levels_[i].a.get();
    if (!a) continue;
    a->take(backend, Scaled<double>{hierarchy_.levels()[i].a.values, norms_of(i), nullptr});
    levels_[i].smoother->update(backend);
  }
  for (std::size_t i = 0; i < transfers_.size(); ++i) {
    const BlockCsr<float> p = hierarchy_.transfers()[i]->prolongation(),
                          r = hierarchy_.transfers()[i]->restriction();
    transfers_[i].p.take(backend, Scaled<float>{p.values, nullptr, nullptr});
    transfers_[i].r.take(backend, Scaled<float>{r.values, norms_of(i + 1), norms_of(i)});
  }
}

template <class Real>
template <class Element>
Iterate<Element> Cycle<Real>::presmooth_and_correct(Backend &backend,
                                                    const std::vector<Vectors<Element>> &vectors,
                                                    std::size_t level, Index layers) const {
  const Vectors<Element> &own = vectors[level];
  Iterate<Element> at{own.b.data(), own.x.data(), own.spare.data(), layers};
  own.sweeps->presmooth(backend, at);
  if (level == transfers_.size()) return at;
  relax(backend, *levels_[level].a, at, 0, 1, at.next);  // next = b - Ax
  transfer(backend, transfers_[level].r, layers, at.next, vectors[level + 1].b.data());
  const Element *const coarse_x = solve_level(backend, vectors, level + 1, layers);
  transfer(backend, transfers_[level].p, layers, coarse_x, at.next, at.x, at.factor);
  at.advance();
  return at;
}

/// Runs the cycle from this level down, and returns its x.
template <class Real>
template <class Element>
const Element *Cycle<Real>::solve_level(Backend &backend, const std::vector<Vectors<Element>> &vectors,
                                        std::size_t level, Index layers) const {
  const Vectors<Element> &own = vectors[level];
  if (own.sweeps) {
    Iterate<Element> at = presmooth_and_correct(backend, vectors, level, layers);
    own.sweeps->postsmooth(backend, at);
    return at.x;
  }
  const CoarseSolver &solver = *hierarchy_.coarse_solver();
  if constexpr (std::is_same_v<Element, Real>) {
    solver.solve(backend, own.b.data(), {own.x.data()});
  } else {
    apply_inverse(backend, hierarchy_.levels()[level].a.rows, solver.inverse(), own.b.data(), own.x.data(),
                  nullptr, layers);
  }
  return own.x.data();
}

template <class Real>
template <class Scalar>
void Cycle<Real>::apply(Backend &backend, const Scalar *in, Scalar *out) const {
  const Level &finest = hierarchy_.levels().front();
  const Smoother<Real> *const smoother = levels_.front().smoother.get();
  Real *const b = scalars_.front().b.data();
  const Output unscaled{out, scale_.data() + 1};
  scale_in(backend, finest.a.rows, finest.row_norms.norms(), in, b, scale_.data());
  if (!smoother) return hierarchy_.coarse_solver()->solve(backend, b, unscaled);
  Iterate<Real> at = presmooth_and_correct(backend, scalars_, 0, 1);
  smoother->finish(backend, at, unscaled);
}

template <class Real>
Pack<Real> *Cycle<Real>::packed_b(Backend &backend) {
  if (!packs_.empty()) return packs_.front().b.data();
  const CoarseSolver *const solver = hierarchy_.coarse_solver();
  if ((solver && !solver->inverse()) || hierarchy_.levels().front().a.rows > max_index / most_layers)
    return nullptr;

  std::vector<Vectors<Pack<Real>>> packs;
  sweeps_for_packs_.clear();
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    const Sweeps<Pack<Real>> *sweeps = nullptr;
    if (const auto &smoother = levels_[i].smoother) {
      auto made = smoother->for_packs(backend);
      if (!made) return nullptr;
      sweeps = sweeps_for_packs_.emplace_back(std::move(made)).get();
    }
    const Count n = Count{hierarchy_.levels()[i].a.rows} * most_layers;
    packs.push_back({{backend, n}, {backend, n}, {backend, n}, sweeps});
  }
  const InLoop at_once(backend, {});  // The caller may be recording a loop.
  fill(backend, packs.front().b.data(), packs.front().b.size(), Pack<Real>{});
  packs_ = std::move(packs);
  return packs_.front().b.data();
}

template <class Real>
const Pack<Real> *Cycle<Real>::apply_to_packs(Backend &backend, Index layers) const {
  return solve_level(backend, packs_, 0, layers);
}

template class Cycle<float>;
template class Cycle<double>;
template void Cycle<float>::apply(Backend &, const float *, float *) const;
template void Cycle<float>::apply(Backend &, const double *, double *) const;
template void Cycle<double>::apply(Backend &, const float *, float *) const;
template void Cycle<double>::apply(Backend &, const double *, double *) const;

}  // namespace tenon::amg
