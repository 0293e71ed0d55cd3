// Reads matrices and vectors from plain or gzipped files, whose contents tell the format, and writes vectors.
#pragma once

#include <string>

#include "io/sparse.hpp"

namespace tenon::cli {

/// Reads a Matrix Market, Harwell-Boeing or Rutherford-Boeing file, or one of PETSc, hypre or AMGX. Exact
/// solutions in it are parsed and dropped.
MatrixFile read_matrix_file(const std::string &file);

/// Reads the same formats for a caller that allocates memory for each row and column. It therefore refuses
/// dimensions that are out of proportion to the number of entries.
MatrixFile read_system_file(const std::string &file);

/// Reads one or more vectors with that many rows: a file's right-hand sides, the columns of a Matrix Market
/// file that has none, or a plain column of numbers.
Dense read_dense(const std::string &file, std::int32_t rows);

/// Reads a row for each node and a column for each of 2 or 3 axes. The nodes must not outnumber the unknowns.
Dense read_coordinates(const std::string &file, std::int32_t unknowns);

/// Reads one vector as read_dense does, and refuses any element that is not a whole number.
std::vector<std::int32_t> read_whole_numbers(const std::string &file, std::int32_t rows);

/// Writes a Matrix Market array, with the 17 digits that give the same bits back.
void write_dense(const std::string &file, const Dense &dense);

}  // namespace tenon::cli
