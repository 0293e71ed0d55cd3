// A Matrix is the canonical CSR matrix on one device and in one scalar type.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "core/mpi/halo.hpp"

namespace tenon::core {

class Matrix {
 public:
  Matrix(Device &device, std::shared_ptr<const Pattern> pattern, tenon_scalar scalar);
  /// Stands for a matrix whose arrays belong to a component, which writes the values itself.
  Matrix(Device &device, const tenon_matrix &borrowed, tenon_scalar scalar);
  Matrix(const Matrix &) = delete;
  Matrix &operator=(const Matrix &) = delete;

  Device &device() const { return device_; }
  Arithmetic &arithmetic() const { return arithmetic_; }
  tenon_scalar scalar() const { return scalar_; }
  /// Returns the type in which the caller gave the values, which may be coarser.
  tenon_scalar given_in() const { return given_in_; }
  const tenon_matrix &view() const { return view_; }
  const std::shared_ptr<const Pattern> &pattern() const { return pattern_; }
  Array values() const { return typed(values_.data()); }
  /// Returns the number of the caller's set of values that it holds, or 0 for none.
  Count version() const { return version_; }
  /// Returns null unless these are one rank's rows.
  Ranks *ranks() const { return pattern_->distribution ? &pattern_->distribution->ranks() : nullptr; }
  Count global_rows() const { return view_.distribution ? view_.distribution->global_rows : view_.rows; }
  bool has_unknowns() const { return (view_.distribution ? global_rows() : view_.cols) > 0; }

  /// A rank without rows must take the others' branches, so its vectors are not null either.
  Buffer<std::byte> vector(Count scalars) const {
    return {device_.host(), static_cast<Count>(bytes_of(scalar_, std::max<Count>(scalars, ranks() ? 1 : 0)))};
  }
  Array typed(const void *vector) const { return {const_cast<void *>(vector), scalar_}; }

  // These work as in Arithmetic, but over all ranks, which call them together. They are in matrix_norms.cpp.
  Norms norms(const void *vector, Count length) const;
  bool is_finite(const void *vector, Count length) const;
  Number dot(const void *one, const void *other) const;
  Residual residual(const void *b, const void *x, void *r, double negligible = 0,
                    ShortDouble *terms = nullptr);
  Norms accurate_residual(const void *b, const void *x, void *r);
  /// Returns the number of entries in the longest row, which is found on first use.
  Index longest_row();

  /// Throws for the first NaN or Inf in a vector of its type. `number` is its place, if one of several.
  void require_finite(const void *vector, Count length, const char *name, Count number = -1,
                      const char *advice = "") const;

  void gather(const SlotMap &map, const SlotValues &values, Count version);
  /// Gathers the first `reordered` entries of a new version, and copies the rest.
  void overwrite(const SlotMap &map, const Array &stored, Index reordered);
  /// Moves the values to that place in the host's memory, which `owner` keeps alive. No component may be
  /// using them.
  void keep_values_in(void *place, std::shared_ptr<void> owner);
  void note_new_values() { ++version_; }
  /// Takes the values of a matrix with an equal pattern, unless it has them.
  void follow(const Matrix &original);

  /// Returns op(A) with the present values. It is made on first use.
  Matrix &operated(tenon_operation operation);
  /// Returns the pattern of Aᵀ, whose slots are A's entries. It is made on first use.
  const MappedPattern &transposition();

 private:
  const void *with_ghosts(const void *x);

  Device &device_;
  tenon_scalar scalar_, given_in_;
  Arithmetic &arithmetic_;
  std::shared_ptr<const Pattern> pattern_;
  Buffer<std::byte> values_;
  std::shared_ptr<void> owner_of_values_;
  tenon_matrix view_;
  Count version_ = 0;
  std::optional<Index> longest_row_;
  std::optional<Halo> halo_;

  std::shared_ptr<const MappedPattern> transposition_;
  std::array<std::unique_ptr<Matrix>, 2> transposes_;  // Aᵀ and Aᴴ
};

}  // namespace tenon::core
