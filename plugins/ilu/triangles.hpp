// Holds the values of two triangular factors on a Schedule, in the working precision or in single.
#pragma once

#include <array>
#include <string>

#include "kit/abi/component.hpp"
#include "plugins/ilu/elimination.hpp"
#include "plugins/ilu/row_elimination.hpp"
#include "plugins/ilu/row_sweep.hpp"
#include "plugins/ilu/sweep.hpp"

namespace tenon::ilu {

inline constexpr tenon_option precision_option = choice_option(
    "precision", "auto", "auto|single",
    "Of the stored factors. auto is that of the solve. Sums are in double precision either way.");

/// Names the first row, in the order of elimination, that could not be factored.
struct Failure {
  Index row = 0;
  Verdict verdict = sound;

  explicit operator bool() const { return verdict != sound; }

  std::string describe(Count first_index) const {
    constexpr std::array names{"", "zero pivot", "tiny pivot", "zero or negative pivot", "overflow"};
    return text(names.at(verdict), " in row ", row + first_index);
  }
};

template <class Scalar>
class Triangles {
  using Single = SingleOf<Scalar>;

 public:
  Triangles(Backend &backend, const Schedule &schedule, bool in_single)
      : backend_(backend),
        schedule_(schedule),
        rows_(schedule.sweeps().rows),
        in_single_(in_single || std::is_same_v<Scalar, Single>),
        values_(backend, in_single_ ? 0 : schedule.slots()),
        single_values_(backend, in_single_ ? schedule.slots() : 0),
        inverse_pivots_(backend, rows_),
        y_(backend, schedule.sweeps().is_csr() ? 0 : rows_),
        z_(backend, schedule.waits() ? rows_ : 0),
        verdicts_(backend, rows_) {
    schedule.report_to(backend);
    backend.report("precision", in_single_ ? "single" : "double");
    if (schedule.waits()) fill(backend, y_.data(), rows_, pending<Scalar>());
    backend.overlap_launches();
  }

  /// Runs Elimination::factor on all rows.
  template <bool eliminates, class Source>
  Failure factor(const Source &source, double pivot_tolerance, double compensation = 0) {
    if (in_single_) {
      factor_into<eliminates>(single_values_.data(), source, pivot_tolerance, compensation);
    } else {
      factor_into<eliminates>(values_.data(), source, pivot_tolerance, compensation);
    }
    return first_failure();
  }

  void solve(const Scalar *in, Scalar *out) {
    in_single_ ? solve_with(single_values_.data(), in, out) : solve_with(values_.data(), in, out);
  }

  template <bool eliminates, class Stored, class Source>
  void factor_into(Stored *values, const Source &source, double pivot_tolerance, double compensation) {
    const Sweeps s = schedule_.sweeps();
    const Elimination<Scalar, Stored> elimination{
        s, values, inverse_pivots_.data(), verdicts_.data(), pivot_tolerance, compensation};
    const bool waits = eliminates && schedule_.waits();
    const auto of_slice = [=]
        TENON_KERNEL(Index slice) { elimination.template factor<eliminates>(slice, source, waits); };
    const auto of_row = [=] TENON_KERNEL(Index position) { elimination.factor_together(position, source); };
    if constexpr (!eliminates) {
      schedule_.for_each_slice(backend_, {0, s.slice_count}, of_slice);
#ifndef __CUDACC__
    } else if (const std::optional<Runs> &runs = schedule_.runs()) {
      runs->for_each<1>(backend_, 4, [&](Index first, Index end) {
        RowElimination(elimination, source).factor(first, end);
      });
#endif
    } else if (schedule_.has_long_rows()) {
      fill(backend_, verdicts_.data(), rows_, pending<Index>());
      backend_.for_each_in_order(rows_, rows_, of_row);
    } else if (waits) {
      fill(backend_, verdicts_.data(), rows_, pending<Index>());
      schedule_.in_order(backend_, of_slice);
    } else {
      schedule_.level_by_level<1>(backend_, of_slice);
    }
  }

  // A failure spreads to later rows. In natural order those also have higher numbers.
  Failure first_failure() {
    const Index *const verdicts = verdicts_.data(), *const row_at = schedule_.sweeps().row_at;
    const bool by_row = schedule_.ordering() == Ordering::natural;
    const auto first = backend_.total<FirstIndex>(rows_, [=] TENON_KERNEL(Index p) {
      return FirstIndex::where(verdicts[p] != sound, by_row ? row_at[p] : p);
    });
    if (!first.found()) return {};
    const Index position = !by_row ? first.index : find_first(backend_, rows_, [=] TENON_KERNEL(Index p) {
                                                     return row_at[p] == first.index;
                                                   }).index;
    return {backend_.read(row_at + position), static_cast<Verdict>(backend_.read(verdicts + position))};
  }

 private:
  template <class Stored>
  void solve_with(const Stored *values, const Scalar *in, Scalar *out) {
    const Sweeps s = schedule_.sweeps();
    const Scalar *const pivots = inverse_pivots_.data();
#ifndef __CUDACC__
    if (const std::optional<Runs> &runs = schedule_.runs())
      return run(backend_, *runs, s, values, pivots, in, out);
#endif
    if (schedule_.waits()) {
      run(backend_, schedule_,
          Sweep<Scalar, Stored, teams_wait>{s, values, pivots, in, y_.data(), z_.data(), out});
    } else {
      run(backend_, schedule_,
          Sweep<Scalar, Stored, false>{s, values, pivots, in, y_.data(), y_.data(), out});
    }
  }

  Backend &backend_;
  const Schedule &schedule_;
  Index rows_;
  bool in_single_;
  Buffer<Scalar> values_;
  Buffer<Single> single_values_;
  Buffer<Scalar> inverse_pivots_, y_, z_;
  Buffer<Index> verdicts_;
};

}  // namespace tenon::ilu
