// Decides when an iteration stops, and why. The state lives in device memory, so the host need not be asked.
#pragma once

#include <limits>
#include <string>

#include "kit/support/error.hpp"
#include "kit/support/scalar.hpp"
#include "plugins/krylov/error_estimate.hpp"

namespace tenon::krylov {

using namespace kit;

/// Collects, as a Sum, the norms that the stopping tests need of an iterate.
struct Sizes {
  double powers = 0, largest = 0;  // Σ|r|² or Σ|r|, and max|r|
  double change = 0;               // max|Δx|; it is negative if this iteration has not formed x.
  double solution = 0;             // max|x|

  TENON_ANYWHERE Sizes operator+(Sizes other) const {
    return {powers + other.powers, larger(largest, other.largest), larger(change, other.change),
            larger(solution, other.solution)};
  }
};

/// Holds an inner product and the sum of its terms' magnitudes, which tells a small product from
/// cancellation.
template <class Scalar>
struct Dot {
  WideOf<Scalar> value{};
  double terms = 0;

  TENON_ANYWHERE static Dot of(Scalar a, Scalar b) {
    const WideOf<Scalar> term = inner_term(a, b);
    return {term, rough_magnitude(term)};
  }
  TENON_ANYWHERE Dot operator+(Dot other) const { return {value + other.value, terms + other.terms}; }

  TENON_ANYWHERE bool vanishes() const { return rough_magnitude(value) <= epsilon<Scalar> * terms; }
};

struct Progress {
  tenon_solve_task task;  // It also holds the results so far.
  double rounding;        // The working precision has this ε.
  Index rows;
  int stopped = 0;  // Loop::repeat_until watches this flag.
  int status = TENON_OK;
  int idle = 0;                      // For so many iterations neither ‖r‖ has fallen nor x moved.
  Count last_gain = 0;               // ‖r‖ last reached a new low in this iteration.
  double best = 0, path_length = 0;  // `best` is that low; Σ max|Δx| bounds max|x|.
  double first = 0, present = 0;     // The error estimate goes by these residual norms.
  double solution = 0;               // max|x|
  ErrorEstimate estimate{};
  bool awaits_estimate = false;  // All other tests have passed.
  bool is_indefinite = false;    // A coefficient of CG was negative, so A or M is not definite.

  template <class Scalar>
  TENON_ANYWHERE Sizes sizes(Scalar residual, Scalar change = {}, Scalar x = {}) const {
    const double size = magnitude(residual);
    return {task.norm == TENON_NORM_1 ? size : size * size, size, magnitude(change), magnitude(x)};
  }

  TENON_ANYWHERE void stop(tenon_status reason) {
    if (stopped == 0) status = reason;
    stopped = 1;
  }

  /// Stops the iteration unless the method can divide by this inner product, and returns whether it goes on.
  template <class Scalar>
  TENON_ANYWHERE bool accepts(Dot<Scalar> divisor) {
    if (!is_finite(divisor.terms)) stop(TENON_NOT_FINITE);
    if (divisor.vanishes()) stop(TENON_BREAKDOWN);
    return stopped == 0;
  }

  /// Judges the iterate after `steps` more iterations. A tall system gives the `normal` residual ‖Aᴴr‖₂ too.
  TENON_ANYWHERE void judge(Sizes sizes, int steps, double normal = -1) {
    const double norm = task.norm == TENON_NORM_2   ? std::sqrt(sizes.powers)
                        : task.norm == TENON_NORM_1 ? sizes.powers
                                                    : sizes.largest;
    if (steps == 0 && sizes.powers == 0) return stop_for_zero_b();
    task.iterations += steps;
    if (steps > 0) record(norm);
    present = normal < 0 ? norm : normal;
    follow_error(sizes, steps);

    const bool small = norm <= task.tolerance || (normal >= 0 && normal <= task.normal_tolerance),
               still = task.change <= task.max_change;
    if (!is_finite(sizes.powers)) stop(TENON_NOT_FINITE);
    // The host scales b to about 1, so at this size nothing of b is left.
    if (sizes.powers > 0x1p104) stop(TENON_DIVERGED);
    awaits_estimate =
        task.iterations >= task.min_iterations && (task.either != 0 ? small || still : small && still);
    if (awaits_estimate && error() <= larger(task.max_error, task.relative_error * solution)) stop(TENON_OK);
    if (task.iterations >= task.max_iterations) stop(TENON_NOT_CONVERGED);
    if (norm <= task.noise) stop(TENON_OK);
    detect_stagnation(norm, steps);
  }

