#include "core/solve/solve_vectors.hpp"

#include <algorithm>
#include <cmath>

#include "core/mpi/rank_peers.hpp"

namespace tenon::core {
namespace {

Buffer<std::byte> vector_in(void *lent, const Matrix &matrix, Count length) {
  if (lent == nullptr) return matrix.vector(length);
  return Buffer<std::byte>::borrowed(static_cast<std::byte *>(lent),
                                     static_cast<Count>(bytes_of(matrix.scalar(), length)));
}

}  // namespace

SolveVectors::SolveVectors(Matrix &matrix, const Loan &loan)
    : b(matrix.vector(matrix.view().rows)),
      r(vector_in(loan.r, matrix, matrix.view().rows)),
      x(matrix.vector(matrix.view().cols)),
      step(vector_in(loan.step, matrix, matrix.view().cols)),
      normal(matrix.vector(matrix.view().rows > matrix.view().cols ? matrix.view().cols : 0)),
      matrix_(matrix),
      lender_(loan.of_guard) {}

Norms SolveVectors::checked_norms(const void *vector, Count count, tenon_norm norm, const char *name,
                                  const char *advice) {
  const Norms norms = matrix_.norms(vector, count);
  if (std::isfinite(norms.two) && std::isfinite(norms.in(norm))) return norms;
  matrix_.require_finite(vector, count, name, -1, advice);
  throw Error(TENON_INVALID_ARGUMENT, "the norm of ", name, " overflows", advice);
}

RightHandSide SolveVectors::take_b(const Array &given, tenon_norm norm, bool writable, const char *name) {
  const bool in_place = !writable && given.type == matrix_.scalar() && matrix_.device().reaches(given.data);
  if (!in_place) matrix_.device().convert(matrix_.typed(b.data()), given, matrix_.view().rows);
  const void *const data = in_place ? given.data : b.data();
  return {data, checked_norms(data, matrix_.view().rows, norm, name, ""), given.scalar()};
}

bool SolveVectors::take_guess(const Array &given, bool forgives) {
  const Index count = matrix_.view().cols;
  matrix_.device().convert(matrix_.typed(x.data()), given, count);
  if (forgives) {
    const double norm = matrix_.norms(x.data(), count).two;
    return std::isfinite(norm) && norm > 0;
  }
  return checked_norms(x.data(), count, TENON_NORM_2, "the guess in x", "; set x, or use start: zero").max >
         0;
}

Guard &SolveVectors::guard() {
  if (lender_) return lender_->guard();
  Device &device = matrix_.device();
  if (!guard_) {
    const auto &distribution = matrix_.pattern()->distribution;
    guard_ = device.runtime().guard(device.host(), matrix_.scalar(),
                                    distribution ? make_peers(device, *distribution) : nullptr);
  }
  if (guarded_version_ != matrix_.version()) guard_->take_values(matrix_.view(), 1);
  guarded_version_ = matrix_.version();
  return *guard_;
}

void SolveVectors::restart_history(Count iterations) {
  constexpr Count longest = 100000, refinements = 16;
  const Count capacity = std::min(iterations, longest);
  if (recorded.size() < capacity) recorded = Buffer<double>(matrix_.device().host(), capacity);
  history.clear();
  history.reserve(static_cast<std::size_t>(recorded.size() + refinements));
}

void SolveVectors::extend_history(Count length, double scale) {
  const std::size_t before = history.size();
  history.resize(before + static_cast<std::size_t>(length));
  matrix_.device().host().copy(history.data() + before, recorded.data(), length);
  for (std::size_t i = before; i < history.size(); ++i) history[i] /= scale;
}

}  // namespace tenon::core
