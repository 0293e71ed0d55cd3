// Computes a Jacobi sweep or a residual in one fused pass over D⁻¹A.
#pragma once

#include "plugins/amg/level/cycle_matrix.hpp"
#include "plugins/amg/level/level.hpp"

namespace tenon::amg {

/// Sets out = kept·x + ω(b - Ax), multiplied by *scale unless that is null.
template <class Real, class Element, class Out>
void relax(Backend &backend, const CycleMatrix<Real> &a, const Iterate<Element> &at, double kept,
           double omega, Out *out, const double *scale = nullptr);

}  // namespace tenon::amg
