#include "plugins/ilu/schedule.hpp"

#include <algorithm>
#include <bit>

#include "kit/backend/scan.hpp"
#include "kit/backend/sort.hpp"
#include "kit/sparse/transpose.hpp"

namespace tenon::ilu {
namespace {

// A level's rows fall into groups by length, so that a few long ones do not pad all its slices.
constexpr Index groups_per_level = 3, longest_short_row = 32, longest_in_slice = 128;

TENON_KERNEL Index group_of(Index length) {
  return length <= longest_short_row ? 0 : length <= longest_in_slice ? 1 : 2;
}

TENON_KERNEL Index rows_per_slice(Index group) { return group % groups_per_level == 2 ? 1 : 32; }

// On an unstructured mesh, nearby rows are also sorted by their lengths in L and in U.
constexpr int window_bits = 13, length_bits = 6;

TENON_KERNEL std::uint64_t shape_of(const Graph &graph, const std::uint64_t *level, Index row) {
  constexpr std::uint64_t longest = (1 << length_bits) - 1;
  std::uint64_t lower = 0, upper = 0;
  for (Index k = graph.row_start[row]; k < graph.row_start[row + 1]; ++k) {
    lower += level[graph.columns[k]] < level[row] && lower < longest ? 1 : 0;
    upper += level[graph.columns[k]] > level[row] && upper < longest ? 1 : 0;
  }
  // The order rises and falls in turn, so that no slice joins the longest rows of one kind to the shortest of
  // the next.
  const auto window = static_cast<std::uint64_t>(row >> window_bits);
  return (window << length_bits | (window % 2 == 0 ? lower : longest - lower)) << length_bits |
         (lower % 2 == 0 ? upper : longest - upper);
}

int bits_for(Count largest) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(largest))); }

void require_few_levels(Count indices) {
  if (indices > max_index)
    throw Error(TENON_TOO_LARGE, "the factor has too many levels; use ordering: multicolor");
}

TENON_KERNEL void sort_by_insertion(Index *elements, Index count, Count stride) {
  for (Count i = 1; i < count; ++i) {
    const Index element = elements[i * stride];
    Count j = i;
    for (; j > 0 && elements[(j - 1) * stride] > element; --j)
      elements[j * stride] = elements[(j - 1) * stride];
    elements[j * stride] = element;
  }
}

}  // namespace

Schedule::Schedule(const Host &host, const Graph &graph, int fill, Ordering ordering, bool symmetric)
    : ordering_(ordering) {
  Backend backend(host);
  const OwnedPattern factor = filled(backend, graph, fill);
#ifndef __CUDACC__
  if (ordering == Ordering::natural) {
    keep_order(backend, symmetric ? symmetrised(backend, factor.pattern()).pattern() : factor.pattern());
    return;
  }
#endif
  const OwnedPattern neighbours = symmetrised(backend, factor.pattern());
  build(backend, (symmetric ? neighbours : factor).pattern(), neighbours.pattern());
}

#ifndef __CUDACC__
void Schedule::keep_order(Backend &backend, const Graph &graph) {
  depth_ = runs_.emplace(backend, graph).depth();
  lower_start_ = starts_of(backend, graph.rows,
                           [=](Index row) { return graph.diagonal_position(row) - graph.row_start[row]; });
  upper_start_ = starts_of(backend, graph.rows, [=](Index row) {
    return graph.row_start[row + 1] - graph.position(row, row + 1);
  });
  Index *const lower = lower_start_.data(), *const upper = upper_start_.data();
  backend.for_each(upper_start_.size(),
                   [=, in_lower = lower[graph.rows]](Index row) { upper[row] += in_lower; });
  entries_ = upper[graph.rows];
  columns_ = {backend, entries_};
  row_at_ = {backend, graph.rows};
  backend.for_each(graph.rows, [=, columns = columns_.data(), row_at = row_at_.data()](Index row) {
    const Index below = lower[row + 1] - lower[row], above = upper[row + 1] - upper[row];
    std::copy_n(graph.columns + graph.row_start[row], below, columns + lower[row]);
    std::copy_n(graph.columns + graph.row_start[row + 1] - above, above, columns + upper[row]);
    row_at[row] = row;
  });
}
#endif

