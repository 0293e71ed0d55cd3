// The parts of analyses that systems with equal patterns have in common. Each has a stream and memory of its
// own, so that it can outlive the system that built it.
#pragma once

#include <memory>

#include "core/device/device.hpp"

namespace tenon::core {

class SharedAnalysis;

/// One component's hold on one. Meanwhile its memory counts as the user's too.
class SharedUse {
 public:
  /// As tenon_host.share.
  SharedUse(Device &user, const tenon_matrix &matrix, const tenon_shared &part);
  SharedUse(const SharedUse &) = delete;
  SharedUse &operator=(const SharedUse &) = delete;
  ~SharedUse();

  const void *analysis() const;
  bool was_built_here() const { return built_here_; }

 private:
  Device &user_;
  std::shared_ptr<SharedAnalysis> shared_;
  bool built_here_ = false;
  MemoryShare counted_;
};

}  // namespace tenon::core
