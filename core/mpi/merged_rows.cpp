#include "core/mpi/merged_rows.hpp"

#include <algorithm>
#include <numeric>

namespace tenon::core {
namespace {

/// Returns the block size that all ranks have used, if the numbers keep each block together, and otherwise 1.
Count common_block_size(Ranks &ranks, const Pattern &own, std::span<const Count> number_of) {
  const Count size = own.block_size;
  bool is_torn = false;
  for (Count i = 0; size > 1 && i < own.cols; ++i)
    is_torn |= number_of[i] % size != i % size || number_of[i] / size != number_of[i - i % size] / size;
  const Range all = ranks.total(Range::of(own.rows > 0 ? std::optional(is_torn ? 1 : size) : std::nullopt));
  return all.least == all.greatest ? all.least : 1;
}

}  // namespace

Slices MergedRows::slices_of(std::span<const Member> members, Count Member::*count) {
  std::vector<int> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int member) { return std::pair(members[member].first_index, member); });
  std::vector<Count> counts(members.size());
  std::ranges::transform(members, counts.begin(), count);
  return {std::move(counts), order};
}

MergedRows::MergedRows(const Group &group, const Pattern &own, bool is_whole)
    : MergedRows(group, own, is_whole,
                 group.of_each(Member{own.rows, own.cols, own.entries(),
                                      own.rows > 0 ? own.distribution->indices()[0] : 0})) {}

MergedRows::MergedRows(const Group &group, const Pattern &own, bool is_whole, std::span<const Member> members)
    : rows_(slices_of(members, &Member::rows)),
      entries_(slices_of(members, &Member::entries)),
      base_(own.first_index) {
  const Slices columns = slices_of(members, &Member::cols);
  if (std::max(is_whole ? rows_.total : columns.total, entries_.total) >= kit::max_index) {
    throw Error(TENON_TOO_LARGE, "a leader would get ", rows_.total, " rows with ", entries_.total,
                " entries, past the limit of 2^31 - 1", is_whole ? "; use placement: distribute" : "");
  }
  // The leader replaces the global index of each member's columns by its number.
  const GatheredArray unknowns(group, columns, TENON_INDEX_INT64);
  const std::span number_of = elements_of<Count>(unknowns.own(), own.cols);
  std::ranges::copy(own.distribution->indices(), number_of.begin());
  unknowns.collect();
  group.on_leader(1, [&] {
    const std::span all = elements_of<Count>(unknowns.whole(), columns.total);
    is_whole ? number_as_whole(columns, all) : number_as_part(columns, all);
  });
  unknowns.hand_back();
  is_in_order_ = !group.ranks().any(!numbers_.empty());
  block_size_ = common_block_size(group.ranks(), own, number_of);
  write_pattern(group, own, number_of);
}

void MergedRows::number_as_whole(const Slices &columns, std::span<Count> unknowns) {
  cols_ = rows_.total;
  std::vector<Count> arriving(rows_.total);
  for (std::size_t member = 0; member < rows_.counts.size(); ++member)
    std::ranges::copy(unknowns.subspan(columns.starts[member], rows_.counts[member]),
                      arriving.begin() + rows_.starts[member]);
  const bool is_sorted = std::ranges::is_sorted(arriving);
  indices_ = arriving;
  if (!is_sorted) std::ranges::sort(indices_);

  // No index is owned twice, so this shows whether they count from the base.
  if (indices_.empty() || (indices_.front() == base_ && indices_.back() == base_ + cols_ - 1))
    indices_ = std::vector<Count>();
  const auto number = [&](Count index) {
    return static_cast<Index>(
        indices_.empty() ? index - base_ : std::ranges::lower_bound(indices_, index) - indices_.begin());
  };
  std::ranges::transform(unknowns, unknowns.begin(), number);
  numbers_.resize(is_sorted ? 0 : arriving.size());
  if (!is_sorted) std::ranges::transform(arriving, numbers_.begin(), number);
}

void MergedRows::number_as_part(const Slices &columns, std::span<Count> unknowns) {
  indices_.resize(unknowns.size());
  cols_ = rows_.total;
  for (std::size_t member = 0; member < rows_.counts.size(); ++member) {
    for (Count i = 0; i < columns.counts[member]; ++i) {
      const Count number = i < rows_.counts[member] ? rows_.starts[member] + i : cols_++;
      indices_[number] = std::exchange(unknowns[columns.starts[member] + i], number);
    }
  }
}

void MergedRows::write_pattern(const Group &group, const Pattern &own, std::span<const Count> number_of) {
  Slices of_first = is_in_order_ ? rows_ : entries_;
  if (is_in_order_) ++of_first.total;  // The leader writes the end of the last row.
  first_ = std::make_unique<GatheredArray>(group, std::move(of_first), TENON_INDEX_INT32);
  second_ = std::make_unique<GatheredArray>(group, entries_, TENON_INDEX_INT32);
  const GatheredArray &first = *first_, &second = *second_;
  auto *const rows = static_cast<Index *>(first.own().data), *const columns =
                                                                 static_cast<Index *>(second.own().data);
  const Index *const start = own.row_start.data();
  for (Index row = 0; row < own.rows; ++row) {
    if (is_in_order_) rows[row] = static_cast<Index>(base_ + entries_.starts[group.member()] + start[row]);
    for (Index k = start[row]; k < start[row + 1]; ++k) {
      if (!is_in_order_) rows[k] = static_cast<Index>(base_ + number_of[row]);
      columns[k] = static_cast<Index>(base_ + number_of[own.columns.data()[k]]);
    }
  }
  if (is_in_order_ && group.leads())
    static_cast<Index *>(first.whole().data)[rows_.total] = static_cast<Index>(base_ + entries_.total);
  first.collect();
  second.collect();
}

CallerPattern MergedRows::pattern() const {
  return {is_in_order_ ? TENON_LAYOUT_CSR : TENON_LAYOUT_COO,
          rows_.total,
          cols_,
          entries_.total,
          first_->whole(),
          second_->whole(),
          static_cast<int>(base_),
          block_size_};
}

void MergedRows::drop_pattern() noexcept {
  first_.reset();
  second_.reset();
}

}  // namespace tenon::core
