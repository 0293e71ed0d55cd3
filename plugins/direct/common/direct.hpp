// The method `direct` chooses among a library's factorisations, and explains their failures. Davis describes
// them in Direct Methods for Sparse Linear Systems (SIAM, 2006).
//
//   Â = RAC, with diagonal R and C                             Equilibration
//   for each factorisation that suits Â, such as LLᴴ or LU:    choose_and_factor()
//     order and factor Â                                       Factors::factor()
//     stop if no pivot is bad and the growth is small
//   x = CÂ⁻¹Rb, by substitution                                substitute()
//
// A Library is constructed from (Backend &, the scaled Csr), and has these members:
//
//   static bool has(Kind)              is false for a kind that it lacks; naming that one means auto
//   std::span<const Kind> kinds()      lists the kinds to try, in order; the last takes any matrix
//   bool is_worth_trying(Kind)
//   Factors &factors(Kind)             may use the present values in its analysis
//   Count analyses()                   counts the symbolic analyses so far
#pragma once

#include "plugins/direct/common/character.hpp"
#include "plugins/direct/common/equilibration.hpp"
#include "plugins/direct/common/factors.hpp"

namespace tenon::direct {

template <class Scalar, template <class> class Library>
class Direct {
  using Wide = kit::WideOf<Scalar>;
  using Index = kit::Index;
  using Count = kit::Count;
  using Error = kit::Error;

 public:
  Direct(const kit::Host &host, const tenon_matrix &matrix, tenon_role role = TENON_ROLE_METHOD)
      : backend_(host),
        role_(role),
        a_(kit::Csr<Scalar>::of(matrix)),
        named_(named_kind(host)),
        scaled_(backend_, a_),
        library_(backend_, scaled_.csr()),
        b_(host, a_.rows),
        x_(host, a_.rows) {
    if (named_ && !Library<Wide>::has(*named_)) named_.reset();
  }

  void analyse_values() {
    const std::size_t first = equilibrate();
    factors_of(named_ ? *named_ : library_.kinds()[next_to_try(first)]).analyse();
    backend_.report("symbolic_analyses", library_.analyses());
  }

  void setup() {
    report_inertia(std::nullopt);
    backend_.report("indefinite_row", Count{-1});
    const std::size_t first = equilibrate();
    worked_ = 0;
    const Kind kind = named_ ? factor_as_named(*named_) : choose_and_factor(first);

    const FactorFacts facts = active_->facts();
    backend_.report("factorisation", name_of(kind));
    backend_.report("ordering", name_of(facts.ordering));
    backend_.report("factor_entries", static_cast<Count>(facts.entries));
    backend_.report("factor_bytes", static_cast<Count>(facts.bytes));
    if (facts.flops > 0) backend_.report("flops", facts.flops);
    backend_.report("symbolic_analyses", library_.analyses());
    backend_.report("rejected_factors", rejected_);
    if (kind <= Kind::ldlt) report_inertia(active_->inertia());
  }

  /// Rounding seldom leaves a singular matrix an exactly zero pivot, but it makes the solution for nearly any
  /// b blow up.
  void probe() {
    fill_with_probe(backend_, b_.data(), a_.rows);
    active_->solve(1, b_.data(), x_.data());
    refuse_blow_up(1);
  }

  void transpose(tenon_operation operation) {
    if (operation != TENON_NO_TRANSPOSE && !active_->has_adjoint())
      throw Error(TENON_UNSUPPORTED, "these factors do not serve the transpose");
    operation_ = operation;
  }

  void solve(tenon_solve_task &task) {
    solve_many(1, static_cast<const Scalar *>(task.b), static_cast<Scalar *>(task.x));
  }

  void solve_many(Index count, const Scalar *b, Scalar *x) {
    substitute(count, b, x);
    refuse_blow_up(count);
  }

