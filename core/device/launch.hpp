// This process's share of its node, if a launcher such as mpiexec or srun has started it among others.
#pragma once

#include <optional>

namespace tenon::core {

/// Its place among the ranks on the node.
std::optional<int> local_rank() noexcept;

/// While it lives, this thread's OpenMP teams keep to the rank's share of the cores, unless the caller has
/// chosen their size.
class OwnCores {
 public:
  OwnCores() noexcept;
  OwnCores(const OwnCores &) = delete;
  OwnCores &operator=(const OwnCores &) = delete;
  ~OwnCores();

 private:
  int threads_before_ = 0;  // 0 if they are unchanged
};

}  // namespace tenon::core
