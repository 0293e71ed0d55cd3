// MergedRows joins the rows of a group's members into one pattern on their leader:
//
//   the members' rows arrive one member after another, in the order of their first global indices
//   the leader gives each unknown its number                          number_as_whole, number_as_part
//   each member writes its own rows with those numbers                write_pattern
//
// A whole matrix is numbered in the order of the global indices, so it does not depend on the partition. A
// part of the matrix keeps the order of arrival, and the members' ghosts become the leader's.
#pragma once

#include <optional>

#include "core/kernels/caller_pattern.hpp"
#include "core/kernels/pattern.hpp"
#include "core/mpi/distribution.hpp"
#include "core/mpi/gathered_array.hpp"

namespace tenon::core {

class MergedRows {
 public:
  /// All ranks call it together, each with its own rows in the host's memory.
  MergedRows(const Group &group, const Pattern &own, bool is_whole);

  const Slices &rows() const { return rows_; }
  const Slices &entries() const { return entries_; }

  // The rest is for the leader.

  /// The values of this pattern are the members' own, in the order of entries().
  CallerPattern pattern() const;
  void drop_pattern() noexcept;
  /// Returns the global index of each column of pattern(). For a whole matrix it is empty if these count from
  /// the index base.
  const std::vector<Count> &indices() const { return indices_; }
  /// Returns the number of each row, in the order of arrival, or nothing if it is that order.
  const std::vector<Index> &numbers() const { return numbers_; }

 private:
  struct Member {
    Count rows, cols, entries, first_index;
  };

  MergedRows(const Group &group, const Pattern &own, bool is_whole, std::span<const Member> members);
  static Slices slices_of(std::span<const Member> members, Count Member::*count);

  void number_as_whole(const Slices &columns, std::span<Count> unknowns);
  void number_as_part(const Slices &columns, std::span<Count> unknowns);
  void write_pattern(const Group &group, const Pattern &own, std::span<const Count> number_of);

  Slices rows_, entries_;
  Count base_, cols_ = 0, block_size_ = 1;
  bool is_in_order_ = true;
  // These hold CSR if the rows arrive in order, and otherwise the coordinates of each entry.
  std::unique_ptr<GatheredArray> first_, second_;
  std::vector<Count> indices_;
  std::vector<Index> numbers_;
};

}  // namespace tenon::core