void Schedule::build(Backend &backend, const Graph &graph, const Graph &neighbours) {
  cut_slices(backend, sort_rows(backend, graph, neighbours));
  const Buffer<Index> position_of(backend, graph.rows), lower_of(backend, graph.rows);
  backend.for_each(graph.rows, [row_at = row_at_.data(), position = position_of.data()]
                   TENON_KERNEL(Index p) { position[row_at[p]] = p; });
  size_slices(backend, graph, position_of.data(), lower_of.data());
  write_columns(backend, graph, position_of.data(), lower_of.data());
  sort_long_rows(backend);
  depth_ = std::ssize(levels_);

  // A launch costs as much as several waits, but lets the gathers use the first-level cache.
  constexpr Count slices_worth_a_launch = 512;
  const Count widest = std::ranges::max(levels_, {}, &Level::slices).slices;
  waits_ = teams_wait && sweeps().slice_count < slices_worth_a_launch * std::ssize(levels_);
  // The window holds enough teams that each has loaded its rows by the time they are due. More would only
  // crowd the cache.
  window_ = std::max<Count>({8 * widest, 32, entries_ / graph.rows});
}

/// Returns the position at which each group starts.
Buffer<Index> Schedule::sort_rows(Backend &backend, const Graph &graph, const Graph &neighbours) {
  const Buffer<std::uint64_t> levels = levels_of(backend, neighbours, ordering_);
  const std::uint64_t *const level = levels.data();
  using Census = Both<LastIndex, Count>;
  const auto [last, changes] = backend.total<Census>(graph.rows, [=] TENON_KERNEL(Index row) -> Census {
    return {{static_cast<Index>(level[row])}, row > 0 && graph.length(row) != graph.length(row - 1) ? 1 : 0};
  });
  const Count groups = (last.index + Count{1}) * groups_per_level;
  require_few_levels(groups);
  irregular_ = 2 * changes > graph.rows;

  const int shape_bits = irregular_ && ordering_ != Ordering::natural
                             ? bits_for(graph.rows >> window_bits) + 2 * length_bits
                             : 0;
  Buffer<std::uint64_t> keys(backend, graph.rows);
  std::uint64_t *const key = keys.data();
  row_at_ = {backend, graph.rows};
  backend.for_each(graph.rows, [=, row_at = row_at_.data()] TENON_KERNEL(Index row) {
    const std::uint64_t group = level[row] * groups_per_level + group_of(graph.length(row));
    key[row] = group << shape_bits | (shape_bits > 0 ? shape_of(graph, level, row) : 0);
    row_at[row] = row;
  });
  sort_by_key(backend, keys, row_at_, bits_for(groups) + shape_bits);

  Buffer<Index> group_start(backend, groups + 1);
  backend.for_each(
      groups + 1, [=, sorted = keys.data(), start = group_start.data()] TENON_KERNEL(Index group) {
        start[group] = lower_bound(sorted, 0, graph.rows, static_cast<std::uint64_t>(group) << shape_bits);
      });
  return group_start;
}

void Schedule::cut_slices(Backend &backend, const Buffer<Index> &group_start) {
  const Index *const start = group_start.data();
  const auto groups = static_cast<Index>(group_start.size() - 1);
  const Buffer<Index> first_slices = starts_of(backend, groups, [=] TENON_KERNEL(Index group) {
    return static_cast<Index>(divide_up(start[group + 1] - start[group], rows_per_slice(group)));
  });
  const std::vector<Index> on_host = backend.download(first_slices.data(), first_slices.size());
  for (Index group = 0; group < groups; group += groups_per_level)
    levels_.push_back({on_host[group], on_host[group + groups_per_level] - on_host[group]});

  const Index count = on_host.back();
  require_few_levels(Count{count} * team_size);
  slices_ = {backend, Count{count} + 1};
  backend.for_each(slices_.size(),
                   [=, first = first_slices.data(), slices = slices_.data()] TENON_KERNEL(Index i) {
                     const Index group = segment_of(first, groups + 1, i);
                     slices[i] = {start[group] + (i - first[group]) * rows_per_slice(group), 0, 0, 0};
                   });
}

