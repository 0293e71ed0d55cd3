// LLᴴ and LDLᴴ by CHOLMOD. Neither pivots.
#pragma once

#include "suitesparse/factors.hpp"
#include "suitesparse/workspace.hpp"

namespace tenon::suitesparse {

template <class Scalar>
class Cholesky final : public Factors<Scalar> {
 public:
  enum class Form { definite, indefinite };

  /// The largest element of |L||D||Lᴴ|, which bounds the backward error in units of ε, and its row.
  struct Growth {
    double size;
    Index row;
  };

  Cholesky(const kit::Host &host, ByColumn<Scalar> &a, Form form, Ordering ordering);
  ~Cholesky() override;

  /// Factors sign·A. Returns the row of a pivot that is zero, or negative in the definite form, if any.
  kit::FirstIndex factor(double sign);
  /// Of the indefinite form.
  Growth growth();

  FactorFacts facts() const override { return facts_; }
  void solve(Index count, Scalar *b, Scalar *x) override;
  void release() override;

 private:
  Index row_at(std::size_t position) const {
    return static_cast<Index>(static_cast<const Long *>(factor_->Perm)[position]);
  }
  double bytes_needed() const;

  ByColumn<Scalar> &a_;
  Form form_;
  double sign_ = 1;
  FactorFacts facts_;
  Workspace workspace_;
  Workspace::Owned<cholmod_factor> factor_;
  cholmod_dense *solution_ = nullptr, *permuted_ = nullptr,
                *scratch_ = nullptr;  // CHOLMOD sizes and reuses them
  std::vector<double> row_growth_;
};

}  // namespace tenon::suitesparse
