#include "core/kernels/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/kernels/panels.hpp"
#include "core/kernels/row_sketches.hpp"
#include "core/kernels/sums.hpp"
#include "kit/backend/backend.hpp"
#include "kit/sparse/find_traits.hpp"

namespace tenon::core {
namespace {

using kit::magnitude;
using kit::widen;

template <class Scalar>
TENON_ANYWHERE Scalar narrow(Number number) {
  if constexpr (kit::is_complex<Scalar>) {
    return Scalar(number);
  } else {
    return static_cast<Scalar>(number.re);
  }
}

/// Computes an entry as the sum of its slots.
template <class Scalar>
struct SlotSum {
  const Index *order, *run_start;
  Slots slots;
  SlotValues values;

  SlotSum(const SlotMap &map, const SlotValues &given)
      : order(map.order.data()), run_start(map.run_start.data()), slots(map.slots), values(given) {}

  TENON_ANYWHERE Scalar value_of(Index slot) const {
    const auto element = [](const void *array, Index i) { return static_cast<const Scalar *>(array)[i]; };
    const Index k = slot - slots.diagonal;
    if (k < 0) return element(values.diagonal, slot);
    const Scalar value =
        k < slots.stored ? element(values.stored, k) : element(values.mirror, k - slots.stored);
    return slot < values.conjugate_from ? value : kit::conjugate(value);
  }
  TENON_ANYWHERE Scalar operator()(Index entry) const {
    Index i = run_start ? run_start[entry] : entry;
    kit::WideOf<Scalar> sum = widen(value_of(order ? order[i] : i));
    while (run_start && ++i < run_start[entry + 1]) sum += widen(value_of(order[i]));
    return Scalar(sum);
  }
};

/// Accumulates one row of Ax, of |A||x| and of |A| alone.
template <class Wide>
struct RowSum {
  Wide value{};
  double terms = 0, entries = 0;

  TENON_ANYWHERE RowSum operator+(RowSum other) const {
    return {value + other.value, terms + other.terms, entries + other.entries};
  }
};

/// Sums term(k) over a row's entries. Whole teams call it, so the row may be past the last.
template <class Sum, class Scalar, class Term>
TENON_KERNEL Sum row_sum(const kit::Csr<Scalar> &a, Index row, Term term) {
  const bool exists = row < a.rows;
  return kit::range_sum<Sum>(exists ? a.row_start[row] : 0, exists ? a.row_start[row + 1] : 0, term);
}

template <class Scalar>
class KitArithmetic final : public Arithmetic {
  using Real = kit::RealOf<Scalar>;
  using Wide = kit::WideOf<Scalar>;
  using Sketch = RowSketch<Scalar>;

 public:
  explicit KitArithmetic(const Host &host) : backend_(host) {}

  Norms measure(const void *vector, Count count) override {
    const auto term = [v = typed(vector)] TENON_KERNEL(Index i) { return NormSum::of(magnitude(v[i]), i); };
    return backend_.total<NormSum>(count, term).norms();
  }

  FirstIndex first_beyond(const void *vector, Count count, double share) override {
    const double limit = share * std::numeric_limits<Real>::max();
    return kit::find_first(backend_, count, [=, v = typed(vector)] TENON_KERNEL(Index i) {
      const Number number(v[i]);
      return !(std::fabs(number.re) <= limit && std::fabs(number.im) <= limit);
    });
  }

  Count first_vector_not_finite(const Array &vectors, Count length, Count count) override {
    if (length == 0) return count;
    const Count at_once = kit::max_index / length;
    for (Count first = 0; first < count; first += at_once) {
      const auto is_bad =
          [v = typed(vectors.vector(first).data), leading = vectors.leading, n = static_cast<Index>(length)]
          TENON_KERNEL(Index i) { return !kit::is_finite(v[i / n * leading + i % n]); };
      const FirstIndex bad = kit::find_first(backend_, std::min(at_once, count - first) * length, is_bad);
      if (bad.found()) return first + bad.index / length;
    }
    return count;
  }

  Number dot(const void *one, const void *other, Count count) override {
    return backend_.total<Wide>(count, [a = typed(one), b = typed(other)]
                                TENON_KERNEL(Index i) { return kit::inner_term(a[i], b[i]); });
  }