void Schedule::size_slices(Backend &backend, const Graph &graph, const Index *position_of, Index *lower_of) {
  slice_at_ = {backend, graph.rows};
  const Sweeps s = sweeps();
  SliceHead *const slices = slices_.data();
  entries_ = backend.total<Count>(
      Count{s.slice_count} * team_size, [=, slice_at = slice_at_.data()] TENON_KERNEL(Index i) {
        const Index slice = i / team_size, first = slices[slice].first_position;
        using Sum = Both<Both<LastIndex, LastIndex>, Count>;
        const Sum sum = team_sum<Sum>(first, slices[slice + 1].first_position, [&](Index position) {
          const Index row = s.row_at[position];
          Index lower = 0, upper = 0;
          for (Index k = graph.row_start[row]; k < graph.row_start[row + 1]; ++k) {
            const Index other = position_of[graph.columns[k]];
            lower += other < position ? 1 : 0;
            upper += other > position ? 1 : 0;
          }
          lower_of[position] = lower;
          slice_at[position] = slice;
          return Sum{{{lower}, {upper}}, lower + upper};
        });
        if (lane() != 0) return Count{0};
        slices[slice].lower = sum.first.first.index;
        slices[slice].upper = sum.first.second.index;
        return sum.second;
      });

  const auto size_of = [=] TENON_KERNEL(Index slice) -> Count {
    constexpr Count sector = 8;
    const Row first = s.first_of(slice);
    return divide_up(Count{first.stride} * (first.lower + first.upper), sector) * sector;
  };
  const auto slots = backend.total<Count>(s.slice_count, size_of);
  if (slots > max_index) throw Error(TENON_TOO_LARGE, "the factor would have ", slots, " entries");
  const Buffer<Index> starts = starts_of(
      backend, s.slice_count, [=] TENON_KERNEL(Index slice) { return static_cast<Index>(size_of(slice)); });
  backend.for_each(s.slice_count, [=, start = starts.data()] TENON_KERNEL(Index slice) {
    slices[slice].centre = start[slice] + slices[slice].lower * (slices[slice + 1].first_position -
                                                                 slices[slice].first_position);
  });
  columns_ = {backend, slots};
}

void Schedule::write_columns(Backend &backend, const Graph &graph, const Index *position_of,
                             const Index *lower_of) {
  backend.for_each(graph.rows, [=, s = sweeps(), columns = columns_.data()] TENON_KERNEL(Index position) {
    const Row row = s.at(position);
    const Index original = s.row_at[position], first = -lower_of[position];
    Index step = -row.lower;
    while (step < first) columns[row.slot(step++)] = padding;
    for (Index k = graph.row_start[original]; k < graph.row_start[original + 1]; ++k) {
      if (graph.columns[k] != original) columns[row.slot(step++)] = position_of[graph.columns[k]];
    }
    if (step - first <= longest_in_slice)
      sort_by_insertion(columns + row.slot(first), step - first, row.stride);
    while (step < row.upper) columns[row.slot(step++)] = padding;
  });
}

void Schedule::sort_long_rows(Backend &backend) {
  const Sweeps s = sweeps();
  const Buffer<Index> starts = starts_of(backend, s.slice_count, [=] TENON_KERNEL(Index slice) {
    const Row row = s.first_of(slice);
    return row.stride == 1 && row.lower + row.upper > longest_in_slice ? row.lower + row.upper : 0;
  });
  const Index *const start = starts.data();
  const Index count = backend.read(start + s.slice_count);
  if (count == 0) return;
  const auto slot_of = [=] TENON_KERNEL(Index slice, Index i) -> Index {
    return s.slices[slice].centre - s.slices[slice].lower + (i - start[slice]);
  };
  const int bits = bits_for(s.rows);
  Buffer<std::uint64_t> keys(backend, count);
  Buffer<Index> sorted(backend, count);
  backend.for_each(count, [=, key = keys.data(), column = sorted.data()] TENON_KERNEL(Index i) {
    const Index slice = segment_of(start, s.slice_count, i);
    column[i] = s.columns[slot_of(slice, i)];
    key[i] = static_cast<std::uint64_t>(slice) << bits | static_cast<std::uint64_t>(column[i]);
  });
  sort_by_key(backend, keys, sorted, bits + bits_for(s.slice_count));
  backend.for_each(count, [=, column = sorted.data(), to = columns_.data()] TENON_KERNEL(Index i) {
    to[slot_of(segment_of(start, s.slice_count, i), i)] = column[i];
  });
}

void Schedule::report_to(const Host &host) const {
  host.report("ordering", name_of(ordering_));
  host.report("levels", depth_);
  host.report("entries", entries_ + sweeps().rows);
  host.report("padding", slots() - entries_);
}

}  // namespace tenon::ilu
