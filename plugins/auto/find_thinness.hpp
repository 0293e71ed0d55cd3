// A shell, a plate or a slender bar shows in its graph. When the radius doubles, the number of unknowns near
// a node grows about eight times in a solid, but at most four times in a structure that is a few nodes thick.
#pragma once

#include "kit/backend/backend.hpp"
#include "kit/sparse/csr.hpp"

namespace tenon::automatic {

/// Searches breadth first from a few rows, for a few steps only, so it costs less than a product.
inline bool is_thin(kit::Backend &backend, const kit::CsrPattern &a) {
  using kit::Index;
  constexpr int radius = 6, unreached = 0;  // A row that is d links away gets the mark `radius` + 1 - d.
  const Index spacing = a.rows / std::clamp(a.rows / 200'000, 1, 8);
  const kit::Buffer<int> memory(backend, a.rows);
  int *const marks = memory.data();
  backend.for_each(a.rows, [=] TENON_KERNEL(Index row) {
    marks[row] = row % spacing == spacing / 2 ? radius + 1 : unreached;
  });
  for (int mark = radius; mark > unreached; --mark) {
    backend.for_each(a.rows, [=] TENON_KERNEL(Index row) {
      if (marks[row] != mark + 1) return;
      for (Index k = a.row_start[row]; k < a.row_start[row + 1]; ++k)
        kit::atomic_max(marks[a.columns[k]], mark);
    });
  }
  using Balls = kit::Both<Index, Index>;
  const auto [inner, outer] = backend.total<Balls>(a.rows, [=] TENON_KERNEL(Index row) {
    return Balls{marks[row] > radius / 2 ? 1 : 0, marks[row] > unreached ? 1 : 0};
  });
  // At these radii a plane gives 3.4 to 3.8, and a solid 6.4 or more. A ball that fills much of the graph has
  // met its ends, and shows nothing.
  return outer < 4.4 * inner && outer < a.rows / 8;
}

}  // namespace tenon::automatic
