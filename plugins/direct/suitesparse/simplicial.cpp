#include "plugins/direct/suitesparse/simplicial.hpp"

#include "plugins/direct/suitesparse/host_memory.hpp"

namespace tenon::suitesparse {

template <class Scalar>
Simplicial<Scalar>::Simplicial(const kit::Host &host, ByColumn<Scalar> &a, Form form, const Order &order)
    : host_(host), a_(a), form_(form), row_growth_(form == Form::indefinite ? a.by_row().rows : 0) {
  workspace_->nmethods = 1;
  workspace_->method[0].ordering = CHOLMOD_GIVEN;
  workspace_->postorder = 0;
  workspace_->supernodal = CHOLMOD_SIMPLICIAL;
  workspace_->final_ll = form == Form::definite;
  workspace_->grow2 = 0;  // The factor needs no room for updates.
  const std::vector<Index> rows = order.rows();
  std::vector<Long> given(rows.begin(), rows.end());
  cholmod_sparse view = a.upper_triangle();
  factor_ = workspace_.own(cholmod_l_analyze_p(&view, given.data(), nullptr, 0, workspace_.get()),
                           cholmod_l_free_factor, "analyse the matrix");
  facts_ = {.ordering = order.facts().ordering,
            .entries = workspace_->lnz,
            .bytes = workspace_->lnz * (sizeof(Scalar) + sizeof(Long)),
            .flops = workspace_->fl};
}

template <class Scalar>
Simplicial<Scalar>::~Simplicial() {
  for (cholmod_dense **vectors : {&solution_, &permuted_, &scratch_})
    cholmod_l_free_dense(vectors, workspace_.get());
}

/// Adds up the factor and a permuted copy of the matrix.
template <class Scalar>
double Simplicial<Scalar>::bytes_needed() const {
  return facts_.bytes + static_cast<double>(a_.by_row().entries * (sizeof(Scalar) + sizeof(Long)));
}

template <class Scalar>
Flaws Simplicial<Scalar>::factor() {
  if (factor_->xtype == CHOLMOD_PATTERN) {
    const char *const name = form_ == Form::definite ? "Cholesky" : "LDL'";
    counted_.clear();
    require_memory(host_, name, bytes_needed());
    counted_.set(name, bytes_needed());
  }
  a_.update_as_hermitian();
  cholmod_sparse view = a_.upper_triangle();
  const bool ran = cholmod_l_factorize(&view, factor_.get(), workspace_.get()) != 0;
  workspace_.check(ran && workspace_->status >= CHOLMOD_OK, "factor");
  if (factor_->minor < factor_->n) return {.bad_pivot = {row_at(factor_->minor)}};
  return form_ == Form::indefinite ? growth() : Flaws{};
}

// |L||D||Lᴴ| bounds the backward error. It is semidefinite, so its largest element is on the diagonal.
template <class Scalar>
Flaws Simplicial<Scalar>::growth() {
  const auto *const start = static_cast<const Long *>(factor_->p),
                    *const length = static_cast<const Long *>(factor_->nz),
                    *const rows = static_cast<const Long *>(factor_->i);
  const auto *const values = static_cast<const Scalar *>(factor_->x);
  std::fill(row_growth_.begin(), row_growth_.end(), 0);
  Flaws largest;
  for (std::size_t j = 0; j < factor_->n; ++j) {
    const double pivot = kit::magnitude(values[start[j]]), size = row_growth_[j] + pivot;
    if (!std::isfinite(size)) return {.growth = HUGE_VAL, .grown = {row_at(j)}};
    if (size > largest.growth) largest = {.growth = size, .grown = {row_at(j)}};
    for (Long k = start[j] + 1; k < start[j] + length[j]; ++k)
      row_growth_[rows[k]] += pivot * kit::squared_magnitude(values[k]);
  }
  return largest;
}

template <class Scalar>
void Simplicial<Scalar>::solve(Index count, Scalar *b, Scalar *x) {
  const Index n = a_.by_row().rows;
  cholmod_dense given = dense_view(b, n, count);
  workspace_.check(cholmod_l_solve2(CHOLMOD_A, factor_.get(), &given, nullptr, &solution_, nullptr,
                                    &permuted_, &scratch_, workspace_.get()) != 0,
                   "solve");
  std::copy_n(static_cast<const Scalar *>(solution_->x), Count{n} * count, x);
}

/// Each column of the factor starts with its pivot.
template <class Scalar>
direct::Inertia Simplicial<Scalar>::inertia() {
  if (form_ == Form::definite) return {};
  const std::span starts(static_cast<const Long *>(factor_->p), factor_->n);
  return {std::ranges::count_if(
      starts, [&](Long k) { return kit::real_part(static_cast<const Scalar *>(factor_->x)[k]) < 0; })};
}

template <class Scalar>
void Simplicial<Scalar>::release() {
  counted_.clear();
  if (factor_->xtype == CHOLMOD_PATTERN) return;
  workspace_.check(
      cholmod_l_change_factor(CHOLMOD_PATTERN, factor_->is_ll, 0, 1, 1, factor_.get(), workspace_.get()) != 0,
      "free a factor");
}

template class Simplicial<double>;
template class Simplicial<kit::Complex<double>>;

}  // namespace tenon::suitesparse
