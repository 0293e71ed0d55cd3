// A caller holds a token for each system. It is a number that is given out only once.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/backlog.hpp"
#include "core/system/system.hpp"

namespace tenon::capi {

struct Entry {
  explicit Entry(core::Configuration configuration) : system(std::move(configuration)) {}

  std::mutex in_use;  // Calls on one system take turns.
  core::System system;
  core::Backlog backlog;  // Its jobs use the system without the lock, so a call finishes them first.
  // The last text that the caller was handed for each key stays alive here.
  std::map<std::string, std::string> texts;
};

tenon_system *add_system(std::shared_ptr<Entry> entry);
std::shared_ptr<Entry> find_system(tenon_system *token);
void remove_system(tenon_system *token);

/// Locks several systems and finishes their backlogs. A token may be given more than once.
class SystemLocks {
 public:
  explicit SystemLocks(std::span<tenon_system *const> tokens);

  core::System &operator[](std::size_t i) const { return entries_[i]->system; }
  bool has_repeats() const { return locks_.size() < entries_.size(); }

 private:
  std::vector<std::shared_ptr<Entry>> entries_;
  std::vector<std::unique_lock<std::mutex>> locks_;
};

/// Implements tenon_named.
tenon_system *named_system(std::string_view name);

}  // namespace tenon::capi
