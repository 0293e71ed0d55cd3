// Measures the memory that this process can still use. Linux grants more, but kills a process that uses it.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

namespace tenon::kit {
namespace free_memory {

/// Returns the number after `key` on the first line that starts with it.
inline std::optional<double> number_in(const std::string &file, std::string_view key = "") {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(key)) continue;
    const std::size_t start = std::min(line.find_first_not_of(" \t", key.size()), line.size());
    std::uint64_t number = 0;
    if (std::from_chars(line.data() + start, line.data() + line.size(), number).ec != std::errc{}) break;
    return static_cast<double>(number);
  }
  return std::nullopt;
}

struct ControlGroups {
  const char *marker;  // It precedes the group's path in /proc/self/cgroup.
  const char *mount, *limit, *usage, *active_cache, *inactive_cache;

  /// Returns the bytes left under the limits of the group and of all above it. Cached files count as used,
  /// but give way, so they are added back.
  double room(std::string group) const {
    double least = HUGE_VAL;
    for (;; group.resize(group.rfind('/'))) {
      const std::string folder = mount + group + "/", statistics = folder + "memory.stat";
      if (const std::optional<double> most = number_in(folder + limit)) {
        const double cache = number_in(statistics, active_cache).value_or(0) +
                             number_in(statistics, inactive_cache).value_or(0);
        least = std::min(least, *most - number_in(folder + usage).value_or(0) + cache);
      }
      if (group.find('/') == std::string::npos) return least;
    }
  }
};

}  // namespace free_memory

/// Returns the bytes that the machine can still give.
inline double room_in_machine() {
  return 1024 * free_memory::number_in("/proc/meminfo", "MemAvailable:").value_or(HUGE_VAL);
}

/// Returns the bytes left under the limits of this process's control groups, which a batch system may set.
inline double room_in_control_groups() {
  using free_memory::ControlGroups;
  constexpr std::array versions{
      ControlGroups{"0::", "/sys/fs/cgroup", "memory.max", "memory.current", "active_file ",
                    "inactive_file "},
      ControlGroups{":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                    "total_active_file ", "total_inactive_file "}};
  double least = HUGE_VAL;
  std::ifstream lines("/proc/self/cgroup");
  for (std::string line; std::getline(lines, line);) {
    for (const ControlGroups &version : versions) {
      const std::string_view marker = version.marker;
      if (const std::size_t at = line.find(marker); at != std::string::npos)
        least = std::min(least, version.room(line.substr(at + marker.size())));
    }
  }
  return least;
}

}  // namespace tenon::kit
