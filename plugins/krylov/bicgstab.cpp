// BiCGStab (van der Vorst, SIAM J. Sci. Stat. Comput. 13, 1992) is preconditioned from the right, so that its
// residual is the true one. With the shadow residual r̂, each line is one kernel of iterate():
//
//   p = r + β(p - ωv),  y = M⁻¹p
//   v = Ay,  α = ρ / r̂ᴴv                                                  take_shadows()
//   s = r - αv,  z = M⁻¹s
//   t = Az,  ω = tᴴs / tᴴt                                                take_minimum()
//   x += αy + ωz,  r = s - ωt,  ρ = r̂ᴴr,  β = (ρ / ρ_old)(α / ω)          take_residual()
//
// Tenon's product and a diagonal M fuse into these five kernels, which read the matrix twice. If an inner
// product with r̂ cancels, the method restarts with a new r̂, and breaks down only after three failures in a
// row.
#include <array>

#include "plugins/krylov/solver.hpp"

namespace tenon::krylov {
namespace {

template <class Scalar>
struct BicgstabCoefficients : Progress {
  WideOf<Scalar> rho{};
  Scalar alpha{}, beta{}, omega{};
  int failed_shadows = 0;  // So many have failed in a row.
  bool restarts = true;

  /// `first_rho` is known only at a restart.
  TENON_ANYWHERE void take_shadows(Dot<Scalar> of_v, Dot<Scalar> first_rho) {
    if (restarts) rho = first_rho.value;
    const bool fails = of_v.vanishes() || (restarts && first_rho.vanishes());
    failed_shadows = fails ? failed_shadows + 1 : 0;
    alpha = fails ? Scalar{} : Scalar(rho / of_v.value);
    if (failed_shadows == 3) stop(TENON_BREAKDOWN);
  }

  /// ω minimises ‖s - ωt‖. Where that gives ω ≈ 0, any ω of the right size keeps the recurrence alive. A
  /// small ω also costs the next ρ its accuracy, so it is raised as if s and t had the cosine `min_cosine`
  /// (Sleijpen and van der Vorst, Numer. Algorithms 10, 1995).
  TENON_ANYWHERE void take_minimum(Dot<Scalar> ts, double tt, double ss, double min_cosine) {
    const double lengths = std::sqrt(tt) * std::sqrt(ss);
    const WideOf<Scalar> numerator = ts.vanishes()
                                         ? WideOf<Scalar>{0.7 * lengths}
                                         : larger(1.0, min_cosine * lengths / magnitude(ts.value)) * ts.value;
    omega = tt == 0 || failed_shadows > 0 ? Scalar{} : Scalar(1 / tt * numerator);
  }

  TENON_ANYWHERE void take_residual(Sizes sizes, Dot<Scalar> next_rho) {
    if (failed_shadows > 0) sizes.change = -1;  // x has not converged, only waited.
    judge(sizes, 1);
    restarts = failed_shadows > 0 || next_rho.vanishes() || omega == Scalar{};
    beta = restarts ? Scalar{} : Scalar(next_rho.value / rho * widen(alpha / omega));
    rho = next_rho.value;
  }
};

template <class Scalar>
struct Bicgstab : Method<Scalar, BicgstabCoefficients<Scalar>> {
  using Base = Method<Scalar, BicgstabCoefficients<Scalar>>;
  using Base::c, Base::n, Base::x;
  using Coefficients = BicgstabCoefficients<Scalar>;
  using Dots = Both<Dot<Scalar>, Dot<Scalar>>;
  using Minimum = Both<Dot<Scalar>, Both<double, double>>;
  using Residual = Both<Sizes, Dot<Scalar>>;

  static constexpr const char *needs = "a nonsingular matrix and a stronger preconditioner, or try gmres";

  struct Options {
    double min_cosine;
    explicit Options(const Host &host) : min_cosine(host.real_option("min_cosine")) {}
  };

  double min_cosine;
  Scalar *r, *shadow, *p, *y, *v, *z, *t;  // r also holds s.

