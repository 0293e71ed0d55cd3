// Tenon's solvers refuse a matrix that is singular to working precision, but callers of PARDISO rely on
// getting an x for one. A floating potential has a consistent b, and inverse iteration on a free body needs
// the very x that blows up.
#pragma once

#include "frontends/pardiso/call.hpp"

namespace tenon::pardiso {

class SingularSolver {
 public:
  /// Copies the present matrix of `original`.
  explicit SingularSolver(tenon_system *original);
  /// Throws unless each b is consistent.
  void solve(const Call &call);

 private:
  System system_{nullptr, tenon_destroy};
};

}  // namespace tenon::pardiso
