// CallerPattern describes a pattern as the caller holds it. Every layout is two index arrays and a few flags.
#pragma once

#include <vector>

#include "core/support/array.hpp"

namespace tenon::core {

struct CallerPattern {
  int layout;
  Count rows, cols;  // The sizes count blocks.
  Count count;       // The count is that of tenon_set_pattern_arrays.
  Array first, second;
  int flags;
  Count former_block_size = 1;  // MPI ranks gave the rows of a merged pattern in blocks of this size.

  Count base() const { return flags & TENON_BASE1; }
  Count block_size() const { return layout == TENON_LAYOUT_BSR ? count : 1; }
  bool by_faces() const { return layout == TENON_LAYOUT_LDU; }
  bool by_columns() const { return layout == TENON_LAYOUT_CSC; }
  /// Returns whether `first` holds the starts of rows or columns, not an index for each entry.
  bool compressed() const { return layout != TENON_LAYOUT_COO && !by_faces(); }
  Count first_length() const { return compressed() ? (by_columns() ? cols : rows) + 1 : count; }
  bool mirrored() const { return by_faces() || (flags & (TENON_SYMMETRIC | TENON_HERMITIAN)) != 0; }
  bool separate_diagonal() const { return by_faces() || (flags & TENON_SEPARATE_DIAGONAL) != 0; }

  const char *first_name() const {
    if (compressed()) return by_columns() ? "the column pointer array" : "the row pointer array";
    return by_faces() ? "the owner array" : "the row array";
  }
  const char *second_name() const {
    if (by_faces()) return "the neighbour array";
    return by_columns() ? "the row array" : "the column array";
  }

  /// Throws on any fault that shows without reading the arrays.
  void check() const;
  /// Estimates the entries before duplicates are summed. The arrays must be on the host, but need not be
  /// valid.
  Count estimated_entries() const;
};

/// Keeps a copy of a pattern from host arrays, to recognise the same one again without any work on the
/// device.
class PatternCopy {
 public:
  PatternCopy(const CallerPattern &pattern, Count second_length);

  bool matches(const CallerPattern &pattern) const;

 private:
  CallerPattern original_;  // Its pointers are cleared.
  std::vector<std::byte> first_, second_;
};

}  // namespace tenon::core
