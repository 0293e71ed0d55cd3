// The core has its own arithmetic, with the scalar type erased, so that it can check results without trusting
// any plugin.
#pragma once

#include <array>
#include <memory>

#include "core/kernels/pattern.hpp"
#include "core/kernels/short_double.hpp"
#include "core/support/array.hpp"
#include "kit/sparse/traits.hpp"

namespace tenon::core {

struct Norms {
  // The 2-norm avoids needless overflow and underflow. It is not finite if an element is not.
  double two = 0;
  double one = 0, max = 0;
  Count largest_at = 0;  // The first element of the largest size has this index.

  double in(tenon_norm norm) const { return norm == TENON_NORM_2 ? two : norm == TENON_NORM_1 ? one : max; }
};

/// Holds the largest elements of three vectors, after each row has been divided by Σⱼ|aᵢⱼ|. This shows the
/// ordinary rows of a system in which a few huge rows dominate every norm.
struct RowScaled {
  double residual = 0, magnitude = 0, b = 0;

  TENON_ANYWHERE RowScaled operator+(RowScaled other) const {
    return {kit::larger(residual, other.residual), kit::larger(magnitude, other.magnitude),
            kit::larger(b, other.b)};
  }
};

struct Residual {
  Norms norms;       // ‖b − Ax‖
  double magnitude;  // Rounding errors are proportional to this, ‖|b| + |A||x|‖₂.
  RowScaled scaled;
};

/// Holds the norms of one system of a batch.
struct BatchNorms {
  Norms b, residual;
  double magnitude;  // ‖|b| + |A||x|‖₂ is not finite if any value or element is not.
  double normal_of_b = 0, normal_of_residual = 0;  // A tall matrix also has ‖Aᴴb‖₂ and ‖Aᴴr‖₂.
};

/// Names the first entry that a gather would make overflow, and the first that it would change.
struct GatherPreview {
  FirstIndex overflow, change;

  TENON_ANYWHERE GatherPreview operator+(GatherPreview other) const {
    return {overflow + other.overflow, change + other.change};
  }
};

/// A panel holds a few vectors with their elements interleaved, so that one pass over A multiplies them all.
struct Panel {
  static constexpr int width = 6;
  using Coefficients = std::array<Number, width>;
  /// For panels U and V, row i has uᵢᴴAvⱼ for each j, and then uᵢᴴr.
  using Projection = std::array<std::array<Number, width + 1>, width>;
};

class Arithmetic {
 public:
  virtual ~Arithmetic() = default;

  virtual Norms measure(const void *vector, Count count) = 0;
  /// Finds the first element that is NaN, or has a part beyond `share` of the largest finite number.
  virtual FirstIndex first_beyond(const void *vector, Count count, double share) = 0;
  FirstIndex first_non_finite(const void *vector, Count count) { return first_beyond(vector, count, 1); }
  /// Returns the number of the first vector with a NaN or Inf, or `count` if there is none.
  virtual Count first_vector_not_finite(const Array &vectors, Count length, Count count) = 0;
  /// aᴴb
  virtual Number dot(const void *a, const void *b, Count count) = 0;

  /// r = b - Ax, summed in double precision. A null b is zero. An element under `negligible` times its own
  /// |b| + |A||x| becomes zero. Those sums go into `terms`, unless that is null.
  virtual Residual residual(const tenon_matrix &a, const void *b, const void *x, void *r, double negligible,
                            ShortDouble *terms) = 0;
  /// Computes r = b - Ax as if in twice double precision.
  virtual Norms accurate_residual(const tenon_matrix &a, const void *b, const void *x, void *r) = 0;
  virtual kit::Traits traits(const tenon_matrix &a) = 0;
  virtual Index longest_row(const tenon_matrix &a) = 0;

  /// out = base + scale · step, rounded once. `step` has any type; a null vector is zero. `out` may be
  /// either.
  virtual void combine(void *out, const void *base, Number scale, const Array &step, Count count) = 0;
  /// Fills the vector with kit::probing_element, from the index `first` on.
  virtual void fill_with_probe(void *vector, Count first, Count count) = 0;
  virtual void round_to_single(void *vector, Count count) = 0;

  /// Each entry becomes the sum of its slots, in their order.
  virtual void gather(const SlotMap &map, const SlotValues &values, void *entries, Index count) = 0;
  virtual GatherPreview preview(const SlotMap &map, const SlotValues &values, const void *entries,
                                Index count) = 0;

  /// With `clears`, the panel's other vectors become zero.
  virtual void put_into_panel(void *panel, int place, bool clears, const void *vector, Count count) = 0;
  /// Adds a linear combination of the panel's vectors to `vector`.
  virtual void add_from_panel(void *vector, const void *panel, const Panel::Coefficients &weights,
                              Count count) = 0;
  /// `scratch` must have bytes_to_project().
  virtual Panel::Projection project(const tenon_matrix &a, const void *u, const void *v, const void *r,
                                    void *scratch) = 0;
  virtual Count bytes_to_project(Index rows) const = 0;

  /// Writes a sketch of each row; see row_sketches.hpp.
  virtual void sketch(const tenon_matrix &a, void *sketches) = 0;
  /// Returns whether no row has changed by more than a factor of about 1.5 since it was sketched.
  virtual bool resembles(const tenon_matrix &a, const void *sketches) = 0;
  virtual Count bytes_to_sketch(Index rows) const = 0;

  // The rest works on a batch: `count` systems or vectors, each `leading` elements after the one before.

  /// Gathers each system. `leading` has the distance between the systems in each of the three arrays of
  /// values.
  virtual void gather_many(const SlotMap &map, const SlotValues &values, std::array<Count, 3> leading,
                           void *entries, Index length, Count count) = 0;
  /// Sets out = base + scales[j] · step for vector j, unless that scale is 0. Null scales stand for 1, and a
  /// null base for 0.
  virtual void combine_many(const Array &out, const Array &base, const double *scales, const Array &step,
                            Index length, Count count) = 0;
  /// Computes r = b - Ax and its norms, for a pattern whose `values` are those of each system in turn. x, r
  /// and `terms` are packed, and `terms` is as for residual().
  virtual void survey(const tenon_matrix &a, const Array &b, const void *x, void *r, ShortDouble *terms,
                      BatchNorms *surveys, Count count) = 0;
  /// Measures packed vectors. `norms` is on the device.
  virtual void measure_many(const void *vectors, Index length, Norms *norms, Count count) = 0;
  /// Writes the pattern of the block-diagonal matrix that has `count` copies of a.
  virtual void repeat_pattern(const tenon_matrix &a, Index *row_start, Index *columns, Count count) = 0;
  /// Adds ‖Aᴴb‖₂ and ‖Aᴴr‖₂ of each tall system to its survey.
  virtual void survey_fit(const tenon_matrix &a, const MappedPattern &transposed, const Array &b,
                          const void *r, BatchNorms *surveys, Count count) = 0;

  /// Moves the diagonal entry of each given row away from zero by the row's largest |aᵢⱼ|. The entries must
  /// be stored.
  virtual void raise_diagonal(const tenon_matrix &a, const Buffer<Index> &rows) = 0;
};

std::unique_ptr<Arithmetic> make_arithmetic(const Host &host, tenon_scalar scalar);

}  // namespace tenon::core
