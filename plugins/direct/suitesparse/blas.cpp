#include "plugins/direct/suitesparse/blas.hpp"

#include "plugins/direct/suitesparse/one_thread.hpp"
#include "tenon.h"

// The BLAS has no header that all its builds share. Fortran takes the lengths of strings last.
extern "C" {
using Gemm = void(const char *of_a, const char *of_b, const int *m, const int *n, const int *k,
                  const void *alpha, const void *a, const int *lda, const void *b, const int *ldb,
                  const void *beta, void *c, const int *ldc, std::size_t, std::size_t);
using Gemv = void(const char *of_a, const int *m, const int *n, const void *alpha, const void *a,
                  const int *lda, const void *x, const int *incx, const void *beta, void *y, const int *incy,
                  std::size_t);
using Trsm = void(const char *side, const char *triangle, const char *of_a, const char *diagonal,
                  const int *m, const int *n, const void *alpha, const void *a, const int *lda, void *b,
                  const int *ldb, std::size_t, std::size_t, std::size_t, std::size_t);
using Trsv = void(const char *triangle, const char *of_a, const char *diagonal, const int *n, const void *a,
                  const int *lda, void *x, const int *incx, std::size_t, std::size_t, std::size_t);
using Potrf = void(const char *triangle, const int *n, void *a, const int *lda, int *info, std::size_t);
using Getrf = void(const int *m, const int *n, void *a, const int *lda, int *pivots, int *info);
using Laswp = void(const int *n, void *a, const int *lda, const int *first, const int *last,
                   const int *pivots, const int *stride);
Gemm dgemm_, zgemm_;
Gemv dgemv_, zgemv_;
Trsm dtrsm_, ztrsm_;
Trsv dtrsv_, ztrsv_;
Potrf dpotrf_, zpotrf_;
Getrf dgetrf_, zgetrf_;
Laswp dlaswp_, zlaswp_;
}

