// LU with partial pivoting on a full array, by LAPACK.
#pragma once

#include "kit/backend.hpp"
#include "suitesparse/factors.hpp"

namespace tenon::suitesparse {

template <class Scalar>
class DenseLu final : public Factors<Scalar> {
 public:
  DenseLu(kit::Backend &backend, const kit::Csr<Scalar> &a);

  /// Returns the column of a zero pivot, if any.
  kit::FirstIndex factor();
  /// The largest element of U. Partial pivoting lets it double with each column, though that is rare.
  double growth();

  FactorFacts facts() const override;
  void solve(Index count, Scalar *b, Scalar *x) override;
  void release() override { elements_ = {}; }

 private:
  kit::Backend &backend_;
  kit::Csr<Scalar> a_;
  kit::Buffer<Scalar> elements_;  // by columns
  kit::Buffer<int> pivot_rows_;
};

}  // namespace tenon::suitesparse
