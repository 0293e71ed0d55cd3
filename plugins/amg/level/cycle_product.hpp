// Multiplies by a matrix of the cycle, in whichever form it is stored.
#pragma once

#include <type_traits>

#include "kit/layout/block_product.hpp"
#include "plugins/amg/level/cycle_matrix.hpp"

#ifdef __CUDACC__
#include "plugins/amg/level/lean_product.cuh"
#endif

namespace tenon::amg {

/// Calls epilogue(row, (Ax)[row]) for each row, as kit::multiply does.
template <class Real, class Element, class Epilogue>
void multiply(Backend &backend, const CycleMatrix<Real> &a, const Element *x, Epilogue epilogue,
              Index layers) {
  if (a.has_blocks()) return kit::multiply(backend, a.blocks(), x, epilogue, layers);
#ifdef __CUDACC__
  if constexpr (std::is_same_v<Element, float>) {
    if (lean::suits(a.layout())) return lean::multiply(backend, a.layout(), x, epilogue);
  }
#endif
  kit::multiply(backend, a.layout(), x, epilogue, layers);
}

}  // namespace tenon::amg
