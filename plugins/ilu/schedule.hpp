// A Schedule lays out the pattern of two triangular factors for parallel substitution. It has no values, so
// systems can share it.
//
// Rows are renumbered by level, and a row's new number is its position. Up to 32 rows of one level form a
// slice, as in the sliced ELLPACK format. Their entries are interleaved in steps, each of which holds one
// entry of every row, or padding. The steps below 0 hold the lower triangle and the others the upper, so that
// the entries nearest the diagonal are nearest step 0. The diagonal itself is kept apart. A team of threads
// shares a row that is alone in its slice.
//
// Natural order on the CPU differs (runs.hpp): each row keeps its number and is a slice of its own, and L and
// U are two matrices in CSR.
#pragma once

#include <optional>
#include <vector>

#include "plugins/ilu/graph.hpp"
#include "plugins/ilu/levels.hpp"
#include "plugins/ilu/runs.hpp"

namespace tenon::ilu {

inline constexpr Index padding = -1;

struct alignas(16) SliceHead {
  Index first_position;
  Index centre;        // The first row's step 0 is in this slot.
  Index lower, upper;  // L and U take so many steps.
};

/// Locates the entries of one row.
struct Row {
  Index position, centre, stride, lower, upper;
  Index gap = 0;  // In CSR so many slots lie between the row's two parts.

  TENON_ANYWHERE Index slot(Index step) const {
    return centre + step * stride - (team_size == 1 && step < 0 ? gap : 0);
  }
};

struct Sweeps {
  Index rows, slice_count;
  const SliceHead *slices;  // One more head follows the last slice.
  const Index *columns;     // They are positions, and rise within a row.
  const Index *row_at, *slice_at;
  const Index *lower_start, *upper_start;  // They are null unless the factors are in CSR.

  TENON_ANYWHERE bool is_csr() const { return team_size == 1 && lower_start != nullptr; }

  /// Returns the first row of a slice. Its stride is the number of rows in the slice.
  TENON_KERNEL Row first_of(Index slice) const {
    if (is_csr()) {
      const Index centre = upper_start[slice], lower_end = lower_start[slice + 1];
      return {slice,
              centre,
              1,
              lower_end - lower_start[slice],
              upper_start[slice + 1] - centre,
              centre - lower_end};
    }
    const SliceHead head = slices[slice];
    return {head.first_position, head.centre, slices[slice + 1].first_position - head.first_position,
            head.lower, head.upper};
  }
  TENON_KERNEL static Row moved(Row row, Index by) {
    row.position += by;
    row.centre += by;
    return row;
  }
  TENON_KERNEL Row at(Index position) const {
    if (is_csr()) return first_of(position);
    const Row first = first_of(slice_at[position]);
    return moved(first, position - first.position);
  }

  /// Calls visit(row) for this team member's share of the slice's rows.
  template <class Visit>
  TENON_KERNEL static void for_each_row(Row first, Visit visit) {
    for (Index i = lane(); i < first.stride; i += team_size) visit(moved(first, i));
  }
};

class Schedule {
 public:
  struct Level {
    Index first_slice, slices;
  };

  /// Schedules the graph with that level of fill. `symmetric` adds the mirror image of each entry.
  Schedule(const Host &host, const Graph &graph, int fill, Ordering ordering, bool symmetric);

  Sweeps sweeps() const {
    return {static_cast<Index>(row_at_.size()),
            static_cast<Index>(std::max(slices_.size(), lower_start_.size()) - 1),
            slices_.data(),
            columns_.data(),
            row_at_.data(),
            slice_at_.data(),
            lower_start_.data(),
            upper_start_.data()};
  }
  Count slots() const { return columns_.size(); }
  Ordering ordering() const { return ordering_; }
  const std::vector<Level> &levels() const { return levels_; }

  /// Returns true if a sweep is one kernel, in which rows wait for those that they need, and false if each
  /// level has a kernel.
  bool waits() const { return waits_; }

  /// Returns whether each row is better eliminated by a team. One thread's time grows with the square of a
  /// row's length.
  bool has_long_rows() const { return teams_wait && entries_ >= 48 * row_at_.size(); }

  /// Has a team call body(slice) for each slice of a level. Each slot costs it `work` operations.
  template <class Body>
  void for_each_slice(Backend &backend, Level level, Body body, Count work = 1) const {
    const Tiling tiling{.entries = slots() * level.slices / sweeps().slice_count / 2 * work,
                        .scattered = irregular_};
    backend.for_each_tiled(Count{level.slices} * team_size, tiling,
                           [=] TENON_KERNEL(Index i, Index) { body(level.first_slice + i / team_size); });
  }
  /// Has a team call body(slice) for each slice, after those that it needs. Direction 1 is for the rows
  /// before it, and -1 for those after it.
  template <int direction, class Body>
  void level_by_level(Backend &backend, Body body, Count work = 1) const {
#ifndef __CUDACC__
    if (runs_) {
      return runs_->for_each<direction>(backend, work, [&](Index first, Index end) {
        for (Index i = first; i < end; ++i) body(direction > 0 ? i : first + (end - 1 - i));
      });
    }
#endif
    for (std::size_t i = 0; i < levels_.size(); ++i)
      for_each_slice(backend, levels_[direction > 0 ? i : levels_.size() - 1 - i], body, work);
  }
  /// Calls body(0), body(1), ... in order, once for each slice and each by one team.
  template <class Body>
  void in_order(Backend &backend, Body body) const {
    backend.for_each_in_order(sweeps().slice_count, window_, body);
  }

#ifndef __CUDACC__
  const std::optional<Runs> &runs() const { return runs_; }
  void keep_order(Backend &backend, const Graph &graph);
#endif

  void report_to(const Host &host) const;

  // The steps of the analysis are public only because nvcc requires that of a function with a kernel in it.
  void build(Backend &backend, const Graph &graph, const Graph &neighbours);
  Buffer<Index> sort_rows(Backend &backend, const Graph &graph, const Graph &neighbours);
  void cut_slices(Backend &backend, const Buffer<Index> &group_start);
  void size_slices(Backend &backend, const Graph &graph, const Index *position_of, Index *lower_of);
  void write_columns(Backend &backend, const Graph &graph, const Index *position_of, const Index *lower_of);
  void sort_long_rows(Backend &backend);

 private:
  Ordering ordering_;
  Buffer<SliceHead> slices_;
  Buffer<Index> columns_, row_at_, slice_at_, lower_start_, upper_start_;
#ifndef __CUDACC__
  std::optional<Runs> runs_;
#endif
  std::vector<Level> levels_;
  Count depth_ = 0, entries_ = 0, window_ = 0;
  bool waits_ = false, irregular_ = false;
};

}  // namespace tenon::ilu
