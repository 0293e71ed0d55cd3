#include "core/matrix/matrix_store.hpp"

#include <atomic>

namespace tenon::core {
namespace {

std::atomic<Count> patterns_seen = 0;

}  // namespace

void CallerValues::check(const Slots &slots, Count sets) const {
  if (slots.separate_diagonal && diagonal.data == nullptr && slots.diagonal > 0) {
    throw Error(TENON_INVALID_ARGUMENT,
                "the pattern has a separate diagonal; give it to tenon_set_split_values");
  }
  if (!slots.separate_diagonal && diagonal.data != nullptr) {
    throw Error(TENON_INVALID_ARGUMENT,
                "a diagonal was given, but the pattern lacks the flag TENON_SEPARATE_DIAGONAL");
  }
  if (!slots.mirrored && mirror.data != nullptr) {
    throw Error(TENON_INVALID_ARGUMENT,
                "mirror values were given, but the pattern lacks the flag TENON_SYMMETRIC");
  }
  diagonal.require("the diagonal", slots.diagonal, sets);
  stored.require("the value array", slots.stored, sets);
  if (mirror.data) mirror.require("the mirror value array", slots.stored, sets);
}

MatrixStore::MatrixStore(Device &home, MappedPattern intake)
    : home_(home),
      pattern_(std::make_shared<Pattern>(std::move(intake.pattern))),
      pattern_number_(++patterns_seen),
      map_(std::move(intake.map)) {}

void MatrixStore::take_slots_of(MatrixStore &&other) {
  map_ = std::move(other.map_);
  reordered_ = -1;
  await_values();
}

Matrix &MatrixStore::matrix(Device &device, tenon_scalar scalar) {
  std::unique_ptr<Matrix> &matrix = matrices_[{device.kind(), scalar}];
  if (!matrix) {
    matrix = std::make_unique<Matrix>(
        device, &device == &home_ ? pattern_ : std::make_shared<Pattern>(pattern_->copy_to(device.host())),
        scalar);
  }
  return *matrix;
}

Matrix &MatrixStore::on(Device &device, tenon_scalar scalar) {
  Matrix &copy = matrix(device, scalar);
  if (original_) copy.follow(*original_);
  return copy;
}

std::unique_ptr<MatrixStore> MatrixStore::moved_to(Device &other) const {
  auto moved = std::make_unique<MatrixStore>(
      other, MappedPattern{pattern_->copy_to(other.host()), map_.copy_to(other.host())});
  if (original_) {
    Matrix &copy = moved->matrix(other, original_->scalar());
    copy.follow(*original_);
    moved->original_ = &copy;
  }
  moved->pattern_number_ = pattern_number_;
  moved->awaits_values_ = awaits_values_;
  return moved;
}

std::size_t MatrixStore::staging_bytes(const CallerValues &values) const {
  const auto of = [&](const Array &array, Index count) {
    return array.data && !home_.reaches(array.data) ? count : Count{0};
  };
  return bytes_of(values.stored.type, of(values.diagonal, slots().diagonal) +
                                          of(values.stored, slots().stored) +
                                          of(values.mirror, slots().stored));
}

void *MatrixStore::staging(void *lent, std::size_t bytes) {
  if (lent == nullptr && staging_.bytes() < bytes) staging_ = {home_.host(), static_cast<Count>(bytes)};
  return lent ? lent : staging_.data();
}

bool MatrixStore::set_values(const CallerValues &values, void *lent, bool keep_if_equal) {
  const Slots &slots = map_.slots;
  values.check(slots);
  const auto scalar = values.stored.scalar();
  Array room{staging(lent, staging_bytes(values)), scalar};
  bool may_overflow = false;
  const auto bring = [&](Array array, Index first_slot, Index count, const char *name) -> const void * {
    if (array.data == nullptr || count == 0) return nullptr;
    if (!home_.reaches(array.data)) {
      home_.convert(room, array, count);
      array = std::exchange(room, room.from(count));
    }
    may_overflow |= check_finite(array, first_slot, count, name);
    return array.data;
  };
  const Index first_mirror = slots.diagonal + slots.stored;
  SlotValues brought{bring(values.diagonal, 0, slots.diagonal, "diagonal value "),
                     bring(values.stored, slots.diagonal, slots.stored, "value "),
                     bring(values.mirror, first_mirror, slots.stored, "mirror value ")};
  if (brought.mirror == nullptr) {
    brought.mirror = brought.stored;
    if (slots.conjugated) brought.conjugate_from = first_mirror;
  }
  return accept(brought, scalar, may_overflow, keep_if_equal);
}

bool MatrixStore::may_overwrite(const CallerValues &values) const {
  values.check(slots());
  return has_values() && original_->scalar() == values.stored.scalar() && home_.reaches(values.stored.data) &&
         map_.only_reorders() && slots().stored == pattern_->entries();
}

/// A block copy moves little more than half the bytes of a gather. In a banded matrix over ranks only the
/// first rows are reordered, because their ghosts move behind the rank's own columns.
void MatrixStore::overwrite(const Array &stored) {
  if (reordered_ < 0) {
    const Index *const order = map_.order.data();
    Index end = order ? pattern_->entries() : 0;
    while (end > 0 && order[end - 1] == end - 1) --end;
    reordered_ = end;
  }
  matrix(home_, stored.scalar()).overwrite(map_, stored, reordered_);
}

bool MatrixStore::set_sum(std::span<const Term> terms, tenon_scalar scalar, void *lent) {
  const Array room{staging(lent, bytes_of(scalar, slots().stored)), scalar};
  Count filled = 0;
  for (const auto &[matrix, scale] : terms) {
    home_.convert(room.from(filled), matrix->values(), matrix->view().entries, scale);
    filled += matrix->view().entries;
  }
  return accept({.stored = room.data}, scalar, true, true);
}

/// Returns whether some value is so large that a sum of slots could overflow.
bool MatrixStore::check_finite(const Array &values, Index first_slot, Index count, const char *name) {
  Arithmetic &arithmetic = home_.arithmetic(values.scalar());
  const double safe_share = map_.has_sums() ? 0.5 / static_cast<double>(slots().count()) : 1;
  if (!arithmetic.first_beyond(values.data, count, safe_share).found()) return false;
  const FirstIndex bad = arithmetic.first_non_finite(values.data, count);
  if (!bad.found()) return true;
  const Place place = home_.intake().place_of(*pattern_, map_, first_slot + bad.index);
  throw Error(TENON_INVALID_ARGUMENT, name, bad.index + pattern_->first_index,
              place.row < 0 ? "" : text(", ", describe(place), ","), " is NaN or Inf");
}

bool MatrixStore::accept(const SlotValues &values, tenon_scalar scalar, bool may_overflow,
                         bool keep_if_equal) {
  Matrix &target = matrix(home_, scalar);
  const bool compares = keep_if_equal && &target == original_;
  bool is_new = true;
  if (may_overflow || compares) {
    const auto look_at = [&](Index entries) {
      return target.arithmetic().preview(map_, values, compares ? target.values().data : nullptr, entries);
    };
    // New values usually differ early on. On a GPU a second wait would cost more than the pass.
    const bool looks_ahead = !may_overflow && home_.kind() == TENON_DEVICE_CPU;
    GatherPreview preview = looks_ahead ? look_at(pattern_->entries() / 8) : GatherPreview{};
    if (!preview.change.found()) preview = look_at(pattern_->entries());
    if (preview.overflow.found()) {
      const Place place = home_.intake().place_of(*pattern_, {}, preview.overflow.index);
      throw Error(TENON_INVALID_ARGUMENT, "the sum of the values ", describe(place), " overflows");
    }
    is_new = !compares || preview.change.found();
  }
  // This also throws if another rank has refused its values.
  if (Ranks *const ranks = target.ranks()) is_new = ranks->any(is_new);
  if (is_new) target.gather(map_, values, (original_ ? original_->version() : 0) + 1);
  original_ = &target;
  awaits_values_ = false;
  return is_new;
}

std::string MatrixStore::describe(Place place) const {
  const auto number = [&](Index line) {
    return pattern_->distribution ? pattern_->distribution->indices()[line] : line + pattern_->first_index;
  };
  return text("in row ", number(place.row), " and column ", number(place.column));
}

}  // namespace tenon::core
