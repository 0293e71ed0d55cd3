// The rules of `method: auto` know a system only through these facts.
#pragma once

#include <algorithm>
#include <functional>

#include "plugins/auto/extent.hpp"

namespace tenon::automatic {

/// Describes the nodes of a matrix that has several unknowns at each.
struct Blocks {
  kit::Index size;
  bool has_pressure;
};

/// The option `among` limits the solvers to choose from.
enum class Among { all, factors_and_multigrid, factors };

struct Facts {
  kit::Index rows, cols, entries;
  kit::Traits traits;
  bool is_complex, on_gpu, has_coordinates;
  bool bounds_change;                    // The stopping rule has max_change.
  double digits;                         // A solve should gain so many, or eight if the rule does not say.
  const char *preconditioner;            // It is null unless the user has named one.
  std::function<Extent()> search_graph;  // A search needs the pattern in host memory.
  std::function<Blocks()> find_blocks;
  std::function<bool()> has_thin_graph;
  Among among;

  bool is_hermitian() const { return !traits.not_hermitian.found(); }
  bool is_symmetric() const { return !traits.not_symmetric.found(); }
  bool has_diagonal() const { return !traits.without_diagonal.found() && !traits.empty.found(); }
  bool has_one_sign() const { return traits.positive == traits.free || traits.negative == traits.free; }
  bool may_be_definite() const { return is_hermitian() && has_diagonal() && has_one_sign(); }
  bool may_be_semidefinite() const {
    return is_hermitian() && !traits.without_diagonal.found() && has_one_sign();
  }
  /// The constraints of a saddle point have no diagonal, and the other rows have one of a single sign.
  bool is_saddle_point() const {
    const kit::Index regular = std::max(traits.positive, traits.negative);
    return !traits.empty.found() && regular < traits.free && 2 * regular > traits.free &&
           regular == traits.positive + traits.negative;
  }
  bool has_constant_null_vector() const { return traits.free > 0 && traits.not_summing_to_zero == 0; }
  bool is_singular() const { return has_constant_null_vector() || traits.empty.found(); }
  bool is_nearly_cut() const { return traits.bottleneck.value > 1000; }
  double band() const { return std::max(traits.below.value, traits.above.value); }

  bool is_nearly_dominant() const {
    return (is_hermitian() ? traits.free - traits.far_from_dominant : traits.dominant) >= 0.95 * traits.free;
  }
  /// Finite elements give rows that sum to zero, however far they are from dominant. So does a compressible
  /// flow, but it is unsymmetric and far less dominant still.
  bool has_element_rows() const {
    return traits.nearly_summing_to_zero >= 0.7 * traits.free &&
           (is_hermitian() || traits.balance.value <= 10);
  }
  /// Scaling spoils those sums. It leaves a diagonal of about unit size, or a matrix that is symmetric only
  /// in its signs.
  bool seems_scaled() const {
    if (is_complex) return false;
    if (!is_hermitian()) return !traits.not_sign_symmetric.found();
    return traits.diagonal.value < 2.1 && traits.inverse_diagonal.value < 5;
  }
  /// The signs of an M-matrix survive any scaling, and any flow with sources.
  bool has_signs_of_diffusion() const { return traits.with_opposite_links >= 0.95 * traits.free; }
};

}  // namespace tenon::automatic
