// The method `direct` on the CPU chooses among Cholesky, LDLᴴ, dense LU and sparse LU.
#include "plugins/direct/common/dense_lu.hpp"
#include "plugins/direct/common/preconditioner.hpp"
#include "plugins/direct/suitesparse/indefinite.hpp"
#include "plugins/direct/suitesparse/lapack.hpp"
#include "plugins/direct/suitesparse/lu.hpp"
#include "plugins/direct/suitesparse/supernodal.hpp"

namespace tenon::suitesparse {
namespace {

using direct::Kind;

template <class Scalar>
class Library {
 public:
  Library(kit::Backend &backend, const kit::Csr<Scalar> &a)
      : backend_(backend), a_(a), ordering_(direct::ordering_of(backend)) {}

  static bool has(Kind) { return true; }

  static std::span<const Kind> kinds() {
    static constexpr std::array all{Kind::cholesky, Kind::ldlt, Kind::dense, Kind::lu};
    return all;
  }

  bool is_worth_trying(Kind kind) {
    if (kind == Kind::dense) return is_nearly_full();
    return kind != Kind::ldlt || has_mumps || is_very_sparse(order());
  }

  direct::Factors<Scalar> &factors(Kind kind) {
    if (kind == Kind::cholesky) return cholesky();
    if (kind == Kind::ldlt)
      return ldlt_ ? *ldlt_
                   : ldlt_.emplace(backend_, a_, order(), [this]() -> auto & { return by_column(); });
    if (kind == Kind::dense) return dense_ ? *dense_ : dense_.emplace(backend_, a_);
    return lu_ ? *lu_ : lu_.emplace(backend_, by_column(), ordering());
  }

  Count analyses() const { return Count{order_.has_value()} + lu_.has_value(); }

 private:
  bool is_nearly_full() const { return direct::is_nearly_full(a_.rows, a_.entries); }
  /// A matrix that is nearly full has no separators, and looking for them takes longer than factoring it.
  Ordering ordering() const {
    return ordering_ == Ordering::automatic && is_nearly_full() ? Ordering::amd : ordering_;
  }
  const Order &order() { return order_ ? *order_ : order_.emplace(backend_, a_, ordering()); }

  direct::Factors<Scalar> &cholesky() {
    if (cholesky_) return *cholesky_;
    if (order().of_nodes().is_super)
      return *(cholesky_ = std::make_unique<Supernodal<Scalar>>(backend_, a_, order()));
    return *(cholesky_ = std::make_unique<Simplicial<Scalar>>(backend_, by_column(),
                                                              Simplicial<Scalar>::Form::definite, order()));
  }

  ByColumn<Scalar> &by_column() { return by_column_ ? *by_column_ : by_column_.emplace(backend_, a_); }

  kit::Backend &backend_;
  kit::Csr<Scalar> a_;
  Ordering ordering_;
  std::optional<ByColumn<Scalar>> by_column_;
  std::optional<Order> order_;
  std::unique_ptr<direct::Factors<Scalar>> cholesky_;
  std::optional<Indefinite<Scalar>> ldlt_;
  std::optional<direct::DenseLu<Scalar, Lapack<Scalar>>> dense_;
  std::optional<Lu<Scalar>> lu_;
};

// This alias must not have the name of the one in qr.cpp, or GCC would link the two registrations as one,
// despite the unnamed namespace.
template <class Scalar>
using Direct = direct::Direct<Scalar, Library>;
template <class Scalar>
using Preconditioner = direct::Preconditioner<Scalar, Library>;

const kit::Registration<Direct> registration(direct::direct_description(
    "Cholesky, LDL' or LU by SuiteSparse, MUMPS and LAPACK, for square systems.", TENON_REPEATABLE));
const kit::Registration<Preconditioner> preconditioner(direct::preconditioner_description(TENON_REPEATABLE));

}  // namespace
}  // namespace tenon::suitesparse
