// Defines one level of a hierarchy, and its vectors within a cycle.
#pragma once

#include <optional>
#include <utility>
#include <variant>

#include "plugins/amg/level/block_diagonal.hpp"

namespace tenon::amg {

/// Says how far the matrix is from symmetric, which decides on the transfer operators and the smoother.
enum class Symmetry { unknown, symmetric, slight_convection, strong_convection };

struct Level {
  /// `pattern` is that of the nodes, or that of the matrix itself if each has one unknown. `finer` is null on
  /// the finest level.
  Level(Backend &backend, const Csr<double> &matrix, const BlockPattern &pattern, const Level *finer);

  /// Takes the matrix's present values. The first call also judges the symmetry and the signs.
  void update(Backend &backend);
  bool is_convective() const { return symmetry == Symmetry::strong_convection; }

  Csr<double> a;
  BlockCsr<double> blocks, for_products;  // Both are the same matrix as `a`.
  bool is_finest;
  Symmetry symmetry;
  // The finest level has links of both signs, in rows that nearly sum to zero, as finite elements give.
  bool has_element_links;
  RowNorms row_norms;
  std::optional<BlockDiagonal> block_diagonal;  // It exists if a node has several unknowns.
};

/// The present iterate of a level is factor·x. It starts as 0·b, so that a first Jacobi sweep only has to set
/// the factor. An element is a real number, or a Pack for several right-hand sides.
template <class Element>
struct Iterate {
  const Element *b;
  Element *next, *other;  // Both may be overwritten.
  Index layers = 1;
  const Element *x = b;
  double factor = 0;

  /// Makes what has been written to `next` the present x.
  void advance() {
    x = next;
    factor = 1;
    std::swap(next, other);
  }
};

/// A vector may have either type, because the cycle's precision need not be the caller's.
using AnyVector = std::variant<float *, double *>;

/// A result is written to x, multiplied by *scale unless that is null.
struct Output {
  AnyVector x;
  const double *scale = nullptr;
};

/// Sets out = *scale · in, or out = in if `scale` is null.
template <class In, class Out>
void write_scaled(Backend &backend, Index n, const In *in, Out *out, const double *scale) {
  backend.for_each(n,
                   [=] TENON_KERNEL(Index i) { out[i] = static_cast<Out>(scale ? *scale * in[i] : in[i]); });
}

/// Sets out = D·in, which undoes the scaling of the rows for a component that works on A itself.
template <class Real>
void unscale_rows(Backend &backend, const Level &level, const Real *in, double *out) {
  backend.for_each(level.a.rows,
                   [=, norms = level.row_norms.norms()] TENON_KERNEL(Index i) { out[i] = norms[i] * in[i]; });
}

}  // namespace tenon::amg
