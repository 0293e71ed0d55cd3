#include "core/device/caller_stream.hpp"

#include <utility>

#include "core/device/gpu.hpp"

namespace tenon::core {

/// Other than the default one, which must not start CUDA for a caller that may never want it.
bool CallerStream::has_given_stream() const {
  return given_.value_or(nullptr) != nullptr && gpu_obstacle().empty();
}

const std::shared_ptr<Marker> &CallerStream::marker_on(int ordinal) {
  std::shared_ptr<Marker> &marker = starts_[ordinal];
  if (!marker) marker = cuda_module().make_marker(ordinal);
  return marker;
}

void CallerStream::refuse_capture() const {
  if (has_given_stream() && cuda_module().is_capturing(*given_)) {
    throw Error(TENON_OUT_OF_ORDER,
                "the system's stream is capturing a graph, which can hold only asynchronous "
                "products with the system and its vectors on that GPU");
  }
}

bool CallerStream::wait_for(Arrays arrays) {
  refuse_capture();
  wait_for_products();
  int waited_for = Runtime::host_memory;
  for (const void *array : arrays) {
    const int location = location_of(array);
    if (location == Runtime::host_memory || location == waited_for) continue;
    if (!has_given_stream()) devices_[TENON_DEVICE_CUDA].runtime().wait_for_caller(location);
    waited_for = location;
  }
  if (has_given_stream() || (given_ && devices_.uses_gpu())) {
    Marker &end = *marker_on(waited_for);
    end.place(*given_);
    end.wait();
  }
  return waited_for != Runtime::host_memory;
}

CallerStream::Markers CallerStream::mark(Arrays arrays) {
  refuse_capture();
  Markers markers;
  const auto add = [&](int ordinal) {
    marker_on(ordinal)->place(given_.value_or(nullptr));
    markers.push_back(marker_on(ordinal));
  };
  for (const void *array : arrays) {
    if (const int location = location_of(array); location != Runtime::host_memory) add(location);
  }
  if (markers.empty() && has_given_stream()) add(Runtime::host_memory);
  if (products_end_) markers.push_back(products_end_);
  return markers;
}

CallerStream::Queue CallerStream::queue(Runtime &gpu) const {
  if (given_) return {*given_, cuda_module().is_capturing(*given_)};
  gpu.wait_for_caller(gpu.ordinal());
  return {gpu.stream(), false};
}

void CallerStream::join(Queue queue) {
  // A graph cannot depend on work outside it.
  if (products_end_) queue.capturing ? wait_for_products() : products_end_->hold(queue.stream);
}

const std::shared_ptr<Marker> &CallerStream::mark_end(Queue queue, const Runtime &gpu) {
  if (!own_end_) own_end_ = cuda_module().make_marker(gpu.ordinal());
  own_end_->place(queue.stream);
  return own_end_;
}

void CallerStream::wait_for_products() {
  if (const auto end = std::exchange(products_end_, nullptr)) end->wait();
}

}  // namespace tenon::core
