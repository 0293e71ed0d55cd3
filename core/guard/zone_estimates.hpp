// ZoneEstimates applies the estimates of core/guard/estimate.hpp to the zones of a matrix.
//
// A zone may consist of several that are tied to each other more firmly than to the rest. So the zones are
// judged at one threshold after another, from the strong links to the weakest.
#pragma once

#include <algorithm>
#include <functional>

#include "core/guard/inspection.hpp"
#include "core/guard/limits.hpp"
#include "core/guard/zones.hpp"

namespace tenon::core {

template <class Scalar>
class ZoneEstimates {
 public:
  /// Holds the arguments of judge(), which raises the members' tallies in `worst` and lowers the limits.
  struct Case {
    Workers workers;
    Inspection<Scalar> inspection;
    const Demand *demands;
    Limits &limits;
    std::span<Tally> worst;
    bool may_have_parts, is_held_weakly;  // Each is set if the census of any member says so.
  };

  void take_values() { is_one_zone_ = false; }
  /// Returns whether these values have been found to have no weak link that divides the graph.
  bool is_one_zone() const { return is_one_zone_; }

  void judge(const Case &c) {
    constexpr double step = 16, negligible = 1e-20;
    const Rows<Scalar> &rows = c.inspection.rows;

    double threshold = Census::strong, left = find_strong_zones(c);

    bool had_single_rows = false;
    for (Count before = -1;; left = zones_.join(c.workers, rows, threshold)) {
      const Count count = zones_.pieces();
      if (count <= 1 && !c.is_held_weakly) return;
      const bool is_new = count != std::exchange(before, count) || (threshold == 0 && had_single_rows);
      had_single_rows = zones_.has_single_rows();
      const bool has_links = !is_new || zones_.count() == 0 || judge_level(c);
      if (threshold == 0 || (!has_links && !had_single_rows)) return;
      threshold /= step;
      while (threshold > left && threshold > negligible) threshold /= step;
      if (threshold <= negligible) threshold = 0;
    }
  }

  // The rest is public only because nvcc allows no kernel in a private function.

  /// Returns what Zones::find does. The connected parts must be found first, because that search overwrites
  /// the zones. But a single zone is a single part too, so they are skipped if there was one zone before, and
  /// still is.
  double find_strong_zones(const Case &c) {
    const auto find = [&] {
      const double left = zones_.find(c.workers, c.inspection.rows, Census::strong);
      had_zones_ = !(is_one_zone_ = zones_.pieces() <= 1);
      return left;
    };
    has_parts_ = false;
    if (!c.may_have_parts) return find();
    if (!had_zones_) {
      if (const double left = find(); is_one_zone_) return left;
    }
    has_parts_ = find_parts(c);
    return find();
  }

  /// Returns whether there are several connected parts, and if so gives each row the size of x in its own.
  bool find_parts(const Case &c) {
    zones_.find(c.workers, c.inspection.rows, 0);
    if (zones_.pieces() <= 1) return false;
    const Index n = c.inspection.rows.a.rows;
    const Groups parts = zones_.groups();
    zones_.add(c.workers, n, [=, x = c.inspection.x] TENON_KERNEL(Index row, Tally & tally) {
      if (row < n && parts(row) >= 0) tally.note(Seen::size, kit::magnitude(x[row]));
    });
    c.workers.backend.for_each(n, [=, sizes = room(c.workers.backend, part_sizes_, n),
                                   tallies = zones_.tallies()] TENON_KERNEL(Index row) {
      sizes[row] = parts(row) < 0 ? ShortDouble{} : tallies[parts(row)].top[Seen::size];
    });
    return true;
  }

  /// Holds what the kernels of one threshold share.
  struct Level {
    Inspection<Scalar> in;
    const Demand *demands;
    Groups zones;
    const Tally *tallies;
    const ShortDouble *part_sizes;  // The pointer is null if each member is one connected part.
    ShortDouble *holds;

    TENON_KERNEL bool wants(Index row) const {
      return row < in.rows.a.rows && zones(row) >= 0 && demands[in.rows.members(row)].active;
    }
    TENON_KERNEL const Tally &zone(Index row) const { return tallies[zones(row)]; }
    TENON_KERNEL double size(Index row) const {
      const Estimator estimator = in.estimator(row, demands);
      return estimator.size_of(zone(row),
                               part_sizes ? part_sizes[row].value() : estimator.member[Seen::size]);
    }
  };

