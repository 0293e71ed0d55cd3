// Restarted flexible GMRES is preconditioned from the right (Saad and Schultz, SIAM J. Sci. Stat. Comput. 7,
// 1986; Saad, SIAM J. Sci. Comput. 14, 1993). A cycle starts from w = r, and its step j is:
//
//   vⱼ = w / ‖w‖,  zⱼ = M⁻¹vⱼ                                precondition()
//   w = Azⱼ                                                  multiply()
//   hⱼ = Vᴴw,  w -= Vhⱼ,  hⱼ₊₁,ⱼ = ‖w‖                       orthogonalise()
//   rotate hⱼ into R, to minimise ‖‖r₀‖e₁ - Hy‖              Hessenberg::add_column()
//   update r; at a restart, or if a test needs it, x += Zy   the last kernel, with update_x()
//
// Classical Gram-Schmidt orthogonalises the basis, twice where the first pass cancels (Daniel, Gragg, Kaufman
// and Stewart, Math. Comp. 30, 1976). Every iteration launches the same kernels, which read j from device
// memory, so even a restart does not involve the host.
#include <array>

#include "plugins/krylov/gmres_coefficients.hpp"
#include "plugins/krylov/solver.hpp"

namespace tenon::krylov {
namespace {

template <class Scalar>
struct Gmres : Method<Scalar, GmresCoefficients<Scalar>> {
  using Base = Method<Scalar, GmresCoefficients<Scalar>>;
  using Base::c, Base::n, Base::x;
  using Coefficients = GmresCoefficients<Scalar>;
  using Wide = WideOf<Scalar>;

  static constexpr bool has_short_recurrence = false;
  static constexpr const char *needs =
      "a nonsingular matrix, and a longer restart or a stronger preconditioner";

  struct Options {
    Count restart;
    explicit Options(const Host &host) : restart(host.int_option("restart")) {}
  };

  Hessenberg<Scalar> h;
  Count leading;
  Index chunk, chunks;         // Each inner product is first summed in `chunks` parts.
  Scalar *basis, *directions;  // They hold V and Z = M⁻¹V.
  Scalar *r, *v, *z, *w;
  Wide *parts;

  TENON_ANYWHERE Gmres(Options options, Workspace<Scalar> &room)
      : Base(room),
        h(static_cast<Index>(options.restart < n ? options.restart : n), room),
        leading(divide_up(n, 32) * 32),
        chunk(static_cast<Index>(divide_up(n, 2048 * 256) * 256)),
        chunks(static_cast<Index>(divide_up(n, chunk))),
        basis(room.template take<Scalar>(leading * h.restart)),
        directions(room.template take<Scalar>(leading * h.restart)),
        r(room.vector()),
        v(room.vector()),
        z(room.vector()),
        w(room.vector()),
        parts(room.template take<Wide>(Count{chunks} * h.restart)) {}

  /// Returns element i of the weighted sum of the first `count` vectors.
  TENON_KERNEL Wide combination(const Scalar *vectors, const Wide *weights, Index count, Index i) const {
    Wide sum{};
    for (Index k = 0; k < count; ++k) sum += weights[k] * widen(vectors[k * leading + i]);
    return sum;
  }

  template <class Space>
  TENON_ANYWHERE void start(Space &space, const Scalar *b) const {
    using Sum = Both<Sizes, double>;
    space.template reduce<Sum>(
        n,
        [=, *this] TENON_KERNEL(Index i) -> Sum { return {c->sizes(r[i] = b[i]), squared_magnitude(b[i])}; },
        [*this] TENON_KERNEL(Coefficients & next, Sum sum) {
          next.judge(sum.first, 0);
          h.begin_cycle(next, std::sqrt(sum.second));
          next.scale = 1 / next.first_residual;
        });
  }

