// CHOLMOD computes a factor that is too sparse for the BLAS, row by row and without pivoting (Chen, Davis,
// Hager and Rajamanickam, ACM Trans. Math. Softw. 35, 2008):
//
//   find the pattern of L for the permutation P                  the constructor
//   PAPᵀ = LLᴴ, or LDLᴴ if A is indefinite                       factor()
//   for LDLᴴ, find the largest element of |L||D||Lᴴ|             growth()
//   x = PᵀL⁻ᴴD⁻¹L⁻¹Pb, where D = I for LLᴴ                       solve()
#pragma once

#include "plugins/direct/common/room.hpp"
#include "plugins/direct/suitesparse/order.hpp"

namespace tenon::suitesparse {

template <class Scalar>
class Simplicial final : public direct::Factors<Scalar> {
 public:
  enum class Form { definite, indefinite };

  Simplicial(const kit::Host &host, ByColumn<Scalar> &a, Form form, const Order &order);
  ~Simplicial() override;

  Flaws factor() override;
  FactorFacts facts() const override { return facts_; }
  void solve(Index count, Scalar *b, Scalar *x) override;
  direct::Inertia inertia() override;
  void release() override;

 private:
  Index row_at(std::size_t position) const {
    return static_cast<Index>(static_cast<const Long *>(factor_->Perm)[position]);
  }
  double bytes_needed() const;
  Flaws growth();

  kit::Host host_;
  ByColumn<Scalar> &a_;
  Form form_;
  direct::CountedMemory counted_{host_};
  FactorFacts facts_;
  Workspace workspace_;
  Workspace::Owned<cholmod_factor> factor_;
  /// CHOLMOD sizes these vectors, and reuses them.
  cholmod_dense *solution_ = nullptr, *permuted_ = nullptr, *scratch_ = nullptr;
  std::vector<double> row_growth_;
};

}  // namespace tenon::suitesparse