  /// Returns whether any links are left between the zones.
  bool judge_level(const Case &c) {
    kit::Backend &backend = c.workers.backend;
    const Index n = c.inspection.rows.a.rows;
    Inspection<Scalar> with_ghosts = c.inspection;
    with_ghosts.x = c.workers.with_ghosts(with_ghosts.x);
    const Level level{with_ghosts,
                      c.demands,
                      zones_.groups(),
                      zones_.tallies(),
                      has_parts_ ? part_sizes_.data() : nullptr,
                      room(backend, holds_, n)};
    zones_.add(c.workers, n, [=] TENON_KERNEL(Index row, Tally & tally) {
      if (level.wants(row)) level.in.at_border(row, level.zones.zones, level.holds[row], tally);
    });
    zones_.add(c.workers, n, [=] TENON_KERNEL(Index row, Tally & tally) {
      if (!level.wants(row)) return;
      const double size = level.size(row);
      const Balance terms = level.in.in_balance(row, level.zone(row), size, level.holds[row]);
      level.in.progress(row, size, tally);
      tally.note(Seen::largest_flow, terms.flow);
      tally.note(Seen::largest_hold, terms.hold);
    });
    zones_.add(c.workers, n, [=] TENON_KERNEL(Index row, Tally & tally) {
      if (!level.wants(row)) return;
      const Tally &zone = level.zone(row);
      const Balance terms = level.in.in_balance(row, zone, level.size(row), level.holds[row]);
      tally.sum[Seen::flow] += FixedPoint(zone[Seen::largest_flow]).of(terms.flow);
      tally.sum[Seen::hold] += FixedPoint(zone[Seen::largest_hold]).of(terms.hold);
      tally.sum[Seen::rows] += 1;
    });

    // One row speaks for each zone. The others are needed only for their limits, if a zone has failed.
    const bool any_fails = std::ranges::any_of(estimate(c, level, false),
                                               [](const Tally &member) { return member[Worst::excess] > 1; });
    if (any_fails) estimate(c, level, true);
    const std::vector<Tally> &found = found_.as_read();
    std::ranges::transform(c.worst, found, c.worst.begin(), std::plus());
    return std::ranges::any_of(found, [](const Tally &member) { return member[Worst::leak] > 0; });
  }

  /// Returns the worst of each member's zones.
  const std::vector<Tally> &estimate(const Case &c, const Level &level, bool lowers_limits) {
    kit::Backend &backend = c.workers.backend;
    const Index n = c.inspection.rows.a.rows;
    const Limits::View limits = lowers_limits ? c.limits.view(backend, n) : Limits::View{};
    const auto of_row = [=, forest = zones_.forest()] TENON_KERNEL(Index row, Tally & tally) {
      if (!level.wants(row) || (!lowers_limits && forest.parents[row] != row)) return;
      const Tally &zone = level.zone(row);
      const Estimator estimator = level.in.estimator(row, level.demands);
      const double size = level.size(row);
      const Balance sums{FixedPoint(zone[Seen::largest_flow]).value(zone.sum[Seen::flow]),
                         FixedPoint(zone[Seen::largest_hold]).value(zone.sum[Seen::hold])};
      const Estimate residual = estimator.by_residual(zone, size),
                     balance = estimator.by_balance(zone, size, sums,
                                                    Census::shares_units(level.in.rows.census(row)));
      if (lowers_limits && residual.fails())
        limits.lower(row, residual.target * level.in.residual_of_unit(row, size));
      if (lowers_limits && balance.fails())
        limits.lower(row, balance.target * level.in.residual_of_unit_flow(row, zone, size));
      const double epsilon = level.in.precision.of_x;
      residual.note_in(tally, zone, size, epsilon);
      balance.note_in(tally, zone, size, epsilon);
      tally.note(Worst::leak, zone[Seen::leak]);
    };
    found_.clear(backend, static_cast<Index>(c.worst.size()));
    found_.add(backend, n, c.inspection.rows.members, of_row);
    return found_.totals(c.workers);
  }

 private:
  Zones zones_;
  Tallies found_;  // Each member has one tally.
  Buffer<ShortDouble> holds_, part_sizes_;
  bool is_one_zone_ = false, had_zones_ = false, has_parts_ = false;
};

}  // namespace tenon::core
