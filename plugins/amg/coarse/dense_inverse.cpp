// Solves the coarsest level by one product with the dense inverse of M = D⁻¹A. Gauss-Jordan elimination
// without pivoting computes that inverse (Higham, Accuracy and Stability of Numerical Algorithms, 2nd
// edition, 2002, chapter 14):
//
//   for k = 0, ..., n - 1:  divide row k by the pivot mₖₖ                    one elimination_step
//                           subtract mᵢₖ times row k from each other row i
//   x = M⁻¹b                                                                 apply_inverse
//
// A zero pivot is replaced by a positive one, so a singular A still gives a nonsingular result, which is
// definite if A is semidefinite. level/row_norms.hpp defines the energy and the mass of a vector.
#include <cmath>

#include "plugins/amg/coarse/coarse_solver.hpp"

namespace tenon::amg {
namespace {

/// Each step of the elimination leaves the pivot for the next.
struct Pivot {
  double inverse;
  // No pivot so far, except those of null vectors, has had a lower ratio of energy to mass.
  double least_energy;
};

/// Holds pivot k and its mass. The pivot is the energy of the least-energy vector that is 1 in unknown k and
/// 0 in all later unknowns.
using Candidate = Both<double, double>;

/// Sets to(i, j) = element(i, j), and chooses pivot k of the result in the same kernel.
template <class Element>
void elimination_step(Backend &backend, Index n, Index k, const RowNorms &row_norms, double *to, Pivot *pivot,
                      Element element) {
  const double *const masses = row_norms.masses(), *const norms = row_norms.norms();
  const double null_energy = row_norms.null_energy();
  const auto of_worker = [=] TENON_KERNEL(Index worker) -> Candidate {
    const Index i = worker / team_size;
    for (Index j = lane(); j < n; j += team_size) to[i * n + j] = element(i, j);
    if (k == n || i > k || k % team_size != lane()) return {};
    const double value = to[i * n + k];
    return {i == k ? value : 0, std::fabs(masses[i] / norms[k]) * (i == k ? 1 : value * value)};
  };
  backend.reduce<Candidate>(Count{n} * team_size, of_worker, [=] TENON_KERNEL(Candidate candidate) {
    // Rounding a matrix to single precision can make the energy of a null vector this negative, for its mass.
    constexpr double negative_by_rounding = -1e-6;
    if (k == n) return;
    const auto [value, mass] = candidate;
    const bool is_null = value <= null_energy * mass && value >= negative_by_rounding * mass;
    const double before = k == 0 ? 1 : pivot->least_energy, energy = is_null ? 1 : std::fabs(value) / mass;
    *pivot = {1 / (is_null ? larger(mass, 1) : value), energy < before ? energy : before};
  });
}

/// Leaves the inverse in `to`, row by row, and uses `from` as work space.
void invert(Backend &backend, const Csr<double> &a, const RowNorms &row_norms, double *to, double *from,
            Pivot *pivot) {
  const Index n = a.rows;
  if (n % 2 != 0) std::swap(to, from);
  elimination_step(backend, n, 0, row_norms, to, pivot,
                   [=, norms = row_norms.norms()]
                   TENON_KERNEL(Index i, Index j) -> double { return a.at(i, j) / norms[i]; });
  for (Index k = 0; k < n; ++k) {
    std::swap(to, from);
    // The inverse grows in the columns that have been eliminated.
    elimination_step(backend, n, k + 1, row_norms, to, pivot, [=] TENON_KERNEL(Index i, Index j) -> double {
      const double in_pivot_row = (j == k ? 1 : from[k * n + j]) * pivot->inverse;
      return i == k ? in_pivot_row : (j == k ? 0 : from[i * n + j]) - from[i * n + k] * in_pivot_row;
    });
  }
}

class DenseInverse final : public CoarseSolver {
 public:
  DenseInverse(Backend &backend, const Level &level)
      : level_(level),
        elements_(backend, Count{level.a.rows} * level.a.rows),
        spare_(backend, elements_.size()),
        pivot_(backend, 1) {}

  void update(Backend &backend) override {
    invert(backend, level_.a, level_.row_norms, elements_.data(), spare_.data(), pivot_.data());
  }

  bool suits_single(Backend &backend) const override {
    return backend.read(pivot_.data()).least_energy > least_energy_for_single;
  }

  void solve(Backend &backend, AnyVector b, Output x) const override {
    std::visit([&](const auto *in,
                   auto *out) { apply_inverse(backend, level_.a.rows, elements_.data(), in, out, x.scale); },
               b, x.x);
  }
  const double *inverse() const override { return elements_.data(); }

 private:
  const Level &level_;
  Buffer<double> elements_, spare_;
  Buffer<Pivot> pivot_;
};

}  // namespace

std::unique_ptr<CoarseSolver> make_dense_inverse(Backend &backend, const Level &level) {
  return std::make_unique<DenseInverse>(backend, level);
}

}  // namespace tenon::amg
