// Computes the transfer operators of transfers.hpp for nodes with one unknown. T is then 1 on each aggregate,
// and D holds the ℓ1 norms of the rows of Â.
#include "kit/sparse/galerkin.hpp"
#include "kit/sparse/row_sums.hpp"
#include "plugins/amg/coarsening/transfers.hpp"

namespace tenon::amg {
namespace {

/// Rounds numbers below 4 to single precision, and carries each rounding error over to the next number. A row
/// sum of 1 stays 1, so P interpolates constants exactly, and a nearly floating region keeps its small
/// energy.
class CompensatedRounding {
 public:
  TENON_KERNEL float rounded(double value) {
    constexpr double steps = 0x1p+22;
    const double wanted = value + owed_, given = std::rint(wanted * steps) / steps;
    owed_ = wanted - given;
    return static_cast<float>(given);
  }

 private:
  double owed_ = 0;
};

struct Smoothing {
  Csr<double> a;  // It holds the values of A, or their mirror images.
  CsrPattern p;
  const RowKind *kinds;
  const double *norms;
  const Index *aggregate_of;
  const std::uint8_t *routes;
  double weight;
  float *values;

  /// Writes a row of P, in which no entry exceeds 1 + ω. With `by_team` a whole team calls it together.
  template <bool by_team>
  TENON_KERNEL void write(Index row) const {
    const Index first = p.row_start[row], last = p.row_start[row + 1];
    if (first == last) return;
    const Index begin = a.row_start[row], end = a.row_start[row + 1];
    const auto sum_of_links = [&](auto term) {
      if constexpr (by_team) return team_sum<double>(begin, end, term);
      double sum = 0;
      for (Index k = begin; k < end; ++k) sum += term(k);
      return sum;
    };
    const auto sum_on_route = [&](Index route) {
      return sum_of_links([&](Index k) { return routes[k] == route ? a.values[k] : 0; });
    };
    const double diagonal = sum_on_route(Routes::lumped);
    const double others =
        sum_of_links([&](Index k) { return routes[k] < Routes::lumped ? std::fabs(a.values[k]) : 0; });
    const double norm = std::copysign(std::fabs(diagonal) + others, norms[row]);
    const double step = norm == 0 ? 0 : weight / norm;
    // A row that has become fixed since the pattern was made must take no correction.
    const bool moves = kinds[row] != RowKind::fixed;

    CompensatedRounding row_sum;
    for (Index entry = first, own = aggregate_of[row]; entry < last; ++entry) {
      const double kept = p.columns[entry] == own ? 1 - step * diagonal : 0;
      const double value = kept - step * sum_on_route(entry - first);
      const float rounded = row_sum.rounded(moves ? value : 0);
      if (!by_team || lane() == 0) values[entry] = rounded;
    }
  }

  /// A level with few rows or long ones gives each row to a team, since single threads would leave a GPU
  /// idle.
  void run(Backend &backend) const {
    const Smoothing all = *this;
    const Tiling tiling{.entries = a.entries};
    if (team_size > 1 && a.entries > Count{a.rows < 1 << 15 ? 16 : 48} * a.rows)
      return for_each_by_team(backend, a.rows, tiling, [=] TENON_KERNEL(Index row) { all.write<true>(row); });
    backend.for_each_tiled(a.rows, tiling, [=] TENON_KERNEL(Index row, Index) { all.write<false>(row); });
  }
};

/// Sets R to the transpose of `from`, and finds the bound on each row of RA and the mass of each coarse
/// unknown.
void transpose_values(Backend &backend, const Csr<float> &from, const RowNorms &row_norms,
                      const OwnedCsr<float> &r, double *ra_bounds, double *coarse_masses) {
  const auto mirror = [=, columns = r.columns.data(), values = r.values.data(), norms = row_norms.norms(),
                       masses = row_norms.masses()] TENON_KERNEL(Index row, Index k) -> Both<double, double> {
    const Index fine = columns[k];
    const double size = std::fabs(values[k] = from.at(fine, row));
    return {size * std::fabs(norms[fine]), size * size * masses[fine]};
  };
  sum_rows<Both<double, double>>(backend, r.pattern(), EveryRow{}, mirror,
                                 [=] TENON_KERNEL(Index row, Both<double, double> sums) {
                                   ra_bounds[row] = sums.first;
                                   coarse_masses[row] = overlap_in_mass * sums.second;
                                 });
}

class ScalarTransfer final : public Transfer {
 public:
  ScalarTransfer(Backend &backend, const Level &fine, Routes routes, bool smoothed)
      : Transfer(smoothed),
        p_(backend, std::move(routes.p)),
        r_(backend, std::move(routes.r)),
        routes_(std::move(routes.of_link)),
        ra_bounds_(backend, p_.cols),
        mirrors_(backend, smoothed && fine.is_convective() ? fine.a.entries : 0) {}

