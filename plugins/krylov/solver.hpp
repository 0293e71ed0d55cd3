// Turns a Krylov method into a component that the host can load.
#pragma once

#include <optional>
#include <utility>

#include "kit/abi/component.hpp"
#include "kit/sparse/fixed_rows.hpp"
#include "plugins/krylov/batch.hpp"
#include "plugins/krylov/together.hpp"

namespace tenon::krylov {

/// Owns a method's memory, and runs its loop on the device.
template <class Method, class Space>
class Iteration {
  using Scalar = typename Method::Scalar;

 protected:
  Iteration(const Host &host, const tenon_matrix &matrix)
      : options_(host),
        memory_(host, bytes_for<Method>(options_, matrix.rows, matrix.cols)),
        method_(placed<Method>(options_, Workspace<Scalar>{matrix.rows, matrix.cols, memory_.data()})),
        space_(host, matrix, method_.c),
        loop_(space_.backend, loop_body(space_.flags())) {}

  void run(tenon_solve_task &task, const Scalar *b) {
    if (const Count now = space_.revision(); std::exchange(revision_, now) != now)
      loop_.take_body(loop_body(space_.flags()));
    if (std::exchange(method_.x, static_cast<Scalar *>(task.x)) != task.x) loop_.forget();
    fill(space_.backend, method_.c, 1, {{task, epsilon<Scalar>, method_.n}});
    space_.serve(method_.c);
    method_.start(space_, b);
    loop_.repeat_until(&method_.c->stopped, [this] { method_.iterate(space_); });
    method_.finish(space_);
    const auto progress = space_.backend.template read<Progress>(method_.c);
    progress.hand_over(task);
    if (Method::tests_definiteness && progress.is_indefinite) space_.backend.report("indefinite", Count{1});
    if (progress.status != TENON_OK) throw Error(progress.status, progress.failure(Method::needs));
  }

  typename Method::Options options_;
  Buffer<std::byte> memory_;
  Method method_;
  Space space_;

 private:
  Loop loop_;
  Count revision_ = 0;  // The loop was recorded for this revision of its components.
};

template <class Method>
class Solver : Iteration<Method, DeviceSpace<typename Method::Scalar, typename Method::Coefficients>> {
  using Scalar = typename Method::Scalar;

 public:
  Solver(const Host &host, const tenon_matrix &matrix)
      : Solver::Iteration(host, matrix), a_(Csr<Scalar>::of(matrix)) {
    if (Method::spares_fixed_rows) fixed_.emplace(this->space_.backend, matrix);
  }

  void setup() {
    this->space_.a.setup();
    this->space_.m.setup();
    if (Method::tests_definiteness) this->space_.backend.report("indefinite", Count{0});
    if (!fixed_) return;
    fixed_->update();
    starts_with_fixed_rows_ = fixed_->spoil_the_matrix();
    this->space_.backend.report("fixed_rows", Count{fixed_->count()});
  }

  void solve(tenon_solve_task &task) { this->run(task, remaining_b(task, this->method_.r)); }

  /// With a diagonal M only the reads of A are shared, and that makes up for the fused kernels only if A is
  /// too large for the cache.
  Index most_together() const {
    constexpr Index large_matrix = 1 << 20;
    const auto &space = this->space_;
    const bool gains = space.has_diagonal_preconditioner() ? a_.entries >= large_matrix
                                                           : (space.m.flags() & TENON_MANY_VECTORS) != 0;
    const bool can = (space.a.flags() & TENON_MANY_VECTORS) != 0 && (space.flags() & TENON_RECORDABLE) != 0;
    return Method::has_short_recurrence && gains && can ? most_right_hand_sides : 1;
  }

  void solve_together(std::span<tenon_solve_task *const> tasks, int *statuses, const char **messages) {
    if (!together_ || together_->width() < std::ssize(tasks))
      together_.emplace(this->space_, this->options_, a_.rows, static_cast<Index>(tasks.size()));
    const auto prepare = [this](const tenon_solve_task &task, Scalar *r) { return remaining_b(task, r); };
    together_->solve(tasks, prepare, statuses, messages);
  }

  void solve_batch(const tenon_batch &batch) {
    const auto *const rule = this->space_.m.template view<DiagonalRule>();
    if (rule == nullptr) throw Error(TENON_UNSUPPORTED, "only none and jacobi precondition a batch");
    batch_.solve(this->space_.backend, a_, this->options_, *rule, batch);
  }

 private:
  /// Returns what remains of b once the fixed rows are satisfied, which it may leave in r.
  const Scalar *remaining_b(const tenon_solve_task &task, Scalar *r) {
    const auto *const b = static_cast<const Scalar *>(task.b);
    if (!fixed_ || !starts_with_fixed_rows_) return b;
    fixed_->satisfy(this->space_.a, b, static_cast<Scalar *>(task.x), r);
    return r;
  }

  Csr<Scalar> a_;
  std::optional<FixedRows<Scalar>> fixed_;
  bool starts_with_fixed_rows_ = false;
  BatchSolver<Method> batch_;
  std::optional<Together<Method>> together_;
};

/// A static object of this type adds the method to the plugin.
template <template <class> class Method>
class Offer {
  template <class Scalar>
  using Component = Solver<Method<Scalar>>;

 public:
  Offer(const char *name, const char *help, std::span<const tenon_option> options,
        unsigned flags = 0) noexcept
      : registration_({name, TENON_ROLE_METHOD, TENON_REPEATABLE | flags, help, options}) {}

 private:
  Registration<Component> registration_;
};

}  // namespace tenon::krylov
