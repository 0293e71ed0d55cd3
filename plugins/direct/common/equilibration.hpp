// Equilibration forms R·A·C with diagonal R and C, so that the largest entries are near 1. One tolerance then
// tells a dependent column from a merely small one. The scales are powers of two, so they cause no rounding.
// The result is in double precision, whatever the precision of A.
#pragma once

#include "kit/sparse/row_sums.hpp"
#include "plugins/direct/common/vectors.hpp"

namespace tenon::direct {

/// Scaling rows changes a least-squares fit, and scaling columns changes which solution has the least norm.
enum class Scaling { uniform, rows, columns, rows_and_columns };

template <class Scalar>
class Equilibration {
  using Index = kit::Index;
  using Wide = kit::WideOf<Scalar>;

 public:
  Equilibration(kit::Backend &backend, const kit::Csr<Scalar> &a)
      : backend_(backend),
        a_(a),
        values_(backend, a.entries),
        row_scales_(backend, a.rows),
        column_exponents_(backend, a.cols) {}

  kit::Csr<Wide> csr() const { return {kit::CsrPattern(a_), values_.data(), a_.first_index}; }
  const double *row_scales() const { return row_scales_.data(); }

  /// Brings the largest entry of the matrix, or of each row and then of each column, into [1, 2). A dense row
  /// is then divided by its length, because elimination sums its entries, and as a pivot row it would fill
  /// the factor.
  void update(Scaling scaling) {
    const kit::Csr<Scalar> a = a_;
    Wide *const values = values_.data();
    double *const row_scales = row_scales_.data();
    int *const exponents = column_exponents_.data();
    const bool by_row = scaling == Scaling::rows || scaling == Scaling::rows_and_columns;
    const bool by_column = scaling == Scaling::columns || scaling == Scaling::rows_and_columns;
    const double common =
        scaling == Scaling::uniform ? kit::normalising_scale(max_norm(backend_, a.values, a.entries)) : 1;

    kit::fill(backend_, exponents, a.cols, by_column ? std::numeric_limits<double>::min_exponent : 0);
    backend_.for_each(a.rows, [=] TENON_KERNEL(Index row) {
      row_scales[row] = by_row ? kit::normalising_scale(a.largest_in(row)) : common;
      if (by_row && by_column && a.is_dense(row)) row_scales[row] *= kit::normalising_scale(a.length(row));
      for (Index k = a.row_start[row]; k < a.row_start[row + 1]; ++k) {
        values[k] = row_scales[row] * kit::widen(a.values[k]);
        if (by_column && values[k] != Wide{})
          kit::atomic_max(exponents[a.columns[k]], std::ilogb(kit::magnitude(values[k])));
      }
    });
    if (!by_column) return;
    backend_.for_each(a.entries, [=] TENON_KERNEL(Index k) {
      values[k] = std::ldexp(1.0, -exponents[a.columns[k]]) * values[k];
    });
  }

  /// Scales a Hermitian matrix with R = sign·C by Ruiz's iteration, in which each pass halves the exponent of
  /// each row's largest entry.
  void update_symmetrically(double sign) {
    using Largest = kit::Largest<double>;
    constexpr int most_passes = 12;
    const kit::Csr<Scalar> a = a_;
    Wide *const values = values_.data();
    double *const scales = row_scales_.data();
    int *const exponents = column_exponents_.data();

    kit::fill(backend_, scales, a.rows, sign);
    kit::fill(backend_, exponents, a.rows, 0);
    for (int pass = 1;; ++pass) {
      kit::sum_rows<Largest>(
          backend_, a, kit::EveryRow{},
          [=] TENON_KERNEL(Index row, Index k) {
            values[k] = (sign * scales[a.columns[k]]) * (scales[row] * kit::widen(a.values[k]));
            return Largest{kit::magnitude(values[k])};
          },
          [=] TENON_KERNEL(Index row, Largest largest) {
            if (largest.value > 0 && pass < most_passes) exponents[row] += std::ilogb(largest.value) / 2;
          });
      const auto moved = backend_.total<Index>(a.rows, [=] TENON_KERNEL(Index row) {
        const double before = scales[row];
        scales[row] = std::ldexp(sign, -exponents[row]);
        return scales[row] != before ? 1 : 0;
      });
      if (moved == 0) return;
    }
  }

