#include "plugins/auto/extent.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace tenon::automatic {
namespace {

using kit::Index;

class Search {
 public:
  Search(std::span<const Index> row_start, std::span<const Index> columns)
      : row_start_(row_start), columns_(columns), visits_(row_start.size() - 1) {
    // A fill-reducing ordering puts the dense rows last, where they add to every separator.
    const double very_full = std::max(16.0, 10 * std::sqrt(static_cast<double>(visits_.size())));
    for (std::size_t row = 0; row < visits_.size(); ++row) {
      if (row_start[row + 1] - row_start[row] <= very_full) continue;
      visits_[row] = done;
      ++full_rows_;
    }
  }

  Extent of_all() {
    Extent all{1, 1};
    for (Index root = 0; root < std::ssize(visits_); ++root) {
      if (visits_[root] != 0) continue;
      Extent part = sweep(root, 0);
      const Extent back = sweep(reached_.back(), 1);
      if (back.layers > part.layers) part = back;
      all = {std::max(all.layers, part.layers), std::max(all.width, part.width)};
    }
    return {all.layers, all.width + full_rows_};
  }

 private:
  static constexpr unsigned char done = 2;

  /// Searches breadth first from `root`, through the rows that have been visited exactly `visits` times.
  Extent sweep(Index root, unsigned char visits) {
    Extent extent{0, 0};
    reached_.assign(1, root);
    ++visits_[root];
    for (std::size_t begin = 0, end = 1; begin < end; begin = end, end = reached_.size()) {
      extent = {extent.layers + 1, std::max(extent.width, static_cast<double>(end - begin))};
      for (std::size_t i = begin; i < end; ++i) {
        for (Index k = row_start_[reached_[i]], last = row_start_[reached_[i] + 1]; k < last; ++k) {
          if (visits_[columns_[k]] != visits) continue;
          ++visits_[columns_[k]];
          reached_.push_back(columns_[k]);
        }
      }
    }
    return extent;
  }

  std::span<const Index> row_start_, columns_;
  std::vector<unsigned char> visits_;
  std::vector<Index> reached_;
  Index full_rows_ = 0;
};

}  // namespace

Extent Extent::guessed(Index rows, const kit::RowTraits &traits) {
  const double band = std::max(traits.below.value, traits.above.value);
  const double width = std::max(1.0, std::min(band, std::pow(rows, 2.0 / 3)));
  // The layers cut a grid along its diagonal, and so are twice as many as its planes.
  return {2.0 * rows / width, width};
}

/// A row joins its own stack of unknowns through the thickness to about eight others.
Extent Extent::of_shell(Index rows, double row_length) {
  const double width = std::sqrt(rows * row_length / 9);
  return {rows / width, width};
}

Extent Extent::of_graph(std::span<const Index> row_start, std::span<const Index> columns) {
  return Search(row_start, columns).of_all();
}

/// Takes the cheapest of a dense, a banded and a nested-dissection factorisation. The last has a dense block
/// for each separator. The largest blocks dominate in three dimensions; in two, or along a beam, their number
/// does.
double Extent::factor_operations(double rows) const {
  return std::min(
      {rows * rows * rows / 3, rows * width * width, 10 * width * width * width + 8 * rows * width});
}

}  // namespace tenon::automatic
