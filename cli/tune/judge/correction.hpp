// Improves x by iterative refinement, until it passes a test that does not depend on any solver.
//
//   repeat
//     r = b - Ax, in extended precision
//     stop if |r| <= 16 eps (|A| s + |b|) in every row, where s comes from part_sizes()
//     set r to zero in the rows where it is mere rounding
//     solve A d = r;  x += d
//
// The test bounds the backward error of each row, so the scale of a row does not matter. Zeroing the finished
// rows lets the solver see small rows that large ones have hidden. Where b is slightly inconsistent, so that
// no x removes the residual, the loop ends when d no longer matters.
//
// A least-squares problem has no such test. There x is replaced by the solver's own solution, plus the
// component of x in the null space.
#pragma once

#include "cli/tune/judge/error_bound.hpp"

namespace tenon::cli {

/// Refines the x of each right-hand side in place, with `solver` for the corrections. It calls the library,
/// so it belongs in a child process. Throws if it does not reach a solution.
void correct(const Problem &problem, VectorView b, std::span<Number> x, const SolverKeys &solver,
             const Tolerances &tolerances);

}  // namespace tenon::cli
