// A system's products: blocking, left to another thread, or enqueued on a stream, alone or with other
// systems'.
#include <algorithm>
#include <iterator>

#include "core/device/gpu.hpp"
#include "core/system.hpp"

namespace tenon::core {
namespace {

std::array<const void *, 4> arrays_of(const ProductCall &call, const ProductVectors &vectors) {
  return {vectors.x.data, vectors.y.data, call.alpha.on_gpu.data, call.beta.on_gpu.data};
}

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

void System::check_product(const ProductCall &call, const ProductVectors &vectors) const {
  if (call.operation < TENON_NO_TRANSPOSE || call.operation > TENON_CONJUGATE_TRANSPOSE)
    throw Error(TENON_INVALID_ARGUMENT, "unknown operation: ", call.operation);
  if (call.count < 0 || call.count > kit::max_index)
    throw Error(TENON_INVALID_ARGUMENT, "there cannot be ", call.count, " vectors");
  require_values();
  const Pattern &a = matrix_->pattern();
  vectors.x.require("x", call.operation == TENON_NO_TRANSPOSE ? a.cols : a.rows, call.count);
  vectors.y.require("y", call.operation == TENON_NO_TRANSPOSE ? a.rows : a.cols, call.count);
  working_type(vectors.x);
}

ProductCall System::with_factors_on_host(ProductCall call) {
  for (Factor *factor : {&call.alpha, &call.beta}) {
    if (factor->on_gpu.data == nullptr) continue;
    Number value{};
    devices_[TENON_DEVICE_CPU].convert({&value, TENON_SCALAR_COMPLEX_DOUBLE}, factor->on_gpu, 1);
    *factor = {value};
  }
  return call;
}

Multiplication System::prepare(const ProductCall &call, const ProductVectors &vectors) {
  Multiplication prepared(stage({0, working_type(vectors.x)}), call, vectors);
  drop_needless_landing();
  return prepared;
}

void System::multiply(const ProductCall &call, const ProductVectors &vectors) {
  check_product(call, vectors);
  stream_.wait_for(arrays_of(call, vectors));
  multiply_now(with_factors_on_host(call), vectors, true);
}

System::Job System::multiply_later(const ProductCall &call, const ProductVectors &vectors) {
  check_product(call, vectors);
  return {stream_.marks_for(arrays_of(call, vectors), matrix_->home()), [=, this] {
            multiply_now(with_factors_on_host(call), vectors, false);
            return TENON_OK;
          }};
}

void System::multiply_now(const ProductCall &call, const ProductVectors &vectors, bool checks_vectors) {
  if (call.count == 0) return;
  const Multiplication product = prepare(call, vectors);
  ledger_.times[Phase::multiply] = 0;
  const PhaseScope phase(ledger_.times, Phase::multiply);
  product.fetch();
  if (checks_vectors) product.check_finite();
  Multiplication::apply({&product, 1});
  product.deliver();
  devices_.synchronise();
}

void System::multiply_each(const ProductCall &call, std::span<const Product> products, tenon_timing timing) {
  for_each_system(products, [&](const Product &each) { each.system->check_product(call, each.vectors); });
  if (products.empty() || call.count == 0) return;
  System &lead = *products[0].system;
  const Devices::Scope current_gpu(lead.devices_);
  if (timing == TENON_BLOCKING) lead.stream_.refuse_capture();
  if (!share_a_gpu(call, products) || !enqueue(call, products)) return multiply_each_now(call, products);
  if (timing == TENON_BLOCKING) lead.stream_.wait_for_products();
}

bool System::share_a_gpu(const ProductCall &call, std::span<const Product> products) {
  const auto home_of = [](const Product &each) { return each.system->matrix_->home().runtime().ordinal(); };
  const int gpu = home_of(products[0]);
  const auto is_there = [&](const Factor &factor) {
    return !factor.on_gpu.data || location_of(factor.on_gpu.data) == gpu;
  };
  return gpu != Runtime::host_memory && is_there(call.alpha) && is_there(call.beta) &&
         std::ranges::all_of(
             products, [&](const Product &each) { return home_of(each) == gpu && each.vectors.are_at(gpu); });
}

/// Returns false, with nothing enqueued, if a system has its plugins for this type on the CPU alone.
bool System::enqueue(const ProductCall &call, std::span<const Product> products) {
  CallerStream &lead = products[0].system->stream_;
  Runtime &gpu = products[0].system->matrix_->home().runtime();
  const CallerStream::Queue queue = lead.queue(gpu);
  std::vector<Multiplication> all;
  all.reserve(products.size());
  for_each_system(products, [&](const Product &each) {
    Multiplication &product = all.emplace_back(each.system->prepare(call, each.vectors));
    product.use_stream(queue.stream);
    if (queue.capturing) product.allow_replays();
    lead.follow(each.system->stream_, queue);
  });
  if (std::ranges::count(all, Runtime::host_memory, &Multiplication::location) > 0) return false;

  for (const Multiplication &each : all) each.fetch();
  Multiplication::apply(all);
  for (const Multiplication &each : all) each.deliver();
  if (queue.capturing) return true;
  lead.extend(queue);
  for (const Product &each : products.subspan(1)) each.system->stream_.expect(lead.end());
  return true;
}

void System::multiply_each_now(const ProductCall &given, std::span<const Product> products) {
  System &lead = *products[0].system;
  std::vector<const void *> arrays;
  for (const Product &each : products)
    std::ranges::copy(arrays_of(given, each.vectors), std::back_inserter(arrays));
  lead.stream_.wait_for(arrays);
  lead.devices_.synchronise();
  const ProductCall call = lead.with_factors_on_host(given);

  std::vector<Multiplication> all;
  all.reserve(products.size());
  for_each_system(products, [&](const Product &each) {
    const Devices::Scope current_gpu(each.system->devices_);
    each.system->stream_.wait_for_products();
    all.emplace_back(each.system->prepare(call, each.vectors)).fetch();
    each.system->devices_.synchronise();
  });
  Multiplication::apply(all);
  for (const Product &each : products) each.system->devices_.synchronise();
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Devices::Scope current_gpu(products[i].system->devices_);
    all[i].deliver();
    products[i].system->devices_.synchronise();
  }
}

}  // namespace tenon::core
