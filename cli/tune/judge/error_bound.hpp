// Bounds the error in x that a stopping rule allows.
#pragma once

#include <optional>

#include "cli/common/solver_file.hpp"
#include "cli/tune/judge/part_sizes.hpp"

namespace tenon::cli {

/// Holds the tests of the key `stop`, with the defaults filled in. A test whose tolerance is 0 is off.
struct Tolerances {
  Tolerances(const SolverKeys &keys, bool single_vectors);

  std::string norm, require;
  std::optional<double> reference;
  double reduction, atol, max_change, rtol;
  double least;  // A residual tolerance below this one asks no more of x.
};

/// Describes the unknown whose error is largest in proportion to its bound.
struct Deviation {
  double error = 0, allowed = 0, solution = 0;  // All three are absolute values.
  std::size_t index = 0;                        // The index runs through all the vectors, one after another.
  double relative_error = 0;  // This maximum of error / size of the part is over all unknowns.

  bool is_allowed() const { return error <= allowed; }
};

/// Holds the solutions for some right-hand sides, with the error that each unknown may have.
class ErrorBound {
 public:
  ErrorBound(const Matrix &a, VectorView b, std::vector<Number> solutions, const Tolerances &tolerances);

  const std::vector<Number> &solutions() const { return solutions_; }
  Deviation deviation_of(VectorView x) const;

 private:
  std::vector<Number> solutions_;
  std::vector<double> sizes_, allowed_;
};

}  // namespace tenon::cli
