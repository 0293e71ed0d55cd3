// Cuts the long rows into chunks, and gives the nearly dense chunks a bitmap in place of their columns.
#pragma once

#include <cstdint>

#include "kit/backend/scan.hpp"
#include "kit/backend/sort.hpp"
#include "kit/layout/plan.hpp"

namespace tenon::kit {

template <class Scalar>
class Chunks {
 public:
  /// Builds the chunks, and stores their addresses and counts in `a`.
  void build(Backend &backend, Layout<Scalar> &a, const Plan &plan) {
    const Csr<Scalar> csr = a.csr;
    const Index most = plan.longest_chunk, long_row = plan.long_row;
    Buffer<Index> starts = starts_of(backend, csr.rows, [=] TENON_KERNEL(Index row) {
      const Index length = csr.row_start[row + 1] - csr.row_start[row];
      return length < long_row ? 0 : static_cast<Index>(divide_up(length, most));
    });
    a.chunk_count = backend.read(starts.data() + csr.rows);
    if (a.chunk_count == 0) return;

    chunks_ = {backend, a.chunk_count};
    a.chunk_entries = backend.total<Index>(
        chunks_.size(), [=, first = starts.data(), chunks = chunks_.data()] TENON_KERNEL(Index i) -> Index {
          const Index row = segment_of(first, csr.rows, i);
          const Index begin = csr.row_start[row] + (i - first[row]) * most;
          const Index left = csr.row_start[row + 1] - begin;
          chunks[i] = {begin, begin + (left < most ? left : most), i, Chunk::no_bitmap};
          return chunks[i].end - begin;
        });
    if (plan.bitmap_span != Plan::never) {
      draw_bitmaps(backend, a, plan.bitmap_span);
    } else {
      sort_by_column(backend, csr);
    }
    starts_ = std::move(starts);
    // Long rows save four bytes for each entry by having no slice code. The sums take at most half of that.
    a.vectors_per_pass = static_cast<Index>(std::clamp<Count>(
        Count{2} * a.chunk_entries / a.chunk_count / Count{sizeof(WideOf<Scalar>)}, plan.least_vectors, 128));
    sums_ = {backend, chunks_.size() * a.vectors_per_pass};
    a.chunks = chunks_.data();
    a.bitmaps = bitmaps_.data();
    a.chunk_start = starts_.data();
    a.chunk_sums = sums_.data();
  }

  Count bitmap_entries() const { return bitmap_entries_; }
  std::size_t bytes() const { return chunks_.bytes() + starts_.bytes() + bitmaps_.bytes() + sums_.bytes(); }

  void draw_bitmaps(Backend &backend, const Layout<Scalar> &a, Count span) {
    Chunk *const chunks = chunks_.data();
    const Buffer<Index> starts = starts_of(backend, a.chunk_count, [=] TENON_KERNEL(Index i) {
      const Index masks = a.masks_of(chunks[i]);
      return Count{32} * masks <= span * (chunks[i].end - chunks[i].begin) ? masks : 0;
    });
    const Index *const first = starts.data();
    bitmap_entries_ = backend.total<Count>(a.chunk_count, [=] TENON_KERNEL(Index i) -> Count {
      if (first[i] == first[i + 1]) return 0;
      chunks[i].first_mask = first[i];
      return chunks[i].end - chunks[i].begin;
    });
    bitmaps_ = {backend, backend.read(first + a.chunk_count)};
    backend.for_each(bitmaps_.size(), [=, masks = bitmaps_.data()] TENON_KERNEL(Index i) {
      const Chunk chunk = chunks[segment_of(first, a.chunk_count, i)];
      const Index *const columns = a.csr.columns;
      const Index lowest = columns[chunk.begin] + 32 * (i - chunk.first_mask);
      Mask mask = 0;
      for (Index k = lower_bound(columns, chunk.begin, chunk.end, lowest);
           k < chunk.end && columns[k] - lowest < 32; ++k)
        mask |= Mask{1} << (columns[k] - lowest);
      masks[i] = mask;
    });
  }

  /// Makes neighbours of the chunks that read the same stretch of x, so that they share a cache. Chunks that
  /// span too many columns for any cache go last.
  void sort_by_column(Backend &backend, const Csr<Scalar> &a) {
    constexpr Index widest_in_cache = 1 << 17;
    Buffer<std::uint64_t> keys(backend, chunks_.size());
    Buffer<Index> order(backend, chunks_.size());
    const Chunk *const chunks = chunks_.data();
    backend.for_each(chunks_.size(), [=, key = keys.data(), item = order.data()] TENON_KERNEL(Index i) {
      const Index first = a.columns[chunks[i].begin], span = a.columns[chunks[i].end - 1] - first;
      key[i] = span <= widest_in_cache ? first + span / 2 : a.cols;
      item[i] = i;
    });
    sort_by_key(backend, keys, order, static_cast<int>(std::bit_width(static_cast<unsigned>(a.cols))));
    Buffer<Chunk> sorted(backend, chunks_.size());
    backend.for_each(chunks_.size(), [=, to = sorted.data(), item = order.data()]
                     TENON_KERNEL(Index i) { to[i] = chunks[item[i]]; });
    chunks_ = std::move(sorted);
  }

 private:
  Buffer<Chunk> chunks_;
  Buffer<Index> starts_;
  Buffer<Mask> bitmaps_;
  Buffer<WideOf<Scalar>> sums_;
  Count bitmap_entries_ = 0;
};

}  // namespace tenon::kit
