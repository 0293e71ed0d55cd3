// Computes the product Ax for a matrix of blocks, with the caller's own work fused into it. It reads one
// column index for each block, so 3 by 3 blocks in single precision take 4.4 bytes an entry where CSR
// takes 8.
#pragma once

#include "kit/layout/product.hpp"
#include "kit/sparse/blocks.hpp"

namespace tenon::kit {

#ifdef __CUDACC__

/// Works like the product with a Layout. Each row gets enough lanes that each has one batch of loads.
template <class Scalar, class Element, class Epilogue>
void multiply(Backend &backend, const BlockCsr<Scalar> &a, const Element *x, Epilogue epilogue,
              Index layers = 1) {
  constexpr int batch = rows::batch<Scalar, 1>;
  int bits = 0;
  while (bits < team_bits && (Count{2} * batch * a.rows() << bits) <= a.entries()) ++bits;
  // The high half of a product with this divides by the width, which is at least 2.
  const auto per_width = static_cast<unsigned>(divide_up(Count{1} << 32, a.width));
  const auto of_worker = [=, lanes = 1 << bits] TENON_KERNEL(Index worker, Index layer) {
    const Bundle<Element, 1> own{x, a.blocks.cols * a.width, layer_for<Element>(layer)};
    const Index row = worker >> bits, i = row < a.rows() ? row / a.height : 0;
    const Index first = a.blocks.row_start[i], length = row < a.rows() ? a.stride(i) : 0;
    const Scalar *const values = a.values + a.place(i, first, row % a.height);
    Sums<Element, 1> sum;
    for (Index start = worker & (lanes - 1); start < length; start += lanes * rows::batch<Element, 1>) {
      rows::add_batch(sum, own, [&](int k) {
        const Index at = start + k * lanes, block = static_cast<Index>(__umulhi(at, per_width));
        if (at >= length) return rows::Entry<Scalar>{};
        return rows::Entry<Scalar>{true, values[at],
                                   (a.blocks.columns[first + block] - block) * a.width + at};
      });
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2) sum = sum + from_lane(sum, lane() ^ distance);
    if (row < a.rows() && worker == row << bits) epilogue(own.first * a.rows() + row, sum.of[0]);
  };
  backend.for_each_tiled(whole_teams(Count{a.rows()} << bits),
                         {.entries = a.entries(), .layers = layers, .scattered = true}, of_worker);
}

#else

inline constexpr Index largest_block = 32;

/// Sums the rows of block row i. They share one gather from x, and each is then a dense inner product.
template <class Scalar, class Element, class Width>
void sum_block_row(const BlockCsr<Scalar> &a, const Element *x, Index i, Width width, WideOf<Element> *sums) {
  constexpr Index room = 512, lanes = 4;
  const Index first = a.blocks.row_start[i], last = a.blocks.row_start[i + 1], stride = a.stride(i);
  std::array<WideOf<Element>, room> gathered;
  std::fill_n(sums, a.height, WideOf<Element>{});
  for (Index k = first; k < last;) {
    const Scalar *values = a.values + a.place(i, k);
    Index count = 0;
    for (; k < last && count + width <= room; ++k, count += width) {
      const Element *const from = x + Count{a.blocks.columns[k]} * width;
      for (Index c = 0; c < width; ++c) gathered[count + c] = widen(from[c]);
    }
    for (Index r = 0; r < a.height; ++r, values += stride) {
      std::array<WideOf<Element>, lanes> parts{};
      Index at = 0;
      for (; at + lanes <= count; at += lanes) {
        rows::prefetch_beyond(values, at);
#pragma omp simd
        for (Index j = 0; j < lanes; ++j) parts[j] += widen(values[at + j]) * gathered[at + j];
      }
      for (; at < count; ++at) sums[r] += widen(values[at]) * gathered[at];
      sums[r] += (parts[0] + parts[2]) + (parts[1] + parts[3]);
    }
  }
}

/// Works like the product with a Layout. A block has at most `largest_block` rows.
template <class Scalar, class Element, class Epilogue>
void multiply(Backend &backend, const BlockCsr<Scalar> &a, const Element *x, Epilogue epilogue,
              Index layers = 1) {
  backend.for_each_tiled(
      a.blocks.rows, {.entries = a.entries(), .layers = layers}, [=](Index i, Index layer) {
        const Element *const own = x + Count{layer} * a.blocks.cols * a.width;
        std::array<WideOf<Element>, largest_block> sums;
        vectorised([&] {
          with_block_size(a.width, [&](auto width) { sum_block_row(a, own, i, width, sums.data()); });
        });
        for (Index r = 0; r < a.height; ++r) epilogue(layer * a.rows() + i * a.height + r, sums[r]);
      });
}

#endif

}  // namespace tenon::kit