  TENON_ANYWHERE void hand_over(tenon_solve_task &hosts) const {
    hosts.iterations = task.iterations;
    hosts.change = task.change;
    hosts.error = task.iterations > 0 ? error() : -1;
    hosts.history_length = task.history_length;
  }

  /// Says why the iteration has failed, or returns "". `needs` says what the method asks of a matrix.
  std::string failure(const char *needs) const {
    switch (status) {
      case TENON_OK: return "";
      case TENON_NOT_CONVERGED: return "the iteration cap was reached";
      case TENON_SINGULAR: return "the matrix is singular, and b is not in its range";
      case TENON_NOT_FINITE:
        return text("NaN or Inf arose after ", task.iterations,
                    " iterations; scale the system, or try another preconditioner");
      default:
        return text(status == TENON_DIVERGED    ? "diverged"
                    : status == TENON_STAGNATED ? "stagnated"
                                                : "broke down",
                    " after ", task.iterations, " iterations; it needs ", needs);
    }
  }

 private:
  TENON_ANYWHERE void follow_error(Sizes sizes, int steps) {
    if (steps == 0) {
      task.change = std::numeric_limits<double>::infinity();
      estimate.start(first = present);
    } else if (sizes.change >= 0) {
      path_length += task.change = sizes.change;
      solution = sizes.solution;
      estimate.observe(present, path_length);
    }
  }

  /// Returns the error estimate. The first iterations remove the rough part of the residual, and say little
  /// about the rest. So their estimate is inflated under a bound on the change, the only rule that could let
  /// them be the last.
  TENON_ANYWHERE double error() const {
    const bool bounds_change = task.max_change < std::numeric_limits<double>::infinity();
    const double share = bounds_change && present > 0 ? present / first : 0;
    return (1 + 100 * share * share) * estimate.at(present);
  }

  TENON_ANYWHERE void record(double norm) {
    if (task.history_length < task.history_capacity) task.history[task.history_length++] = norm;
  }

  /// With b = 0, the iterations that the tests still ask for would leave x alone.
  TENON_ANYWHERE void stop_for_zero_b() {
    const Count owed = task.min_iterations > 1 ? task.min_iterations : 1;
    task.iterations = owed < task.max_iterations ? owed : task.max_iterations;
    task.change = 0;
    while (task.history_length < task.iterations && task.history_length < task.history_capacity) record(0);
    stop(task.iterations == owed ? TENON_OK : TENON_NOT_CONVERGED);
  }

  /// A residual may rise for long and still fall in the end. So the iteration has stagnated only if ‖r‖ has
  /// not fallen 1% below its last low for 50 iterations in which x did not move, or for 1,000 + 10n
  /// iterations, which exhaust the Krylov space many times over.
  TENON_ANYWHERE void detect_stagnation(double norm, int steps) {
    constexpr int patience = 50;
    const bool gains = steps == 0 || norm < 0.99 * best;
    if (gains) {
      best = norm;
      last_gain = task.iterations;
    }
    idle = gains || task.change > rounding * path_length ? 0 : idle + 1;
    const bool wanders = task.iterations - last_gain > 1000 + 10 * Count{rows};
    if ((idle >= patience || wanders) && task.iterations >= task.min_iterations) stop(TENON_STAGNATED);
  }
};

}  // namespace tenon::krylov