  TENON_ANYWHERE Bicgstab(Options options, Workspace<Scalar> &room)
      : Base(room),
        min_cosine(options.min_cosine),
        r(room.vector()),
        shadow(room.vector()),
        p(room.vector()),
        y(room.vector()),
        v(room.vector()),
        z(room.vector()),
        t(room.vector()) {}

  template <class Space>
  TENON_ANYWHERE void start(Space &space, const Scalar *b) const {
    space.template reduce<Sizes>(
        n, [=, *this] TENON_KERNEL(Index i) { return c->sizes(r[i] = b[i]); },
        [] TENON_KERNEL(Coefficients & next, Sizes sizes) { next.judge(sizes, 0); });
  }

  /// Returns an element of the new shadow residual: that of r, or after a failure a pseudorandom number.
  TENON_KERNEL Scalar new_shadow(Index i) const {
    if (c->failed_shadows == 0) return r[i];
    const std::uint64_t bits = scrambled(static_cast<std::uint64_t>(c->task.iterations << 32) + i);
    return static_cast<RealOf<Scalar>>(static_cast<std::int32_t>(bits) * 0x1p-31);
  }

  template <class Space>
  TENON_ANYWHERE void iterate(Space &space) const {
    space.project(r);
    // p = r + β(p - ωv), y = M⁻¹p
    space.precondition(p, y, [*this] TENON_KERNEL(Index i) -> Scalar {
      if (!c->restarts) return r[i] + c->beta * (p[i] - c->omega * v[i]);
      shadow[i] = new_shadow(i);
      return r[i];
    });
    // v = Ay, α = ρ / shadowᴴv
    space.template multiply<Dots>(
        y, v,
        [*this] TENON_KERNEL(Index i, Scalar ay) -> Dots {
          return {Dot<Scalar>::of(shadow[i], ay),
                  c->restarts ? Dot<Scalar>::of(shadow[i], r[i]) : Dot<Scalar>{}};
        },
        [] TENON_KERNEL(Coefficients & next, Dots dots) { next.take_shadows(dots.first, dots.second); });
    // s = r - αv, z = M⁻¹s
    space.precondition(r, z, [*this] TENON_KERNEL(Index i) -> Scalar { return r[i] - c->alpha * v[i]; });
    // t = Az, ω = tᴴs / tᴴt
    space.template multiply<Minimum>(
        z, t,
        [*this] TENON_KERNEL(Index i, Scalar az) -> Minimum {
          return {Dot<Scalar>::of(az, r[i]), {squared_magnitude(az), squared_magnitude(r[i])}};
        },
        [least = min_cosine] TENON_KERNEL(Coefficients & next, Minimum sums) {
          next.take_minimum(sums.first, sums.second.first, sums.second.second, least);
        });
    // x += αy + ωz, r = s - ωt, ρ = shadowᴴr
    const auto step = [*this] TENON_KERNEL(Index i) -> Residual {
      const Scalar change = c->alpha * y[i] + c->omega * z[i], next_x = load_once(x[i]) + change,
                   next_r = r[i] - c->omega * t[i];
      const Residual sums{c->sizes(next_r, change, next_x), Dot<Scalar>::of(shadow[i], next_r)};
      store_once(x[i], next_x);
      r[i] = next_r;
      return sums;
    };
    space.template reduce<Residual>(n, step, [] TENON_KERNEL(Coefficients & next, Residual sums) {
      next.take_residual(sums.first, sums.second);
    });
  }
};

constexpr std::array options{
    preconditioner_option("preconditioner", "none", "Applied from the right."),
    real_option("min_cosine", "0", 0, 1,
                "Keeps omega from becoming small. 0.7 prevents plateaus under a strong preconditioner.")};

const Offer<Bicgstab> bicgstab("bicgstab", "Stabilised biconjugate gradients, for unsymmetric matrices.",
                               options);

}  // namespace
}  // namespace tenon::krylov
