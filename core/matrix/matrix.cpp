#include "core/matrix/matrix.hpp"

namespace tenon::core {

Matrix::Matrix(Device &device, std::shared_ptr<const Pattern> pattern, tenon_scalar scalar)
    : device_(device),
      scalar_(scalar),
      given_in_(scalar),
      arithmetic_(device.arithmetic(scalar)),
      pattern_(std::move(pattern)),
      values_(vector(pattern_->entries())),
      view_{sizeof(tenon_matrix),
            pattern_->rows,
            pattern_->unknowns(),
            pattern_->entries(),
            pattern_->row_start.data(),
            pattern_->columns.data(),
            values_.data(),
            pattern_->first_index,
            0,
            nullptr,
            pattern_->distribution ? &pattern_->distribution->view() : nullptr,
            pattern_->block_size} {}

Matrix::Matrix(Device &device, const tenon_matrix &borrowed, tenon_scalar scalar)
    : device_(device),
      scalar_(scalar),
      given_in_(scalar),
      arithmetic_(device.arithmetic(scalar)),
      pattern_(std::make_shared<Pattern>(
          Pattern{kit::OwnedPattern::borrowed(kit::CsrPattern::of(borrowed)), borrowed.first_index})),
      values_(Buffer<std::byte>::borrowed(static_cast<const std::byte *>(borrowed.values),
                                          static_cast<Count>(bytes_of(scalar, borrowed.entries)))),
      view_(borrowed) {
  view_.distribution = nullptr;
}

void Matrix::require_finite(const void *vector, Count length, const char *name, Count number,
                            const char *advice) const {
  const FirstIndex bad = arithmetic_.first_non_finite(vector, length);
  if (bad.found()) {
    throw Error(TENON_INVALID_ARGUMENT, "element ", bad.index + view_.first_index, " of ",
                number < 0 ? "" : text("vector ", number + view_.first_index, " of "), name, " is NaN or Inf",
                advice);
  }
  if (ranks()) ranks()->agree();
}

void Matrix::gather(const SlotMap &map, const SlotValues &values, Count version) {
  arithmetic_.gather(map, values, values_.data(), view_.entries);
  version_ = version;
  given_in_ = scalar_;
}

void Matrix::overwrite(const SlotMap &map, const Array &stored, Index reordered) {
  arithmetic_.gather(map, {.stored = stored.data}, values_.data(), reordered);
  device_.convert(values().from(reordered), stored.from(reordered), view_.entries - reordered);
  ++version_;
}

void Matrix::keep_values_in(void *place, std::shared_ptr<void> owner) {
  const std::size_t bytes = bytes_of(scalar_, view_.entries);
  if (version_ > 0) device_.copy(place, values_.data(), bytes);
  values_ = Buffer<std::byte>::borrowed(static_cast<std::byte *>(place), static_cast<Count>(bytes));
  view_.values = place;
  owner_of_values_ = std::move(owner);
}

void Matrix::follow(const Matrix &original) {
  if (version_ != original.version_) device_.convert(values(), original.values(), view_.entries);
  version_ = original.version_;
  given_in_ = original.given_in_;
}

const MappedPattern &Matrix::transposition() {
  if (!transposition_)
    transposition_ = std::make_shared<MappedPattern>(device_.intake().transpose(*pattern_));
  return *transposition_;
}

Matrix &Matrix::operated(tenon_operation operation) {
  if (operation == TENON_NO_TRANSPOSE) return *this;
  const bool conjugated = operation == TENON_CONJUGATE_TRANSPOSE && is_complex(scalar_);
  std::unique_ptr<Matrix> &transpose = transposes_[conjugated ? 1 : 0];
  if (!transpose) {
    const Pattern &pattern = transposition().pattern;
    transpose =
        std::make_unique<Matrix>(device_, std::shared_ptr<const Pattern>(transposition_, &pattern), scalar_);
  }
  if (transpose->version_ != version_) {
    transpose->gather(transposition_->map,
                      {.stored = values_.data(), .conjugate_from = conjugated ? 0 : kit::max_index},
                      version_);
  }
  return *transpose;
}

}  // namespace tenon::core
