// A direct method judges its solutions by these norms and residuals.
#pragma once

#include "kit/backend/backend.hpp"
#include "kit/sparse/csr.hpp"

namespace tenon::direct {

/// Returns |value|, and counts a NaN as infinite.
template <class Scalar>
TENON_ANYWHERE double size_of(Scalar value) {
  return kit::is_finite(value) ? kit::magnitude(value) : HUGE_VAL;
}

template <class Scalar>
double max_norm(kit::Backend &backend, const Scalar *v, kit::Index count) {
  using Largest = kit::Largest<double>;
  return backend.total<Largest>(count, [=] TENON_KERNEL(kit::Index i) { return Largest{size_of(v[i])}; })
      .value;
}

/// The squares of v must be in floating-point range, as those of a task's b are.
template <class Scalar>
double two_norm(kit::Backend &backend, const Scalar *v, kit::Index count) {
  return std::sqrt(
      backend.total<double>(count, [=] TENON_KERNEL(kit::Index i) { return kit::squared_magnitude(v[i]); }));
}

/// If Ax = b and x is at least 1 / tolerance times as large as b, then x is a null vector to within the
/// tolerance, and the column of its largest element depends on the others. Returns that column. A must be
/// equilibrated.
template <class Scalar>
kit::FirstIndex blown_up_at(kit::Backend &backend, const Scalar *x, kit::Index cols, double size_of_b,
                            double tolerance) {
  const double largest = max_norm(backend, x, cols);
  if (tolerance * largest <= size_of_b) return {};
  return kit::find_first(backend, cols,
                         [=] TENON_KERNEL(kit::Index j) { return 2 * size_of(x[j]) >= largest; });
}

/// Fills b with elements of about unit size that follow no pattern of a matrix.
template <class Scalar>
void fill_with_probe(kit::Backend &backend, Scalar *b, kit::Index count) {
  backend.for_each(count, [=] TENON_KERNEL(kit::Index i) { b[i] = Scalar{kit::probing_element(i)}; });
}

/// r = b - Ax
template <class Scalar>
void residual(kit::Backend &backend, const kit::Csr<Scalar> &a, const Scalar *b, const Scalar *x, Scalar *r) {
  backend.for_each(a.rows, [=] TENON_KERNEL(kit::Index row) {
    Scalar rest = b[row];
    for (kit::Index k = a.row_start[row]; k < a.row_start[row + 1]; ++k)
      rest -= a.values[k] * x[a.columns[k]];
    r[row] = rest;
  });
}

}  // namespace tenon::direct
