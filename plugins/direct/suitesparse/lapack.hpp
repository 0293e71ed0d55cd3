// Gives LAPACK the interface that direct::DenseLu asks for.
#pragma once

#include "kit/backend/backend.hpp"

namespace tenon::suitesparse {

/// OpenBLAS maps a buffer at its first call, and keeps it.
void make_blas_map_its_buffer();

template <class Scalar>
class Lapack {
 public:
  Lapack(kit::Backend &backend, kit::Index rows) : backend_(backend), n_(rows), pivot_rows_(backend, rows) {}

  kit::Buffer<Scalar> allocate(double bytes);
  kit::FirstIndex factor(Scalar *elements);
  void solve(const Scalar *elements, bool adjoint, kit::Index count, Scalar *x);

 private:
  kit::Backend &backend_;
  kit::Index n_;
  kit::Buffer<int> pivot_rows_;
};

}  // namespace tenon::suitesparse