  void substitute(Index count, const Scalar *b, Scalar *x) {
    const Index n = a_.rows;
    if (b_.size() < Count{count} * n) b_ = kit::Buffer<Wide>(backend_, Count{count} * n);
    if (x_.size() < Count{count} * n) x_ = kit::Buffer<Wide>(backend_, Count{count} * n);
    if (operation_ == TENON_NO_TRANSPOSE) {
      for (Count k = 0; k < count; ++k) scaled_.scale_right_hand_side(b + k * n, b_.data() + k * n);
      active_->solve(count, b_.data(), x_.data());
      for (Count k = 0; k < count; ++k) scaled_.unscale_solution(x_.data() + k * n, x + k * n);
    } else {
      const bool conjugates = operation_ == TENON_TRANSPOSE;
      for (Count k = 0; k < count; ++k) scaled_.scale_for_adjoint(b + k * n, conjugates, b_.data() + k * n);
      active_->solve_adjoint(count, b_.data(), x_.data());
      for (Count k = 0; k < count; ++k)
        scaled_.unscale_from_adjoint(x_.data() + k * n, conjugates, x + k * n);
    }
  }

  FactorFacts facts() const { return active_ ? active_->facts() : FactorFacts{}; }

 private:
  /// Iterative refinement can still make up for this growth.
  static constexpr double tolerable_growth = 1e12;
  /// A solution that is larger than b by the inverse of this is mostly rounding errors.
  static constexpr double blow_up_tolerance = 1e3 * kit::epsilon<double>;

  /// Scales the present values, and returns where the search among the library's kinds is to start. A kind
  /// that failed last time would fail again, so that is the one that worked. The search starts afresh if none
  /// did, or if the symmetry or the signs on the diagonal have changed.
  std::size_t equilibrate() {
    const Character before = std::exchange(character_, character_of(backend_, a_));
    const bool is_symmetric = suits(Kind::ldlt) || named_ == Kind::cholesky || named_ == Kind::ldlt;
    awaits_balance_ = is_symmetric;
    if (is_symmetric) {
      scaled_.update_symmetrically(is_negated() ? -1 : 1);
    } else {
      scaled_.update(Scaling::rows_and_columns);
    }
    if (!character_.is_like(before)) worked_ = 0;
    return worked_;
  }

  /// Cholesky is spared the passes that balance the sums, since the diagonal settles a definite matrix's
  /// scaling.
  Factors<Wide> &factors_of(Kind kind) {
    if (kind != Kind::cholesky && std::exchange(awaits_balance_, false)) scaled_.balance_sums();
    return library_.factors(kind);
  }

  bool is_negated() const { return character_.negative.index < character_.positive.index; }

  /// Each count is -1 if the factors do not show it.
  void report_inertia(std::optional<Inertia> known) {
    const Inertia scaled = known.value_or(Inertia{-1, -1});
    const Count positive = known ? a_.rows - scaled.negative - scaled.zero : -1;
    backend_.report("positive_eigenvalues", is_negated() ? scaled.negative : positive);
    backend_.report("negative_eigenvalues", is_negated() ? positive : scaled.negative);
    backend_.report("zero_eigenvalues", scaled.zero);
  }

  void refuse_blow_up(Index count) {
    const Index n = a_.rows;
    kit::FirstIndex blown_up;
    for (Count k = 0; k < count; ++k) {
      const double size_of_b = max_norm(backend_, b_.data() + k * n, n);
      blown_up = blown_up + blown_up_at(backend_, x_.data() + k * n, n, size_of_b, blow_up_tolerance);
    }
    if (blown_up.found()) throw singular(blown_up);
  }

  Count number_of(kit::FirstIndex line) const { return line.index + a_.first_index; }

  Error singular(kit::FirstIndex column) const {
    return Error(TENON_SINGULAR, "the matrix is singular, or nearly so: column ", number_of(column),
                 " depends on the others; declare its null space, or use method: qr");
  }

  bool suits(Kind kind) const {
    if (kind == Kind::cholesky) return character_.may_be_definite();
    return kind != Kind::ldlt || !character_.unsymmetric.found();
  }