namespace tenon::suitesparse {
namespace {

using kit::is_complex;

constexpr int unit_stride = 1;

/// Calls work(row, column, height, width) for each tile of an m by n result, or once for all of it if it
/// takes few operations. Only a call from within one of Tenon's factorisations is divided.
template <class Work>
void in_tiles(int m, int n, int depth, bool splits_rows, bool splits_columns, Work work) {
  const OneThread *const one_thread = OneThread::of_this_thread();
  if (one_thread == nullptr || static_cast<double>(m) * n * depth < 2e6) return work(0, 0, m, n);
  const int down = splits_rows ? tiles_in(m) : 1, across = splits_columns ? tiles_in(n) : 1;
  one_thread->with_team(down * across > 1, [&] {
    share_out(down * across, [&](int tile) {
      const int row = tile % down * tile_size, column = tile / down * tile_size;
      work(row, column, splits_rows ? size_of_tile(row, m) : m, splits_columns ? size_of_tile(column, n) : n);
    });
  });
}

bool is(const char *option, char letter) { return *option == letter || *option == letter - 'A' + 'a'; }

template <class Scalar>
const Scalar *element_of(const void *matrix, const int *leading, int row, int column) {
  return static_cast<const Scalar *>(matrix) + row + kit::Count{*leading} * column;
}

template <class Scalar>
void tiled_gemm(const char *of_a, const char *of_b, const int *m, const int *n, const int *k,
                const void *alpha, const void *a, const int *lda, const void *b, const int *ldb,
                const void *beta, void *c, const int *ldc) {
  const auto at = element_of<Scalar>;
  in_tiles(*m, *n, *k, true, true, [&](int row, int column, int height, int width) {
    (is_complex<Scalar> ? zgemm_ : dgemm_)(of_a, of_b, &height, &width, k, alpha,
                                           is(of_a, 'N') ? at(a, lda, row, 0) : at(a, lda, 0, row), lda,
                                           is(of_b, 'N') ? at(b, ldb, 0, column) : at(b, ldb, column, 0), ldb,
                                           beta, const_cast<Scalar *>(at(c, ldc, row, column)), ldc, 1, 1);
  });
}

template <class Scalar>
void tiled_trsm(const char *side, const char *triangle, const char *of_a, const char *diagonal, const int *m,
                const int *n, const void *alpha, const void *a, const int *lda, void *b, const int *ldb) {
  const bool from_left = is(side, 'L');
  in_tiles(
      *m, *n, from_left ? *m : *n, !from_left, from_left, [&](int row, int column, int height, int width) {
        (is_complex<Scalar> ? ztrsm_ : dtrsm_)(side, triangle, of_a, diagonal, &height, &width, alpha, a, lda,
                                               const_cast<Scalar *>(element_of<Scalar>(b, ldb, row, column)),
                                               ldb, 1, 1, 1, 1);
      });
}

}  // namespace

template <class Scalar>
void Blas<Scalar>::subtract_product(char of_a, Part a, char of_b, Part b, double beta, Part c) {
  const Scalar minus_one{-1}, kept{beta};
  if (c.cols == 1 && of_b == 'N') {  // gemm would first copy A.
    return (is_complex<Scalar> ? zgemv_ : dgemv_)(&of_a, &a.rows, &a.cols, &minus_one, a.elements, &a.leading,
                                                  b.elements, &unit_stride, &kept, c.elements, &unit_stride,
                                                  1);
  }
  (is_complex<Scalar> ? zgemm_ : dgemm_)(&of_a, &of_b, &c.rows, &c.cols, of_a == 'N' ? &a.cols : &a.rows,
                                         &minus_one, a.elements, &a.leading, b.elements, &b.leading, &kept,
                                         c.elements, &c.leading, 1, 1);
}

template <class Scalar>
void Blas<Scalar>::divide(char side, char of_l, Part l, Part b) {
  const Scalar one{1};
  if (b.cols == 1 && side == 'L')
    return (is_complex<Scalar> ? ztrsv_ : dtrsv_)("L", &of_l, "N", &l.rows, l.elements, &l.leading,
                                                  b.elements, &unit_stride, 1, 1, 1);
  (is_complex<Scalar> ? ztrsm_ : dtrsm_)(&side, "L", &of_l, "N", &b.rows, &b.cols, &one, l.elements,
                                         &l.leading, b.elements, &b.leading, 1, 1, 1, 1);
}

template <class Scalar>
int Blas<Scalar>::cholesky(Part a) {
  int failed = 0;  // LAPACK counts from 1.
  (is_complex<Scalar> ? zpotrf_ : dpotrf_)("L", &a.rows, a.elements, &a.leading, &failed, 1);
  return failed - 1;
}

/// This is the right-looking block algorithm, in which only the panels are left to one thread.
template <class Scalar>
int Blas<Scalar>::lu(Part a, int *pivot_rows) {
  const Scalar one{1}, minus_one{-1};
  int zero_pivot = -1;
  for (int j = 0; j < a.cols; j += tile_size) {
    const int width = size_of_tile(j, a.cols), height = a.rows - j, next = j + width, rest = a.cols - next;
    int failed = 0;
    (is_complex<Scalar> ? zgetrf_ : dgetrf_)(&height, &width, &a(j, j), &a.leading, pivot_rows + j, &failed);
    if (failed > 0 && zero_pivot < 0) zero_pivot = j + failed - 1;
    for (int k = j; k < next; ++k) pivot_rows[k] += j;

    const int first = j + 1;
    Laswp *const swap_rows = is_complex<Scalar> ? zlaswp_ : dlaswp_;
    swap_rows(&j, a.elements, &a.leading, &first, &next, pivot_rows, &unit_stride);
    if (rest == 0) break;
    swap_rows(&rest, &a(0, next), &a.leading, &first, &next, pivot_rows, &unit_stride);
    tiled_trsm<Scalar>("L", "L", "N", "U", &width, &rest, &one, &a(j, j), &a.leading, &a(j, next),
                       &a.leading);
    tiled_gemm<Scalar>("N", "N", &rest, &rest, &width, &minus_one, &a(next, j), &a.leading, &a(j, next),
                       &a.leading, &one, &a(next, next), &a.leading);
  }
  return zero_pivot;
}

template struct Blas<double>;
template struct Blas<kit::Complex<double>>;

// The host binds UMFPACK and MUMPS to these in place of the BLAS's own, and so their large updates use all
// cores. NOLINTBEGIN(bugprone-macro-parentheses)
#define TENON_STAND_INS(letter, Scalar)                                                                \
  extern "C" TENON_API void tenon_in_place_of_##letter##gemm_(                                         \
      const char *of_a, const char *of_b, const int *m, const int *n, const int *k, const void *alpha, \
      const void *a, const int *lda, const void *b, const int *ldb, const void *beta, void *c,         \
      const int *ldc) {                                                                                \
    tiled_gemm<Scalar>(of_a, of_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                      \
  }                                                                                                    \
  extern "C" TENON_API void tenon_in_place_of_##letter##trsm_(                                         \
      const char *side, const char *triangle, const char *of_a, const char *diagonal, const int *m,    \
      const int *n, const void *alpha, const void *a, const int *lda, void *b, const int *ldb) {       \
    tiled_trsm<Scalar>(side, triangle, of_a, diagonal, m, n, alpha, a, lda, b, ldb);                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

TENON_STAND_INS(d, double)
TENON_STAND_INS(z, kit::Complex<double>)

}  // namespace tenon::suitesparse
