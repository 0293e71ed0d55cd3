// Incomplete factorisation is Gaussian elimination within a fixed pattern. The loops below take the IKJ form
// (Saad, Iterative Methods for Sparse Linear Systems, 2003, section 10.3). They work in place, and leave the
// factors P (I + L) (I + U) that sweep.hpp reads:
//
//   for each row i, once the rows that it needs are finished:      factor_row(), await_rows()
//     for each k < i in the pattern of row i:                      subtract_row()
//       aᵢⱼ -= aᵢₖuₖⱼ for each j > k in the pattern of both rows
//     pᵢ = aᵢᵢ, which must be neither zero nor tiny                judge()
//     lᵢⱼ = aᵢⱼ / pᵢ for j < i, and uᵢⱼ = aᵢⱼ / pᵢ for j > i       divide()
#pragma once

#include "plugins/ilu/schedule.hpp"

namespace tenon::ilu {

enum Verdict : Index { sound, zero_pivot, tiny_pivot, wrong_sign, overflow };

/// A source of values describes each row's diagonal with this.
template <class Scalar>
struct Diagonal {
  WideOf<Scalar> value;
  double largest;           // The pivot is judged against this, the row's largest magnitude.
  int sign = 0;             // Unless this is 0, the pivot is real and must have this sign.
  WideOf<Scalar> gain = 1;  // It multiplies the inverse of the pivot, but not the row's entries.
};

/// Names the threads that work on one row: a whole team if the row is long, and otherwise one.
struct Crew {
  Index member, size;

  TENON_KERNEL void meet() const {
    if (size > 1) synchronise_team();
  }
};

template <class Scalar, class Stored>
struct Elimination {
  using Wide = WideOf<Scalar>;

  Sweeps s;
  Stored *values;
  Scalar *inverse_pivots;
  Index *verdicts;  // A row's verdict is pending until the row is finished.
  double pivot_tolerance;
  double compensation;  // This share of each dropped update goes to the pivot. At 1, M has the row sums of A.

  /// Factors the rows of a slice. `source` has diagonal(row) and entry(row, column), in the matrix's
  /// numbering. Without `eliminates` these are the entries of the factors already, so no row depends on
  /// another.
  template <bool eliminates, class Source>
  TENON_KERNEL void factor(Index slice, const Source &source, bool waits) const {
    const Row first = s.first_of(slice);
    const Crew crew = first.stride == 1 ? Crew{lane(), team_size} : Crew{0, 1};
    for (Index i = lane() - crew.member; i < first.stride; i += team_size)
      factor_row<eliminates>(Sweeps::moved(first, i), crew, source, waits);
  }

  /// Has a whole team eliminate one row, which waits for those that it needs.
  template <class Source>
  TENON_KERNEL void factor_together(Index position, const Source &source) const {
    factor_row<true>(s.at(position), {lane(), team_size}, source, true);
  }

  /// Judges the pivot of an eliminated row, and divides the row by it.
  TENON_KERNEL Verdict conclude(Row row, Crew crew, Wide pivot, double scale,
                                const Diagonal<Scalar> &diagonal) const {
    if (diagonal.sign != 0) pivot = real_part(pivot);
    const Verdict verdict = judge(pivot, scale, diagonal);
    return verdict == sound && !divide(row, crew, pivot, scale * diagonal.gain) ? overflow : verdict;
  }

 private:
  template <bool eliminates, class Source>
  TENON_KERNEL void factor_row(Row row, Crew crew, const Source &source, bool waits) const {
    const Index original = s.row_at[row.position];
    const Diagonal<Scalar> diagonal = source.diagonal(original);
    const double scale = normalising_scale(diagonal.largest);
    for (Index step = crew.member - row.lower; step < row.upper; step += crew.size) {
      const Index column = s.columns[row.slot(step)];
      values[row.slot(step)] =
          column == padding ? Stored{} : Stored(scale * source.entry(original, s.row_at[column]));
    }
    Wide pivot = scale * diagonal.value;
    for (Index step = -row.lower, unsure = step; eliminates && step < 0; ++step) {
      if (waits && step == unsure) unsure = await_rows(row, crew, step);
      crew.meet();
      const Index above = s.columns[row.slot(step)];
      if (above == padding) continue;
      subtract_row(row, crew, step, s.at(above), pivot);
      if (compensation > 0) pivot -= compensation * dropped_updates(row, step, s.at(above));
    }
    crew.meet();
    const Verdict verdict = conclude(row, crew, pivot, scale, diagonal);
    if (waits) fence();
    crew.meet();
    if (crew.member == 0) publish(verdicts[row.position], Index{verdict});
  }

