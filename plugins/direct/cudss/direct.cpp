// The method `direct` on a GPU uses cuDSS, or cuSOLVER's dense LU where that is quicker or safer.
#include "plugins/direct/common/cuda/cusolver.hpp"
#include "plugins/direct/common/preconditioner.hpp"
#include "plugins/direct/cudss/static_factors.hpp"

namespace tenon::cudss {
namespace {

template <class Scalar>
class Library {
 public:
  Library(kit::Backend &backend, const kit::Csr<Scalar> &a)
      : backend_(backend),
        a_(a),
        cholesky_(backend, a, Kind::cholesky),
        ldlt_(backend, a, Kind::ldlt),
        lu_(backend, a, Kind::lu) {}

  static bool has(Kind) { return true; }

  std::span<const Kind> kinds() const {
    static constexpr std::array dense_first{Kind::dense, Kind::lu};
    static constexpr std::array sparse_first{Kind::cholesky, Kind::ldlt, Kind::lu, Kind::dense};
    if (direct::is_for_dense_lu(a_.rows, a_.entries)) return dense_first;
    constexpr Index most_dense_rows = 8192;  // Dense LU is the last resort, since it pivots freely.
    return std::span(sparse_first).first(a_.rows <= most_dense_rows ? 4 : 3);
  }

  static bool is_worth_trying(Kind) { return true; }

  direct::Factors<Scalar> &factors(Kind kind) {
    if (kind == Kind::dense) return dense_ ? *dense_ : dense_.emplace(backend_, a_);
    return kind == Kind::cholesky ? cholesky_ : kind == Kind::ldlt ? ldlt_ : lu_;
  }

  Count analyses() const { return cholesky_.analyses() + ldlt_.analyses() + lu_.analyses(); }

 private:
  kit::Backend &backend_;
  kit::Csr<Scalar> a_;
  StaticFactors<Scalar> cholesky_, ldlt_, lu_;
  std::optional<direct::CusolverLu<Scalar>> dense_;
};

template <class Scalar>
using Method = direct::Direct<Scalar, Library>;
template <class Scalar>
using Preconditioner = direct::Preconditioner<Scalar, Library>;

const kit::Registration<Method> registration(direct::direct_description(
    "Cholesky, LDL' or LU by cuDSS and dense cuSOLVER, for square systems.", TENON_REPEATABLE_ON_REQUEST));
const kit::Registration<Preconditioner> preconditioner(
    direct::preconditioner_description(TENON_REPEATABLE_ON_REQUEST));

}  // namespace
}  // namespace tenon::cudss
