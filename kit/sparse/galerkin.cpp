#include "kit/sparse/galerkin.hpp"

#include <algorithm>
#include <bit>

#include "kit/sparse/assembly.hpp"
#include "kit/sparse/column_sums.hpp"
#include "kit/sparse/row_sums.hpp"

namespace tenon::kit {
namespace {

constexpr int tier_count = 9;
constexpr Index uncounted = -1;

/// Holds the hash tables for a row of RA and a row of RAP. Their size is called a tier, and each tier has
/// about twice the slots of the one before.
template <bool with_sums>
struct Tables {
  using Table = ColumnSums<with_sums>;

  TENON_ANYWHERE static constexpr int ra_bits(int tier) { return 8 + tier; }
  TENON_ANYWHERE static constexpr int rap_bits(int tier) { return tier == 0 ? 7 : 6 + tier; }
  static Count bytes_for(int tier) {
    return Table::bytes_for(ra_bits(tier)) + Table::bytes_for(rap_bits(tier));
  }
  /// Gives a group a thread for each of an average row's tasks, within the limits that suit the tier.
  /// Counting leaves its tables half as full, so its limits are half as high.
  static Index threads_for(int tier, Count tasks) {
    const int size = tier - (with_sums ? 0 : 1);
    const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(tasks) / team_size));
    return 32 << std::clamp(std::clamp(bits, size, size + 2), 0, 5);
  }

  /// Returns the lowest tier that holds so many columns, or the last tier if none does.
  TENON_KERNEL static std::uint8_t tier_for(Count in_ra, Count in_rap) {
    std::uint8_t tier = 0;
    while (tier < tier_count - 1 &&
           (Table::capacity_for(ra_bits(tier)) < in_ra || Table::capacity_for(rap_bits(tier)) < in_rap))
      ++tier;
    return tier;
  }

  Table ra, rap;

  TENON_KERNEL Tables(std::byte *memory, int tier)
      : ra(memory, ra_bits(tier)), rap(memory + Table::bytes_for(ra_bits(tier)), rap_bits(tier)) {}
};

struct Work : Triple {
  int a_lane_bits, p_lane_bits;

  explicit Work(const Triple &factors)
      : Triple(factors), a_lane_bits(lane_bits_for(a)), p_lane_bits(lane_bits_for(p)) {}

  /// Gives each lane about two entries of an average row.
  static int lane_bits_for(const CsrPattern &m) { return std::min(lane_bits_of(m) + 1, team_bits); }
  /// Returns the number of lanes that an average row of RA can keep busy.
  Count tasks() const { return (Count{r.entries} << a_lane_bits) / (Count{2} * r.rows + 1); }

  /// Sums one row of RA and of RAP, and returns the fixed-point unit of the sums in `rap`. That unit puts the
  /// bound on RA just under 2^60, so no sum exceeds 2^62, and each term loses less than it would in a
  /// double-precision sum of that size.
  template <bool with_sums>
  TENON_KERNEL double sum_row(Group group, Index row, const Tables<with_sums> &tables) const {
    constexpr double least_bound = 0x1p-900;
    const double per_unit = with_sums ? 0x1p+59 * normalising_scale(larger(ra_bounds[row], least_bound)) : 1;
    const Index begin = r.row_start[row], length = r.row_start[row + 1] - begin;
    const ColumnSums<with_sums> &ra = tables.ra;
    ra.clear(group);
    tables.rap.clear(group);
    add_rows(
        group, ra, a, a_lane_bits, length, [&](Index i) { return r.columns[begin + i]; },
        [&](Index i) { return per_unit * r.values[begin + i]; });
    add_rows(
        group, tables.rap, p, p_lane_bits, ra.overflows() ? 0 : ra.size(),
        [&](Index i) { return ra.column(i); }, [&](Index i) { return static_cast<double>(ra.sum(i)); });
    return 1 / per_unit;
  }
};

/// Calls body(group, row, tables) for the rows of the pass. If `lengths` is given, it skips the counted rows.
template <bool with_sums, class Body>
void for_each_row(Backend &backend, const Work &work, const Galerkin::Pass &pass, const std::uint8_t *tiers,
                  const Index *lengths, Body body) {
  const auto of_range = [=, lowest = pass.lowest, highest = pass.highest]
      TENON_KERNEL(Group group, Index begin, Index end, std::byte * memory) {
        const Tables<with_sums> tables(memory, highest);
        for (Index row = begin; row < end; ++row) {
          if (tiers[row] >= lowest && tiers[row] <= highest && (!lengths || lengths[row] == uncounted))
            body(group, row, tables);
        }
      };
  pass.scratch.run(backend, Tables<with_sums>::threads_for(pass.highest, work.tasks()), of_range);
}

struct Census {
  Index rows[tier_count + 1]{};  // Each tier has this many rows. The last element counts those that fit none.
  Count entries = 0;             // The rows that are counted so far have this many entries.

  TENON_ANYWHERE Census operator+(Census other) const {
    for (int tier = 0; tier <= tier_count; ++tier) other.rows[tier] += rows[tier];
    other.entries += entries;
    return other;
  }
};

/// Tallies the tiers of the rows that are already counted if `counted` is set, and otherwise of the rest.
Census take_census(Backend &backend, Index rows, const std::uint8_t *tiers, const Index *lengths,
                   bool counted) {
  return backend.total<Census>(rows, [=] TENON_KERNEL(Index row) -> Census {
    const bool is_counted = lengths[row] != uncounted;
    Census own{.entries = is_counted ? lengths[row] : 0};
    for (int tier = 0; tier <= tier_count; ++tier)
      own.rows[tier] = is_counted == counted && tier == tiers[row] ? 1 : 0;
    return own;
  });
}

