#include "frontends/pardiso/singular.hpp"

#include <algorithm>

#include "frontends/pardiso/report.hpp"

namespace tenon::pardiso {

/// One step of Richardson's iteration is the bare substitution. QR takes a matrix for which that has no
/// factors.
SingularSolver::SingularSolver(tenon_system *original) {
  constexpr const char *yaml = R"(
version: 1
solvers:
  default:
    device: cpu
    method: richardson
    preconditioner: direct
    start: zero
    stop: {iterations: 1, guard: false}
    remember: 0
    fallback: qr
  qr: {method: qr}
)";
  tenon_system *made = nullptr;
  require(tenon_create_from_text(&made, yaml, nullptr));
  system_.reset(made);
  constexpr double scale = 1;
  require(tenon_set_sum(system_.get(), 1, &original, &scale));
}

void SingularSolver::solve(const Call &call) {
  bool is_consistent = true, is_huge = call.mtype < 0;  // Only the indefinite types serve inverse iteration.
  for (Count j = 0; j < call.nrhs; ++j) {
    const std::size_t offset = j * call.bytes_of_vector();
    const tenon_array b = array_of(static_cast<std::byte *>(call.b) + offset, call.scalar(), call.n),
                      x = array_of(static_cast<std::byte *>(call.x) + offset, call.scalar(), call.n);
    require(tenon_solve_transposed_arrays(system_.get(), call.operation(), 1, &b, &x));
    double plain = 0, scaled = 0;  // The second leaves out rows of zeros.
    require(tenon_get_real(system_.get(), "relative_residual", &plain));
    require(tenon_get_real(system_.get(), "scaled_residual", &scaled));
    if (std::max(plain, scaled) <= (call.is_single() ? 1e-3 : 1e-6)) continue;
    // A stable solve leaves such a residual only through the rounding errors of a huge x, unless it has
    // replaced a zero pivot.
    is_consistent = false;
    is_huge = is_huge && Report(system_.get()).figure("preconditioner.zero_eigenvalues") == 0;
  }
  if (!is_consistent)
    throw Failure(bad_pivot, "the matrix is singular, or nearly so, and b is not in its range", is_huge);
}

}  // namespace tenon::pardiso
