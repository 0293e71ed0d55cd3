// cuDSS pivots statically: it fixes the order before it sees a pivot, and perturbs one that turns out tiny.
// Every factorisation but Cholesky is therefore tested by iterative refinement against the true matrix:
//
//   factor M ≈ A, and replace the tiny pivots                factor_and_prove()
//   x = 0, with a probing right-hand side b                  start_probe()
//   repeat x += M⁻¹(b - Ax)                                  correct()
//   until the backward error is at rounding level            prove()
//
// Each later solve takes as many steps of refinement as this test took.
#pragma once

#include <memory>

#include "plugins/direct/common/vectors.hpp"
#include "plugins/direct/cudss/session.hpp"

namespace tenon::cudss {

template <class Scalar>
class StaticFactors final : public direct::Factors<Scalar> {
  using Flaws = direct::Flaws;

 public:
  StaticFactors(kit::Backend &backend, const kit::Csr<Scalar> &a, Kind kind)
      : backend_(backend), a_(a), kind_(kind) {}

  Count analyses() const { return analyses_; }
  direct::FactorFacts facts() const override { return session_->facts(); }
  void release() override { session_.reset(); }

  void analyse() override {
    if (!session_ && !first_empty_column().found()) start_session();
  }

  Flaws factor() override {
    if (const kit::FirstIndex empty = first_empty_column(); empty.found()) return {.bad_pivot = empty};
    if (session_) {
      const Flaws flaws = factor_and_prove();
      if (kind_ != Kind::lu || is_flawless(flaws)) return flaws;
    }
    start_session();  // LU may come here again, since new values may need another matching.
    return factor_and_prove();
  }

  /// If refinement with M converges, no matrix between M and A is singular, and so both have the same
  /// inertia.
  direct::Inertia inertia() override { return {session_->negative_pivots()}; }

  bool has_adjoint() override {
    if (!has_adjoint_)
      has_adjoint_ = kind_ != Kind::lu || session_->solve_adjoint(1, probe_b_.data(), step_.data());
    return *has_adjoint_;
  }

  /// The host refines a solution of LU's adjoint, since it has the transposed matrix.
  void solve_adjoint(Index count, Scalar *b, Scalar *x) override {
    if (kind_ != Kind::lu) return solve(count, b, x);
    if (!session_->solve_adjoint(count, b, x))
      throw kit::Error(TENON_DEVICE_ERROR, "cuDSS could not solve with the transpose");
  }

  void solve(Index count, Scalar *b, Scalar *x) override {
    session_->solve(count, b, x);
    for (Count k = 0; k < count; ++k) {
      for (int step = 0; step < steps_; ++step) {
        direct::residual<Scalar>(backend_, a_, b + k * a_.rows, x + k * a_.rows, r_.data());
        correct(x + k * a_.rows);
      }
    }
  }

  /// Finds a column of zeros, which would make the matching divide by zero.
  kit::FirstIndex first_empty_column() {
    if (kind_ != Kind::lu) return kit::FirstIndex::where(a_.entries == 0, 0);
    if (is_used_.size() == 0) is_used_ = {backend_, a_.rows};
    int *const is_used = is_used_.data();
    kit::fill(backend_, is_used, a_.rows, 0);
    backend_.for_each(a_.entries, [=, a = a_] TENON_KERNEL(Index k) {
      if (a.values[k] != Scalar{}) kit::atomic_max(is_used[a.columns[k]], 1);
    });
    return kit::find_first(backend_, a_.rows, [=] TENON_KERNEL(Index j) { return is_used[j] == 0; });
  }

  /// Holds the max norms of the probing system's vectors; that of its b is 1.
  struct Sizes {
    double x, r, step;
  };

  /// Leaves the residual of the probe's x in `r_`.
  Sizes measure_probe() {
    using Largest = kit::Largest<double>;
    using Sum = kit::Both<kit::Both<Largest, Largest>, Largest>;
    direct::residual<Scalar>(backend_, a_, probe_b_.data(), probe_x_.data(), r_.data());
    const Sum sum = backend_.total<Sum>(
        a_.rows, [x = probe_x_.data(), r = r_.data(), step = step_.data()] TENON_KERNEL(Index i) {
          return Sum{{{direct::size_of(x[i])}, {direct::size_of(r[i])}}, {direct::size_of(step[i])}};
        });
    return {sum.first.first.value, sum.first.second.value, sum.second.value};
  }

