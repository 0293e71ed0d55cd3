#include "amg/transfer.hpp"

#include "kit/row_sums.hpp"

namespace tenon::amg {
namespace {

/// The route of an entry of A is the place of its column's aggregate in that row of P, or one of these.
constexpr std::uint8_t to_diagonal = 254, dropped = 255;

/// The aggregates that a row of P reaches, rising. Links to any more are weak.
class Reach {
 public:
  TENON_KERNEL Index size() const { return size_; }
  TENON_KERNEL Index operator[](Index place) const { return aggregates_[place]; }

  TENON_KERNEL std::uint8_t route_to(Index aggregate) const {
    for (Index place = 0; place < size_; ++place) {
      if (aggregates_[place] == aggregate) return static_cast<std::uint8_t>(place);
    }
    return to_diagonal;
  }

  TENON_KERNEL void add(Index aggregate) {
    if (size_ == most || route_to(aggregate) != to_diagonal) return;
    Index place = size_++;
    for (; place > 0 && aggregates_[place - 1] > aggregate; --place)
      aggregates_[place] = aggregates_[place - 1];
    aggregates_[place] = aggregate;
  }

 private:
  static constexpr Index most = 32;
  Index size_ = 0, aggregates_[most];
};

struct Links {
  Csr<double> a;
  Motions motions;
  const RowKind *kinds;
  const Index *aggregate_of_node;
  const std::uint8_t *strengths;  // null if every link is strong
  bool smoothed;

  TENON_KERNEL Index aggregate_of(Index row) const {
    return kinds[row] == RowKind::coupled ? aggregate_of_node[motions.node_of(row)] : no_aggregate;
  }
  TENON_KERNEL bool is_strong(Index row, Index k) const {
    return smoothed && (strengths ? strengths[k] != 0 : a.columns[k] != row);
  }

  TENON_KERNEL void find_reach(Index row, Reach &reach) const {
    if (aggregate_of(row) == no_aggregate) return;
    reach.add(aggregate_of(row));
    for (Index k = a.row_start[row]; k < a.row_start[row + 1]; ++k) {
      const Index theirs = is_strong(row, k) ? aggregate_of(a.columns[k]) : no_aggregate;
      if (theirs != no_aggregate) reach.add(theirs);
    }
  }

  /// An unknown outside all aggregates holds still, as at a boundary.
  TENON_KERNEL std::uint8_t route_of(Index row, Index k, const Reach &reach) const {
    const Index theirs = aggregate_of(a.columns[k]);
    return theirs == no_aggregate ? dropped : is_strong(row, k) ? reach.route_to(theirs) : to_diagonal;
  }
};

struct Smoothing {
  Csr<double> a;
  Csr<float> p;
  Motions motions;
  const RowKind *kinds;
  const double *norms;
  const Index *aggregate_of_node, *roots;
  const std::uint8_t *routes;
  double damping;

