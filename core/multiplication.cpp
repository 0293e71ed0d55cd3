#include "core/multiplication.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/device/gpu.hpp"

namespace tenon::core {
namespace {

bool overlap(const Array &one, Count one_length, const Array &other, Count other_length, Count count) {
  const auto a = reinterpret_cast<std::uintptr_t>(one.data), b = reinterpret_cast<std::uintptr_t>(other.data);
  return a < b + bytes_of(other.type, other_length + (count - 1) * other.leading) &&
         b < a + bytes_of(one.type, one_length + (count - 1) * one.leading);
}

}  // namespace

Factor Factor::from(const Array &given, Number absent) {
  if (given.data == nullptr) return {absent};
  if (location_of(given.data) != Runtime::host_memory) return {absent, given};
  const Number value = given.element(0);
  if (!kit::is_finite(value)) throw Error(TENON_INVALID_ARGUMENT, "alpha or beta is NaN or Inf");
  return {value};
}

Operand::Operand(const Array &array) : Array(array), location(location_of(array.data)) {}

Multiplication::Multiplication(Stage &stage, const ProductCall &call)
    : stage_(stage),
      call_(call),
      operation_(static_cast<tenon_operation>(call.operation)),
      product_(stage.ready_product(operation_)),
      x_length_(operation_ == TENON_NO_TRANSPOSE ? stage.matrix().view().cols : stage.matrix().view().rows),
      y_length_(operation_ == TENON_NO_TRANSPOSE ? stage.matrix().view().rows : stage.matrix().view().cols),
      alpha_{call.alpha.value},
      beta_{call.beta.value},
      x_(place(call.x, x_length_, overlap(call.x, x_length_, call.y, y_length_, call.count), Stage::Room::x)),
      y_(place(call.y, y_length_, false, Stage::Room::y)),
      device_alpha_(place(call.alpha, Stage::Room::alpha)),
      device_beta_(place(call.beta, Stage::Room::beta)) {}

Array Multiplication::place(const Operand &given, Count length, bool is_overwritten, Stage::Room room) {
  if (given.type == stage_.scalar() && given.location == device().runtime().ordinal() && !is_overwritten)
    return given;
  return {stage_.room(room, length * call_.count), stage_.scalar(), -1, length};
}

Array Multiplication::place(const Factor &factor, Stage::Room room) {
  if (factor.on_gpu.data == nullptr || factor.on_gpu.type == stage_.scalar()) return factor.on_gpu;
  return {stage_.room(room, 1), stage_.scalar()};
}

void Multiplication::allow_replays() {
  if ((product_.flags() & TENON_CAPTURABLE) == 0)
    throw Error(TENON_UNSUPPORTED, "this product cannot be captured in a graph");
  stage_.keep_ready(operation_);
}

void Multiplication::copy(const Array &to, const Array &from, Count length) const {
  if (to.data == from.data) return;
  const bool one_piece =
      to.leading == length && from.leading == length && length * call_.count <= kit::max_index;
  if (one_piece) return device().convert(to, from, length * call_.count);
  for (Count j = 0; j < call_.count; ++j) device().convert(to.vector(j), from.vector(j), length);
}

void Multiplication::fetch() {
  copy(x_, call_.x, x_length_);
  if (call_.beta.value != 0 || device_beta_.data) copy(y_, call_.y, y_length_);
  if (device_alpha_.data != call_.alpha.on_gpu.data) device().convert(device_alpha_, call_.alpha.on_gpu, 1);
  if (device_beta_.data != call_.beta.on_gpu.data) device().convert(device_beta_, call_.beta.on_gpu, 1);
}

void Multiplication::deliver() { copy(call_.y, y_, y_length_); }

void Multiplication::check_finite() {
  check_finite(x_, x_length_, "x");
  if (call_.beta.value != 0) check_finite(y_, y_length_, "y");
}

void Multiplication::check_finite(const Array &vectors, Count length, const char *name) const {
  Matrix &matrix = stage_.matrix();
  Count first = 0;
  if (call_.count > 1) first = matrix.arithmetic().first_vector_not_finite(vectors, length, call_.count);
  if (first == call_.count) return;
  matrix.require_finite(vectors.vector(first).data, length, name, call_.count > 1 ? first : -1);
}

tenon_operands Multiplication::operands() const {
  const auto in_type = [&](const HostScalar &scalar) {
    return is_single(x_.type) ? static_cast<const void *>(&scalar.single) : &scalar.wide;
  };
  return {sizeof(tenon_operands), x_.data,           y_.data, in_type(alpha_), in_type(beta_),
          device_alpha_.data,     device_beta_.data, 0,       x_.leading,      y_.leading};
}

void Multiplication::apply() {
  tenon_operands given = operands();
  const Count at_once = call_.count > 1 && (product_.flags() & TENON_MANY_VECTORS) != 0 ? call_.count : 1;
  given.more_vectors = static_cast<Index>(at_once - 1);
  for (Count j = 0; j < call_.count; j += at_once) {
    given.in = x_.vector(j).data;
    given.out = y_.vector(j).data;
    product_.apply(given);
  }
}

void Multiplication::apply_together(std::span<Multiplication> all) {
  if (all.size() == 1) return all[0].apply();
  std::vector<Multiplication *> left, later;
  std::vector<Instance *> products;
  std::vector<tenon_operands> operands;
  for (auto *list : {&left, &later}) list->reserve(all.size());
  products.reserve(all.size());
  operands.reserve(all.size());
  for (Multiplication &each : all) left.push_back(&each);
  for (; !left.empty(); left.swap(later)) {
    const Multiplication &lead = *left[0];
    const int ordinal = lead.device().runtime().ordinal();
    later.clear();
    products.clear();
    operands.clear();
    for (Multiplication *each : left) {
      if (each->product_.applies_with(lead.product_) && each->device().runtime().ordinal() == ordinal) {
        products.push_back(&each->product_);
        operands.push_back(each->operands());
      } else {
        later.push_back(each);
      }
    }
    const Devices::Scope current_gpu(lead.device().siblings());
    Instance::apply_each(products, operands);
  }
}

}  // namespace tenon::core