  /// Follows update_symmetrically(), and brings the sum of each row of |Â| near 2. Largest entries of 1 do
  /// not settle the scaling of a saddle point: [εA Bᵀ; B 0] has them for every small ε, but looks singular
  /// and has all its pivots from A refused. Equal sums do settle it, because B has fewer rows than columns
  /// and A must make up the rest. The symmetric form of Sinkhorn and Knopp's iteration finds them:
  ///
  ///   repeat:  sᵢ = sᵢ / √(Σⱼ sᵢ|âᵢⱼ|sⱼ)
  void balance_sums() {
    constexpr int most_passes = 200;       // A pass gains a factor of about √2 in ε.
    constexpr double most_scale = 0x1p60;  // The scales of a structurally singular matrix never settle.
    const kit::Csr<Wide> a = csr();
    if (balancing_.size() == 0) balancing_ = {backend_, 2 * kit::Count{a.rows}};
    double *const s = balancing_.data(), *const sums = s + a.rows;

    kit::fill(backend_, s, a.rows, 1.0);
    for (int pass = 0; pass < most_passes; ++pass) {
      kit::sum_rows<double>(
          backend_, a, kit::EveryRow{},
          [=] TENON_KERNEL(Index, Index k) { return kit::magnitude(a.values[k]) * s[a.columns[k]]; },
          [=] TENON_KERNEL(Index row, double sum) { sums[row] = sum; });
      const auto moved = backend_.total<Index>(a.rows, [=] TENON_KERNEL(Index row) {
        const double before = s[row];
        if (sums[row] > 0)
          s[row] = std::fmin(std::fmax(std::sqrt(before / sums[row]), 1 / most_scale), most_scale);
        return std::fabs(s[row] - before) > 0.05 * before ? 1 : 0;
      });
      if (moved == 0) break;
    }
    backend_.for_each(a.rows, [=, scales = row_scales_.data(), exponents = column_exponents_.data()]
                      TENON_KERNEL(Index row) {
                        const int exponent = std::ilogb(2 * s[row]);
                        s[row] = std::ldexp(1.0, exponent);
                        scales[row] *= s[row];
                        exponents[row] -= exponent;
                      });
    kit::for_each_entry(backend_, a, [=, values = values_.data()] TENON_KERNEL(Index row, Index k) {
      values[k] = (s[row] * s[a.columns[k]]) * values[k];
    });
  }

  void scale_right_hand_side(const Scalar *b, Wide *scaled) {
    backend_.for_each(a_.rows, [=, scales = row_scales_.data()]
                      TENON_KERNEL(Index i) { scaled[i] = scales[i] * kit::widen(b[i]); });
  }

  void unscale_solution(const Wide *scaled, Scalar *x) {
    backend_.for_each(a_.cols, [=, exponents = column_exponents_.data()]
                      TENON_KERNEL(Index j) { x[j] = Scalar(std::ldexp(1.0, -exponents[j]) * scaled[j]); });
  }

  // With Â = RAC, the system Aᴴx = b is Âᴴ(R⁻¹x) = Cb. Conjugating b and x turns that into Aᵀx = b.

  void scale_for_adjoint(const Scalar *b, bool conjugates, Wide *scaled) {
    backend_.for_each(a_.cols, [=, exponents = column_exponents_.data()] TENON_KERNEL(Index j) {
      scaled[j] = std::ldexp(1.0, -exponents[j]) * kit::widen(conjugates ? kit::conjugate(b[j]) : b[j]);
    });
  }

  void unscale_from_adjoint(const Wide *scaled, bool conjugates, Scalar *x) {
    backend_.for_each(a_.rows, [=, scales = row_scales_.data()] TENON_KERNEL(Index i) {
      x[i] = Scalar(scales[i] * (conjugates ? kit::conjugate(scaled[i]) : scaled[i]));
    });
  }

 private:
  kit::Backend &backend_;
  kit::Csr<Scalar> a_;
  kit::Buffer<Wide> values_;
  kit::Buffer<double> row_scales_, balancing_;
  kit::Buffer<int> column_exponents_;
};

}  // namespace tenon::direct
