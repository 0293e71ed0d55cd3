// The levels, in double precision. Building chooses their patterns by the values; a refresh keeps those.
#pragma once

#include <deque>
#include <optional>

#include "amg/inverse.hpp"
#include "amg/transfer.hpp"

namespace tenon::amg {

inline constexpr Index level_limit = 32;

struct Coarsening {
  double threshold;
  Index coarse_rows, most_levels;
};

struct Level {
  Csr<double> a;
  Weights weights;
  // The way to the next level, whose matrix the Galerkin product holds.
  Aggregates aggregates{};
  std::optional<Nodes> coarse_nodes{};
  std::optional<Transfer> transfer{};
  std::optional<Galerkin> galerkin{};
};

class Hierarchy {
 public:
  /// Why there is no level below the last.
  enum class End { small, smooth, no_strong_links, stalled, too_large, most_levels };

  /// The nodes must last as long.
  Hierarchy(Backend &backend, const Csr<double> &a, const Nodes &nodes, const Coarsening &coarsening);

  /// For new values of the finest matrix. It allocates nothing.
  void refresh(Backend &backend);
  bool suits_single(Backend &backend) const;

  const std::deque<Level> &levels() const { return levels_; }
  /// Of the last level, if that is small.
  const std::optional<Inverse> &inverse() const { return inverse_; }
  End end() const { return end_; }
  Index unsmoothed_levels() const { return unsmoothed_levels_; }

 private:
  std::optional<End> add_level(Backend &backend, const Nodes &nodes, double threshold);
  void weigh_finest(Backend &backend);

  std::deque<Level> levels_;
  std::optional<Inverse> inverse_;
  End end_ = End::small;
  Index unsmoothed_levels_ = 0;
};

}  // namespace tenon::amg
