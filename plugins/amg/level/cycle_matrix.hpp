// Stores a matrix as the cycle reads it: by blocks or in a Layout, and in the cycle's precision.
#pragma once

#include <memory>

#include "kit/backend/backend.hpp"
#include "kit/layout/layout.hpp"
#include "kit/sparse/blocks.hpp"

namespace tenon::amg {

using namespace kit;

/// A product takes at most this many layers of packs.
inline constexpr Index most_layers = 2;

/// Yields aᵢⱼ · column_factors[j] / row_divisors[i]. A null array stands for ones.
template <class Value>
struct Scaled {
  const Value *values;
  const double *row_divisors, *column_factors;

  TENON_KERNEL double operator()(Index row, const Index &column, Index k) const {
    const double value = column_factors ? values[k] * column_factors[column] : values[k];
    return row_divisors ? value / row_divisors[row] : value;
  }
};

template <class Real>
class CycleMatrix {
 public:
  /// Slices are faster, but CSR needs no copy of the columns. With `in_place`, values that already have type
  /// Real are not copied either, and take() overwrites them.
  template <class Value>
  CycleMatrix(Backend &backend, const BlockCsr<Value> &matrix, bool sliced, bool in_place);
  CycleMatrix(CycleMatrix &&) noexcept;
  ~CycleMatrix();

  template <class Value>
  void take(Backend &backend, Scaled<Value> entries);

  bool has_blocks() const { return !blocks_.is_plain(); }
  const BlockCsr<Real> &blocks() const { return blocks_; }
  /// Only a matrix without blocks has a layout.
  const Layout<Real> &layout() const { return layout_; }

 private:
  struct Storage;

  void lay_out(Backend &backend, bool sliced);

  BlockCsr<Real> blocks_;
  Layout<Real> layout_{};
  std::unique_ptr<Storage> storage_;  // It is hidden because its builders are slow to compile.
};

}  // namespace tenon::amg
