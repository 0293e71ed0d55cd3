// Applies the cycle to several vectors at once, so that they share each read of the hierarchy:
//
//   find the scale of each vector                  one kernel for each pack
//   b = scale·D⁻¹·in, interleaved into packs       one kernel
//   run the cycle on the packs
//   out = x / scale, vector by vector              one kernel
#pragma once

#include "plugins/amg/cycle/cycle.hpp"
#include "plugins/amg/finest/finest_level.hpp"

namespace tenon::amg {

/// Presents the caller's vectors as real ones. A complex vector has two `parts`, and so counts twice.
template <class Number>
struct RealVectors {
  Number *data;
  Count leading;  // It counts real numbers.
  Index parts;

  TENON_KERNEL Number &operator()(Index vector, Index row) const {
    return parts == 1 ? data[vector * leading + row]
                      : data[vector / 2 * leading + Count{row} * 2 + vector % 2];
  }
};

/// Describes the vectors of one pass of the cycle.
template <class Number>
struct Pass {
  RealVectors<const Number> in;
  RealVectors<Number> out;
  Index first, count;
  Index rows;  // The caller's vectors have so many.
  Embedding embedding;
  const double *norms;

  /// Returns D⁻¹·in for one layer. Vectors past the last are zero.
  TENON_KERNEL Pack<double> divided(Index layer, Index row) const {
    const double factor = (embedding.row_scales ? embedding.row_scales[row] : 1) / norms[embedding.slot(row)];
    Pack<double> pack{};
    for (int j = 0; j < pack_width; ++j) {
      if (layer * pack_width + j < count) pack.of[j] = factor * in(first + layer * pack_width + j, row);
    }
    return pack;
  }
};

struct LargestOfEach {
  Pack<double> sizes{};

  TENON_KERNEL LargestOfEach operator+(LargestOfEach other) const {
    for (int j = 0; j < pack_width; ++j) other.sizes.of[j] = larger(sizes.of[j], other.sizes.of[j]);
    return other;
  }
};

/// `scales` has room for the scales of all layers, and then for their inverses. `n` counts the finest level's
/// rows.
template <class Real, class Number>
void apply_in_packs(Backend &backend, const Cycle<Real> &cycle, Pack<Real> *b, Index n, Pass<Number> pass,
                    Pack<double> *scales) {
  const auto layers = static_cast<Index>(divide_up(pass.count, pack_width));
  for (Index layer = 0; layer < layers; ++layer) {
    const auto sizes_in_row = [=] TENON_KERNEL(Index row) -> LargestOfEach {
      Pack<double> sizes = pass.divided(layer, row);
      for (double &size : sizes.of) size = std::fabs(size);
      return {sizes};
    };
    backend.reduce<LargestOfEach>(pass.rows, sizes_in_row, [=] TENON_KERNEL(LargestOfEach largest) {
      for (int j = 0; j < pack_width; ++j) {
        scales[layer].of[j] = scale_for_cycle(largest.sizes.of[j]);
        scales[most_layers + layer].of[j] = 1 / scales[layer].of[j];
      }
    });
  }
  backend.for_each(pass.rows, [=] TENON_KERNEL(Index row) {
    for (Index layer = 0; layer < layers; ++layer) {
      Pack<double> scaled = pass.divided(layer, row);
      for (int j = 0; j < pack_width; ++j) scaled.of[j] *= scales[layer].of[j];
      b[layer * n + pass.embedding.slot(row)] = Pack<Real>(scaled);
    }
  });
  backend.for_each(pass.rows, [=, x = cycle.apply_to_packs(backend, layers)] TENON_KERNEL(Index row) {
    const double factor = pass.embedding.column_scales ? pass.embedding.column_scales[row] : 1;
    for (Index layer = 0; layer < layers; ++layer) {
      const Pack<Real> own = x[layer * n + pass.embedding.slot(row)];
      for (int j = 0; j < pack_width; ++j) {
        if (layer * pack_width + j >= pass.count) continue;
        pass.out(pass.first + layer * pack_width + j, row) =
            static_cast<Number>(factor * (scales[most_layers + layer].of[j] * own.of[j]));
      }
    }
  });
}

}  // namespace tenon::amg