  void start_probe() {
    for (kit::Buffer<Scalar> *vector : {&probe_b_, &probe_x_, &r_, &step_}) {
      if (vector->size() == 0) *vector = {backend_, a_.rows};
    }
    backend_.for_each(a_.rows,
                      [b = probe_b_.data(), r = r_.data(), x = probe_x_.data()] TENON_KERNEL(Index i) {
                        r[i] = b[i] = Scalar{kit::probing_element(i)};
                        x[i] = Scalar{};
                      });
  }

  /// x += M⁻¹r, with the residual in `r_`.
  void correct(Scalar *x) {
    session_->solve(1, r_.data(), step_.data());
    backend_.for_each(a_.rows, [=, step = step_.data()] TENON_KERNEL(Index i) { x[i] += step[i]; });
  }

 private:
  static constexpr double proven_growth = 1e3;
  static constexpr int most_steps = 10;
  /// The first threshold spares the true pivots of an ill-conditioned matrix. The second, √ε, lets refinement
  /// make up for zero pivots.
  static constexpr std::array least_pivots{1e-13, 1e-8};

  void start_session() {
    const Matrix matrix{a_.rows, a_.entries, a_.row_start, a_.columns, a_.values, kit::is_complex<Scalar>};
    session_.reset();
    session_ = std::make_unique<Session>(backend_, matrix, kind_);
    ++analyses_;
  }

  static bool is_flawless(const Flaws &flaws) {
    return !flaws.bad_pivot.found() && flaws.growth <= proven_growth;
  }

  /// Tries each threshold for the pivots, starting with the one that worked last.
  Flaws factor_and_prove() {
    Flaws worst;
    for (std::size_t tried = 0; tried < least_pivots.size(); ++tried) {
      const std::size_t choice = (choice_ + tried) % least_pivots.size();
      const Session::Pivots pivots = session_->factor(least_pivots[choice]);
      if (kind_ == Kind::cholesky) return {.bad_pivot = pivots.not_positive};
      const Flaws flaws = prove(pivots.perturbed > 0);
      backend_.report("perturbed_pivots", Count{pivots.perturbed});
      backend_.report("refinement_steps", Count{steps_});
      if (is_flawless(flaws)) {
        choice_ = choice;
        return flaws;
      }
      worst = {worst.bad_pivot + flaws.bad_pivot, flaws.growth};
    }
    return worst;
  }

  Flaws prove(bool is_perturbed) {
    start_probe();
    Sizes sizes{};
    double growth = HUGE_VAL;
    for (steps_ = 0;; ++steps_) {
      correct(probe_x_.data());
      const Sizes before = std::exchange(sizes, measure_probe());
      growth = std::isfinite(sizes.x) ? sizes.r / (1 + sizes.x) / kit::epsilon<double> : HUGE_VAL;
      // For a singular matrix the backward error is small too, but each step adds as much as the first.
      if (growth <= proven_growth && (!is_perturbed || 1e3 * sizes.step <= sizes.x))
        return {.growth = growth};
      if (steps_ == most_steps || growth == HUGE_VAL || (steps_ > 0 && 2 * sizes.step > before.step)) break;
    }
    if (!is_perturbed) return {.growth = growth};
    if (kind_ == Kind::ldlt)
      return {.growth = HUGE_VAL};  // cuDSS's versions disagree on which row a pivot belongs to.
    // ‖Ax‖ ≤ 1 + ‖r‖, so a large enough x is a null vector.
    const bool is_null_vector = std::isfinite(sizes.x) && 1 + sizes.r <= 1e-10 * sizes.x;
    return {
        is_null_vector ? direct::blown_up_at(backend_, probe_x_.data(), a_.rows, 0, 1) : kit::FirstIndex{},
        HUGE_VAL};
  }

  kit::Backend &backend_;
  kit::Csr<Scalar> a_;
  Kind kind_;
  std::unique_ptr<Session> session_;
  kit::Buffer<int> is_used_;
  kit::Buffer<Scalar> probe_b_, probe_x_, r_, step_;
  std::size_t choice_ = 0;  // It indexes least_pivots.
  int steps_ = 0;           // So many steps of refinement follow the first solve.
  Count analyses_ = 0;
  std::optional<bool> has_adjoint_;
};

}  // namespace tenon::cudss
