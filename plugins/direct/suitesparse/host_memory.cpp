#include "plugins/direct/suitesparse/host_memory.hpp"

#include <algorithm>
#include <atomic>
#include <limits>

#include "kit/support/address_space.hpp"
#include "kit/support/free_memory.hpp"
#include "plugins/direct/suitesparse/lapack.hpp"
#include "plugins/direct/suitesparse/one_thread.hpp"

namespace tenon::suitesparse {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();
/// A smaller factor is computed in less time than it takes to ask the system about memory.
constexpr double worth_asking = 1 << 20;

struct Room {
  double bytes;
  const char *limit;
};

/// OpenBLAS hangs if it has no room for a buffer, however small the factor. Each thread inside it needs one.
double room_in_address_space() {
  static std::atomic<bool> has_buffer = false;
  const double free = kit::free_address_space();
  if (free == unlimited || (has_buffer && !OneThread::is_in_use())) return free;
  if (free > kit::openblas_buffer_bytes && !has_buffer.exchange(true)) make_blas_map_its_buffer();
  return free - kit::openblas_buffer_bytes;
}

Room tightest_room(double wanted) {
  const Room addresses{room_in_address_space(), "the limit on address space"};
  if (wanted < worth_asking) return addresses;
  return std::min({Room{kit::room_in_machine(), "the machine's free memory"},
                   Room{kit::room_in_control_groups(), "the control group's limit"}, addresses},
                  [](const Room &one, const Room &other) { return one.bytes < other.bytes; });
}

}  // namespace

bool fits_in_memory(const kit::Host &host, double bytes) {
  return bytes <= host.memory_left() && bytes <= tightest_room(bytes).bytes;
}

void require_memory(const kit::Host &host, const char *factorisation, double bytes) {
  direct::require_within_limit(host, factorisation, bytes);
  const Room room = tightest_room(bytes);
  if (bytes <= room.bytes) return;
  const std::string left = kit::size_in_words(std::max(room.bytes, 0.0));
  throw direct::no_room(factorisation, bytes, kit::text(left, " is available (", room.limit, ")"));
}

}  // namespace tenon::suitesparse
