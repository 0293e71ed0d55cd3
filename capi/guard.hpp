// What every call does: it keeps exceptions and floating-point state on this side, and checks what C cannot.
#pragma once

#include <initializer_list>

#include "capi/handles.hpp"
#include "core/messages.hpp"
#include "kit/floating_point.hpp"

namespace tenon::capi {

using core::Array;
using core::Error;

inline int fail(int status, const char *message) {
  core::log_text(TENON_LOG_ERROR, message);
  return core::set_last_error(status, message);
}

template <class Work>
int guarded(Work work) noexcept {
  const kit::DefaultFloatingPoint environment;
  return kit::status_of(work, fail);
}

/// work(entry) in its turn, while the backlog may still be at work on the system.
template <class Work>
int with_entry(tenon_system *token, Work work) noexcept {
  return guarded([&] {
    const std::shared_ptr<Entry> entry = find_system(token);
    const std::lock_guard turn(entry->in_use);
    work(*entry);
  });
}

template <class Work>
int with_system(tenon_system *token, Work work) noexcept {
  return with_entry(token, [&](Entry &entry) {
    entry.backlog.finish();
    const core::Devices::Scope current_gpu(entry.system.devices());
    work(entry);
  });
}

/// Gives a solve's status, with its message.
inline int verdict_of(const core::System &system, int status) {
  return status == TENON_OK ? status : core::set_last_error(status, system.message());
}

/// As with_system, where work(system) returns the verdict of a solve.
template <class Work>
int solving(tenon_system *token, Work work) noexcept {
  int verdict = TENON_OK;
  const int status =
      with_system(token, [&](Entry &entry) { verdict = verdict_of(entry.system, work(entry.system)); });
  return status == TENON_OK ? verdict : status;
}

template <class T>
T *required(T *pointer, const char *name) {
  if (pointer == nullptr) throw Error(TENON_INVALID_ARGUMENT, "the argument '", name, "' is null");
  return pointer;
}

}  // namespace tenon::capi
