#include "core/mpi/global_csr.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "core/device/gpu.hpp"

namespace tenon::core {

std::vector<Count> read_indices(Device &cpu, const Array &array, const char *name, Count count) {
  array.require(name, count);
  if (array.type == TENON_INDEX_INT64)
    return cpu.host().download(static_cast<const Count *>(array.data), count);
  const std::vector<Index> narrow = cpu.host().download(static_cast<const Index *>(array.data), count);
  return {narrow.begin(), narrow.end()};
}

GlobalCsr::GlobalCsr(Device &cpu, Count first_row, Count rows, const Array &row_start, const Array &columns,
                     int flags)
    : first_row_(first_row), rows_(rows), base_(flags & TENON_BASE1), flags_(flags) {
  if ((flags & ~(TENON_BASE1 | TENON_SEPARATE_DIAGONAL | TENON_SYMMETRIC | TENON_HERMITIAN)) != 0)
    throw Error(TENON_INVALID_ARGUMENT,
                "rows with global columns take only a base, a symmetry and TENON_SEPARATE_DIAGONAL");
  if (rows < 0) throw Error(TENON_INVALID_ARGUMENT, "there cannot be ", rows, " rows");
  if (rows >= kit::max_index) throw Error(TENON_TOO_LARGE, "the rows pass the limit of 2^31 - 1");
  if (rows > 0 && (first_row < base_ || first_row > std::numeric_limits<Count>::max() - rows))
    throw Error(TENON_INVALID_ARGUMENT, "the first row cannot be ", first_row, ", with the index base ",
                base_);
  read_starts(cpu, row_start);

  const Count entries = row_start_.back() - base_;
  const bool is_in_reach =
      columns.type == TENON_INDEX_INT64 && location_of(columns.data) == Runtime::host_memory;
  columns.require("the column array", entries);
  const std::vector<Count> copy = read_indices(cpu, columns, "the column array", is_in_reach ? 0 : entries);
  const std::span global(is_in_reach ? static_cast<const Count *>(columns.data) : copy.data(), entries);
  const auto is_ghost = [&](Count column) { return column < first_row || column - first_row >= rows; };
  std::ranges::copy_if(global, std::back_inserter(ghosts_), is_ghost);
  std::ranges::sort(ghosts_);
  ghosts_.erase(std::unique(ghosts_.begin(), ghosts_.end()), ghosts_.end());
  if (rows + std::ssize(ghosts_) >= kit::max_index)
    throw Error(TENON_TOO_LARGE, "the columns pass the limit of 2^31 - 1");

  columns_.resize(entries);
  std::ranges::transform(global, columns_.begin(), [&](Count column) {
    if (!is_ghost(column)) return static_cast<Index>(base_ + (column - first_row));
    return static_cast<Index>(base_ + rows + (std::ranges::lower_bound(ghosts_, column) - ghosts_.begin()));
  });
}

void GlobalCsr::read_starts(Device &cpu, const Array &given) {
  const std::vector<Count> starts =
      rows_ == 0 ? std::vector{base_} : read_indices(cpu, given, "the row pointer array", rows_ + 1);
  if (starts[0] != base_)
    throw Error(TENON_INVALID_ARGUMENT, "row pointer ", base_, " is ", starts[0], ", but the index base is ",
                base_);
  if (const auto fall = std::ranges::adjacent_find(starts, std::greater()); fall != starts.end()) {
    throw Error(TENON_INVALID_ARGUMENT, "the row pointers fall: row ", first_row_ + (fall - starts.begin()),
                " starts at ", fall[0], " and the next at ", fall[1]);
  }
  if (starts.back() > kit::max_index) throw Error(TENON_TOO_LARGE, "the entries pass the limit of 2^31 - 1");
  row_start_.assign(starts.begin(), starts.end());
}

CallerPattern GlobalCsr::local() {
  return {TENON_LAYOUT_CSR,
          rows_,
          rows_ + std::ssize(ghosts_),
          0,
          {row_start_.data(), TENON_INDEX_INT32},
          {columns_.data(), TENON_INDEX_INT32},
          flags_};
}

std::vector<Count> GlobalCsr::indices() const {
  std::vector<Count> all(rows_);
  std::iota(all.begin(), all.end(), first_row_);
  all.insert(all.end(), ghosts_.begin(), ghosts_.end());
  return all;
}

std::string GlobalCsr::describe_ghost(Index ghost) const {
  const Count entry = std::ranges::find(columns_, base_ + rows_ + ghost) - columns_.begin() + base_;
  const Count row = std::ranges::upper_bound(row_start_, entry) - row_start_.begin() - 1;
  return text("entry ", entry, ", in row ", first_row_ + row, ", has column ", ghosts_[ghost]);
}

}  // namespace tenon::core
