#include "plugins/krylov/packed_product.hpp"

#include "kit/layout/product.hpp"

namespace tenon::krylov {

using namespace kit;

bool PackedProduct::suits(const Layout<double> &a, Index vectors) {
  const Count layers = divide_up(vectors, pack_width);
  return a.scattered && a.csr.rows * layers <= max_index &&
         (a.chunk_count == 0 || a.vectors_per_pass >= layers * pack_width);
}

PackedProduct::PackedProduct(Backend &backend, const Layout<double> &a, Index vectors)
    : a_(a), packs_(backend, a.csr.cols * divide_up(vectors, pack_width)) {}

void PackedProduct::apply(Backend &backend, const double *in, double *out, Index count, Count leading) const {
  const Index n = a_.csr.rows, layers = static_cast<Index>(divide_up(count, pack_width));
  Pack<double> *const packs = packs_.data();
  backend.for_each(Count{n} * layers, [=] TENON_KERNEL(Index i) {
    const Index first = i / n * pack_width, row = i % n;
    Pack<double> pack{};
    for (int j = 0; j < pack_width; ++j) {
      if (first + j < count) pack.of[j] = in[(first + j) * leading + row];
    }
    packs[i] = pack;
  });
  const auto store = [=] TENON_KERNEL(Index i, Pack<double> sums) {
    const Index first = i / n * pack_width, row = i % n;
    for (int j = 0; j < pack_width; ++j) {
      if (first + j < count) out[(first + j) * leading + row] = sums.of[j];
    }
  };
  multiply(backend, a_, packs, store, layers);
}

}  // namespace tenon::krylov
