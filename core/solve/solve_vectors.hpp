// SolveVectors holds the work vectors of a solve, on the matrix's device and in its type, and takes in the
// caller's b and guess.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/solve/verification.hpp"

namespace tenon::core {

class SolveVectors {
 public:
  /// A right-hand side of a JointSolve borrows the guard and two of the vectors.
  struct Loan {
    SolveVectors *of_guard;
    void *r, *step;
  };

  explicit SolveVectors(Matrix &matrix, const Loan &loan = {});

  // The next two functions throw unless the vector is finite.

  /// Uses the caller's b in place if that is possible and it need not be `writable`, and otherwise copies it
  /// into the member `b`.
  RightHandSide take_b(const Array &given, tenon_norm norm, bool writable, const char *name = "b");
  /// Copies the guess into `x`, and returns whether it is nonzero. With `forgives`, a guess that is not
  /// finite counts as zero.
  bool take_guess(const Array &given, bool forgives);

  /// Empties the history, and makes room for a solve of that many iterations.
  void restart_history(Count iterations);
  /// Appends the first `length` norms of `recorded` to the history, divided by `scale`.
  void extend_history(Count length, double scale);

  /// Returns the guard for the matrix's present values. It is made on first use.
  Guard &guard();

  /// Identifies the last x that the guard has passed, so that it need not be judged again as a guess.
  struct Passed {
    Count values_version, signature;
    double residual, error;
  };
  std::optional<Passed> passed;

  Buffer<std::byte> b, r, x, step, normal;
  Buffer<double> recorded;  // The method writes its residual norms here.
  std::vector<double> history;

 private:
  Norms checked_norms(const void *vector, Count count, tenon_norm norm, const char *name, const char *advice);

  Matrix &matrix_;
  SolveVectors *lender_;
  std::unique_ptr<Guard> guard_;
  Count guarded_version_ = 0;
};

}  // namespace tenon::core
