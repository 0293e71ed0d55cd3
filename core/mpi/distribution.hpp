// A Distribution says which rank owns each unknown, and which ghosts (unknowns of other ranks) each rank
// needs.
#pragma once

#include <span>

#include "core/mpi/ranks.hpp"

namespace tenon::core {

class Distribution {
 public:
  /// Says which of the caller's elements a ghost came from, and what its index is.
  using DescribeGhost = std::function<std::string(Index ghost)>;

  /// `indices` are the caller's global ones: the owned unknowns', then the ghosts'. All ranks call it.
  Distribution(std::shared_ptr<Ranks> ranks, Index owned, std::vector<Count> indices,
               const DescribeGhost &describe);
  Distribution(const Distribution &) = delete;
  Distribution &operator=(const Distribution &) = delete;

  Ranks &ranks() const { return *ranks_; }
  const tenon_distribution &view() const { return view_; }
  Index owned() const { return owned_; }
  Index ghosts() const { return view_.ghosts; }
  const std::vector<Count> &indices() const { return indices_; }

  /// Returns the rank that owns a column, as tenon_distribution numbers them.
  int owner_of(Count column) const;

  /// Says how the ghosts' values travel between the ranks.
  struct Routes {
    Partition sent, received;
    std::vector<Index> sent_rows{};
    std::vector<Index> places{};  // Each ghost has this place among the received values.
  };
  const Routes &routes() const { return routes_; }

 private:
  std::span<const Count> ghost_indices() const { return std::span(indices_).subspan(owned_); }
  bool number_ghosts_by_offset();
  void number_ghosts_by_directory();
  void find_routes();

  std::shared_ptr<Ranks> ranks_;
  Index owned_;
  std::vector<Count> indices_;
  std::vector<Count> first_rows_;  // Each rank starts at its row here, and the last element is the total.
  // They are as in tenon_distribution, but negative if no rank owns the ghost.
  std::vector<Count> ghost_columns_;
  Routes routes_;
  tenon_distribution view_{};
};

}  // namespace tenon::core