  std::size_t next_to_try(std::size_t place) {
    const std::span<const Kind> kinds = library_.kinds();
    while (place + 1 < kinds.size() && !(suits(kinds[place]) && library_.is_worth_trying(kinds[place])))
      ++place;
    return place;
  }

  Kind choose_and_factor(std::size_t first) {
    const std::span<const Kind> kinds = library_.kinds();
    for (std::size_t place = next_to_try(first);; place = next_to_try(place + 1)) {
      const Kind kind = kinds[place];
      const Flaws flaws = factor(kind);
      const bool settles = flaws.bad_pivot.found() ? flaws.has_searched : flaws.growth <= harmless_growth;
      if (settles || place + 1 == kinds.size()) {
        refuse_unless_usable(kind, flaws);
        worked_ = place;
        return kind;
      }
      ++rejected_;
    }
  }

  Kind factor_as_named(Kind kind) {
    if (kind <= Kind::ldlt && character_.unsymmetric.found()) {
      throw Error(TENON_UNSUPPORTED, "the matrix is not ",
                  kit::is_complex<Scalar> ? "Hermitian" : "symmetric", ": row ",
                  number_of(character_.unsymmetric), " differs from its column; use factorisation: lu");
    }
    refuse_unless_usable(kind, factor(kind));
    return kind;
  }

  /// Frees the factors of any other kind first, so that only one set takes memory at a time.
  Flaws factor(Kind kind) {
    if (active_ && active_kind_ != kind) std::exchange(active_, nullptr)->release();
    active_ = &factors_of(kind);
    active_kind_ = kind;
    const Flaws flaws = active_->factor();
    if (!flaws.bad_pivot.found()) return flaws;
    if (kind == Kind::cholesky) backend_.report("indefinite_row", number_of(flaws.bad_pivot));
    if (kind == Kind::ldlt && flaws.has_searched) report_inertia(active_->inertia());
    return flaws;
  }

  void refuse_unless_usable(Kind kind, const Flaws &flaws) const {
    if (flaws.is_mended && role_ == TENON_ROLE_PRECONDITIONER) return;
    const char *const advice = kind == Kind::ldlt    ? ", and this LDL' does not pivot; use factorisation: lu"
                               : kind == Kind::dense ? "; use factorisation: lu, or method: qr"
                                                     : "; use method: qr";
    if (flaws.bad_pivot.found()) {
      if (kind > Kind::ldlt || flaws.has_searched) throw singular(flaws.bad_pivot);
      const Count row = number_of(flaws.bad_pivot);
      if (kind == Kind::ldlt) throw Error(TENON_ZERO_PIVOT, "the pivot in row ", row, " is zero", advice);
      throw Error(TENON_ZERO_PIVOT, "the matrix is not definite: the pivot in row ", row,
                  " is zero or has the wrong sign; use factorisation: auto");
    }
    if (flaws.growth <= tolerable_growth) return;
    if (flaws.growth == HUGE_VAL && !flaws.grown.found())
      throw Error(TENON_ZERO_PIVOT, "a pivot is zero or tiny", advice);
    throw Error(TENON_ZERO_PIVOT,
                flaws.grown.found() ? kit::text("a tiny pivot makes row ", number_of(flaws.grown))
                                    : "the pivots let the factor",
                " grow ", flaws.growth, " times", advice);
  }

  kit::Backend backend_;
  tenon_role role_;
  kit::Csr<Scalar> a_;
  std::optional<Kind> named_;
  Equilibration<Scalar> scaled_;
  Library<Wide> library_;
  kit::Buffer<Wide> b_, x_;
  Factors<Wide> *active_ = nullptr;
  Kind active_kind_{};
  tenon_operation operation_ = TENON_NO_TRANSPOSE;
  Character character_;
  bool awaits_balance_ = false;
  std::size_t worked_ = 0;  // It indexes the library's kinds().
  Count rejected_ = 0;
};

constexpr kit::Description direct_description(const char *help, unsigned more_flags) {
  return {"direct", TENON_ROLE_METHOD, more_flags | TENON_DIRECT | TENON_TRANSPOSES, help, direct_options};
}

}  // namespace tenon::direct
