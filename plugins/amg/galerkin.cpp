#include "amg/galerkin.hpp"

#include <algorithm>

#include "amg/column_sums.hpp"
#include "kit/row_sums.hpp"

namespace tenon::amg {
namespace {

// Each tier has twice the tables of the one before. A row of RAP gets half the slots of its row of RA.
constexpr int first_bits = 8, tier_count = 10;
constexpr Index uncounted = -1;

Scratch scratch_for(Backend &backend, Index rows, int tier) {
  return {backend, rows,
          ColumnSums::bytes_for(first_bits + tier) + ColumnSums::bytes_for(first_bits + tier - 1)};
}

/// The tiers that occur among some rows, and the entries of those that have been counted.
struct Census {
  Count tiers = 0, entries = 0;

  TENON_ANYWHERE Census operator+(Census other) const {
    return {tiers | other.tiers, entries + other.entries};
  }
  bool has(int tier) const { return (tiers >> tier & 1) != 0; }
};

/// The factors, and the lanes that share one of their rows.
struct Work : Triple {
  int a_lane_bits, p_lane_bits;

  explicit Work(const Triple &factors)
      : Triple(factors), a_lane_bits(lane_bits_of(a)), p_lane_bits(lane_bits_of(p)) {}

  /// to += factor(i) · m(source(i), :) for each i < count.
  template <bool with_values, class Value, class Source, class Factor>
  TENON_KERNEL static void add_rows(Group group, const ColumnSums &to, const Csr<Value> &m, int lane_bits,
                                    Index count, Source source, Factor factor) {
    const Index lanes = 1 << lane_bits;
    group.for_each(Count{count} << lane_bits, [&](Index worker) {
      if (!with_values && to.overflows()) return;
      const Index row = source(worker >> lane_bits), end = m.row_start[row + 1];
      const double scale = with_values ? factor(worker >> lane_bits) : 0;
      for (Count k = Count{m.row_start[row]} + (worker & (lanes - 1)); k < end; k += lanes)
        to.add<with_values>(m.columns[k], with_values ? static_cast<std::int64_t>(scale * m.values[k]) : 0);
    });
  }

