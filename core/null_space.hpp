// A declared null space at work, for any method.
//
// Factorisations get a regular matrix: A with one diagonal entry raised for each null vector. If Ax = b has
// solutions, that matrix gives the one that is zero in those rows. Krylov methods still multiply by A itself,
// which converges sooner. Over ranks no entry is raised. Each correction then loses its part along the null
// space.
#pragma once

#include <memory>

#include "core/matrix.hpp"
#include "core/null_basis.hpp"

namespace tenon::core {

class NullSpace {
 public:
  /// A null basis stands for the constants.
  NullSpace(Matrix &matrix, const NullBasis *basis);

  /// Follows the matrix's values, and throws if they leave the basis far from a null space. It overwrites
  /// `scratch`, a vector.
  void update(void *scratch);
  const tenon_matrix &regular() const { return regular_view_; }
  /// How far the basis is from one: the largest share of its terms that a row of Av keeps.
  double defect() const { return defect_; }

  /// Removes a vector's part along the null space, and returns that part's 2-norm.
  double remove_from(void *vector);

 private:
  void take(const NullBasis &basis);
  void take_constants_over_ranks();

  Array basis_vector(Index j) const {
    return matrix_.typed(basis_.data()).from(Count{j} * matrix_.view().rows);
  }

  Matrix &matrix_;
  Buffer<std::byte> basis_, zeros_;
  Buffer<Index> pins_;
  SlotMap map_;  // of the regular matrix: A's entries, then a zero for each pin
  std::unique_ptr<Matrix> regular_;
  tenon_matrix regular_view_{};
  Count version_ = 0;  // of the values that it has followed
  double defect_ = 0;
};

}  // namespace tenon::core
