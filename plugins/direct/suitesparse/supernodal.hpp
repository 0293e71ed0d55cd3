// The left-looking supernodal Cholesky factorisation (Ng and Peyton, SIAM J. Sci. Comput. 14, 1993), on
// CHOLMOD's analysis and the BLAS. For each supernode S, with rows I and columns J:
//
//   L(I,J) = A(I,J)                                              load()
//   L(I,J) -= L(I,K)·L(J,K)ᴴ for each earlier supernode K        update()
//   factor L(J,J), and divide the rows below by its adjoint      eliminate()
//
// Subtrees run side by side, and so do the tiles of a large supernode. Each element's terms are subtracted in
// a fixed order, so any number of threads gives the same bits.
#pragma once

#include "plugins/direct/common/room.hpp"
#include "plugins/direct/suitesparse/blas.hpp"
#include "plugins/direct/suitesparse/supernodes.hpp"

namespace tenon::suitesparse {

template <class Scalar>
class Supernodal final : public direct::Factors<Scalar> {
  using Supernode = Supernodes::Supernode;
  using Part = Block<Scalar>;

 public:
  Supernodal(kit::Backend &backend, const kit::Csr<Scalar> &a, const Order &order);

  Flaws factor() override;
  FactorFacts facts() const override { return facts_; }
  void solve(Index count, Scalar *b, Scalar *x) override;
  void release() override { elements_ = {}; }

 private:
  Part block_of(const Supernode &s) const {
    return {elements_.data() + s.first_element, s.height, s.width, s.height};
  }
  /// In a solve each supernode has its own copy of the vectors' elements in its rows.
  Part vectors_of(const Supernode &s, Index count) const {
    return {vectors_.data() + s.first_row * count, s.height, count, s.height};
  }

  void load(const Supernode &s, Index row, Index column, Part tile) const;
  void update(Index s, Index row, Index column, Part tile);
  kit::FirstIndex eliminate(const Supernode &s) const;
  void substitute_forward(Index s, Index count, const Scalar *b) const;
  void substitute_back(const Supernode &s, Index count, Scalar *x) const;

  kit::Backend &backend_;
  kit::Csr<Scalar> a_;
  Supernodes supernodes_;
  std::vector<Index> order_, place_;  // Each is the inverse of the other.
  FactorFacts facts_;
  kit::Buffer<Scalar> elements_, vectors_;
  std::vector<Scalar> products_;  // Each thread has room for one tile.
};

}  // namespace tenon::suitesparse