  /// Waits for the row that `step` needs, and returns the first step whose row may still be unfinished. A
  /// memory fence is costly, so one serves for all rows that are finished by now. In a team each member waits
  /// for one row.
  TENON_KERNEL Index await_rows(Row row, Crew crew, Index step) const {
    const auto is_finished = [&](Index at) {
      const Index above = at < 0 ? s.columns[row.slot(at)] : padding;
      return above == padding || !is_pending(peek(verdicts[above]));
    };
    while (!is_finished(step + crew.member)) {
    }
    step += crew.size;
    while (crew.size == 1 && step < 0 && is_finished(step)) ++step;
    fence();
    return step;
  }

  /// Returns the first step from `step` on whose column is not left of `column`. The search doubles its
  /// stride and then bisects, so that a short row pays only a logarithm for meeting a dense one.
  TENON_KERNEL Index skip_to(Row row, Index step, Index column) const {
    const auto is_left = [&](Count at) {  // As unsigned, the padding is beyond every column.
      return at < row.upper && static_cast<unsigned>(s.columns[row.slot(static_cast<Index>(at))]) <
                                   static_cast<unsigned>(column);
    };
    Count reach = 1, found = step;
    for (; is_left(found + reach - 1); reach *= 2) found += reach;
    for (reach /= 2; reach > 0; reach /= 2) found += is_left(found + reach - 1) ? reach : 0;
    return static_cast<Index>(found);
  }

  TENON_KERNEL Index column_at(Row row, Index step) const {
    return step < row.upper ? s.columns[row.slot(step)] : padding;
  }

  /// Calls visit(step in `one`, step in `other`) for this member's share of the columns that both rows have,
  /// from the given steps on.
  template <class Visit>
  TENON_KERNEL void for_each_common(Crew crew, Row one, Index step, Row other, Index other_step,
                                    Visit visit) const {
    for (step += crew.member; column_at(one, step) != padding; step += crew.size) {
      const Index column = column_at(one, step);
      other_step = skip_to(other, other_step, column);
      if (column_at(other, other_step) == column) visit(step, other_step++);
    }
  }

  /// Subtracts from `row` its entry at `step` times the upper part of `above`, wherever both have an entry.
  TENON_KERNEL void subtract_row(Row row, Crew crew, Index step, Row above, Wide &pivot) const {
    const Wide multiplier = widen(values[row.slot(step)]);
    if (const Index mirror = skip_to(above, 0, row.position); column_at(above, mirror) == row.position)
      pivot -= multiplier * widen(values[above.slot(mirror)]);
    const auto subtract = [&](Index ours, Index theirs) {
      Stored &entry = values[row.slot(ours)];
      entry = Stored(widen(entry) - multiplier * widen(values[above.slot(theirs)]));
    };
    // The loop walks the shorter row, and searches the longer.
    if (above.upper / 2 <= row.upper - step) {
      for_each_common(crew, above, 0, row, step + 1,
                      [&](Index theirs, Index ours) { subtract(ours, theirs); });
    } else {
      for_each_common(crew, row, step + 1, above, 0, subtract);
    }
  }

  /// Returns the sum of the updates that subtract_row leaves out. Those from a dense row stay out, since they
  /// would cost quadratic time.
  TENON_KERNEL Wide dropped_updates(Row row, Index step, Row above) const {
    constexpr Index longest = 1024;
    Wide sum{};
    for (Index theirs = 0, ours = step + 1; above.upper <= longest && column_at(above, theirs) != padding;
         ++theirs) {
      const Index column = column_at(above, theirs);
      ours = skip_to(row, ours, column);
      if (column != row.position && column_at(row, ours) != column) sum += widen(values[above.slot(theirs)]);
    }
    return widen(values[row.slot(step)]) * sum;
  }

  TENON_KERNEL Verdict judge(Wide pivot, double scale, const Diagonal<Scalar> &diagonal) const {
    if (pivot == Wide{}) return zero_pivot;
    if (!is_finite(pivot)) return overflow;
    if (diagonal.sign * real_part(pivot) < 0) return wrong_sign;
    const double noise = pivot_tolerance > 0 ? 4 * epsilon<Stored> * magnitude(diagonal.value) : 0;
    return magnitude(pivot) > scale * larger(pivot_tolerance * diagonal.largest, noise) ? sound : tiny_pivot;
  }

  /// Divides the row by its pivot, and returns whether all that it stores is in floating-point range.
  TENON_KERNEL bool divide(Row row, Crew crew, Wide pivot, Wide gain) const {
    const Wide inverse = Wide{1} / pivot;
    const Scalar kept(gain * inverse);
    if (crew.member == 0) inverse_pivots[row.position] = kept;
    bool fits = is_invertible(kept);
    for (Index step = crew.member - row.lower; step < row.upper; step += crew.size) {
      Stored &entry = values[row.slot(step)];
      fits &= is_finite(entry = Stored(inverse * widen(entry)));
    }
    return crew.size > 1 ? !any_in_team(!fits) : fits;
  }
};

}  // namespace tenon::ilu
