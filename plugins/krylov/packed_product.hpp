// Multiplies an irregular matrix by several real vectors. Such a product is limited by its scattered reads of
// x, and not by the matrix. So the vectors are first interleaved into packs, and each read then serves four.
#pragma once

#include "kit/backend/backend.hpp"
#include "kit/layout/layout.hpp"

namespace tenon::krylov {

class PackedProduct {
 public:
  static bool suits(const kit::Layout<double> &a, kit::Index vectors);

  /// Makes room for that many vectors. The layout must outlive this.
  PackedProduct(kit::Backend &backend, const kit::Layout<double> &a, kit::Index vectors);

  /// Takes `count` vectors, each `leading` elements after the one before.
  void apply(kit::Backend &backend, const double *in, double *out, kit::Index count,
             kit::Count leading) const;

 private:
  const kit::Layout<double> &a_;
  kit::Buffer<kit::Pack<double>> packs_;
};

}  // namespace tenon::krylov
