#include "plugins/amg/smoothers/relax.hpp"

#include "plugins/amg/level/cycle_product.hpp"

namespace tenon::amg {

template <class Real, class Element, class Out>
void relax(Backend &backend, const CycleMatrix<Real> &a, const Iterate<Element> &at, double kept,
           double omega, Out *out, const double *scale) {
  using Wide = WideOf<Element>;
  const auto update = [=, b = at.b, x = at.x, factor = at.factor] TENON_KERNEL(Index i, Wide ax) {
    const Wide own = kept == 0 ? Wide{} : kept * factor * widen(x[i]),
               next = own + omega * (widen(b[i]) - factor * ax);
    out[i] = static_cast<Out>(scale ? *scale * next : next);
  };
  multiply(backend, a, at.x, update, at.layers);
}

template void relax(Backend &, const CycleMatrix<float> &, const Iterate<float> &, double, double, float *,
                    const double *);
template void relax(Backend &, const CycleMatrix<float> &, const Iterate<float> &, double, double, double *,
                    const double *);
template void relax(Backend &, const CycleMatrix<double> &, const Iterate<double> &, double, double, float *,
                    const double *);
template void relax(Backend &, const CycleMatrix<double> &, const Iterate<double> &, double, double, double *,
                    const double *);
template void relax(Backend &, const CycleMatrix<float> &, const Iterate<Pack<float>> &, double, double,
                    Pack<float> *, const double *);
template void relax(Backend &, const CycleMatrix<double> &, const Iterate<Pack<double>> &, double, double,
                    Pack<double> *, const double *);

}  // namespace tenon::amg
