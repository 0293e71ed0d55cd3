// MUMPS computes PAPᵀ = LDLᵀ by the multifrontal method, with threshold pivoting (Amestoy, Duff, L'Excellent
// and Koster, SIAM J. Matrix Anal. Appl. 23, 2001). D has blocks of one or two rows, and a pivot that is too
// small is delayed to a later front, never perturbed.
//
// MUMPS takes no Hermitian matrix. So each complex entry p + iq becomes the real block [p -q; q p], which
// gives a symmetric matrix of twice the size with each eigenvalue twice.
#pragma once

#include <memory>

#include "plugins/direct/suitesparse/order.hpp"

namespace tenon::suitesparse {

/// It is defined only if TENON_HAVE_MUMPS is 1.
template <class Scalar>
std::unique_ptr<direct::Factors<Scalar>> pivoted_ldlt(const kit::Host &host, const kit::Csr<Scalar> &a,
                                                      const Order &order);

}  // namespace tenon::suitesparse