  /// Returns the unit of the sums in `rap`: a power of two that leaves each under 2^62.
  template <bool with_values>
  TENON_KERNEL double sum_row(Group group, Index row, const ColumnSums &ra, const ColumnSums &rap) const {
    constexpr double least_bound = 0x1p-900;
    const double first = with_values ? 0x1p+60 * normalising_scale(larger(ra_bounds[row], least_bound)) : 1;
    const double second = with_values ? normalising_scale(*p_bound) : 1;
    const Index begin = r.row_start[row];
    add_rows<with_values>(
        group, ra, a, a_lane_bits, r.row_start[row + 1] - begin,
        [&](Index i) { return r.columns[begin + i]; }, [&](Index i) { return first * r.values[begin + i]; });
    add_rows<with_values>(
        group, rap, p, p_lane_bits, ra.overflows() ? 0 : ra.size(), [&](Index i) { return ra.column(i); },
        [&](Index i) { return second * static_cast<double>(ra.sum(i)); });
    return 1 / first / second;
  }
};

/// body(group, row, ra, rap) with empty tables, for each wanted row.
template <class Wanted, class Body>
void for_each_row(Backend &backend, const Scratch &scratch, int tier, Wanted wanted, Body body) {
  const auto of_range = [=] TENON_KERNEL(Group group, Index begin, Index end, std::byte * memory) {
    while (begin < end && !wanted(begin)) ++begin;
    if (begin == end) return;
    const ColumnSums ra(group, memory, first_bits + tier),
        rap(group, memory + ColumnSums::bytes_for(first_bits + tier), first_bits + tier - 1);
    for (Index row = begin; row < end; ++row) {
      if (!wanted(row)) continue;
      body(group, row, ra, rap);
      ra.clear(group);
      rap.clear(group);
    }
  };
  scratch.run(backend, 32 << std::min(tier, 3), of_range);
}

/// A row of RA is seldom less than twice as long as its row of R.
void guess_tiers(Backend &backend, const Csr<float> &r, std::uint8_t *tiers, Index *lengths) {
  backend.for_each(r.rows, [=] TENON_KERNEL(Index row) {
    const Index length = r.row_start[row + 1] - r.row_start[row];
    std::uint8_t tier = 0;
    while (tier < tier_count - 1 && ColumnSums::capacity_for(first_bits + tier) / 2 < length) ++tier;
    tiers[row] = tier;
    lengths[row] = uncounted;
  });
}

/// A row that overflows its tables moves up a tier.
void count_rows(Backend &backend, const Work &work, int tier, std::uint8_t *tiers, Index *lengths) {
  for_each_row(
      backend, scratch_for(backend, work.r.rows, tier), tier,
      [=] TENON_KERNEL(Index row) -> bool { return tiers[row] == tier && lengths[row] == uncounted; },
      [=] TENON_KERNEL(Group group, Index row, const ColumnSums &ra, const ColumnSums &rap) {
        work.sum_row<false>(group, row, ra, rap);
        group.for_each(1, [&](Index) {
          if (ra.overflows() || rap.overflows()) {
            ++tiers[row];
          } else {
            lengths[row] = rap.size();
          }
        });
      });
}

/// Of the tiers of the uncounted rows, or with `of_all`, of every row.
Census take_census(Backend &backend, Index rows, const std::uint8_t *tiers, const Index *lengths,
                   bool of_all) {
  return backend.total<Census>(rows, [=] TENON_KERNEL(Index row) -> Census {
    const bool is_counted = lengths[row] != uncounted;
    return {is_counted && !of_all ? 0 : Count{1} << tiers[row], is_counted ? lengths[row] : 0};
  });
}

}  // namespace

std::optional<Galerkin> Galerkin::analyse(Backend &backend, const Triple &factors, Count most) {
  const Index rows = factors.r.rows;
  Galerkin made;
  made.product_ = {backend, rows, factors.p.cols};
  made.tier_of_row_ = {backend, rows};
  std::uint8_t *const tiers = made.tier_of_row_.data();
  Index *const lengths = made.product_.row_start.data();
  guess_tiers(backend, factors.r, tiers, lengths);
  for (int tier = 0;; ++tier) {
    const Census left = take_census(backend, rows, tiers, lengths, false);
    if (left.has(tier_count) || left.entries > most) return std::nullopt;
    if (left.tiers == 0) break;
    while (!left.has(tier)) ++tier;
    count_rows(backend, Work(factors), tier, tiers, lengths);
  }
  const Census all = take_census(backend, rows, tiers, lengths, true);
  if (!made.product_.make_room(backend)) return std::nullopt;
  for (int tier = 0; tier < tier_count; ++tier) {
    if (all.has(tier)) made.tiers_.push_back({tier, scratch_for(backend, rows, tier)});
  }
  return made;
}

void Galerkin::multiply(Backend &backend, const Triple &factors) {
  const Index *const row_start = product_.row_start.data();
  Index *const columns = product_.columns.data();
  double *const values = product_.values.data();
  const auto of_row = [=, work = Work(factors), has_columns = has_columns_]
      TENON_KERNEL(Group group, Index row, const ColumnSums &ra, const ColumnSums &rap) {
        const double unit = work.sum_row<true>(group, row, ra, rap);
        const Index first = row_start[row], length = rap.size();
        group.for_each(length, [&](Index i) {
          if (has_columns) {
            values[first + i] = unit * static_cast<double>(rap.sum_in(columns[first + i]));
            return;
          }
          const Index column = rap.column(i);
          Index place = first;
          for (Index other = 0; other < length; ++other) place += rap.column(other) < column ? 1 : 0;
          columns[place] = column;
          values[place] = unit * static_cast<double>(rap.sum(i));
        });
      };
  for (const Tier &tier : tiers_) {
    const auto is_in_tier = [tiers = tier_of_row_.data(), number = tier.number]
        TENON_KERNEL(Index row) -> bool { return tiers[row] == number; };
    for_each_row(backend, tier.scratch, tier.number, is_in_tier, of_row);
  }
  has_columns_ = true;
}

}  // namespace tenon::amg
