// Registers the method `qr` for a GPU, and the `direct` that serves there without cuDSS.
#include "plugins/direct/common/preconditioner.hpp"
#include "plugins/direct/common/qr/method.hpp"
#include "plugins/direct/cusolver/cusolver.hpp"

namespace tenon::qr {
namespace {

using direct::Kind;

template <class Scalar>
class QrFactors final : public direct::Factors<Scalar> {
 public:
  QrFactors(kit::Backend &backend, const kit::Csr<Scalar> &a, const std::shared_ptr<const Permuted> &permuted)
      : qr_(backend, a, permuted), n_(a.rows), entries_(permuted->factor_entries) {}

  direct::Flaws factor() override { return {.bad_pivot = qr_.factor(default_rank_tolerance(n_, n_))}; }
  direct::FactorFacts facts() const override {
    return {qr_.ordering(), static_cast<double>(entries_), static_cast<double>(qr_.bytes())};
  }
  void solve(Index count, Scalar *b, Scalar *x) override {
    for (kit::Count k = 0; k < count; ++k) qr_.solve(b + k * n_, x + k * n_);
  }
  bool has_adjoint() override { return false; }
  void release() override {}

 private:
  CusolverQr<Scalar> qr_;
  Index n_;
  kit::Count entries_;
};

template <class Scalar>
class Library {
 public:
  Library(kit::Backend &backend, const kit::Csr<Scalar> &a) : backend_(backend), a_(a) {}

  static bool has(Kind kind) { return kind == Kind::dense; }

  static std::span<const Kind> kinds() {
    static constexpr std::array all{Kind::dense, Kind::qr};
    return all;
  }

  /// Dense kernels are so much quicker that they win unless nearly all of the factor would be zeros.
  bool is_worth_trying(Kind) {
    if (dense_ || direct::is_for_dense_lu(a_.rows, a_.entries)) return true;
    const double elements = static_cast<double>(a_.rows) * a_.rows;
    return elements * sizeof(Scalar) <= direct::GpuMemory::now().total / 4 &&
           elements <= 32 * static_cast<double>(permuted()->factor_entries);
  }

  direct::Factors<Scalar> &factors(Kind kind) {
    if (kind == Kind::dense) return dense_ ? *dense_ : dense_.emplace(backend_, a_);
    return qr_ ? *qr_ : qr_.emplace(backend_, unless_too_full(backend_, a_, "row"), permuted());
  }

  kit::Count analyses() const { return qr_ ? 1 : 0; }

 private:
  const std::shared_ptr<const Permuted> &permuted() {
    if (!permuted_) permuted_ = std::make_shared<Permuted>(backend_, a_, direct::ordering_of(backend_));
    return permuted_;
  }

  kit::Backend &backend_;
  kit::Csr<Scalar> a_;
  std::shared_ptr<const Permuted> permuted_;
  std::optional<direct::CusolverLu<Scalar>> dense_;
  std::optional<QrFactors<Scalar>> qr_;
};

template <class Scalar>
using Method = Qr<Scalar, CusolverQr>;
template <class Scalar>
using Direct = direct::Direct<Scalar, Library>;
template <class Scalar>
using Preconditioner = direct::Preconditioner<Scalar, Library>;

const kit::Registration<Method> qr(description("Sparse QR by cuSOLVER, for systems of any shape and rank.",
                                               0));
const kit::Registration<Direct> direct_method(direct::direct_description(
    "Dense LU or sparse QR by cuSOLVER, for square systems, unless cuDSS is there.", 0));
const kit::Registration<Preconditioner> preconditioner(direct::preconditioner_description(0));

}  // namespace
}  // namespace tenon::qr
