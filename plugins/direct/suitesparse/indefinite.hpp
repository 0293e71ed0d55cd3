// LDLᴴ of a Hermitian matrix that may be indefinite. A very sparse factor is first tried without pivoting,
// which takes a fraction of the time. MUMPS takes over for good once that has failed or let the elements
// grow.
#pragma once

#include <functional>

#include "plugins/direct/suitesparse/mumps.hpp"
#include "plugins/direct/suitesparse/simplicial.hpp"

namespace tenon::suitesparse {

inline constexpr bool has_mumps = TENON_HAVE_MUMPS != 0;

/// Without the BLAS, a factorisation falls behind at about 200 operations for each entry of L.
inline bool is_very_sparse(const Order &order) { return order.facts().flops <= 200 * order.facts().entries; }

template <class Scalar>
class Indefinite final : public direct::Factors<Scalar> {
 public:
  Indefinite(const kit::Host &host, const kit::Csr<Scalar> &a, const Order &order,
             const std::function<ByColumn<Scalar> &()> &by_column)
      : host_(host), a_(a), order_(order) {
    if (has_mumps && !is_very_sparse(order)) {
      start_pivoting();
    } else {
      factors_ = std::make_unique<Simplicial<Scalar>>(host, by_column(), Simplicial<Scalar>::Form::indefinite,
                                                      order);
    }
  }

  Flaws factor() override {
    Flaws flaws = factors_->factor();
    if (has_mumps && !pivots_ && (flaws.bad_pivot.found() || flaws.growth > direct::harmless_growth)) {
      factors_->release();
      start_pivoting();
      flaws = factors_->factor();
    }
    host_.report("pivoting", pivots_ ? "threshold" : "none");
    return flaws;
  }

  void analyse() override { factors_->analyse(); }
  FactorFacts facts() const override { return factors_->facts(); }
  void solve(Index count, Scalar *b, Scalar *x) override { factors_->solve(count, b, x); }
  direct::Inertia inertia() override { return factors_->inertia(); }
  void release() override { factors_->release(); }

 private:
  void start_pivoting() {
    if constexpr (has_mumps) factors_ = pivoted_ldlt(host_, a_, order_);
    pivots_ = true;
  }

  kit::Host host_;
  kit::Csr<Scalar> a_;
  const Order &order_;
  std::unique_ptr<direct::Factors<Scalar>> factors_;
  bool pivots_ = false;
};

}  // namespace tenon::suitesparse
