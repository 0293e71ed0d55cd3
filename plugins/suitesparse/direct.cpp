// The method `direct`: the choice among Cholesky, LDLᴴ, and dense and sparse LU, and what each failure means.
#include <optional>

#include "factoring/equilibration.hpp"
#include "suitesparse/character.hpp"
#include "suitesparse/cholesky.hpp"
#include "suitesparse/dense_lu.hpp"
#include "suitesparse/lu.hpp"

namespace tenon::suitesparse {
namespace {

using kit::Error;
using kit::FirstIndex;

enum class Kind { cholesky, ldlt, dense, lu };  // in the order in which they are tried
constexpr std::array kind_names{"cholesky", "ldlt", "dense", "lu"};

/// LDLᴴ does not use the BLAS, so LU overtakes it at about this many operations for each entry of L.
constexpr double most_flops_per_entry = 200;
/// The element growth that leaves nothing to refine, and that which refinement can still make up for.
constexpr double harmless_growth = 1e4, tolerable_growth = 1e12;
/// A solution that is larger than b by the inverse of this is mostly rounding errors.
constexpr double blow_up_tolerance = 1e3 * kit::epsilon<double>;

std::optional<Kind> named_kind(const kit::Host &host) {
  for (std::size_t k = 0; k < kind_names.size(); ++k) {
    if (host.option_is("factorisation", kind_names[k])) return static_cast<Kind>(k);
  }
  return std::nullopt;
}

/// Its factors would fill whatever the order. The smallest matrices are all so, and gain nothing by it.
bool is_nearly_full(Index rows, Index entries) { return rows > 16 && entries >= Count{rows} * rows / 4; }

/// A matrix that is nearly full has no separators, and looking for them takes longer than factoring it.
Ordering ordering_for(const kit::Host &host, const tenon_matrix &matrix) {
  const Ordering named = factoring::ordering_of(host);
  return named == Ordering::automatic && is_nearly_full(matrix.rows, matrix.entries) ? Ordering::amd : named;
}

template <class Scalar>
class Direct {
  using Wide = kit::WideOf<Scalar>;
  using Form = typename Cholesky<Wide>::Form;

 public:
  Direct(const kit::Host &host, const tenon_matrix &matrix)
      : backend_(host),
        a_(kit::Csr<Scalar>::of(matrix)),
        named_(named_kind(host)),
        ordering_(ordering_for(host, matrix)),
        scaled_(backend_, a_),
        b_(host, a_.rows),
        x_(host, a_.rows) {}

  void setup() {
    const Character before = character_;
    if (!named_ || *named_ <= Kind::ldlt) character_ = character_of(backend_, a_);
    // What failed last time would fail again, unless the values are of another kind or nothing worked.
    const Kind last = std::exchange(worked_, Kind::cholesky);
    if (named_) {
      factor_as_named(*named_);
    } else {
      choose_and_factor(character_.is_like(before) ? last : Kind::cholesky);
    }
    const FactorFacts facts = active_->facts();
    backend_.report("factorisation", kind_names[static_cast<std::size_t>(worked_)]);
    backend_.report("ordering", factoring::name_of(facts.ordering));
    backend_.report("factor_entries", static_cast<Count>(facts.entries));
    backend_.report("factor_bytes", static_cast<Count>(facts.bytes));
    backend_.report("flops", facts.flops);
    backend_.report("symbolic_analyses", Count{cholesky_.has_value()} + ldlt_.has_value() + lu_.has_value());
    backend_.report("rejected_factors", rejected_);
  }

  void solve(tenon_solve_task &task) {
    solve_many(1, static_cast<const Scalar *>(task.b), static_cast<Scalar *>(task.x));
  }

  void solve_many(Index count, const Scalar *b, Scalar *x) {
    const Index n = a_.rows;
    if (b_.size() < Count{count} * n) b_ = kit::Buffer<Wide>(backend_, Count{count} * n);
    if (x_.size() < Count{count} * n) x_ = kit::Buffer<Wide>(backend_, Count{count} * n);
    for (Count k = 0; k < count; ++k) scaled_.scale_right_hand_side(b + k * n, b_.data() + k * n);
    active_->solve(count, b_.data(), x_.data());
    FirstIndex blown_up;
    for (Count k = 0; k < count; ++k) {
      const double size_of_b = factoring::max_norm(backend_, b_.data() + k * n, n);
      blown_up =
          blown_up + factoring::blown_up_at(backend_, x_.data() + k * n, n, size_of_b, blow_up_tolerance);
      scaled_.unscale_solution(x_.data() + k * n, x + k * n);
    }
    if (blown_up.found()) throw singular(" to working precision", blown_up);
  }

 private:
  Count number_of(FirstIndex line) const { return line.index + a_.first_index; }

  Error singular(const char *how, FirstIndex column) const {
    return Error(TENON_SINGULAR, "the matrix is singular", how, ": column ", number_of(column),
                 " depends on the others; declare its null space, or use method: qr");
  }

