// The preconditioned conjugate gradient method solves systems with Hermitian definite A and M (Hestenes and
// Stiefel, J. Res. Nat. Bur. Standards 49, 1952). From x = 0, r = b and p = 0 it repeats:
//
//   p = z + βp                          kernel 1, for_each()
//   q = Ap,  α = ρ / pᴴq                kernel 2, multiply()
//   x += αp,  r -= αq                   kernel 3, precondition_after()
//   z = M⁻¹r                            kernel 3
//   ρ = rᴴz,  β = ρ / ρ_old             kernel 3
//
// Tenon's product and a diagonal M fuse into these three kernels, which move A and 13 vectors. Without the
// conjugation in the inner products the method is COCG, for complex symmetric A and M (van der Vorst and
// Melissen, IEEE Trans. Magn. 26, 1990).
#include <array>

#include "plugins/krylov/solver.hpp"

namespace tenon::krylov {
namespace {

template <class Scalar>
struct CgCoefficients : Progress {
  WideOf<Scalar> rz{};
  Scalar alpha{}, beta{};
};

template <class Scalar, bool conjugates>
struct ConjugateGradients : Method<Scalar, CgCoefficients<Scalar>> {
  using Base = Method<Scalar, CgCoefficients<Scalar>>;
  using Base::c, Base::n, Base::x;
  using Coefficients = CgCoefficients<Scalar>;

  static constexpr const char *needs =
      conjugates ? "a symmetric definite matrix and preconditioner" : "a symmetric matrix and preconditioner";

  static constexpr bool tests_definiteness = conjugates;

  Scalar *r, *p, *q, *z;  // z and q take turns in one vector.

  TENON_ANYWHERE ConjugateGradients(NoOptions, Workspace<Scalar> &room)
      : Base(room), r(room.vector()), p(room.vector()), q(room.vector()), z(q) {}

  TENON_KERNEL static Dot<Scalar> dot(Scalar one, Scalar other) {
    return Dot<Scalar>::of(conjugates ? one : conjugate(one), other);
  }

  template <class Space>
  TENON_ANYWHERE void start(Space &space, const Scalar *b) const {
    precondition_after(space, 0, [=, *this] TENON_KERNEL(Index i) -> Updated<Scalar, Sizes> {
      p[i] = {};
      return {b[i], c->sizes(b[i])};
    });
  }

  template <class Space>
  TENON_ANYWHERE void iterate(Space &space) const {
    // p = z + βp
    space.for_each(n, [*this] TENON_KERNEL(Index i) { p[i] = z[i] + c->beta * p[i]; });
    // q = Ap, α = rᴴz / pᴴq
    space.template multiply<Dot<Scalar>>(
        p, q, [*this] TENON_KERNEL(Index i, Scalar ap) { return dot(p[i], ap); },
        [] TENON_KERNEL(Coefficients & next, Dot<Scalar> pq) {
          if (next.accepts(pq)) next.alpha = Scalar(next.rz / pq.value);
          next.is_indefinite |= real_part(next.alpha) < 0;
        });
    space.project(r);
    // x += αp, r -= αq
    precondition_after(space, 1, [*this] TENON_KERNEL(Index i) -> Updated<Scalar, Sizes> {
      const Scalar alpha = c->alpha, change = alpha * p[i], next_x = load_once(x[i]) + change,
                   next_r = r[i] - alpha * q[i];
      const Sizes sizes = c->sizes(next_r, change, next_x);
      store_once(x[i], next_x);
      return {next_r, sizes};
    });
  }

  /// Takes r from `update`, tests for convergence, and computes z = M⁻¹r, ρ = rᴴz and β = ρ / ρ_old.
  template <class Space, class Update>
  TENON_ANYWHERE void precondition_after(Space &space, int steps, Update update) const {
    space.template precondition<Sizes, Dot<Scalar>>(
        r, z, update, [=] TENON_KERNEL(Coefficients & next, Sizes sizes) { next.judge(sizes, steps); },
        [] TENON_KERNEL(Scalar ri, Scalar zi) { return dot(ri, zi); },
        [=] TENON_KERNEL(Coefficients & next, Dot<Scalar> rz) {
          if (next.accepts(rz) && steps > 0) next.beta = Scalar(rz.value / next.rz);
          next.is_indefinite |= real_part(next.beta) < 0;
          next.rz = rz.value;
        });
  }
};

template <class Scalar>
using Cg = ConjugateGradients<Scalar, true>;
template <class Scalar>
using Cocg = ConjugateGradients<Scalar, !is_complex<Scalar>>;

constexpr std::array options{
    preconditioner_option("preconditioner", "none", "Must be symmetric and definite, like the matrix.")};
constexpr std::array cocg_options{
    preconditioner_option("preconditioner", "none", "Must be symmetric, like the matrix; so not ic0.")};

const Offer<Cg> cg("cg", "Conjugate gradients, for symmetric or Hermitian definite matrices.", options,
                   TENON_NEEDS_HERMITIAN);
const Offer<Cocg> cocg("cocg", "Conjugate gradients for complex symmetric matrices.", cocg_options,
                       TENON_NEEDS_SYMMETRIC);

}  // namespace
}  // namespace tenon::krylov
