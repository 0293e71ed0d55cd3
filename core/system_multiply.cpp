// A system's products: blocking, left to another thread, or enqueued on a stream, alone or with other
// systems'.
#include "core/device/gpu.hpp"
#include "core/system.hpp"

namespace tenon::core {
namespace {

/// While it lives, the systems' kernels go into one stream.
class Diversion {
 public:
  Diversion(std::span<const Multiplication> all, void *stream) : all_(all) { divert(stream); }
  Diversion(const Diversion &) = delete;
  Diversion &operator=(const Diversion &) = delete;
  ~Diversion() { divert(std::nullopt); }

 private:
  void divert(std::optional<void *> stream) const {
    for (const Multiplication &each : all_) each.device().runtime().divert(stream);
  }

  std::span<const Multiplication> all_;
};

/// work(product) for each, with a failure's message saying whose it is.
template <class Products, class Work>
void for_each_system(Products products, Work work) {
  for (std::size_t i = 0; i < products.size(); ++i) {
    try {
      work(products[i]);
    } catch (const Error &error) {
      if (products.size() == 1) throw;
      throw Error(error.status(), "system ", i + 1, " of ", products.size(), ": ", error.what());
    }
  }
}

}  // namespace

void System::check_product(const ProductCall &call) const {
  if (call.operation < TENON_NO_TRANSPOSE || call.operation > TENON_CONJUGATE_TRANSPOSE)
    throw Error(TENON_INVALID_ARGUMENT, "unknown operation: ", call.operation);
  if (call.count < 0 || call.count > kit::max_index)
    throw Error(TENON_INVALID_ARGUMENT, "there cannot be ", call.count, " vectors");
  require_values();
  const Pattern &a = matrix_->pattern();
  call.x.require("x", call.operation == TENON_NO_TRANSPOSE ? a.cols : a.rows, call.count);
  call.y.require("y", call.operation == TENON_NO_TRANSPOSE ? a.rows : a.cols, call.count);
  working_type(call.x);
}

void System::read_factors(ProductCall &call) {
  for (Factor *factor : {&call.alpha, &call.beta}) {
    if (factor->on_gpu.data == nullptr) continue;
    devices_[TENON_DEVICE_CPU].convert({&factor->value, TENON_SCALAR_COMPLEX_DOUBLE}, factor->on_gpu, 1);
    factor->on_gpu = {};
  }
}

Multiplication System::prepare(const ProductCall &call) {
  Multiplication prepared(stage({0, working_type(call.x)}), call);
  drop_needless_landing();
  return prepared;
}

void System::multiply(ProductCall call) {
  check_product(call);
  stream_.wait_for({call.x.data, call.y.data, call.alpha.on_gpu.data, call.beta.on_gpu.data});
  multiply_now(call, true);
}

System::Job System::multiply_later(const ProductCall &call) {
  check_product(call);
  return {stream_.mark({call.x.data, call.y.data, call.alpha.on_gpu.data, call.beta.on_gpu.data}), [=, this] {
            multiply_now(call, false);
            return TENON_OK;
          }};
}

void System::multiply_now(ProductCall call, bool checks_vectors) {
  if (call.count == 0) return;
  read_factors(call);
  Multiplication product = prepare(call);
  ledger_.times[Phase::multiply] = 0;
  const PhaseScope phase(ledger_.times, Phase::multiply);
  product.fetch();
  if (checks_vectors) product.check_finite();
  product.apply();
  product.deliver();
  devices_.synchronise();
}

/// The first system's runtime, if every system, vector and factor is on its GPU.
Runtime *System::common_gpu(std::span<const Product> products) {
  const auto runtime_of = [](const Product &product) -> Runtime & {
    return product.system->stage({0, product.system->working_type(product.call.x)}).device().runtime();
  };
  Runtime &first = runtime_of(products[0]);
  const int gpu = first.ordinal();
  if (gpu == Runtime::host_memory) return nullptr;
  for (const Factor &factor : {products[0].call.alpha, products[0].call.beta}) {
    if (factor.on_gpu.data && location_of(factor.on_gpu.data) != gpu) return nullptr;
  }
  const auto is_there = [&](const Operand &vector) {
    return vector.location == gpu || vector.data == nullptr;
  };
  for (const auto &[system, call] : products) {
    if (system->matrix_->home().runtime().ordinal() != gpu || !is_there(call.x) || !is_there(call.y))
      return nullptr;
  }
  for (const Product &product : products) {
    if (runtime_of(product).ordinal() != gpu) return nullptr;  // a plugin may lack this type
  }
  return &first;
}

void System::multiply_each(std::span<Product> products, tenon_timing timing) {
  for_each_system(products, [](const Product &each) { each.system->check_product(each.call); });
  if (products.empty() || products[0].call.count == 0) return;
  System &lead = *products[0].system;
  const Devices::Scope current_gpu(lead.devices_);
  Runtime *const gpu = common_gpu(products);
  if (gpu == nullptr) return multiply_each_now(products);
  if (timing == TENON_BLOCKING) lead.stream_.refuse_capture();
  enqueue(products, *gpu);
  if (timing == TENON_BLOCKING) lead.stream_.wait_for_products();
}

void System::enqueue(std::span<const Product> products, Runtime &gpu) {
  CallerStream &lead = products[0].system->stream_;
  const CallerStream::Queue queue = lead.queue(gpu);
  std::vector<Multiplication> all;
  all.reserve(products.size());
  for_each_system(products, [&](const Product &each) {
    all.push_back(each.system->prepare(each.call));
    if (queue.capturing) all.back().allow_replays();
    each.system->stream_.join(queue);
  });

  const Diversion into_queue(all, queue.stream);
  for (Multiplication &each : all) each.fetch();
  Multiplication::apply_together(all);
  for (Multiplication &each : all) each.deliver();
  if (queue.capturing) return;
  const std::shared_ptr<Marker> &end = lead.mark_end(queue, gpu);
  for (const Product &each : products) each.system->stream_.expect(end);
}

void System::multiply_each_now(std::span<Product> products) {
  System &lead = *products[0].system;
  std::vector<Multiplication> all;
  all.reserve(products.size());
  for_each_system(products, [&](Product &each) {
    auto &[system, call] = each;
    lead.stream_.wait_for({call.x.data, call.y.data, call.alpha.on_gpu.data, call.beta.on_gpu.data});
    lead.devices_.synchronise();
    const Devices::Scope current_gpu(system->devices_);
    system->stream_.wait_for_products();
    system->read_factors(call);
    all.push_back(system->prepare(call));
    all.back().fetch();
    system->devices_.synchronise();
  });
  Multiplication::apply_together(all);
  for (const Product &each : products) each.system->devices_.synchronise();
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Devices::Scope current_gpu(products[i].system->devices_);
    all[i].deliver();
    products[i].system->devices_.synchronise();
  }
}

}  // namespace tenon::core
