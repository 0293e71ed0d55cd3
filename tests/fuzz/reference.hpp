// What tenon.h says that a caller's arrays mean, worked out with none of the library's code.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "tenon.h"

namespace tenon::fuzz {

using Indices = std::vector<std::int64_t>;
using Numbers = std::vector<std::complex<double>>;

/// The arguments of tenon_set_pattern_arrays, right or wrong.
struct GivenPattern {
  int layout = TENON_LAYOUT_CSR, flags = 0;
  std::int64_t rows = 0, cols = 0, count = 0;
  Indices first{0}, second{};

  std::int64_t base() const { return flags & TENON_BASE1; }
  std::int64_t block_size() const { return layout == TENON_LAYOUT_BSR ? count : 1; }
  bool is_compressed() const { return layout != TENON_LAYOUT_COO && layout != TENON_LAYOUT_LDU; }
  /// How many rows or columns are compressed.
  std::int64_t lines() const { return layout == TENON_LAYOUT_CSC ? cols : rows; }
  bool is_half() const {
    return layout == TENON_LAYOUT_LDU || (flags & (TENON_SYMMETRIC | TENON_HERMITIAN)) != 0;
  }
  bool has_diagonal() const { return layout == TENON_LAYOUT_LDU || (flags & TENON_SEPARATE_DIAGONAL) != 0; }

  bool is_sound() const;

  // The lengths of the value arrays, once it is sound.
  std::int64_t diagonal_values() const;
  std::int64_t stored_values() const;
};

/// The arguments of tenon_set_values_arrays. An empty array is a null one.
struct GivenValues {
  Numbers diagonal, stored, mirror;

  bool fit(const GivenPattern &pattern) const;
};

class DenseMatrix {
 public:
  /// Of a sound pattern and values that fit it.
  DenseMatrix(const GivenPattern &pattern, const GivenValues &values);

  std::int64_t rows() const { return rows_; }
  std::int64_t cols() const { return cols_; }
  /// The places that were given a value, if only zero.
  std::int64_t entries() const { return entries_; }
  Numbers times(int operation, const Numbers &x) const;

 private:
  void add(std::int64_t row, std::int64_t column, std::complex<double> value);

  std::int64_t rows_, cols_, entries_ = 0;
  Numbers by_rows_;
  std::vector<bool> is_entry_;
};

}  // namespace tenon::fuzz
