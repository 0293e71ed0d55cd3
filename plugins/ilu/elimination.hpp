// Gaussian elimination within a fixed pattern, a row at a time, in place in the form that the sweeps read.
#pragma once

#include "ilu/schedule.hpp"

namespace tenon::ilu {

enum Verdict : Index { sound, zero_pivot, tiny_pivot, wrong_sign, overflow };

/// What a source of values says of a row.
template <class Scalar>
struct Diagonal {
  WideOf<Scalar> value;
  double largest;           // of the row's entries; the pivot is judged against this
  int sign = 0;             // that the pivot must have, which is then real; 0 for any
  WideOf<Scalar> gain = 1;  // multiplies the inverse of the pivot, but not the row's entries
};

template <class Scalar, class Stored>
struct Elimination {
  using Wide = WideOf<Scalar>;

  Sweeps s;
  Stored *values;
  Scalar *inverse_pivots;
  Index *verdicts;  // pending until the row is finished
  double pivot_tolerance;

  /// `source` has diagonal(row) and entry(row, column), in the matrix's numbering. Without `eliminates` they
  /// are those of the factors already, and the row needs no other.
  template <bool eliminates, class Source>
  TENON_KERNEL void factor(Row row, const Source &source, bool waits) const {
    const Index original = s.row_at[row.position];
    const Diagonal<Scalar> diagonal = source.diagonal(original);
    const double scale = normalising_scale(diagonal.largest);
    for (Index step = -row.lower; step < row.upper; ++step) {
      const Index column = s.columns[row.slot(step)];
      values[row.slot(step)] =
          column == padding ? Stored{} : Stored(scale * source.entry(original, s.row_at[column]));
    }
    Wide pivot = scale * diagonal.value;
    for (Index step = -row.lower; eliminates && step < 0; ++step) {
      const Index above = s.columns[row.slot(step)];
      if (above == padding) continue;
      if (waits) {
        await(verdicts[above]);
        fence();
      }
      subtract_row(row, step, s.at(above), pivot);
    }
    if (diagonal.sign != 0) pivot = real_part(pivot);
    const Verdict verdict = divide(row, pivot, scale, diagonal);
    if (waits) fence();
    publish(verdicts[row.position], Index{verdict});
  }

 private:
  /// The first step from `step` on whose column is not left of `column`. Strides that double, and then
  /// bisection, so that a full row costs its short partners a logarithm only.
  TENON_KERNEL Index skip_to(Row row, Index step, Index column) const {
    const auto is_left = [&](Count at) {  // as unsigned, the padding is beyond every column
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

  /// row -= its entry at `step` times the upper part of `above`, where both have an entry.
  TENON_KERNEL void subtract_row(Row row, Index step, Row above, Wide &pivot) const {
    const Wide multiplier = widen(values[row.slot(step)]);
    if (const Index mirror = skip_to(above, 0, row.position); column_at(above, mirror) == row.position)
      pivot -= multiplier * widen(values[above.slot(mirror)]);
    for (Index ours = step + 1, theirs = 0;;) {
      const Index one = column_at(row, ours), other = column_at(above, theirs);
      if (one == padding || other == padding) return;
      if (one < other) {
        ours = skip_to(row, ours + 1, other);
      } else if (other < one) {
        theirs = skip_to(above, theirs + 1, one);
      } else {
        Stored &entry = values[row.slot(ours++)];
        entry = Stored(widen(entry) - multiplier * widen(values[above.slot(theirs++)]));
      }
    }
  }

  TENON_KERNEL Verdict divide(Row row, Wide pivot, double scale, const Diagonal<Scalar> &diagonal) const {
    if (pivot == Wide{}) return zero_pivot;
    if (!is_finite(pivot)) return overflow;
    if (diagonal.sign * real_part(pivot) < 0) return wrong_sign;
    if (magnitude(pivot) <= pivot_tolerance * scale * diagonal.largest) return tiny_pivot;
    const Wide inverse = Wide{1} / pivot;
    bool finite = is_invertible(inverse_pivots[row.position] = Scalar(scale * inverse * diagonal.gain));
    for (Index step = -row.lower; step < row.upper; ++step) {
      Stored &entry = values[row.slot(step)];
      finite &= is_finite(entry = Stored(inverse * widen(entry)));
    }
    return finite ? sound : overflow;
  }
};

}  // namespace tenon::ilu
