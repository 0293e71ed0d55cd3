// Reads the files in which PETSc, hypre and AMGX dump a system. Each format has a source file of its own.
#pragma once

#include "io/line_reader.hpp"
#include "io/sparse.hpp"

namespace tenon::cli {

// ---- PETSc's MatView and VecView write binary files ------------------------------------------------------

bool begins_petsc_file(const LineReader &file);

/// Reads a matrix. A vector after it is the right-hand side, and a second one that fits is the initial guess.
MatrixFile read_petsc(LineReader &file);

/// Reads the file's first vector, or else the columns of its matrix.
Dense read_petsc_vectors(LineReader &file, std::int32_t rows);

// ---- hypre prints a part for each rank, whose name ends with that rank's number in five digits -----------

/// Returns the files of all parts if `name` is one of them or their common stem, and otherwise only `name`.
std::vector<std::string> parts_of(const std::string &name);

bool begins_hypre_matrix(LineReader &lines);
bool begins_hypre_vector(LineReader &lines);

// These take the first part, and open the others.
Entries read_hypre_matrix(LineReader &first);
Dense read_hypre_vector(LineReader &first, std::int32_t rows);

// ---- AMGX writes Matrix Market with one more line in the header ------------------------------------------

/// That line gives the size of the blocks and says what follows the entries, as in
/// "%%AMGX 3 3 diagonal rhs solution".
struct AmgxLayout {
  std::vector<std::int32_t> block_sizes;
  bool counts_from_zero = false, has_diagonal = false, has_right_hand_side = false, has_guess = false;

  /// Takes in the current line if it is AMGX's.
  void note(const LineReader &lines);
  /// Reads what follows the entries, and adds it to the file.
  void read_appendix(LineReader &lines, MatrixFile &file) const;
};

}  // namespace tenon::cli