  void choose_and_factor(Kind first) {
    if (first <= Kind::ldlt && !character_.unsymmetric.found() && !character_.zero.found()) {
      scaled_.update_symmetrically();
      if (first == Kind::cholesky && character_.may_be_definite()) {
        if (!factor_by_cholesky().found()) return succeed(Kind::cholesky);
        ++rejected_;
      }
      // A factor that needs nested dissection is not cheap.
      Cholesky<Wide> &ldlt =
          analysed(ldlt_, Form::indefinite, ordering_ == Ordering::automatic ? Ordering::amd : ordering_);
      if (ldlt.facts().flops <= most_flops_per_entry * ldlt.facts().entries) {
        activate(ldlt);
        if (!ldlt.factor(1).found() && ldlt.growth().size <= harmless_growth) return succeed(Kind::ldlt);
        ++rejected_;
      }
    }
    if (first <= Kind::dense && is_nearly_full(a_.rows, a_.entries)) {
      if (factor_densely() <= harmless_growth) return succeed(Kind::dense);
      ++rejected_;
    }
    factor_by_lu();
  }

  void factor_as_named(Kind kind) {
    if (kind == Kind::lu) return factor_by_lu();
    if (kind == Kind::dense) return insist_on_dense();
    if (character_.unsymmetric.found()) {
      throw Error(TENON_UNSUPPORTED, "the matrix is not ",
                  kit::is_complex<Scalar> ? "Hermitian" : "symmetric", ": row ",
                  number_of(character_.unsymmetric), " differs from its column; use factorisation: lu");
    }
    scaled_.update_symmetrically();
    if (kind == Kind::ldlt) {
      insist_on_ldlt();
    } else if (const FirstIndex bad = factor_by_cholesky(); bad.found()) {
      throw Error(TENON_ZERO_PIVOT, "the matrix is not definite: the pivot in row ", number_of(bad),
                  " is zero or has the wrong sign; use factorisation: auto");
    }
    succeed(kind);
  }

  FirstIndex factor_by_cholesky() {
    Cholesky<Wide> &cholesky = analysed(cholesky_, Form::definite, ordering_);
    activate(cholesky);
    return cholesky.factor(character_.negative.index < character_.positive.index ? -1 : 1);
  }

  void insist_on_ldlt() {
    constexpr const char *advice = ", and LDL' does not pivot; use factorisation: lu";
    Cholesky<Wide> &ldlt = analysed(ldlt_, Form::indefinite, ordering_);
    activate(ldlt);
    if (const FirstIndex zero = ldlt.factor(1); zero.found())
      throw Error(TENON_ZERO_PIVOT, "the pivot in row ", number_of(zero), " is zero", advice);
    if (const auto growth = ldlt.growth(); growth.size > tolerable_growth)
      throw Error(TENON_ZERO_PIVOT, "a tiny pivot makes row ", number_of({growth.row}), " grow ", growth.size,
                  " times", advice);
  }

  /// Returns the element growth.
  double factor_densely() {
    scaled_.update(factoring::Scaling::rows_and_columns);
    DenseLu<Wide> &dense = dense_ ? *dense_ : dense_.emplace(backend_, scaled_.csr());
    activate(dense);
    if (const FirstIndex zero = dense.factor(); zero.found()) throw singular("", zero);
    return dense.growth();
  }

  void insist_on_dense() {
    if (const double growth = factor_densely(); growth > tolerable_growth)
      throw Error(TENON_ZERO_PIVOT, "partial pivoting lets the factor grow ", growth,
                  " times; use factorisation: lu, or method: qr");
    succeed(Kind::dense);
  }

  void factor_by_lu() {
    scaled_.update(factoring::Scaling::rows_and_columns);
    if (!lu_ && active_) active_->release();  // the analysis asks how much memory is left
    Lu<Wide> &lu = lu_ ? *lu_ : lu_.emplace(backend_, by_column(), ordering_);
    activate(lu);
    if (const FirstIndex zero = lu.factor(); zero.found()) throw singular("", zero);
    succeed(Kind::lu);
  }

  Cholesky<Wide> &analysed(std::optional<Cholesky<Wide>> &kept, Form form, Ordering ordering) {
    return kept ? *kept : kept.emplace(backend_, by_column(), form, ordering);
  }

  ByColumn<Wide> &by_column() {
    return by_column_ ? *by_column_ : by_column_.emplace(backend_, scaled_.csr());
  }

  /// Only one factorisation holds numbers at a time.
  void activate(Factors<Wide> &factors) {
    if (active_ && active_ != &factors) active_->release();
    active_ = &factors;
  }

  void succeed(Kind kind) { worked_ = kind; }

  kit::Backend backend_;
  kit::Csr<Scalar> a_;
  std::optional<Kind> named_;
  Ordering ordering_;
  factoring::Equilibration<Scalar> scaled_;
  std::optional<ByColumn<Wide>> by_column_;
  kit::Buffer<Wide> b_, x_;
  std::optional<Cholesky<Wide>> cholesky_, ldlt_;
  std::optional<DenseLu<Wide>> dense_;
  std::optional<Lu<Wide>> lu_;
  Factors<Wide> *active_ = nullptr;
  Character character_;
  Kind worked_ = Kind::cholesky;
  Count rejected_ = 0;
};

const kit::Registration<Direct> registration({
    .name = "direct",
    .role = TENON_ROLE_SOLVER,
    .flags = TENON_DIRECT | TENON_REPEATABLE,
    .help = "Cholesky, LDL' or LU by CHOLMOD, UMFPACK and LAPACK, for square systems.",
    .options = factoring::direct_options,
});

}  // namespace
}  // namespace tenon::suitesparse
