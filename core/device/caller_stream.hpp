// The order between a system's work and the caller's own on a GPU.
//
// Only asynchronous products go into the caller's stream. All else runs on the system's own, once the
// caller's has been waited for; so no memory, handle or graph of Tenon's depends on a stream that the caller
// may destroy.
#pragma once

#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/device/device.hpp"

namespace tenon::core {

class CallerStream {
 public:
  using Arrays = std::initializer_list<const void *>;
  using Markers = std::vector<std::shared_ptr<const Marker>>;

  /// Where products are enqueued.
  struct Queue {
    void *stream;
    bool capturing;
  };

  explicit CallerStream(Devices &devices) : devices_(devices) {}

  void set(std::optional<void *> stream) { given_ = stream; }

  /// Comes before a blocking call's use of the system and of the arrays. Returns whether any is on a GPU.
  bool wait_for(Arrays arrays);
  /// What another thread must wait for in place of that. It does not touch the devices, which may be at work.
  Markers mark(Arrays arrays);

  /// The queue of this system, which is on `gpu`.
  Queue queue(Runtime &gpu) const;
  /// Puts what is enqueued next behind this system's earlier products.
  void join(Queue queue);
  /// Marks the end of what has been enqueued. Each system that took part must then expect() that.
  const std::shared_ptr<Marker> &mark_end(Queue queue, const Runtime &gpu);
  void expect(const std::shared_ptr<Marker> &end) {
    if (products_end_ != end) products_end_ = end;
  }

  bool products_are_done() const { return !products_end_ || products_end_->is_reached(); }
  void wait_for_products();
  void refuse_capture() const;

 private:
  bool has_given_stream() const;
  const std::shared_ptr<Marker> &marker_on(int ordinal);

  Devices &devices_;
  std::optional<void *> given_;
  std::map<int, std::shared_ptr<Marker>> starts_;  // by GPU
  std::shared_ptr<Marker> own_end_, products_end_;
};

}  // namespace tenon::core
