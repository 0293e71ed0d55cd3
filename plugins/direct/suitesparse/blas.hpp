// Wraps the dense kernels of the BLAS and LAPACK for double and complex double. The operation 'N' leaves a
// matrix as it is, and 'C' takes its conjugate transpose.
#pragma once

#include <algorithm>

#include "kit/support/scalar.hpp"

namespace tenon::suitesparse {

/// Refers to a part of a dense matrix that is stored by columns.
template <class Scalar>
struct Block {
  Scalar *elements;
  int rows, cols, leading;

  Scalar &operator()(int row, int column) const { return elements[row + kit::Count{leading} * column]; }
  Block part(int row, int column, int height, int width) const {
    return {elements + row + kit::Count{leading} * column, height, width, leading};
  }
  Block some_rows(int first, int count) const { return part(first, 0, count, cols); }
};

/// A task works on a tile of at most this many rows and columns. That is enough for the BLAS's full speed.
inline constexpr int tile_size = 256;

constexpr int tiles_in(int length) { return (length + tile_size - 1) / tile_size; }
constexpr int size_of_tile(int first, int length) { return std::min(tile_size, length - first); }

template <class Scalar>
struct Blas {
  using Part = Block<Scalar>;

  /// C = βC - op(A)·op(B)
  static void subtract_product(char of_a, Part a, char of_b, Part b, double beta, Part c);
  /// B = op(L)⁻¹B for the side 'L', and B·op(L)⁻¹ for the side 'R'. L is the lower triangle of `l`.
  static void divide(char side, char of_l, Part l, Part b);
  /// Overwrites the lower triangle of A with its Cholesky factor. Returns the column whose pivot is not
  /// positive, or -1.
  static int cholesky(Part a);
  /// Overwrites A with the factors of LAPACK's getrf, on all threads. Returns the column of the first zero
  /// pivot, or -1.
  static int lu(Part a, int *pivot_rows);
};

}  // namespace tenon::suitesparse
