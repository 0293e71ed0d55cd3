// Describes a matrix as Tenon's own products read it. slices.hpp and chunks.hpp build this from the pattern.
//
// Short rows lie in slices of 32, interleaved so that a warp or a SIMD loop reads consecutive memory. The
// format resembles sliced ELLPACK (Kreutzer, Hager, Wellein, Fehske and Bishop, SIAM J. Sci. Comput. 36,
// 2014), but has no padding. A slice starts where its first row starts in CSR, and consists of steps that
// each hold at most one entry of each row. A matrix with too few rows to fill a GPU stays in CSR instead, and
// several lanes share each row.
//
// A long row would keep the rest of its slice waiting, so it stays in CSR and is first summed in chunks.
#pragma once

#include <cstdint>

#include "kit/abi/host.hpp"
#include "kit/sparse/csr.hpp"
#include "kit/support/pack.hpp"

namespace tenon::kit {

inline constexpr Index slice_rows = 32;
/// A product may read this many values and columns past the end of a sorted slice. Those columns are 0.
inline constexpr Index slice_overhang = 8;

/// A mask has one bit for each row of a slice, or for each of 32 columns.
using Mask = std::uint32_t;

/// A slice's code gives the columns of its entries, in one of these forms.
enum class SliceForm : std::uint16_t {
  diagonals,       // Each step has a Diagonal.
  narrow_columns,  // Each entry has a 16-bit offset from `base`. The rows are sorted by falling length.
  wide_columns,    // The rows are sorted likewise, but each offset is an Index.
};

struct alignas(8) Diagonal {
  Index offset;  // offset = column - row
  Mask rows;     // These rows have an entry on the diagonal.
};

struct alignas(16) Slice {
  Index first_value, first_code, base;
  SliceForm form;
  std::uint16_t steps;
};

struct alignas(16) Chunk {
  static constexpr Index no_bitmap = -1;

  Index begin, end;  // The chunk has these entries of CSR.
  Index sum;         // Its result goes to this place among the chunks' sums.
  Index first_mask;  // Its bitmap, if it has one, starts here. Bit 0 stands for its first column.
};

template <class Scalar>
struct Layout {
  static constexpr const char *name = "layout.1";

  Csr<Scalar> csr;
  Index long_row;  // A row with this many entries or more is long.
  int lane_bits;   // Without slices, 2^lane_bits lanes share a row.

  const Slice *slices;  // It is null if the short rows stay in CSR.
  const Scalar *values;
  const std::uint64_t *codes;
  // In a sorted slice, `ranks` gives each row's place, and `lengths` the length of the row at each place.
  const std::uint8_t *ranks, *lengths;

  Index chunk_count, chunk_entries, vectors_per_pass;
  const Chunk *chunks;
  const Mask *bitmaps;
  const Index *chunk_start;    // Each row's sums start here, as in CSR. It is null without chunks.
  WideOf<Scalar> *chunk_sums;  // Each vector of a pass has chunk_count sums.

  bool scattered;       // It is true unless most entries of the short rows are stored by diagonals.
  bool only_diagonals;  // It is true if there are slices, and all their entries are stored so.

  template <class Code>
  TENON_ANYWHERE const Code *code_of(const Slice &slice) const {
    return reinterpret_cast<const Code *>(codes + slice.first_code);
  }
  /// Returns the chunks' sums for one vector of a pass. A vector of packs takes the room of `pack_width`.
  template <class Element>
  TENON_ANYWHERE WideOf<Element> *sums_for(Count vector) const {
    return reinterpret_cast<WideOf<Element> *>(chunk_sums) + vector * chunk_count;
  }
  /// Returns the cost of the rows, in entries, once the chunks have been summed.
  Count short_work() const { return Count{csr.rows} + csr.entries - chunk_entries; }
  /// Returns the row's length, or 0 if the row is long or lies beyond the last.
  TENON_ANYWHERE Index short_length(Index row) const {
    const Index length = row < csr.rows ? csr.row_start[row + 1] - csr.row_start[row] : 0;
    return length < long_row ? length : 0;
  }
  TENON_ANYWHERE Index masks_of(const Chunk &chunk) const {
    return (csr.columns[chunk.end - 1] - csr.columns[chunk.begin]) / 32 + 1;
  }
};

/// One worker multiplies `width` vectors of a set at once, starting with vector number `first`. An element
/// is a scalar or a Pack.
template <class Element, int width>
struct Bundle {
  const Element *set;
  Count leading = 0;
  Index first = 0, count = 1;

  /// Where the bundle reaches beyond the set, the last vector stands in for the missing ones.
  TENON_ANYWHERE Count number(int j) const { return width == 1 || first + j < count ? first + j : count - 1; }
  TENON_ANYWHERE const Element *operator[](int j) const { return set + number(j) * leading; }
};

/// Holds one sum for each vector of a bundle. Scalars are summed in double precision.
template <class Element, int width>
struct Sums {
  WideOf<Element> of[width]{};

  TENON_ANYWHERE Sums operator+(Sums other) const {
    for (int j = 0; j < width; ++j) other.of[j] = of[j] + other.of[j];
    return other;
  }
};

}  // namespace tenon::kit
