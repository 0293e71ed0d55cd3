#include "plugins/direct/suitesparse/lapack.hpp"

#include "kit/abi/libraries.hpp"
#include "plugins/direct/suitesparse/blas.hpp"
#include "plugins/direct/suitesparse/host_memory.hpp"
#include "plugins/direct/suitesparse/one_thread.hpp"

// LAPACK has no header that all its builds share. Fortran takes the length of a string last.
extern "C" {
using Getrs = void(const char *operation, const int *n, const int *count, const void *a, const int *lda,
                   const int *pivots, void *b, const int *ldb, int *info, std::size_t operation_length);
Getrs dgetrs_, zgetrs_;
tenon::kit::Idamax idamax_;
}

// A BLAS with 64-bit integers may have been installed under the name of the usual one.
void tenon::kit::check_libraries() {
  if (!has_wide_integers(idamax_)) return;
  throw Error(TENON_UNAVAILABLE,
              "the BLAS that the loader found for it has 64-bit integers, and it needs 32-bit ones; check "
              "LD_LIBRARY_PATH");
}

namespace tenon::suitesparse {

void make_blas_map_its_buffer() {
  double element = 1;
  int pivot_row = 0;
  const OneThread one_thread;
  Blas<double>::lu({&element, 1, 1, 1}, &pivot_row);
}

template <class Scalar>
kit::Buffer<Scalar> Lapack<Scalar>::allocate(double bytes) {
  require_memory(backend_, "dense LU", bytes);
  return {backend_, kit::Count{n_} * n_};
}

template <class Scalar>
kit::FirstIndex Lapack<Scalar>::factor(Scalar *elements) {
  const OneThread one_thread;
  const int zero_pivot = Blas<Scalar>::lu({elements, n_, n_, n_}, pivot_rows_.data());
  return kit::FirstIndex::where(zero_pivot >= 0, zero_pivot);
}

template <class Scalar>
void Lapack<Scalar>::solve(const Scalar *elements, bool adjoint, kit::Index count, Scalar *x) {
  Getrs *const getrs = kit::is_complex<Scalar> ? zgetrs_ : dgetrs_;
  int bad_argument = 0;
  const OneThread one_thread;
  getrs(adjoint ? "C" : "N", &n_, &count, elements, &n_, pivot_rows_.data(), x, &n_, &bad_argument, 1);
}

template class Lapack<double>;
template class Lapack<kit::Complex<double>>;

}  // namespace tenon::suitesparse
