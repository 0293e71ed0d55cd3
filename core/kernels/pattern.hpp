// A Pattern is canonical CSR, and a SlotMap says which of the caller's values make up each of its entries.
#pragma once

#include <memory>

#include "core/support/base.hpp"
#include "kit/sparse/csr.hpp"

namespace tenon::core {

class Distribution;

using kit::Place;

struct Pattern : kit::OwnedPattern {
  Count first_index = 0;  // The caller's indices start at this base.
  /// A distribution is set if these are one rank's rows. The columns from `rows` on are then that rank's
  /// ghosts.
  std::shared_ptr<const Distribution> distribution{};
  Index block_size = 1;  // The caller gave the matrix in blocks of this many rows.

  /// Returns the length of x.
  Index unknowns() const { return distribution ? rows : cols; }
  Pattern copy_to(const Host &host) const {
    return {
        {rows, cols, row_start.copy_to(host), columns.copy_to(host)}, first_index, distribution, block_size};
  }
};

/// The caller's values are numbered as slots: a separate diagonal, the stored ones, and their mirror images.
struct Slots {
  Index diagonal = 0, stored = 0;
  bool separate_diagonal = false, mirrored = false, conjugated = false;

  TENON_ANYWHERE Count count() const { return diagonal + Count{stored} * (mirrored ? 2 : 1); }
};

/// Says which slots make up each canonical entry.
struct SlotMap {
  Slots slots;
  // The slots are sorted by entry, and rise within one. The array is empty if they came in this order.
  Buffer<Index> order;
  // Each entry's slots start here in `order`. The array is empty if no entry has two slots.
  Buffer<Index> run_start;

  bool has_sums() const { return run_start.size() > 0; }
  /// Returns whether each entry is one of the stored values, so that the map only reorders those.
  bool only_reorders() const { return slots.count() == slots.stored && !has_sums(); }
  SlotMap copy_to(const Host &host) const { return {slots, order.copy_to(host), run_start.copy_to(host)}; }
};

struct MappedPattern {
  Pattern pattern;
  SlotMap map;
};

/// Points to the values of the slots, on the device.
struct SlotValues {
  const void *diagonal = nullptr, *stored = nullptr, *mirror = nullptr;
  Index conjugate_from = kit::max_index;  // The slots from this one on are conjugated.
};

}  // namespace tenon::core
