#include "core/kernels/caller_pattern.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace tenon::core {
namespace {

void check_flags(int flags) {
  constexpr int mirrors = TENON_SYMMETRIC | TENON_HERMITIAN;
  constexpr int all = TENON_BASE1 | mirrors | TENON_SEPARATE_DIAGONAL | TENON_COLUMN_MAJOR;
  if ((flags & ~all) != 0) throw Error(TENON_INVALID_ARGUMENT, "unknown pattern flags: ", flags);
  if ((flags & mirrors) == mirrors)
    throw Error(TENON_INVALID_ARGUMENT, "the flags say both symmetric and Hermitian; choose one");
}

std::vector<std::byte> bytes_in(const Array &array, Count length) {
  const auto *const start = static_cast<const std::byte *>(array.data);
  return {start, start + bytes_of(array.type, length)};
}

bool starts_with(const Array &array, const std::vector<std::byte> &bytes) {
  if (bytes.empty()) return true;
  if (array.data == nullptr ||
      (array.length >= 0 && array.length < static_cast<Count>(bytes.size() / bytes_of(array.type))))
    return false;
  return std::memcmp(array.data, bytes.data(), bytes.size()) == 0;
}

}  // namespace

void CallerPattern::check() const {
  if (layout < TENON_LAYOUT_CSR || layout > TENON_LAYOUT_BSR)
    throw Error(TENON_INVALID_ARGUMENT, "unknown layout: ", layout);
  check_flags(flags);
  if (rows < 0 || cols < 0) throw Error(TENON_INVALID_ARGUMENT, "a matrix cannot be ", rows, " by ", cols);
  if (block_size() < 1) throw Error(TENON_INVALID_ARGUMENT, "the block size cannot be ", count);
  if (!compressed() && count < 0)
    throw Error(TENON_INVALID_ARGUMENT, "there cannot be ", count, by_faces() ? " faces" : " entries");
  const Count most_blocks = kit::max_index / block_size();
  if (std::max({rows, cols, block_size()}) > most_blocks || (!compressed() && count > kit::max_index)) {
    throw Error(TENON_TOO_LARGE, "the matrix passes the limit of 2^31 - 1 rows, columns or entries");
  }
  if (mirrored() && rows != cols) {
    throw Error(TENON_INVALID_ARGUMENT, "a matrix that is stored by half must be square, not ", rows, " by ",
                cols);
  }
  const Count listed = compressed() ? 0 : count * (mirrored() ? 2 : 1);
  const Count on_diagonal = separate_diagonal() ? std::min(rows, cols) * block_size() * block_size() : 0;
  if (listed + on_diagonal > kit::max_index) {
    throw Error(TENON_TOO_LARGE,
                "with its diagonal and mirror images, the matrix passes the limit of 2^31 - 1 entries");
  }
  first.require(first_name(), first_length());
}

Count CallerPattern::estimated_entries() const {
  Count stored = count;
  if (compressed() && first.data != nullptr) {
    const void *const end = first.from(first_length() - 1).data;
    stored = first.type == TENON_INDEX_INT32 ? *static_cast<const std::int32_t *>(end)
                                             : *static_cast<const std::int64_t *>(end);
    stored = std::max(stored, base()) - base();
  }
  const Count block = block_size() * block_size();
  stored = std::min(stored, kit::max_index / block) * block;
  return (mirrored() ? 2 : 1) * stored + (separate_diagonal() ? rows * block_size() : 0);
}

PatternCopy::PatternCopy(const CallerPattern &pattern, Count second_length)
    : original_(pattern),
      first_(bytes_in(pattern.first, pattern.first_length())),
      second_(bytes_in(pattern.second, second_length)) {
  original_.first.data = original_.second.data = nullptr;
}

bool PatternCopy::matches(const CallerPattern &pattern) const {
  const auto header = [](const CallerPattern &p) {
    return std::tuple(p.layout, p.rows, p.cols, p.count, p.flags, p.former_block_size, p.first.type,
                      p.second.type);
  };
  // The order matters, because the first array says how long the second is.
  return header(pattern) == header(original_) && starts_with(pattern.first, first_) &&
         starts_with(pattern.second, second_);
}

}  // namespace tenon::core
