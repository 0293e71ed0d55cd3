// The depth and the width of a matrix's graph predict the cost of an iterative solve and of a factorisation.
#pragma once

#include <span>

#include "kit/sparse/traits.hpp"

namespace tenon::automatic {

/// Describes a level structure: the unknowns lie in layers, each linked only to its neighbours.
struct Extent {
  double layers;  // Information takes about this many iterations to cross the graph.
  double width;   // The widest layer, which is a separator, has this many unknowns.

  /// Guesses the extent from the bandwidth if the numbering follows a grid, and otherwise assumes a cube.
  static Extent guessed(kit::Index rows, const kit::RowTraits &traits);
  /// Guesses the extent of a square shell.
  static Extent of_shell(kit::Index rows, double row_length);
  /// Measures the extent by breadth-first search from a far end of each connected component. The pattern must
  /// be square and in host memory.
  static Extent of_graph(std::span<const kit::Index> row_start, std::span<const kit::Index> columns);

  /// Estimates the operations of a Cholesky factorisation in a good ordering.
  double factor_operations(double rows) const;
};

}  // namespace tenon::automatic
