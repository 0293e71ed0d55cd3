// Preconditioned conjugate gradients (Hestenes and Stiefel), for Hermitian definite A and M.
// With Tenon's product and a diagonal M an iteration is three kernels, which read the matrix once and
// move 13 vectors.
#include <array>

#include "kit/component.hpp"
#include "kit/diagonal_view.hpp"
#include "kit/fixed_rows.hpp"
#include "kit/null_projection.hpp"
#include "kit/product.hpp"
#include "krylov/cg_coefficients.hpp"

namespace tenon::krylov {
namespace {

using namespace kit;

template <class Scalar>
class Cg {
 public:
  Cg(const Host &host, const tenon_matrix &matrix)
      : backend_(host),
        n_(matrix.rows),
        a_(host, matrix),
        m_(Operator::nested(host, "preconditioner", matrix)),
        diagonal_(m_.view<DiagonalView<Scalar>>()),
        fixed_(backend_, matrix),
        projection_(backend_, matrix),
        r_(host, n_),
        p_(host, n_),
        q_(host, n_),
        coefficients_(host, 1),
        loop_(backend_, loop_body(a_.inlined() && diagonal_, a_.capturable() && m_.capturable())) {}

  void setup() {
    a_.setup();
    m_.setup();
    fixed_.update();
    starts_with_fixed_rows_ = fixed_.spoil_the_matrix();
    backend_.report("fixed_rows", Count{fixed_.count()});
  }

  void solve(tenon_solve_task &task) {
    const auto *const b = static_cast<const Scalar *>(task.b);
    Scalar *const x = static_cast<Scalar *>(task.x), *const r = r_.data(), *const p = p_.data();
    Coefficients<Scalar> *const c = coefficients_.data();
    if (std::exchange(x_, x) != x) loop_.forget();

    fill(backend_, c, 1, {{task}});
    fill(backend_, p, n_, Scalar{});
    if (starts_with_fixed_rows_) fixed_.satisfy(a_, b, x, r);
    const Scalar *const first = starts_with_fixed_rows_ ? r : b;
    update_and_precondition(0, [=] TENON_KERNEL(Index i) { return r[i] = first[i]; });
    loop_.repeat_until(&c->progress.stopped, [this] { iterate(); });
    backend_.read(&c->progress).conclude(task, "a symmetric definite matrix and preconditioner");
  }

  void iterate() {
    Scalar *const x = x_, *const r = r_.data(), *const p = p_.data(), *const q = q_.data(), *const z = q;
    Coefficients<Scalar> *const c = coefficients_.data();

    // p = z + βp
    backend_.for_each(n_, [=] TENON_KERNEL(Index i) { p[i] = z[i] + c->beta * p[i]; });
    // q = Ap, α = rᴴz / pᴴq
    a_.template apply_and_reduce<WideOf<Scalar>>(
        backend_, p, q, [=] TENON_KERNEL(Index i, Scalar ap) { return inner_term(p[i], ap); },
        [=] TENON_KERNEL(WideOf<Scalar> pq) { c->take_curvature(pq); });
    projection_.apply(r, &c->progress.task.iterations);
    // x += αp, r -= αq
    update_and_precondition(1, [=] TENON_KERNEL(Index i) {
      const Scalar alpha = c->alpha, next_x = load_once(x[i]) + alpha * p[i], next_r = r[i] - alpha * q[i];
      store_once(x[i], next_x);
      return r[i] = next_r;
    });
  }

  /// With r[i] as update(i) leaves it: z = M⁻¹r, β = rᴴz / its last value, and the stopping test.
  template <class Update>
  void update_and_precondition(int steps, Update update) {
    Scalar *const r = r_.data(), *const p = p_.data(), *const z = q_.data();  // z and q take turns
    Coefficients<Scalar> *const c = coefficients_.data();
    const auto finish = [=] TENON_KERNEL(Dots<Scalar> dots) {
      Coefficients<Scalar> next = *c;  // all loads at once: this thread is the whole GPU's critical path
      next.take_residual(dots, steps);
      *c = next;
    };
    if (diagonal_) {
      const auto fused = [=, m = *diagonal_] TENON_KERNEL(Index i) {
        const int norm = c->progress.task.norm;
        const Scalar mi = m[i], change = c->alpha * p[i], ri = update(i), zi = z[i] = mi * ri;
        return Dots<Scalar>{inner_term(ri, zi), Sizes::of(norm, ri, change)};
      };
      backend_.reduce<Dots<Scalar>>(n_, fused, finish);
    } else {
      const auto dots = [=] TENON_KERNEL(Index i) {
        return Dots<Scalar>{inner_term(r[i], z[i]), Sizes::of(c->progress.task.norm, r[i], c->alpha * p[i])};
      };
      backend_.for_each(n_, update);
      m_.apply(r, z);
      backend_.reduce<Dots<Scalar>>(n_, dots, finish);
    }
  }

 private:
  Backend backend_;
  Index n_;
  Product<Scalar> a_;
  Operator m_;
  const DiagonalView<Scalar> *diagonal_;
  FixedRows<Scalar> fixed_;
  NullProjection<Scalar> projection_;
  bool starts_with_fixed_rows_ = false;
  Scalar *x_ = nullptr;
  Buffer<Scalar> r_, p_, q_;
  Buffer<Coefficients<Scalar>> coefficients_;
  Loop loop_;
};

constexpr std::array options{
    preconditioner_option("preconditioner", "none", "Must be symmetric and definite, like the matrix.")};

const Registration<Cg> cg({
    .name = "cg",
    .role = TENON_ROLE_SOLVER,
    .flags = TENON_REPEATABLE,
    .help = "Conjugate gradients, for symmetric definite matrices.",
    .options = options,
});

}  // namespace
}  // namespace tenon::krylov