  Residual residual(const tenon_matrix &matrix, const void *given_b, const void *given_x, void *given_r,
                    double negligible, ShortDouble *all_terms) override {
    using Sum = Both<Both<NormSum, Squares>, RowScaled>;
    const auto a = kit::Csr<Scalar>::of(matrix);
    const Scalar *const b = typed(given_b), *const x = typed(given_x);
    Scalar *const r = typed(given_r);
    const Sum sum = backend_.total<Sum>(kit::whole_teams(a.rows), [=] TENON_KERNEL(Index row) -> Sum {
      const auto ax = row_sum<RowSum<Wide>>(a, row, [&](Index k) {
        const Wide term = widen(a.values[k]) * widen(x[a.columns[k]]);
        return RowSum<Wide>{term, magnitude(term), magnitude(a.values[k])};
      });
      if (row >= a.rows) return {};
      const Wide bi = b ? widen(b[row]) : Wide{}, difference = bi - ax.value;
      const double terms = magnitude(bi) + ax.terms, weight = ax.entries > 0 ? 1 / ax.entries : 0;
      const Wide ri = magnitude(difference) < negligible * terms ? Wide{} : difference;
      r[row] = Scalar(ri);
      if (all_terms) all_terms[row] = ShortDouble::of(terms);
      return {{NormSum::of(magnitude(ri), row), Squares::of(terms)},
              {weight * magnitude(ri), weight * terms, weight * magnitude(bi)}};
    });
    return {sum.first.first.norms(), sum.first.second.root(), sum.second};
  }

  Norms accurate_residual(const tenon_matrix &matrix, const void *given_b, const void *given_x,
                          void *given_r) override {
    const auto a = kit::Csr<Scalar>::of(matrix);
    const Scalar *const b = typed(given_b), *const x = typed(given_x);
    Scalar *const r = typed(given_r);
    const auto of_row = [=] TENON_KERNEL(Index row) -> NormSum {
      const auto minus_ax = row_sum<Compensated<Wide>>(
          a, row, [&](Index k) { return exact_product(-widen(a.values[k]), widen(x[a.columns[k]])); });
      if (row >= a.rows) return {};
      const Wide ri = (Compensated<Wide>{widen(b[row])} + minus_ax).value();
      r[row] = Scalar(ri);
      return NormSum::of(magnitude(ri), row);
    };
    return backend_.total<NormSum>(kit::whole_teams(a.rows), of_row).norms();
  }

  kit::Traits traits(const tenon_matrix &a) override {
    return find_traits(backend_, kit::Csr<Scalar>::of(a));
  }

  Index longest_row(const tenon_matrix &a) override {
    using Longest = kit::Largest<Index>;
    const auto of_row = [start = a.row_start]
        TENON_KERNEL(Index row) { return Longest{start[row + 1] - start[row]}; };
    return backend_.total<Longest>(a.rows, of_row).value;
  }

  void combine(void *given_out, const void *given_base, Number scale, const Array &step,
               Count count) override {
    Scalar *const out = typed(given_out);
    const Scalar *const base = typed(given_base);
    // The two usual cases have loops of their own, which the compiler can vectorise.
    if (step.data == nullptr && base == nullptr) return kit::fill(backend_, out, count, Scalar{});
    if (step.data && step.type == kit::ScalarTraits<Scalar>::id && scale.im == 0) {
      return backend_.for_each(count, [=, factor = scale.re, by = typed(step.data)] TENON_KERNEL(Index i) {
        const Wide term = factor * widen(by[i]);
        out[i] = Scalar(base ? widen(base[i]) + term : term);
      });
    }
    backend_.for_each(count, [=] TENON_KERNEL(Index i) {
      const Number term = step.data ? scale * step.element(i) : Number{};
      out[i] = narrow<Scalar>(base ? Number(base[i]) + term : term);
    });
  }

  void fill_with_probe(void *vector, Count first, Count count) override {
    backend_.for_each(count, [=, v = typed(vector)]
                      TENON_KERNEL(Index i) { v[i] = static_cast<Real>(kit::probing_element(first + i)); });
  }

  void round_to_single(void *vector, Count count) override {
    backend_.for_each(count, [v = typed(vector)] TENON_KERNEL(Index i) {
      // GCC 11's vectoriser drops a conversion of two numbers to float and back, unless they are volatile.
      const Number wide(v[i]);
      const volatile auto re = static_cast<float>(wide.re), im = static_cast<float>(wide.im);
      v[i] = narrow<Scalar>(Number(re, im));
    });
  }

  void gather(const SlotMap &map, const SlotValues &values, void *entries, Index count) override {
    if (map.only_reorders() && values.conjugate_from == kit::max_index) {
      return backend_.for_each(count,
                               [order = map.order.data(), from = typed(values.stored), to = typed(entries)]
                               TENON_KERNEL(Index k) { to[k] = from[order ? order[k] : k]; });
    }
    backend_.for_each(count, [sum = SlotSum<Scalar>(map, values), to = typed(entries)]
                      TENON_KERNEL(Index k) { to[k] = sum(k); });
  }

