#include "capi/handles.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>

namespace tenon::capi {
namespace {

struct Table {
  std::mutex mutex;
  std::unordered_map<std::uintptr_t, std::shared_ptr<Entry>> entries;
  std::map<std::string, tenon_system *, std::less<>> names;
  std::uintptr_t last_token = 0;
  std::vector<std::shared_ptr<Entry>> abandoned;  // Their destructors would hand dead handles to CUDA.

  tenon_system *add(std::shared_ptr<Entry> entry) {
    entries.emplace(last_token + 1, std::move(entry));
    return reinterpret_cast<tenon_system *>(++last_token);  // NOLINT(performance-no-int-to-ptr)
  }

  auto find(tenon_system *token) {
    const auto number = reinterpret_cast<std::uintptr_t>(token);
    if (const auto found = entries.find(number); found != entries.end()) return found;
    if (number == 0) throw core::Error(TENON_INVALID_HANDLE, "the system is null; call tenon_create first");
    throw core::Error(TENON_INVALID_HANDLE, number <= last_token ? "the system has been destroyed"
                                                                 : "the system is not from tenon_create");
  }
};

}  // namespace

tenon_system *add_system(std::shared_ptr<Entry> entry) {
  auto &table = core::immortal<Table>();
  const std::lock_guard lock(table.mutex);
  return table.add(std::move(entry));
}

tenon_system *named_system(std::string_view name) {
  auto &table = core::immortal<Table>();
  std::unique_lock lock(table.mutex);
  if (const auto known = table.names.find(name); known != table.names.end()) return known->second;
  lock.unlock();  // Reading the file takes a while.
  auto entry = std::make_shared<Entry>(
      core::Configuration(std::string(), std::string(name.substr(0, name.find('#')))));
  lock.lock();
  if (const auto known = table.names.find(name); known != table.names.end()) return known->second;
  return table.names.emplace(name, table.add(std::move(entry))).first->second;
}

std::shared_ptr<Entry> find_system(tenon_system *token) {
  auto &table = core::immortal<Table>();
  const std::lock_guard lock(table.mutex);
  return table.find(token)->second;
}

SystemLocks::SystemLocks(std::span<tenon_system *const> tokens) {
  // The locks are taken in the order of the tokens, so that two calls cannot deadlock.
  std::vector<std::pair<tenon_system *, Entry *>> order;
  entries_.reserve(tokens.size());
  locks_.reserve(tokens.size());
  order.reserve(tokens.size());
  {
    auto &table = core::immortal<Table>();
    const std::lock_guard lock(table.mutex);
    for (tenon_system *const token : tokens)
      order.emplace_back(token, entries_.emplace_back(table.find(token)->second).get());
  }
  if (!std::ranges::is_sorted(order)) std::ranges::sort(order);
  order.erase(std::unique(order.begin(), order.end()), order.end());
  const void *live_context = nullptr;  // The driver is asked once for systems that share a context.
  for (const auto &[token, entry] : order) {
    locks_.emplace_back(entry->in_use);
    entry->backlog.finish();
    const core::Devices &devices = entry->system.devices();
    if (std::exchange(live_context, devices.gpu_context()) != devices.gpu_context())
      devices.refuse_lost_gpu();
  }
}

void remove_system(tenon_system *token) {
  find_system(token)->backlog.finish();
  auto &table = core::immortal<Table>();
  // The entry is destroyed after the unlock, so that other systems need not wait.
  std::shared_ptr<Entry> entry;
  const std::lock_guard lock(table.mutex);
  const auto found = table.find(token);
  std::erase_if(table.names, [&](const auto &name) { return name.second == token; });
  if (found->second->system.has_outlived_gpu()) table.abandoned.push_back(found->second);
  entry = std::move(found->second);
  table.entries.erase(found);
}

}  // namespace tenon::capi
