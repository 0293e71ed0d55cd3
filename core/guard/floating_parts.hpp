// A singular matrix that is rounded to single precision is no longer quite singular. With vectors in double
// precision it then has a solution for any b, but rounding errors alone decide that solution's part along the
// null space. FloatingParts detects such solutions.
#pragma once

#include <algorithm>

#include "core/guard/inspection.hpp"
#include "core/guard/zones.hpp"

namespace tenon::core {

template <class Scalar>
class FloatingParts {
 public:
  void take_values() { has_parts_ = false; }

  /// Marks each member in which a connected part has drifted along such a null vector. Either x has become so
  /// large there that all of b is below the rounding of |A||x|, or the rows sum to zero and the size of x
  /// dwarfs its variation.
  void judge(Workers workers, const Inspection<Scalar> &in, std::span<Verdict> verdicts) {
    using kit::magnitude;
    using Wide = kit::WideOf<Scalar>;
    const Index n = in.rows.a.rows;
    if (!has_parts_) {
      parts_.find(workers, in.rows, 0);
      has_parts_ = true;
    }
    parts_.empty_tallies(workers.backend);
    const Scalar *const x = workers.with_ghosts(in.x);
    const Groups parts = parts_.groups();
    const Tally *const tallies = parts_.tallies();
    parts_.add(workers, n, [=, a = in.rows.a] TENON_KERNEL(Index row, Tally & tally) {
      // The first sums the free entries, and the second the fixed ones times their x.
      using Sums = kit::Both<Wide, Wide>;
      const auto of_entry = [&](Index k) -> Sums {
        const Wide value = kit::widen(a.values[k]);
        return in.rows.is_fixed(a.columns[k]) ? Sums{{}, value * kit::widen(x[a.columns[k]])}
                                              : Sums{value, {}};
      };
      const auto [sum, of_fixed] =
          kit::range_sum<Sums>(row < n ? a.row_start[row] : 0, row < n ? a.row_start[row + 1] : 0, of_entry);
      if (row >= n || parts(row) < 0) return;
      tally.note(size, magnitude(in.x[row]));
      tally.note(row_sum, magnitude(sum) * in.rows.weight(row));
      tally.note(load, magnitude(kit::widen(in.b[row]) - of_fixed) * inverse_of(in.terms[row].value()));
      tally.note(change, in.distance(in.first_x, row));
    });
    parts_.add(workers, n, [=] TENON_KERNEL(Index row, Tally & tally) {
      if (row < n && parts(row) >= 0) tally.note(variation, tallies[parts(row)][size] - magnitude(in.x[row]));
    });

    found_.clear(workers.backend, static_cast<Index>(verdicts.size()));
    found_.add(workers.backend, n, in.rows.members,
               [=, epsilon = in.precision.of_values] TENON_KERNEL(Index row, Tally & tally) {
                 if (row >= n || parts(row) < 0) return;
                 const Tally &part = tallies[parts(row)];
                 const bool dwarfs = part[load] <= 8 * epsilon ||
                                     (part[row_sum] <= 8 * epsilon && part[size] > 100 * part[variation]);
                 tally.sum[0] += dwarfs && part[load] > 0 && 2 * part[change] > part[size] ? 1 : 0;
               });
    const std::vector<Tally> &found = found_.totals(workers);
    for (std::size_t j = 0; j < found.size(); ++j) verdicts[j].floats = found[j].sum[0] > 0;
  }

  enum OfPart { size, row_sum, load, change, variation };

 private:
  Zones parts_;
  Tallies found_;
  bool has_parts_ = false;  // The parts have been found for the present values.
};

}  // namespace tenon::core
