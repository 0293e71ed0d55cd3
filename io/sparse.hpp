// Defines the forms in which the command holds matrices.
#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <vector>

namespace tenon::cli {

/// Reports a fault in the user's input, for which the command exits with 2.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr std::int64_t largest_count = std::numeric_limits<std::int32_t>::max();

/// Holds a matrix in compressed sparse row form. Indices count from 0, and each row's columns ascend.
struct Csr {
  std::int32_t rows = 0, cols = 0;
  std::vector<std::int32_t> row_start{0};
  std::vector<std::int32_t> columns{};
  std::vector<double> values{};

  std::vector<double> times(const std::vector<double> &x) const;
  /// Returns ‖b - Ax‖ / ‖b‖, or ‖b - Ax‖ if b is zero. It is computed here, independently of the library.
  double relative_residual(const std::vector<double> &b, const std::vector<double> &x) const;
};

/// Holds vectors as the columns of a dense matrix, in column-major order.
struct Dense {
  std::int32_t rows = 0, cols = 0;
  bool is_complex = false;
  std::vector<std::complex<double>> values{};
};

struct Entry {
  std::int32_t row, column;
  std::complex<double> value;
};

/// Holds a file's matrix in coordinate (COO) form, so that its memory is proportional to the file, whatever
/// size the file declares.
struct Entries {
  std::int32_t rows = 0, cols = 0;
  bool is_complex = false;
  std::vector<Entry> list{};

  /// Sorts the entries by row and column, and sums duplicates.
  void merge();
  void drop_zeros();
  /// The entries must have been merged.
  Csr to_csr() const;
  /// The entries must have been merged.
  Dense to_dense() const;
};

struct MatrixFile {
  Entries matrix;
  std::optional<Dense> right_hand_sides{}, guesses{};
  std::int32_t block_size = 1;  // The file says that the matrix consists of square blocks of this size.
};

}  // namespace tenon::cli
