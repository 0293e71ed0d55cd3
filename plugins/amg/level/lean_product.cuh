// Multiplies by a Layout in single precision, for the two forms that most levels of a hierarchy have.
//
// With half the bytes to read, the general product waits more for each load than for the memory's bandwidth.
// These kernels need half as many registers, and so a GPU runs twice as many threads of them.
#pragma once

#include "kit/layout/product.hpp"

namespace tenon::amg::lean {

using namespace kit;

/// Sums a worker's share of a row in CSR. Each lane gets the sum of the whole row.
__device__ inline double sum_csr(const Csr<float> &a, int lane_bits, const float *x, Index worker) {
  constexpr int batch = 4;
  const Index row = worker >> lane_bits, lanes = 1 << lane_bits,
              end = row < a.rows ? a.row_start[row + 1] : 0;
  double sum = 0;
#pragma unroll 1
  for (Index k = row < a.rows ? a.row_start[row] + (worker & (lanes - 1)) : 0; k < end; k += batch * lanes) {
    Index columns[batch];
    float values[batch], factors[batch];
#pragma unroll
    for (int j = 0; j < batch; ++j) {
      columns[j] = k + j * lanes < end ? a.columns[k + j * lanes] : -1;
      values[j] = k + j * lanes < end ? a.values[k + j * lanes] : 0;
    }
#pragma unroll
    for (int j = 0; j < batch; ++j) factors[j] = columns[j] >= 0 ? x[columns[j]] : 0;
#pragma unroll
    for (int j = 0; j < batch; ++j) sum += widen(values[j]) * widen(factors[j]);
  }
#pragma unroll 1
  for (int distance = lanes / 2; distance > 0; distance /= 2) sum += from_lane(sum, lane() ^ distance);
  return sum;
}

__device__ inline double sum_diagonals(const Layout<float> &a, const float *x, Index row) {
  constexpr int batch = 5;
  const Slice slice = a.slices[row / slice_rows];
  const Diagonal *const diagonals = a.code_of<Diagonal>(slice);
  double sum = 0;
  Index slot = slice.first_value;
#pragma unroll 1
  for (int step = 0; step < slice.steps; step += batch) {
    float values[batch]{}, factors[batch]{};
#pragma unroll
    for (int j = 0; j < batch; ++j) {
      if (step + j >= slice.steps) continue;
      const Diagonal diagonal = diagonals[step + j];
      if (has_lane(diagonal.rows)) {
        values[j] = load_once(a.values[slot + lanes_before(diagonal.rows)]);
        factors[j] = x[row + diagonal.offset];
      }
      slot += count_of(diagonal.rows);
    }
#pragma unroll
    for (int j = 0; j < batch; ++j) {
      if (step + j < slice.steps) sum += widen(values[j]) * widen(factors[j]);
    }
  }
  return sum;
}

inline bool suits(const Layout<float> &a) {
  constexpr Index most_entries = max_index - 8 * team_size;  // A batch looks that far past a row's end.
  return a.chunk_count == 0 && (a.slices ? a.only_diagonals : a.csr.entries < most_entries);
}

/// Calls epilogue(row, (Ax)[row]) for each row.
template <class Epilogue>
void multiply(Backend &backend, const Layout<float> &a, const float *x, Epilogue epilogue) {
  const auto by_diagonals = [=] TENON_KERNEL(Index row, Index) {
    const double sum = sum_diagonals(a, x, row);
    if (row < a.csr.rows) epilogue(row, sum);
  };
  const auto in_csr = [=, csr = a.csr, bits = a.lane_bits] TENON_KERNEL(Index worker, Index) {
    const double sum = sum_csr(csr, bits, x, worker);
    const Index row = worker >> bits;
    if (row < csr.rows && worker == row << bits) epilogue(row, sum);
  };
  const Tiling tiling{.entries = a.short_work(), .scattered = a.scattered};
  if (a.slices) return backend.for_each_tiled<Registers::few>(rows::workers_for(a), tiling, by_diagonals);
  backend.for_each_tiled<Registers::few>(rows::workers_for(a), tiling, in_csr);
}

}  // namespace tenon::amg::lean
