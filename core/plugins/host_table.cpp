#include "core/plugins/host_table.hpp"

#include "core/device/services.hpp"
#include "core/plugins/at_our_size.hpp"
#include "core/plugins/instance.hpp"
#include "core/plugins/loading/linking.hpp"

namespace tenon::core {
namespace {

using Context = tenon_context;

template <class Value>
int report(Context *c, const char *key, Value value) {
  return as_service([&] { c->instance->report(key, value); });
}

/// With these services a component reads its options and what the caller has added to the matrix, and reports
/// on itself.
constexpr void add_own_services(tenon_host &host) {
  host.option_int = [](Context *c, const char *name, Count *value) {
    return as_service([&] { *value = static_cast<Count>(c->instance->options().number(name)); });
  };
  host.option_real = [](Context *c, const char *name, double *value) {
    return as_service([&] { *value = c->instance->options().number(name); });
  };
  host.option_text = [](Context *c, const char *name, const char **value) {
    return as_service([&] { *value = c->instance->options().word(name); });
  };
  host.solver_count = [](Context *c, const char *name, Count *count) {
    return as_service([&] { *count = std::ssize(c->instance->options().solvers(name)); });
  };
  host.factors = [](Context *c, const tenon_factors **factors) {
    return as_service([&] { *factors = &c->instance->use_factors(); });
  };
  host.coordinates = [](Context *c, const tenon_coordinates **coordinates) {
    return as_service([&] { *coordinates = c->instance->use_coordinates(); });
  };
  host.fields = [](Context *c, const Index **field_of_row) {
    return as_service([&] { *field_of_row = c->instance->use_fields(); });
  };
  host.share = [](Context *c, const tenon_matrix *matrix, const tenon_shared *part, const void **analysis) {
    return as_service([&] { *analysis = c->instance->share(*matrix, at_our_size<tenon_shared>(part)); });
  };
  host.report_int = report<Count>;
  host.report_real = report<double>;
  host.report_text = report<const char *>;
  host.revise = [](Context *c) { c->instance->revise(); };
  host.agree = [](Context *c) { return as_service([&] { c->instance->agree(); }); };
}

/// With these services a component makes and runs other components.
constexpr void add_services_for_parts(tenon_host &host) {
  host.create_nested = [](Context *c, const char *name, const tenon_matrix *matrix, Context **nested) {
    return as_service([&] { *nested = c->instance->create_nested(name, *matrix).context(); });
  };
  host.create_subsystem = [](Context *c, const tenon_subsystem *given, Context **made) {
    return as_service(
        [&] { *made = c->instance->create_subsystem(at_our_size<tenon_subsystem>(given)).context(); });
  };
  host.destroy_subsystem = [](Context *c, Context *subsystem) { c->instance->destroy(*subsystem->part); };
  host.product = [](Context *c, int operation, Context **product) {
    return as_service([&] { *product = c->part->use_product(operation).context(); });
  };
  host.setup = [](Context *other) { return as_service([&] { other->part->setup(); }); };
  host.apply = [](Context *other, const tenon_operands *operands) {
    return as_service([&] { other->part->apply(at_our_size<tenon_operands>(operands)); });
  };
  host.view = [](Context *other, const char *name) { return other->part->view(name); };
  host.flags = [](Context *other) { return other->part->flags(); };
  host.revision = [](Context *c) { return c->part->revision(); };
}

}  // namespace

constinit const tenon_host host_table = [] {
  tenon_host host = device_services();
  add_own_services(host);
  add_services_for_parts(host);
  host.load_library = [](const char *file, void **handle) {
    return as_service([&] { *handle = load_plugin_library(file, Binding::as_the_loader_does); });
  };
  return host;
}();

}  // namespace tenon::core