  /// Writes one mode's entries in a row of P, and returns the largest.
  TENON_KERNEL Largest<double> interpolate(Index row, Index mode, float *values) const {
    const Index first = p.row_start[row], last = p.row_start[row + 1], modes = motions.modes();
    if (first == last) return {};
    const Index begin = a.row_start[row], end = a.row_start[row + 1];
    double diagonal = 0, others = 0;
    for (Index k = begin; k < end; ++k) {
      if (routes[k] == to_diagonal) diagonal += a.values[k];
      if (routes[k] < to_diagonal) others += std::fabs(a.values[k]);
    }
    const double norm = modes > 1 ? norms[row] : std::copysign(std::fabs(diagonal) + others, norms[row]);
    const double step = norm == 0 ? 0 : damping / norm;
    // A row that has become fixed since the pattern was made must take no correction.
    const bool moves = kinds[row] != RowKind::fixed;
    const Index own = aggregate_of_node[motions.node_of(row)];

    Largest<double> largest;
    for (Index entry = first + mode, place = 0; entry < last; entry += modes, ++place) {
      const Index aggregate = modes == 1 ? p.columns[entry] : p.columns[entry] / modes;
      const Index root = modes == 1 ? 0 : roots[aggregate];
      double pull = 0;
      for (Index k = begin; k < end; ++k) {
        if (routes[k] == place)
          pull += a.values[k] * (modes == 1 ? 1 : motions.move(a.columns[k], mode, root));
      }
      const double kept = aggregate == own ? (1 - step * diagonal) * motions.move(row, mode, root) : 0;
      const auto value = static_cast<float>(moves ? kept - step * pull : 0);
      values[entry] = value;
      largest = largest + Largest<double>{std::fabs(value)};
    }
    return largest;
  }
};

}  // namespace

std::optional<Transfer> Transfer::analyse(Backend &backend, const Csr<double> &a, const Weights &weights,
                                          const Motions &motions, const Aggregates &aggregates,
                                          bool smoothed) {
  const Index modes = motions.modes();
  if (Count{a.rows} * modes > max_index) return std::nullopt;
  const Links links{a,       motions, weights.kinds(), aggregates.of_node.data(), aggregates.strengths.data(),
                    smoothed};
  Transfer made;
  made.p = {backend, a.rows, aggregates.count * modes};
  const auto count = [=, lengths = made.p.row_start.data()] TENON_KERNEL(Index row, Index) {
    Reach reach;
    links.find_reach(row, reach);
    lengths[row] = reach.size() * modes;
  };
  backend.for_each_tiled(a.rows, {.entries = a.entries}, count);
  if (!made.p.make_room(backend)) return std::nullopt;

  made.routes_ = {backend, a.entries};
  const auto write = [=, start = made.p.row_start.data(), columns = made.p.columns.data(),
                      routes = made.routes_.data()] TENON_KERNEL(Index row, Index) {
    Reach reach;
    links.find_reach(row, reach);
    if (reach.size() == 0) return;
    for (Index place = 0, entry = start[row]; place < reach.size(); ++place) {
      for (Index mode = 0; mode < modes; ++mode) columns[entry++] = reach[place] * modes + mode;
    }
    for (Index k = a.row_start[row]; k < a.row_start[row + 1]; ++k) routes[k] = links.route_of(row, k, reach);
  };
  backend.for_each_tiled(a.rows, {.entries = a.entries}, write);

  made.r = transposed_pattern(backend, made.p.view());
  made.motions_ = motions;
  made.aggregate_of_ = aggregates.of_node.data();
  made.roots_ = aggregates.roots.data();
  made.smoothed_ = smoothed;
  made.ra_bounds_ = {backend, made.p.cols};
  made.p_bound_ = {backend, 1};
  return made;
}

void Transfer::update(Backend &backend, const Csr<double> &a, const Weights &weights, double *coarse_masses) {
  const Index modes = motions_.modes();
  const double damping = !smoothed_ ? 0 : knob(modes > 1 ? "WB" : "W", 1.6);
  const Smoothing smoothing{a,      p.view(),       motions_, weights.kinds(), weights.norms(), aggregate_of_,
                            roots_, routes_.data(), damping};
  backend.reduce<Largest<double>>(
      Count{a.rows} * modes,
      [=, values = p.values.data()] TENON_KERNEL(Index i) -> Largest<double> {
        return modes == 1 ? smoothing.interpolate(i, 0, values)
                          : smoothing.interpolate(i / modes, i % modes, values);
      },
      [bound = p_bound_.data()] TENON_KERNEL(Largest<double> largest) { *bound = largest.value; },
      row_grain_of(a));

  using Sums = Both<double, double>;
  const Csr<float> from = p.view(), to = r.view();
  sum_rows<Sums>(
      backend, to, EveryRow{},
      [=, values = r.values.data(), bounds = weights.bounds(), masses = weights.masses()]
      TENON_KERNEL(Index row, Index k) -> Sums {
        const Index fine = to.columns[k];
        const double value = values[k] = from.at(fine, row);
        return {std::fabs(value * bounds[fine]), value * value * masses[fine]};
      },
      [=, ra_bounds = ra_bounds_.data()] TENON_KERNEL(Index row, Sums sums) {
        ra_bounds[row] = sums.first;
        coarse_masses[row] = 2 * sums.second;  // the columns of P overlap
      });
}

}  // namespace tenon::amg
