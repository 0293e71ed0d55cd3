// The cost model estimates the time of a solve in nanoseconds, as a compromise between a first solve and a
// later one. Only the ratios count. The constants were fitted once to the model problems, so that a choice
// never depends on the machine or its threads.
#pragma once

#include "plugins/auto/facts.hpp"

namespace tenon::automatic {

inline constexpr kit::Index few_rows = 200;  // A GPU uses dense LU up to this size.

/// The kinds of solver rise from the cheapest iteration to the surest answer. `old_factors` is a Krylov
/// method whose preconditioner is the factorisation of an earlier matrix.
enum class Kind { jacobi, ilu, multigrid, old_factors, direct, qr };

/// Splits a solver's cost into the parts that a run pays at different rates.
struct Effort {
  double analysis;   // It is paid once.
  double setup;      // It is paid for each set of values.
  double iteration;  // For a factorisation this is a whole solve.
  double per_digit;  // So many iterations lower the residual tenfold. A factorisation has 0.

  static Effort of(Kind kind, const Facts &facts, Extent extent);

  bool iterates() const { return per_digit > 0; }
  double of_solve(bool has_new_values, double iterations) const {
    return (has_new_values ? setup : 0) + (iterates() ? iterations : 1) * iteration;
  }
};

/// Holds the costs of a first solve. ILU has no entry, because it was never the quickest by much.
struct Costs {
  double jacobi, multigrid, direct;
  int jacobi_cap, multigrid_cap;  // Each gives way to the next solver after this many iterations.

  /// Estimates the costs for a matrix like that of a diffusion equation.
  static Costs of_elliptic(const Facts &facts, Extent extent);
  /// Estimates the cost of a factorisation on the CPU.
  static double of_factors(const Facts &facts, Extent extent);
  /// Estimates the cost of a solve there with a split or with CPR.
  static double of_coupled(const Facts &facts) { return 300.0 * facts.entries; }
};

/// Returns the digits that a solve to this tolerance gains, with two for the guard, but at most eight.
double digits_for(double tolerance);

/// Bounds the iterations of a Krylov method with Jacobi. The bound is infinite unless all rows are strictly
/// diagonally dominant.
double iterations_by_dominance(const Facts &facts);

}  // namespace tenon::automatic
