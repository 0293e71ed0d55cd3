// MatrixStore holds the caller's matrix: its pattern, the map from its slots, and its values on each device
// and in each type that has been asked for.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "core/matrix/matrix.hpp"

namespace tenon::core {

struct CallerValues {
  Array diagonal, stored, mirror;  // All three have one type.

  /// Throws unless the arrays hold that many sets of values for those slots.
  void check(const Slots &slots, Count sets = 1) const;
  CallerValues set(Count number) const {
    const auto of = [&](const Array &array) { return array.data ? array.vector(number) : array; };
    return {of(diagonal), of(stored), of(mirror)};
  }
};

struct Term {
  const Matrix *matrix;
  Number scale;
};

class MatrixStore {
 public:
  MatrixStore(Device &home, MappedPattern intake);

  Device &home() const { return home_; }
  const Pattern &pattern() const { return *pattern_; }
  /// Returns a number that no other pattern in this process has had.
  Count pattern_number() const { return pattern_number_; }
  const SlotMap &map() const { return map_; }
  const Slots &slots() const { return map_.slots; }

  /// `other` has an equal pattern, perhaps from another layout. The values must then come again.
  void take_slots_of(MatrixStore &&other);
  void await_values() { awaits_values_ = true; }
  bool has_values() const { return !awaits_values_; }

  /// Returns the values as they were last set.
  const Matrix &original() const { return *original_; }
  Matrix &on(Device &device, tenon_scalar scalar);
  /// Works like on(), but leaves the values as they are.
  Matrix &matrix(Device &device, tenon_scalar scalar);
  std::unique_ptr<MatrixStore> moved_to(Device &other) const;

  // New values are checked before they replace the old. Meanwhile those that the device cannot reach need
  // staging_bytes() of room: `lent`, or if that is null a buffer of the store's own.

  std::size_t staging_bytes(const CallerValues &values) const;
  std::size_t own_staging_bytes() const { return staging_.bytes(); }
  void drop_own_staging() { staging_ = {}; }

  /// With `keep_if_equal`, values that equal the present ones are no new set. Returns whether they were new.
  bool set_values(const CallerValues &values, void *lent, bool keep_if_equal);
  /// Works like set_values() with `keep_if_equal`, where the slots are the entries of each term in turn. It
  /// takes bytes_of(scalar, slots().stored) of room.
  bool set_sum(std::span<const Term> terms, tenon_scalar scalar, void *lent);

  /// Returns whether overwrite() takes these values: they are at hand, of the present type, and one for each
  /// entry.
  bool may_overwrite(const CallerValues &values) const;
  /// Replaces the values on the CPU in one pass. It does not check them, so someone else must.
  void overwrite(const Array &stored);

 private:
  void *staging(void *lent, std::size_t bytes);
  bool check_finite(const Array &values, Index first_slot, Index count, const char *name);
  bool accept(const SlotValues &values, tenon_scalar scalar, bool may_overflow, bool keep_if_equal);
  std::string describe(Place place) const;

  Device &home_;
  std::shared_ptr<const Pattern> pattern_;
  Count pattern_number_;
  SlotMap map_;
  Index reordered_ = -1;  // From this entry on, each has the slot with its own number. It is -1 until needed.
  Buffer<std::byte> staging_;
  std::map<std::pair<tenon_device, tenon_scalar>, std::unique_ptr<Matrix>> matrices_;
  const Matrix *original_ = nullptr;
  bool awaits_values_ = true;
};

}  // namespace tenon::core