  GatherPreview preview(const SlotMap &map, const SlotValues &values, const void *entries,
                        Index count) override {
    const auto of_entry = [sum = SlotSum<Scalar>(map, values), old = typed(entries)] TENON_KERNEL(Index k) {
      const Scalar value = sum(k);
      return GatherPreview{FirstIndex::where(!kit::is_finite(value), k),
                           FirstIndex::where(!old || !(value == old[k]), k)};
    };
    return backend_.total<GatherPreview>(count, of_entry);
  }

  void put_into_panel(void *panel, int place, bool clears, const void *vector, Count count) override {
    Panels<Scalar>::put(backend_, typed(panel), place, clears, typed(vector), count);
  }

  void add_from_panel(void *vector, const void *panel, const Panel::Coefficients &weights,
                      Count count) override {
    Panels<Scalar>::add(backend_, typed(vector), typed(panel), weights, count);
  }

  Panel::Projection project(const tenon_matrix &a, const void *u, const void *v, const void *r,
                            void *scratch) override {
    return Panels<Scalar>::project(backend_, kit::Csr<Scalar>::of(a), typed(u), typed(v), typed(r), scratch);
  }

  Count bytes_to_project(Index rows) const override { return Panels<Scalar>::bytes_to_project(rows); }

  void sketch(const tenon_matrix &a, void *sketches) override {
    Sketch::take_all(backend_, kit::Csr<Scalar>::of(a), static_cast<Sketch *>(sketches));
  }

  bool resembles(const tenon_matrix &a, const void *sketches) override {
    return Sketch::all_resemble(backend_, kit::Csr<Scalar>::of(a), static_cast<const Sketch *>(sketches));
  }

  Count bytes_to_sketch(Index rows) const override { return Count{sizeof(Sketch)} * rows; }

  void gather_many(const SlotMap &map, const SlotValues &values, std::array<Count, 3> leading, void *entries,
                   Index length, Count count) override {
    backend_.for_each(
        count * length, [=, first = SlotSum<Scalar>(map, values), to = typed(entries)] TENON_KERNEL(Index i) {
          const Count j = i / length;
          SlotSum<Scalar> sum = first;
          sum.values.diagonal = static_cast<const Scalar *>(first.values.diagonal) + j * leading[0];
          sum.values.stored = static_cast<const Scalar *>(first.values.stored) + j * leading[1];
          sum.values.mirror = static_cast<const Scalar *>(first.values.mirror) + j * leading[2];
          to[i] = sum(i % length);
        });
  }

  void combine_many(const Array &out, const Array &base, const double *scales, const Array &step,
                    Index length, Count count) override {
    backend_.for_each(count * length, [=, to = typed(out.data), from = typed(base.data),
                                       by = typed(step.data)] TENON_KERNEL(Index k) {
      const Count j = k / length, i = k % length;
      const double scale = scales ? scales[j] : 1;
      if (scale == 0) return;
      const Wide term = scale * widen(by[j * step.leading + i]);
      to[j * out.leading + i] = Scalar(from ? widen(from[j * base.leading + i]) + term : term);
    });
  }

  void survey(const tenon_matrix &matrix, const Array &given_b, const void *given_x, void *given_r,
              ShortDouble *all_terms, BatchNorms *surveys, Count count) override {
    using Sum = Both<Both<NormSum, NormSum>, Squares>;
    const auto a = kit::Csr<Scalar>::of(matrix);
    const auto of_system = [=, all_b = typed(given_b.data), all_x = typed(given_x), all_r = typed(given_r)]
        TENON_KERNEL(Index worker) {
          const Count j = worker / kit::team_size;
          const Scalar *const values = a.values + j * a.entries, *const b = all_b + j * given_b.leading,
                              *const x = all_x + j * a.cols;
          const Sum sum = kit::team_sum<Sum>(0, a.rows, [&](Index row) -> Sum {
            Wide residual = widen(b[row]);
            // A column without entries would hide a NaN.
            double terms = magnitude(b[row]) + (row < a.cols ? 0 * magnitude(x[row]) : 0);
            for (Index k = a.row_start[row]; k < a.row_start[row + 1]; ++k) {
              const Wide term = widen(values[k]) * widen(x[a.columns[k]]);
              residual -= term;
              terms += magnitude(term);
            }
            all_r[j * a.rows + row] = Scalar(residual);
            if (all_terms) all_terms[j * a.rows + row] = ShortDouble::of(terms);
            return {{NormSum::of(magnitude(b[row]), row), NormSum::of(magnitude(residual), row)},
                    Squares::of(terms)};
          });
          if (kit::lane() == 0)
            surveys[j] = {sum.first.first.norms(), sum.first.second.norms(), sum.second.root()};
        };
    backend_.for_each(count * kit::team_size, of_system, 1 + kit::Backend::default_grain / a.rows);
  }

