#include "amg/weights.hpp"

#include <algorithm>

#include "kit/row_sums.hpp"

namespace tenon::amg {
namespace {

struct RowSums {
  double diagonal = 0, others = 0, balanced = 0;

  TENON_KERNEL RowSums operator+(RowSums more) const {
    return {diagonal + more.diagonal, others + more.others, balanced + more.balanced};
  }
};

}  // namespace

Weights::Weights(Backend &backend, Index rows, bool is_finest, bool balanced)
    : norms_(backend, rows),
      masses_(backend, is_finest ? 0 : rows),
      roots_(backend, balanced ? rows : 0),
      bounds_(backend, balanced ? rows : 0),
      kinds_(backend, rows) {}

void Weights::update(Backend &backend, const Csr<double> &a) {
  constexpr double dominance = 0.25;
  const Count dense = std::max<Count>(256, Count{16} * a.entries / a.rows);
  double *const norms = norms_.data(), *const roots = roots_.data(), *const bounds = bounds_.data();
  const double *const masses = masses_.data();
  RowKind *const kinds = kinds_.data();
  backend.for_each(roots_.size(), [=] TENON_KERNEL(Index row) {
    const double size = larger(std::fabs(a.diagonal(row)), masses ? null_energy * std::fabs(masses[row]) : 0);
    roots[row] = size > 0 ? std::sqrt(size) : 1;
  });
  const auto term = [=] TENON_KERNEL(Index row, Index k) -> RowSums {
    const Index column = a.columns[k];
    const double value = a.values[k], size = std::fabs(value);
    if (column == row) return {value, 0, 0};
    return {0, size, roots ? size * (roots[row] / roots[column]) : size};
  };
  sum_rows<RowSums>(backend, a, EveryRow{}, term, [=] TENON_KERNEL(Index row, RowSums sums) {
    const double diagonal = std::fabs(sums.diagonal), mass = masses ? masses[row] : 0;
    if (bounds) bounds[row] = diagonal + sums.others;
    if (diagonal <= null_energy * std::fabs(mass)) {
      norms[row] = masses && mass == 0 ? 1 : mass;
      kinds[row] = RowKind::fixed;
      return;
    }
    // No sweep goes beyond plain Jacobi, which is exact for a fixed row.
    norms[row] = std::copysign(larger(diagonal + sums.balanced, single_sweep * diagonal), sums.diagonal);
    const bool is_aloof =
        sums.others <= dominance * diagonal || a.row_start[row + 1] - a.row_start[row] > dense;
    kinds[row] = sums.others == 0 ? RowKind::fixed : is_aloof ? RowKind::aloof : RowKind::coupled;
  });
}

void Weights::check(Backend &backend, const Csr<double> &a) const {
  const FirstIndex bad =
      find_first(backend, a.rows, [norms = norms(), bounds = bounds()] TENON_KERNEL(Index row) {
        return !(std::fabs(norms[row]) > 1e-250 && std::fabs(norms[row]) + std::fabs(bounds[row]) < 1e250);
      });
  if (!bad.found()) return;
  const Count row = bad.index + a.first_index;
  if (backend.read(norms() + bad.index) == 0)
    throw Error(TENON_ZERO_PIVOT, "zero diagonal entry in row ", row,
                "; try ilu0 with a shift, or a direct method");
  throw Error(TENON_NOT_FINITE, "the size of row ", row,
              " is not between 1e-250 and 1e250; scale the system");
}

bool Weights::suit_single(Backend &backend, const Csr<double> &a) const {
  constexpr double widest_range = 1e40;
  using Extremes = Both<Largest<double>, Both<Largest<double>, Largest<double>>>;
  const auto of_row = [=, norms = norms(), masses = masses_.data()] TENON_KERNEL(Index row) -> Extremes {
    const double size = std::fabs(norms[row]);
    if (masses) return {{std::fabs(masses[row]) / size}, {}};
    return {{}, {{size}, {1 / size}}};
  };
  const auto [softness, sizes] = backend.total<Extremes>(a.rows, of_row);
  return softness.value * least_energy_for_single < 1 &&
         sizes.first.value * sizes.second.value < widest_range;
}

}  // namespace tenon::amg
