#include "plugins/amg/level/cycle_matrix.hpp"

#include <algorithm>
#include <type_traits>

#include "kit/layout/chunks.hpp"
#include "kit/layout/slices.hpp"
#include "kit/sparse/row_sums.hpp"

namespace tenon::amg {
namespace {

/// Keeps the matrix in CSR, and gives each lane about one batch of loads however many rows there are.
Plan plan_in_csr(Index rows, Index entries, const LengthCensus &census) {
  Plan plan = plan_for(Choice::csr, rows, census);
  constexpr Count batch = 8;
  int lane_bits = 0;
  while (lane_bits < team_bits && (batch * rows << lane_bits) < entries) ++lane_bits;
  plan.lane_bits = std::max(plan.lane_bits, lane_bits);
  plan.long_row = std::max(plan.long_row, 64 << plan.lane_bits);
  return plan;
}

/// Quadratic elements give long rows of several lengths. A slice of them would mostly wait for its longest.
bool is_ragged(const LengthCensus &census) {
  const auto rows = static_cast<double>(census.rows);
  const double mean = static_cast<double>(census.entries) / rows;
  return mean >= 16 && static_cast<double>(census.squares) / rows > 1.125 * mean * mean;
}

}  // namespace

template <class Real>
struct CycleMatrix<Real>::Storage {
  Slices<Real> slices;
  Chunks<Real> chunks;
  Buffer<Real> values;  // They are in the order of CSR.
};

template <class Real>
template <class Value>
CycleMatrix<Real>::CycleMatrix(Backend &backend, const BlockCsr<Value> &matrix, bool sliced, bool in_place)
    : blocks_{BlockPattern(matrix)}, storage_(std::make_unique<Storage>()) {
  if (!has_blocks()) lay_out(backend, sliced);
  if constexpr (std::is_same_v<Value, Real>) {
    if (in_place) blocks_.values = matrix.values;
  }
  if (blocks_.values == nullptr && (!layout_.slices || layout_.chunk_count > 0)) {
    storage_->values = {backend, matrix.entries()};
    blocks_.values = storage_->values.data();
  }
  layout_.csr.values = blocks_.values;
}

template <class Real>
void CycleMatrix<Real>::lay_out(Backend &backend, bool sliced) {
  const CsrPattern &matrix = blocks_.blocks;
  const LengthCensus census = take_census(backend, matrix.rows, matrix.row_start, matrix.columns);
  Plan plan = plan_for(Choice::adaptive, matrix.rows, census);
  if (!sliced || !plan.slices || (team_size > 1 && is_ragged(census))) {
    plan = plan_in_csr(matrix.rows, matrix.entries, census);
  }
  plan.least_vectors = most_layers * pack_width;
  layout_.csr = {matrix};
  layout_.long_row = plan.long_row;
  layout_.lane_bits = plan.lane_bits;
  layout_.scattered = true;
  if (plan.slices) storage_->slices.build(backend, layout_, plan.diagonal_fill);
  if (census.other_entries > 0 || census.longest.index >= plan.long_row)
    storage_->chunks.build(backend, layout_, plan);
}

template <class Real>
CycleMatrix<Real>::CycleMatrix(CycleMatrix &&) noexcept = default;
template <class Real>
CycleMatrix<Real>::~CycleMatrix() = default;

template <class Real>
template <class Value>
void CycleMatrix<Real>::take(Backend &backend, Scaled<Value> entries) {
  const auto value = [=, columns = layout_.csr.columns]
      TENON_KERNEL(Index row, Index k) -> Real { return static_cast<Real>(entries(row, columns[k], k)); };
  if (layout_.slices) storage_->slices.take_values(backend, layout_, value);
  Real *const in_csr = const_cast<Real *>(layout_.csr.values);
  const bool is_there =
      static_cast<const void *>(in_csr) == entries.values && !entries.row_divisors && !entries.column_factors;
  if (is_there || (layout_.slices && layout_.chunk_count == 0)) return;
  if (has_blocks()) {
    for_each_block_entry(backend, blocks_, [=] TENON_KERNEL(Index row, Index column, Index k) {
      in_csr[k] = static_cast<Real>(entries(row, column, k));
    });
  } else {
    for_each_entry(backend, layout_.csr, [=] TENON_KERNEL(Index row, Index k) { in_csr[k] = value(row, k); });
  }
}

template class CycleMatrix<float>;
template class CycleMatrix<double>;
template CycleMatrix<float>::CycleMatrix(Backend &, const BlockCsr<float> &, bool, bool);
template CycleMatrix<float>::CycleMatrix(Backend &, const BlockCsr<double> &, bool, bool);
template CycleMatrix<double>::CycleMatrix(Backend &, const BlockCsr<float> &, bool, bool);
template CycleMatrix<double>::CycleMatrix(Backend &, const BlockCsr<double> &, bool, bool);
template void CycleMatrix<float>::take(Backend &, Scaled<float>);
template void CycleMatrix<float>::take(Backend &, Scaled<double>);
template void CycleMatrix<double>::take(Backend &, Scaled<float>);
template void CycleMatrix<double>::take(Backend &, Scaled<double>);

}  // namespace tenon::amg
