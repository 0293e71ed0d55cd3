#include "suitesparse/dense_lu.hpp"

#include "suitesparse/host_memory.hpp"
#include "suitesparse/one_thread.hpp"

// LAPACK has no header that all its builds share. Fortran takes the length of a string last.
extern "C" {
using Getrf = void(const int *m, const int *n, void *a, const int *lda, int *pivots, int *info);
using Getrs = void(const char *operation, const int *n, const int *count, const void *a, const int *lda,
                   const int *pivots, void *b, const int *ldb, int *info, std::size_t operation_length);
Getrf dgetrf_, zgetrf_;
Getrs dgetrs_, zgetrs_;
}

namespace tenon::suitesparse {

template <class Scalar>
DenseLu<Scalar>::DenseLu(kit::Backend &backend, const kit::Csr<Scalar> &a)
    : backend_(backend), a_(a), pivot_rows_(backend, a.rows) {}

template <class Scalar>
FactorFacts DenseLu<Scalar>::facts() const {
  const double n = a_.rows;
  return {.ordering = Ordering::natural,
          .entries = n * n,
          .bytes = n * n * sizeof(Scalar),
          .flops = (kit::is_complex<Scalar> ? 8 : 2) * n * n * n / 3};
}

template <class Scalar>
kit::FirstIndex DenseLu<Scalar>::factor() {
  const Count n = a_.rows;
  if (elements_.size() == 0) {
    require_memory("dense LU", facts().bytes);
    elements_ = kit::Buffer<Scalar>(backend_, n * n);
  }
  Scalar *const elements = elements_.data();
  kit::fill(backend_, elements, n * n, Scalar{});
  backend_.for_each(a_.rows, [=, a = a_](Index row) {
    for (Index k = a.row_start[row]; k < a.row_start[row + 1]; ++k)
      elements[n * a.columns[k] + row] = a.values[k];
  });

  Getrf *const getrf = kit::is_complex<Scalar> ? zgetrf_ : dgetrf_;
  int zero_pivot = 0;  // counted from 1
  const OneThread one_thread;
  getrf(&a_.rows, &a_.rows, elements, &a_.rows, pivot_rows_.data(), &zero_pivot);
  return kit::FirstIndex::where(zero_pivot > 0, zero_pivot - 1);
}

template <class Scalar>
double DenseLu<Scalar>::growth() {
  using Largest = kit::Largest<double>;
  const auto in_column = [n = Count{a_.rows}, elements = elements_.data()](Index column) {
    double largest = 0;
    for (Index row = 0; row <= column; ++row) {
      const double size = kit::magnitude(elements[n * column + row]);
      largest = std::max(largest, std::isnan(size) ? HUGE_VAL : size);
    }
    return Largest{largest};
  };
  return backend_.total<Largest>(a_.rows, in_column).value;
}

template <class Scalar>
void DenseLu<Scalar>::solve(Index count, Scalar *b, Scalar *x) {
  std::copy_n(b, Count{count} * a_.rows, x);
  Getrs *const getrs = kit::is_complex<Scalar> ? zgetrs_ : dgetrs_;
  int bad_argument = 0;
  const OneThread one_thread;
  getrs("N", &a_.rows, &count, elements_.data(), &a_.rows, pivot_rows_.data(), x, &a_.rows, &bad_argument, 1);
}

template class DenseLu<double>;
template class DenseLu<kit::Complex<double>>;

}  // namespace tenon::suitesparse
