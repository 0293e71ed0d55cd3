// Which rank owns which unknown, and which of them each needs from the others.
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

  /// The way of the ghosts' values.
  struct Routes {
    Shares sent, received;
    std::vector<Index> sent_rows{};
    std::vector<Index> places{};  // of each ghost among what is received
  };
  const Routes &routes() const { return routes_; }

 private:
  std::span<const Count> ghost_indices() const { return std::span(indices_).subspan(owned_); }
  int owner_of(Count column) const;
  bool number_ghosts_by_offset();
  void number_ghosts_by_directory();
  void find_routes();

  std::shared_ptr<Ranks> ranks_;
  Index owned_;
  std::vector<Count> indices_;
  std::vector<Count> first_rows_;     // of each rank, and one more
  std::vector<Count> ghost_columns_;  // as in tenon_distribution; negative if nobody owns it
  Routes routes_;
  tenon_distribution view_{};
};

}  // namespace tenon::core
