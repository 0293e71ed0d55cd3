// Finds the Outline of a square matrix on its device, by the same definitions as kit/sparse/find_traits.hpp.
#pragma once

#include <cstdint>

#include "kit/backend/backend.hpp"
#include "kit/backend/waiting.hpp"
#include "kit/sparse/csr.hpp"
#include "kit/sparse/symmetry.hpp"
#include "plugins/auto/outline.hpp"

namespace tenon::automatic {

template <class Scalar>
TENON_KERNEL bool is_fixed(const kit::Csr<Scalar> &a, kit::Index row) {
  for (kit::Index k = a.row_start[row]; k < a.row_start[row + 1]; ++k) {
    if (a.columns[k] != row && !(a.values[k] == Scalar{})) return false;
  }
  return !(a.diagonal(row) == Scalar{});
}

/// Compares a nonzero entry off the diagonal with its mirror image. In a regular mesh that is as far from the
/// end of its row as the entry is from the start, which saves the search.
template <class Scalar>
TENON_KERNEL Outline asymmetry_of(const kit::Csr<Scalar> &a, kit::Index row, kit::Index k) {
  const kit::Index column = a.columns[k], likely = a.row_start[column + 1] - 1 - (k - a.row_start[row]);
  const bool is_there = likely >= a.row_start[column] && a.columns[likely] == row;
  const Scalar value = a.values[k], mirror = is_there ? a.values[likely] : a.at(column, row);
  const auto differs_from = [&](Scalar other) {
    const auto diagonal = [&](kit::Index i) { return kit::magnitude(a.diagonal(i)); };
    return !(value == other) && !is_fixed(a, column) &&
           kit::differs_from_mirror(value, other, row, column, diagonal);
  };
  const bool differs = differs_from(mirror);
  return Outline::where(differs, Outline::not_symmetric) +
         Outline::where(kit::is_complex<Scalar> ? differs_from(kit::conjugate(mirror)) : differs,
                        Outline::not_hermitian);
}

/// Returns a hash of a real entry that cancels that of an equal mirror image.
TENON_KERNEL inline std::uint64_t mirror_hash(double value, std::uint64_t row, std::uint64_t column) {
  const std::uint64_t place = row < column ? row << 32 | column : column << 32 | row;
  const std::uint64_t hash =
      kit::scrambled(kit::with_bits_of<std::uint64_t>(value) + place * 0x9e3779b97f4a7c15);
  return row < column ? hash : -hash;
}

/// Comparing the entries is most of the work. A checksum needs no search, but it can only show that a real
/// matrix is symmetric to the last bit.
enum class SymmetryTest { none, checksum, entries };

struct Review {
  Outline outline;
  std::uint64_t checksum = 0;  // It sums mirror_hash().

  TENON_ANYWHERE Review operator+(Review other) const {
    return {outline + other.outline, checksum + other.checksum};
  }
};

template <class Wide>
struct RowOutline {
  Review review;
  double links = 0;  // It sums the sizes of the entries off the diagonal.
  Wide diagonal{};

  TENON_ANYWHERE RowOutline operator+(RowOutline other) const {
    return {review + other.review, links + other.links, diagonal + other.diagonal};
  }
};

/// The whole team must call it, so the row may be past the last.
template <SymmetryTest test, class Scalar>
[[gnu::flatten]] TENON_KERNEL Review review_row(const kit::Csr<Scalar> &a, kit::Index row) {
  using kit::Index;
  using Sum = RowOutline<kit::WideOf<Scalar>>;
  const Index begin = row < a.rows ? a.row_start[row] : 0, end = row < a.rows ? a.row_start[row + 1] : 0;
  const Sum sum = kit::range_sum<Sum>(begin, end, [&](Index k) -> Sum {
    // Other lanes help with a long row, so an entry must find its own.
    const Index own =
        kit::team_size == 1 || (k >= begin && k < end) ? row : kit::segment_of(a.row_start, a.rows, k);
    if (a.columns[k] == own) return {{}, 0, kit::widen(a.values[k])};
    if (a.values[k] == Scalar{}) return {};
    const Outline side{a.columns[k] < own ? Outline::below : Outline::above};
    return {
        {test == SymmetryTest::entries ? side + asymmetry_of(a, own, k) : side,
         test == SymmetryTest::checksum ? mirror_hash(kit::real_part(a.values[k]), own, a.columns[k]) : 0},
        kit::magnitude(a.values[k])};
  });
  if (sum.links == 0) return {};

  const Scalar diagonal(sum.diagonal);
  const double size = kit::magnitude(diagonal);
  const bool is_complex =
      kit::differs_from_mirror(diagonal, kit::conjugate(diagonal), row, row, [&](Index) { return size; });
  const Outline own = Outline::where(kit::real_part(diagonal) > 0, Outline::positive) +
                      Outline::where(kit::real_part(diagonal) < 0, Outline::negative) +
                      Outline::where(size == 0, Outline::no_diagonal) +
                      Outline::where(is_complex, Outline::not_hermitian) +
                      Outline::where(sum.links > Outline::weak_balance * size, Outline::weak) +
                      Outline::where(sum.links > Outline::very_weak_balance * size, Outline::very_weak);
  return sum.review + Review{own};
}

template <SymmetryTest test, class Scalar>
Review review(kit::Backend &backend, const kit::Csr<Scalar> &a) {
  return backend.total<Review>(kit::whole_teams(a.rows),
                               [=] TENON_KERNEL(kit::Index row) { return review_row<test>(a, row); });
}

/// Without a test the matrix counts as unsymmetric. A checksum that fails gives way to comparing the entries,
/// and `test` then says so.
template <class Scalar>
Outline find_outline(kit::Backend &backend, const kit::Csr<Scalar> &a, SymmetryTest &test) {
  if (test == SymmetryTest::none)
    return review<SymmetryTest::none>(backend, a).outline +
           Outline{Outline::not_hermitian | Outline::not_symmetric};
  if constexpr (!kit::is_complex<Scalar>) {
    if (test == SymmetryTest::checksum) {
      if (const Review quick = review<SymmetryTest::checksum>(backend, a); quick.checksum == 0)
        return quick.outline;
    }
  }
  test = SymmetryTest::entries;
  return review<SymmetryTest::entries>(backend, a).outline;
}

}  // namespace tenon::automatic