/// On a GPU a tier joins the pass of the tier above it, unless it has more rows than that pass and enough to
/// be worth a launch of its own.
template <bool with_sums>
std::vector<Galerkin::Pass> plan_passes(Backend &backend, Index rows, const Census &census) {
  constexpr Index few_rows = 512;
  std::vector<Galerkin::Pass> passes;
  Index in_last = 0;
  for (int tier = tier_count - 1; tier >= 0; --tier) {
    if (census.rows[tier] == 0) continue;
    if (team_size == 1 || passes.empty() || census.rows[tier] > std::max(in_last, few_rows)) {
      passes.push_back({tier, tier, {backend, rows, Tables<with_sums>::bytes_for(tier)}});
      in_last = 0;
    }
    passes.back().lowest = tier;
    in_last += census.rows[tier];
  }
  return passes;
}

/// Finds each row's length, and the tier that its sums will need. A row that overflows moves to the next tier
/// for another try.
void count_rows(Backend &backend, const Work &work, const Galerkin::Pass &pass, std::uint8_t *tiers,
                Index *lengths) {
  for_each_row<false>(
      backend, work, pass, tiers, lengths,
      [=, next = pass.highest + 1] TENON_KERNEL(Group group, Index row, const Tables<false> &tables) {
        work.sum_row(group, row, tables);
        group.for_each(1, [&](Index) {
          const bool fits = !tables.ra.overflows() && !tables.rap.overflows();
          tiers[row] = fits ? Tables<true>::tier_for(tables.ra.size(), tables.rap.size()) : next;
          if (fits) lengths[row] = tables.rap.size();
        });
      });
}

}  // namespace

std::optional<Galerkin> Galerkin::analyse(Backend &backend, const Triple &factors, Count most) {
  constexpr Count ample_growth = 6;  // A row of RA is seldom more than this many times as long as that of R.
  const Index rows = factors.r.rows;
  Galerkin made;
  const Buffer<Index> row_lengths(backend, rows);
  made.tier_of_row_ = {backend, rows};
  std::uint8_t *const tiers = made.tier_of_row_.data();
  Index *const lengths = row_lengths.data();
  backend.for_each(rows, [=, start = factors.r.row_start] TENON_KERNEL(Index row) {
    tiers[row] = Tables<false>::tier_for(ample_growth * (start[row + 1] - start[row]), 0);
    lengths[row] = uncounted;
  });
  for (;;) {
    const Census left = take_census(backend, rows, tiers, lengths, false);
    if (left.rows[tier_count] > 0 || left.entries > most) return std::nullopt;
    const std::vector<Pass> passes = plan_passes<false>(backend, rows, left);
    if (passes.empty()) break;
    for (const Pass &pass : passes) count_rows(backend, Work(factors), pass, tiers, lengths);
  }
  made.passes_ = plan_passes<true>(backend, rows, take_census(backend, rows, tiers, lengths, true));
  std::optional<OwnedPattern> pattern = pattern_with_lengths(backend, rows, factors.p.cols, lengths);
  if (!pattern) return std::nullopt;
  made.product_ = {backend, std::move(*pattern)};
  return made;
}

void Galerkin::multiply(Backend &backend, const Triple &factors) {
  const Index *const row_start = product_.row_start.data();
  Index *const columns = product_.columns.data();
  double *const values = product_.values.data();
  const Work work(factors);
  const auto of_row = [=, has_columns = has_columns_]
      TENON_KERNEL(Group group, Index row, const Tables<true> &tables) {
        const Index first = row_start[row], length = row_start[row + 1] - first;
        const double unit = work.sum_row(group, row, tables);
        const ColumnSums<true> &rap = tables.rap;
        const auto store = [&](Index place, std::int64_t sum) {
          values[place] = unit * static_cast<double>(sum);
        };
        if (has_columns) {
          return group.for_each(length, [&](Index i) { store(first + i, rap.sum_in(columns[first + i])); });
        }
        group.for_each(length, [&](Index i) {
          const Index column = rap.column(i);
          Index place = first;
          for (Index other = 0; other < length; ++other) place += rap.column(other) < column ? 1 : 0;
          columns[place] = column;
          store(place, rap.sum(i));
        });
      };
  for (const Pass &pass : passes_)
    for_each_row<true>(backend, work, pass, tier_of_row_.data(), nullptr, of_row);
  has_columns_ = true;
}

std::optional<OwnedPattern> Galerkin::pattern_of(Backend &backend, const CsrPattern &r, const CsrPattern &a,
                                                 const CsrPattern &p, Count most) {
  const Buffer<float> singles(backend, std::max(r.entries, p.entries));
  const Buffer<double> doubles(backend, std::max(a.entries, r.rows));
  fill(backend, singles.data(), singles.size(), 0.0F);
  fill(backend, doubles.data(), doubles.size(), 0.0);
  const Triple zeros{{r, singles.data()}, {a, doubles.data()}, {p, singles.data()}, doubles.data()};
  std::optional<Galerkin> made = analyse(backend, zeros, most);
  if (!made) return std::nullopt;
  made->multiply(backend, zeros);
  return std::move(static_cast<OwnedPattern &>(made->product_));
}

}  // namespace tenon::kit
