// Where a matrix has its entries, as a picture of bounded size.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tenon::cli {

struct Matrix;

struct Sparsity {
  std::int64_t rows = 0, cols = 0;
  int height = 0, width = 0;
  std::vector<std::int32_t> counts{};  // of each cell, by rows
};

Sparsity sparsity_of(const Matrix &a);

/// SVG with a caption.
std::string sparsity_figure(const Sparsity &sparsity);

}  // namespace tenon::cli
