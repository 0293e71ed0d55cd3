// This file implements the calls of tenon.h that take no matrix or vector.
#include "tenon.h"

#include <algorithm>

#include "capi/guard.hpp"
#include "core/explain/json.hpp"
#include "core/support/names.hpp"
#include "core/support/words.hpp"

using namespace tenon;
using namespace tenon::capi;

namespace {

struct Installation {
  std::string json = core::describe_installation();
};

const char *hand_out(Entry &entry, const char *key, std::string text) {
  return (entry.texts[core::lower_case(key)] = std::move(text)).c_str();
}

}  // namespace

int tenon_create(tenon_system **system, const char *config_file, const char *solver_name) {
  return guarded([&] {
    *required(system, "system") = nullptr;
    const std::string file = config_file ? config_file : "";
    *system = add_system(std::make_shared<Entry>(core::Configuration(file, solver_name ? solver_name : "")));
  });
}

int tenon_create_from_text(tenon_system **system, const char *yaml, const char *solver_name) {
  return guarded([&] {
    *required(system, "system") = nullptr;
    *system = add_system(std::make_shared<Entry>(
        core::Configuration::from_text(required(yaml, "yaml"), solver_name ? solver_name : "")));
  });
}

int tenon_named(tenon_system **system, const char *name) {
  return guarded([&] {
    *required(system, "system") = nullptr;
    *system = named_system(name ? name : "");
  });
}

int tenon_destroy(tenon_system *system) {
  return system == nullptr ? TENON_OK : guarded([&] { remove_system(system); });
}

int tenon_set_option(tenon_system *system, const char *key, const char *value) {
  return on_all_ranks(system, "option", [&](core::System &own) {
    own.set_option(required(key, "key"), required(value, "value"));
  });
}

int tenon_set_option_real(tenon_system *system, const char *key, double value) {
  return on_all_ranks(system, "option", [&](core::System &own) {
    own.set_option(required(key, "key"), core::exact_text(value));
  });
}

int tenon_analyse(tenon_system *system) {
  return on_all_ranks(system, "analyse", [](core::System &own) { own.analyse(); });
}

int tenon_set_up(tenon_system *system) {
  return on_all_ranks(system, "set up", [](core::System &own) { own.set_up(); });
}

int tenon_set_fortran_communicator(tenon_system *system, int communicator) {
  return with_system(system, [&](Entry &entry) { entry.system.set_communicator(communicator); });
}

int tenon_get_int(tenon_system *system, const char *key, int64_t *value) {
  return with_entry(system, [&](Entry &entry) {
    // Bindings ask for the sizes in every call, so those cost no whole report, and no wait for the backlog.
    const std::optional<core::Count> size = entry.system.size(required(key, "key"));
    if (!size) entry.backlog.finish();
    *required(value, "value") = size ? *size : entry.system.report().integer(key);
  });
}

int tenon_get_real(tenon_system *system, const char *key, double *value) {
  return with_system(system, [&](Entry &entry) {
    *required(value, "value") = entry.system.report().real(required(key, "key"));
  });
}

int tenon_get_text(tenon_system *system, const char *key, const char **value) {
  return with_system(system, [&](Entry &entry) {
    std::string text = entry.system.report().as_text(required(key, "key"));
    *required(value, "value") = hand_out(entry, key, std::move(text));
  });
}

int tenon_get_history(tenon_system *system, double *norms, int64_t capacity, int64_t *length) {
  return with_system(system, [&](Entry &entry) {
    const std::span<const double> history = entry.system.history();
    required(length, "length");
    if (capacity > 0)
      std::copy_n(history.begin(), std::min<int64_t>(capacity, std::ssize(history)),
                  required(norms, "norms"));
    *length = std::ssize(history);
  });
}

int tenon_get_report(tenon_system *system, const char **json) {
  return with_system(system, [&](Entry &entry) {
    *required(json, "json") =
        hand_out(entry, "", core::to_json(entry.system.report(), entry.system.history()));
  });
}

const char *tenon_last_error(void) { return core::last_error(); }

const char *tenon_status_name(int status) { return core::status_name(status); }

int tenon_set_log(tenon_log_callback callback, int level, void *user_data) {
  return guarded([&] { core::set_log(callback, level, user_data); });
}

const char *tenon_version(void) { return TENON_VERSION; }

int tenon_check_config(const char *config_file) {
  return guarded([&] { core::Configuration::check_file(required(config_file, "config_file")); });
}

int tenon_describe_plugins(const char **json) {
  return guarded([&] { *required(json, "json") = core::immortal<Installation>().json.c_str(); });
}

int tenon_reject_argument(const char *message) {
  return fail(TENON_INVALID_ARGUMENT, message ? message : "");
}

int tenon_reject_call(tenon_system *system, const char *message) {
  return with_entry(system, [&](const Entry &entry) {
    core::together(entry.system.ranks(),
                   [&] { throw Error(TENON_INVALID_ARGUMENT, message ? message : ""); });
  });
}
