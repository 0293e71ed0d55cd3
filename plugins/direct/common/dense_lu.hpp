// Dense LU factors PA = LU by Gaussian elimination with partial pivoting (Golub and Van Loan, Matrix
// Computations, chapter 3):
//
//   copy A into an n by n array        spread()
//   PA = LU                            Lapack::factor()
//   growth = max|uᵢⱼ|                  largest_in_u()
//   x = U⁻¹L⁻¹Pb                       Lapack::solve()
//
// A Lapack is constructed from (Backend &, rows), and has these members:
//
//   Buffer<Scalar> allocate(double bytes)     allocates the array, or throws if it would not fit
//   FirstIndex factor(Scalar *elements)       returns the column of a zero pivot, if there is one
//   void solve(const Scalar *elements, bool adjoint, Index count, Scalar *x)
#pragma once

#include "plugins/direct/common/factors.hpp"
#include "plugins/direct/common/vectors.hpp"

namespace tenon::direct {

template <class Scalar, class Lapack>
class DenseLu final : public Factors<Scalar> {
  using Index = kit::Index;
  using Count = kit::Count;

 public:
  DenseLu(kit::Backend &backend, const kit::Csr<Scalar> &a)
      : backend_(backend), a_(a), lapack_(backend, a.rows) {}

  Flaws factor() override {
    if (elements_.size() == 0) elements_ = lapack_.allocate(facts().bytes);
    spread();
    return {.bad_pivot = lapack_.factor(elements_.data()), .growth = largest_in_u(), .has_searched = true};
  }

  FactorFacts facts() const override {
    const double n = a_.rows;
    return {.ordering = Ordering::natural,
            .entries = n * n,
            .bytes = n * n * sizeof(Scalar),
            .flops = (kit::is_complex<Scalar> ? 8 : 2) * n * n * n / 3};
  }

  void solve(Index count, Scalar *b, Scalar *x) override {
    backend_.copy(x, b, Count{count} * a_.rows);
    lapack_.solve(elements_.data(), false, count, x);
  }

  void solve_adjoint(Index count, Scalar *b, Scalar *x) override {
    backend_.copy(x, b, Count{count} * a_.rows);
    lapack_.solve(elements_.data(), true, count, x);
  }

  void release() override { elements_ = {}; }

  void spread() {
    const Count n = a_.rows;
    Scalar *const elements = elements_.data();
    const auto clear_column = [=] TENON_KERNEL(Index worker) {
      for (Count row = kit::lane(); row < n; row += kit::team_size)
        elements[n * (worker / kit::team_size) + row] = Scalar{};
    };
    backend_.for_each(n * kit::team_size, clear_column);
    backend_.for_each(n, [=, a = a_] TENON_KERNEL(Index row) {
      for (Index k = a.row_start[row]; k < a.row_start[row + 1]; ++k)
        elements[n * a.columns[k] + row] = a.values[k];
    });
  }

  /// Returns max|uᵢⱼ|. Partial pivoting lets it double with each column, though that is rare.
  double largest_in_u() {
    using Largest = kit::Largest<double>;
    const Count n = a_.rows;
    const auto in_column = [n, elements = elements_.data()] TENON_KERNEL(Index worker) {
      const Index column = worker / kit::team_size;
      Largest largest;
      for (Index row = kit::lane(); row <= column; row += kit::team_size)
        largest = largest + Largest{size_of(elements[n * column + row])};
      return largest;
    };
    return backend_.total<Largest>(n * kit::team_size, in_column).value;
  }

 private:
  kit::Backend &backend_;
  kit::Csr<Scalar> a_;
  Lapack lapack_;
  kit::Buffer<Scalar> elements_;  // The array is stored by columns.
};

}  // namespace tenon::direct
