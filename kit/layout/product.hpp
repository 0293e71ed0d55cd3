// Computes the product Ax with the caller's own work fused into it:
//
//   for each chunk of a long row:  sum its aᵢⱼxⱼ                                     sum_long_rows
//   for each row i:                sum its aᵢⱼxⱼ or its chunks, and hand that over   rows::multiply
#pragma once

#ifdef __CUDACC__
#include "kit/layout/rows_cuda.cuh"
#else
#include "kit/layout/rows_cpu.hpp"
#endif

namespace tenon::kit {

/// Sums one chunk with a team. All chunks must be summed before rows::multiply runs.
template <class Scalar, class Element, int width>
TENON_KERNEL void sum_long_rows(const Layout<Scalar> &a, Bundle<Element, width> x, Index worker) {
  const Chunk chunk = a.chunks[worker / team_size];
  const Sums<Element, width> sums = rows::sum_chunk(a, chunk, x);
  for (int j = 0; j < width; ++j) {
    if (leads_team()) a.template sums_for<Element>(x.number(j))[chunk.sum] = sums.of[j];
  }
}

template <class Scalar>
Count chunk_workers_for(const Layout<Scalar> &a) {
  return Count{a.chunk_count} * team_size;
}

template <class Scalar, class Element>
void sum_long_rows(Backend &backend, const Layout<Scalar> &a, const Element *x, Index layers = 1) {
  backend.for_each_tiled(chunk_workers_for(a), {a.chunk_entries, layers, a.bitmaps == nullptr},
                         [=] TENON_KERNEL(Index worker, Index layer) {
                           sum_long_rows(a, Bundle<Element, 1>{x, a.csr.cols, layer_for<Element>(layer)},
                                         worker);
                         });
}

/// Calls epilogue(row, (Ax)[row]) for each row, before the sum is rounded. If x has several
/// layers of packs, the rows are counted on from one layer to the next.
template <class Scalar, class Element, class Epilogue>
void multiply(Backend &backend, const Layout<Scalar> &a, const Element *x, Epilogue epilogue,
              Index layers = 1) {
  const auto of_worker = [=] TENON_KERNEL(Index worker, Index layer) {
    const Bundle<Element, 1> own{x, a.csr.cols, layer_for<Element>(layer)};
    rows::multiply(a, own, worker,
                   [&](Index row, Sums<Element, 1> ax) { epilogue(own.first * a.csr.rows + row, ax.of[0]); });
  };
  sum_long_rows(backend, a, x, layers);
  backend.for_each_tiled(rows::workers_for(a), {a.short_work(), layers, a.scattered}, of_worker);
}

/// Calls finish(Σ term(row, (Ax)[row])).
template <class Sum, class Scalar, class Term, class Finish>
void multiply_and_reduce(Backend &backend, const Layout<Scalar> &a, const Scalar *x, Term term,
                         Finish finish) {
  const auto of_worker = [=] TENON_KERNEL(Index worker) -> Sum {
    Sum sum{};
    rows::multiply(a, Bundle<Scalar, 1>{x}, worker,
                   [&](Index row, Sums<Scalar, 1> ax) { sum = sum + term(row, Scalar(ax.of[0])); });
    return sum;
  };
  sum_long_rows(backend, a, x);
  backend.reduce<Sum>(rows::workers_for(a), of_worker, finish, rows::grain_for(a));
}

/// Applies the system's product. One of Tenon's own can be inlined, and any other is called through the host.
template <class Scalar>
class Product : public Operator {
 public:
  Product(const Host &host, const tenon_matrix &matrix, tenon_operation operation = TENON_NO_TRANSPOSE)
      : Operator(Operator::product(host, operation)),
        rows_(operation == TENON_NO_TRANSPOSE ? matrix.rows : matrix.cols),
        layout_(view<Layout<Scalar>>()) {}

  /// Returns whether apply_and_reduce() may be called. A large product with scattered gathers gains more on a
  /// GPU from tiling than from fusing the sum.
  bool fuses() const {
    constexpr Count entries_for_tiles = 1 << 22;
    return layout_ && !(team_size > 1 && layout_->scattered && layout_->csr.entries > entries_for_tiles);
  }

  /// Sets y = Ax, and calls finish(Σ term(row, y[row])).
  template <class Sum, class Term, class Finish>
  void apply_and_reduce(Backend &backend, const Scalar *x, Scalar *y, Term term, Finish finish) const {
    const auto store_and_add = [=] TENON_KERNEL(Index row, Scalar ax) -> Sum {
      const Sum part = term(row, ax);
      y[row] = ax;
      return part;
    };
    multiply_and_reduce<Sum>(backend, *layout_, x, store_and_add, finish);
  }

  Index rows() const { return rows_; }

 private:
  Index rows_;
  const Layout<Scalar> *layout_;
};

}  // namespace tenon::kit