  template <class Space>
  TENON_ANYWHERE void iterate(Space &space) const {
    // z = M⁻¹v, w = Az
    space.precondition(v, z, [*this] TENON_KERNEL(Index i) -> Scalar {
      return basis[c->columns * leading + i] = Scalar(c->scale * widen(c->columns == 0 ? r[i] : w[i]));
    });
    space.template multiply<double>(
        z, w,
        [*this] TENON_KERNEL(Index i, Scalar az) -> double {
          directions[c->columns * leading + i] = z[i];
          return squared_magnitude(az);
        },
        [] TENON_KERNEL(Coefficients & next, double squares) { next.length = std::sqrt(squares); });
    orthogonalise(space, false);
    orthogonalise(space, true);

    const auto step = [*this] TENON_KERNEL(Index i) -> Sizes {
      const Scalar change = c->updates_x ? update_x(i) : Scalar{};
      return c->sizes(r[i] = Scalar(c->kept * widen(r[i]) + c->added * widen(w[i])), change,
                      c->updates_x ? x[i] : Scalar{});
    };
    space.template reduce<Sizes>(n, step, [*this] TENON_KERNEL(Coefficients & next, Sizes sizes) {
      if (!next.updates_x) sizes.change = -1;
      next.judge(sizes, 1);
      next.idle = 0;  // The end of a cycle tells stagnation better.
      if (next.ends_cycle) h.end_cycle(next);
    });
  }

  /// Counts the basis vectors that a Gram-Schmidt pass works on. The second pass has none unless the first
  /// cancels.
  TENON_KERNEL Index active(bool second) const { return !second || c->reorthogonalises ? c->columns + 1 : 0; }

  /// Has a team sum one chunk of one inner product.
  TENON_KERNEL void sum_part(Index team, Index count) const {
    // A GPU deals its teams out in turn, and a CPU gives each thread a contiguous range. This numbering
    // balances the load on both.
    const Index among = team_size > 1 ? count : h.restart;
    if (count == 0 || team % among >= count || team / among >= chunks) return;
    const Index k = team % among, part = team / among, first = part * chunk;
    const Scalar *const vk = basis + k * leading;
    const Wide sum = team_sum<Wide>(first, n - first < chunk ? n : first + chunk,
                                    [&](Index i) { return inner_term(vk[i], w[i]); });
    if (lane() == 0) parts[Count{k} * chunks + part] = sum;
  }

  TENON_KERNEL void sum_parts(Index k, bool second) const {
    if (k >= active(second)) return;
    const Wide sum = team_sum<Wide>(0, chunks, [&](Index part) { return parts[Count{k} * chunks + part]; });
    if (lane() != 0) return;
    h.projections[k] = sum;
    h.column(c->columns)[k] = second ? h.column(c->columns)[k] + sum : sum;
  }

  /// w -= VVᴴw
  template <class Space>
  TENON_ANYWHERE void orthogonalise(Space &space, bool second) const {
    const Count workers = Count{h.restart} * team_size;
    space.for_each(
        workers * chunks, [=, *this] TENON_KERNEL(Index i) { sum_part(i / team_size, active(second)); },
        16 * workers);
    space.for_each(workers, [=, *this] TENON_KERNEL(Index i) { sum_parts(i / team_size, second); });
    const auto subtract = [=, *this] TENON_KERNEL(Index i) -> double {
      const Index count = active(second);
      return count == 0 ? 0
                        : squared_magnitude(
                              w[i] = Scalar(widen(w[i]) - combination(basis, h.projections, count, i)));
    };
    space.template reduce<double>(n, subtract, [=, *this] TENON_KERNEL(Coefficients & next, double squares) {
      if (second && !next.reorthogonalises) return;
      const bool cancels = 2 * squares < next.length * next.length;
      next.length = second && cancels ? 0 : std::sqrt(squares);  // What cancels twice is only rounding.
      next.reorthogonalises = !second && cancels;
      if (!next.reorthogonalises) h.add_column(next);
    });
  }

  /// x += Z·steps
  TENON_KERNEL Scalar update_x(Index i) const {
    const Scalar change(combination(directions, h.steps, c->columns, i));
    x[i] += change;
    return change;
  }

  template <class Space>
  TENON_ANYWHERE void finish(Space &space) const {
    space.for_each(1, [*this] TENON_KERNEL(Index) { h.find_steps(*c); });
    space.template reduce<Sizes>(
        n, [*this] TENON_KERNEL(Index i) { return c->sizes(Scalar{}, update_x(i)); },
        [] TENON_KERNEL(Coefficients & next, Sizes sizes) {
          if (!next.updates_x && next.columns > 0) next.task.change = sizes.change;
        });
  }
};

constexpr std::array options{
    preconditioner_option("preconditioner", "none", "Applied from the right; it may vary from step to step."),
    int_option("restart", "30", 1, 1000, "Iterations to a cycle. Each takes two vectors of memory.")};

const Offer<Gmres> gmres("gmres", "Restarted flexible GMRES, for any nonsingular matrix.", options,
                         TENON_MINIMISES);

}  // namespace
}  // namespace tenon::krylov
