// Reads the linear system that the arguments of `solve` and `tune` describe.
#pragma once

#include <string>

#include "cli/common/client.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/typed_numbers.hpp"

namespace tenon::cli {

/// Holds a matrix in compressed sparse row (CSR) form, with each row's columns in ascending order. Both index
/// arrays count from 1, so that messages number the rows as the file does.
struct Matrix {
  std::int32_t rows, cols;
  std::vector<std::int32_t> row_start, columns;
  TypedNumbers values;
  std::int32_t block_size = 1;  // The library gets it in blocks of this size.

  bool operator==(const Matrix &) const = default;

  /// Calls use(row, column, value) for each entry, row by row, with indices that count from 0.
  template <class Use>
  void for_each_entry(Use use) const {
    values.visit([&](const auto &numbers) {
      for (std::int32_t row = 0; row < rows; ++row) {
        for (std::int32_t k = row_start[row] - 1; k < row_start[row + 1] - 1; ++k)
          use(row, columns[k] - 1, std::complex<double>(numbers[k]));
      }
    });
  }
};

struct Problem {
  Matrix a;
  Dense b, guess, null_space, coordinates;
  std::vector<std::int32_t> fields;
  std::string source_of_b;
  bool single_matrix, single_vectors;

  bool is_complex() const { return guess.is_complex; }
  /// Converts b or x to the scalar type of the solve.
  TypedNumbers typed(const Dense &vectors) const {
    return {vectors.values, is_complex(), single_vectors, vectors.rows};
  }
  /// Gives the system the matrix, the null space, the coordinates and the fields.
  void set_on(const System &system) const;
};

/// Makes no call of the library, so the process may still fork afterwards.
Problem read_problem(const ProblemArguments &arguments);

/// Creates a system with the options of --config, --solver and --set.
System configured_system(const ProblemArguments &arguments);

}  // namespace tenon::cli