  void measure_many(const void *vectors, Index length, Norms *norms, Count count) override {
    const auto of_vector = [=, all = typed(vectors)] TENON_KERNEL(Index worker) {
      const Count j = worker / kit::team_size;
      const auto sum = kit::team_sum<NormSum>(
          0, length, [&](Index i) { return NormSum::of(magnitude(all[j * length + i]), i); });
      if (kit::lane() == 0) norms[j] = sum.norms();
    };
    backend_.for_each(count * kit::team_size, of_vector, 1 + kit::Backend::default_grain / length);
  }

  void repeat_pattern(const tenon_matrix &matrix, Index *row_start, Index *columns, Count count) override {
    const auto a = kit::Csr<Scalar>::of(matrix);
    backend_.for_each(count * a.rows + 1, [=] TENON_KERNEL(Index i) {
      row_start[i] = i / a.rows * a.entries + a.row_start[i % a.rows];
    });
    backend_.for_each(count * a.entries, [=] TENON_KERNEL(Index k) {
      columns[k] = k / a.entries * a.cols + a.columns[k % a.entries];
    });
  }

  void survey_fit(const tenon_matrix &matrix, const MappedPattern &transposed, const Array &given_b,
                  const void *given_r, BatchNorms *surveys, Count count) override {
    using Sum = Both<Squares, Squares>;
    const auto a = kit::Csr<Scalar>::of(matrix);
    const Index *const start = transposed.pattern.row_start.data(),
                       *const rows = transposed.pattern.columns.data(),
                       *const order = transposed.map.order.data();
    const auto of_system = [=, all_b = typed(given_b.data), all_r = typed(given_r)]
        TENON_KERNEL(Index worker) {
          const Count j = worker / kit::team_size;
          const Scalar *const values = a.values + j * a.entries, *const b = all_b + j * given_b.leading,
                              *const r = all_r + j * a.rows;
          const Sum sum = kit::team_sum<Sum>(0, a.cols, [&](Index column) -> Sum {
            Wide of_b{}, of_r{};
            for (Index k = start[column]; k < start[column + 1]; ++k) {
              const Scalar value = values[order ? order[k] : k];
              of_b += kit::inner_term(value, b[rows[k]]);
              of_r += kit::inner_term(value, r[rows[k]]);
            }
            return {Squares::of(magnitude(of_b)), Squares::of(magnitude(of_r))};
          });
          if (kit::lane() != 0) return;
          surveys[j].normal_of_b = sum.first.root();
          surveys[j].normal_of_residual = sum.second.root();
        };
    backend_.for_each(count * kit::team_size, of_system, 1 + kit::Backend::default_grain / a.rows);
  }

  void raise_diagonal(const tenon_matrix &matrix, const Buffer<Index> &chosen) override {
    const auto a = kit::Csr<Scalar>::of(matrix);
    backend_.for_each(chosen.size(), [=, rows = chosen.data()] TENON_KERNEL(Index i) {
      double largest = 0;
      for (Index k = a.row_start[rows[i]]; k < a.row_start[rows[i] + 1]; ++k)
        largest = kit::larger(largest, magnitude(a.values[k]));
      const auto rise = static_cast<Real>(largest > 0 ? largest : 1);
      Scalar &diagonal = const_cast<Scalar *>(a.values)[a.diagonal_position(rows[i])];
      diagonal += kit::real_part(diagonal) < 0 ? -rise : rise;
    });
  }

 private:
  static const Scalar *typed(const void *vector) { return static_cast<const Scalar *>(vector); }
  static Scalar *typed(void *vector) { return static_cast<Scalar *>(vector); }

  kit::Backend backend_;
};

}  // namespace

std::unique_ptr<Arithmetic> make_arithmetic(const Host &host, tenon_scalar scalar) {
  switch (scalar) {
    case TENON_SCALAR_DOUBLE: return std::make_unique<KitArithmetic<double>>(host);
    case TENON_SCALAR_FLOAT: return std::make_unique<KitArithmetic<float>>(host);
    case TENON_SCALAR_COMPLEX_FLOAT: return std::make_unique<KitArithmetic<kit::Complex<float>>>(host);
    default: return std::make_unique<KitArithmetic<Number>>(host);
  }
}

}  // namespace tenon::core
