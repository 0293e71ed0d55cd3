// The canonical matrix on one device and in one scalar type.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "core/device/device.hpp"

namespace tenon::core {

class Matrix {
 public:
  Matrix(Device &device, std::shared_ptr<const Pattern> pattern, tenon_scalar scalar);
  Matrix(const Matrix &) = delete;
  Matrix &operator=(const Matrix &) = delete;

  Device &device() const { return device_; }
  Arithmetic &arithmetic() const { return arithmetic_; }
  tenon_scalar scalar() const { return scalar_; }
  /// The type in which the caller gave the values, which may be coarser.
  tenon_scalar given_in() const { return given_in_; }
  const tenon_matrix &view() const { return view_; }
  const std::shared_ptr<const Pattern> &pattern() const { return pattern_; }
  Array values() const { return typed(values_.data()); }
  /// Which of the caller's sets of values it has; 0 for none.
  Count version() const { return version_; }
  /// Its entries; found on first use.
  Index longest_row() {
    return longest_row_ ? *longest_row_ : longest_row_.emplace(arithmetic_.longest_row(view_));
  }

  Buffer<std::byte> vector(Count scalars) const {
    return {device_.host(), static_cast<Count>(bytes_of(scalar_, scalars))};
  }
  Array typed(const void *vector) const { return {const_cast<void *>(vector), scalar_}; }

  /// Throws for the first NaN or Inf in a vector of its type. `number` is its place, if one of several.
  void require_finite(const void *vector, Count length, const char *name, Count number = -1,
                      const char *advice = "") const;

  void gather(const SlotMap &map, const SlotValues &values, Count version);
  /// Takes the values of a matrix with an equal pattern, unless it has them.
  void follow(const Matrix &original);

  /// op(A) with the present values; made on first use.
  const Matrix &operated(tenon_operation operation);
  /// The pattern of Aᵀ, whose slots are A's entries; made on first use.
  const MappedPattern &transposition();

 private:
  Device &device_;
  tenon_scalar scalar_, given_in_;
  Arithmetic &arithmetic_;
  std::shared_ptr<const Pattern> pattern_;
  Buffer<std::byte> values_;
  tenon_matrix view_;
  Count version_ = 0;
  std::optional<Index> longest_row_;

  std::shared_ptr<const MappedPattern> transposition_;
  std::array<std::unique_ptr<Matrix>, 2> transposes_;  // plain and conjugated
};

}  // namespace tenon::core
