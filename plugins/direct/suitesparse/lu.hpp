// UMFPACK computes a multifrontal LU with threshold pivoting (Davis, ACM Trans. Math. Softw. 30, 2004):
//
//   find a fill-reducing column order Q                          the constructor
//   PAQ = LU, with pivots that favour sparsity                   factor_once()
//   if a trial solve has a large backward error:                 is_stable()
//     factor again with partial pivoting
//   x = QU⁻¹L⁻¹Pb                                                solve()
#pragma once

#include <umfpack.h>

#include <array>
#include <memory>

#include "kit/backend/backend.hpp"
#include "plugins/direct/common/room.hpp"
#include "plugins/direct/suitesparse/by_column.hpp"

namespace tenon::suitesparse {

template <class Scalar>
class Lu final : public direct::Factors<Scalar> {
 public:
  /// The analysis reads the values too, because UMFPACK's ordering depends on whether the diagonal is
  /// nonzero.
  Lu(kit::Backend &backend, ByColumn<Scalar> &a, Ordering ordering);

  Flaws factor() override;
  FactorFacts facts() const override { return facts_; }
  void solve(Index count, Scalar *b, Scalar *x) override { substitute(UMFPACK_A, count, b, x); }
  void solve_adjoint(Index count, Scalar *b, Scalar *x) override { substitute(UMFPACK_At, count, b, x); }
  void release() override;

 private:
  using Object = std::unique_ptr<void, void (*)(void *)>;
  using Info = std::array<double, UMFPACK_INFO>;

  double bytes_expected(const Info &analysis);
  bool factor_once();
  void substitute(int system, Index count, Scalar *b, Scalar *x);
  bool is_stable();
  Index zero_pivot_column() const;

  kit::Backend &backend_;
  ByColumn<Scalar> &a_;
  Index n_;
  std::array<double, UMFPACK_CONTROL> control_{};
  Object symbolic_, numeric_;
  direct::CountedMemory counted_{backend_};
  FactorFacts facts_;
  std::vector<Long> index_work_;
  std::vector<double> work_;
  std::vector<Scalar> probe_b_, probe_x_;
};

}  // namespace tenon::suitesparse