  bool analyse(Backend &backend, const Level &fine, Aggregates &aggregates, Count most) {
    std::optional<Galerkin> rap = Galerkin::analyse(backend, around(fine), most);
    if (!rap) return false;
    galerkin_ = std::move(*rap);
    aggregate_of_ = std::move(aggregates.of_node);
    return true;
  }

  BlockCsr<float> prolongation() const override { return BlockCsr<float>::of(p_.view()); }
  BlockCsr<float> restriction() const override { return BlockCsr<float>::of(r_.view()); }
  Csr<double> coarse_matrix() const override { return galerkin_.product().view(); }
  BlockPattern coarse_blocks() const override { return {galerkin_.product().pattern()}; }
  NearNullSpace coarse_modes() const override { return {.nodes = p_.cols}; }

  void update(Backend &backend, const Level &fine, Level &coarse) override {
    const bool has_own_r = mirrors_.size() > 0;
    if (has_own_r) find_mirrors(backend, fine.a, mirrors_.data(), false);
    smooth(backend, fine, has_own_r ? mirrors_.data() : fine.a.values);
    transpose_values(backend, p_.view(), fine.row_norms, r_, ra_bounds_.data(), coarse.row_norms.masses());
    if (has_own_r) smooth(backend, fine, fine.a.values);
    galerkin_.multiply(backend, around(fine));
  }

 private:
  Triple around(const Level &fine) const { return {r_.view(), fine.a, p_.view(), ra_bounds_.data()}; }

  void smooth(Backend &backend, const Level &fine, const double *links) {
    Smoothing{{fine.a, links},
              p_.pattern(),
              fine.row_norms.kinds(),
              fine.row_norms.norms(),
              aggregate_of_.data(),
              routes_.data(),
              is_smoothed() ? prolongator_weight(fine) : 0,
              p_.values.data()}
        .run(backend);
  }

  OwnedCsr<float> p_, r_;
  Buffer<std::uint8_t> routes_;
  Buffer<double> ra_bounds_, mirrors_;
  Buffer<Index> aggregate_of_;
  Galerkin galerkin_;
};

}  // namespace

void find_mirrors(Backend &backend, const Csr<double> &a, double *mirrors, bool averaged) {
  for_each_entry(backend, a, [=] TENON_KERNEL(Index row, Index k) {
    const double mirror = a.at(a.columns[k], row);
    mirrors[k] = averaged ? (a.values[k] + mirror) / 2 : mirror;
  });
}

std::unique_ptr<Transfer> make_scalar_transfer(Backend &backend, const Level &fine, Aggregates &aggregates,
                                               bool smoothed, Count most) {
  std::optional<Routes> routes = Routes::find(backend, fine.a, aggregates, smoothed);
  if (!routes) return nullptr;
  auto made = std::make_unique<ScalarTransfer>(backend, fine, std::move(*routes), smoothed);
  if (!made->analyse(backend, fine, aggregates, most)) return nullptr;
  return made;
}

}  // namespace tenon::amg
