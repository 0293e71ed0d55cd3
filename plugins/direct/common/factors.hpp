// The factorisations behind `direct` share this interface.
#pragma once

#include "plugins/direct/common/options.hpp"

namespace tenon::direct {

struct FactorFacts {
  Ordering ordering = Ordering::automatic;   // The library used this ordering.
  double entries = 0, bytes = 0, flops = 0;  // Each is 0 if the library does not report it.
};

/// Counts the negative and the zero eigenvalues, which by Sylvester's law are as many as those of D in LDLᴴ.
struct Inertia {
  kit::Count negative = 0, zero = 0;
};

struct Flaws {
  kit::FirstIndex bad_pivot{};  // The pivot in this row or column is zero, or for Cholesky not positive.
  double growth = 1;            // It estimates a solve's backward error, in units of ε.
  kit::FirstIndex grown{};      // This row has grown most, if that is known.
  bool has_searched = false;    // No other pivot would have done, so a bad one shows a singular matrix.
  bool is_mended = false;  // The zero pivots were replaced, and the factors still solve for a consistent b.
};

/// Holds the factors of an equilibrated matrix in double precision.
template <class Scalar>
class Factors {
 public:
  Factors() = default;
  Factors(const Factors &) = delete;
  Factors &operator=(const Factors &) = delete;
  virtual ~Factors() = default;

  /// Does the symbolic analysis, if the constructor has left that to factor().
  virtual void analyse() {}
  virtual Flaws factor() = 0;
  virtual FactorFacts facts() const = 0;
  /// Solves for `count` right-hand sides, and leaves b unchanged.
  virtual void solve(kit::Index count, Scalar *b, Scalar *x) = 0;
  /// Returns whether solve_adjoint() works with the present factors.
  virtual bool has_adjoint() { return true; }
  /// Works like solve(), with Aᴴ. The default serves a Hermitian matrix.
  virtual void solve_adjoint(kit::Index count, Scalar *b, Scalar *x) { solve(count, b, x); }
  /// Only Cholesky and LDLᴴ factors are asked for this.
  virtual Inertia inertia() { return {}; }
  /// Frees the numeric factors, and keeps the symbolic analysis if the library can.
  virtual void release() = 0;
};

/// A factorisation with no more growth than this needs no iterative refinement.
inline constexpr double harmless_growth = 1e4;

/// Tells whether the factors would be dense in any ordering. The smallest matrices are excluded: they all
/// look full, and gain nothing from being treated so.
constexpr bool is_nearly_full(kit::Index rows, kit::Index entries) {
  return rows > 16 && entries >= kit::Count{rows} * rows / 4;
}

}  // namespace tenon::direct
