// This file sends a call's vectors to the leader, and brings back the result and the report.
#include "core/support/messages.hpp"
#include "core/system/gathered_system.hpp"
#include "core/system/system.hpp"

namespace tenon::core {

/// The leader would find the same fault, but could not say where it stands in this rank's array.
void GatheredSystem::require_finite(const Array &vectors, Count count, const char *name, const char *each,
                                    const char *advice) const {
  for (Count j = 0; j < count; ++j) {
    const FirstIndex bad =
        cpu_.arithmetic(vectors.scalar()).first_non_finite(vectors.vector(j).data, own_rows());
    if (!bad.found()) continue;
    throw Error(TENON_INVALID_ARGUMENT, count > 1 ? text(each, j + base_, ": ") : "", "element ",
                bad.index + base_, " of ", name, " is NaN or Inf", advice);
  }
}

int GatheredSystem::solve(Count count, const Array &b, const Array &x, const SolverSpec &head) {
  const bool is_in_place = group_.ranks().any(x.data == b.data);
  GatheredVectors &given = routes_->in, &found = is_in_place ? given : routes_->out;
  const Array own_b = given.send(b, count),
              guess = is_in_place ? Array{} : found.send(x, count, head.start != Start::zero);
  int status = TENON_OK;
  const auto work = [&](System &system) {
    const Array whole_b = given.for_leader();
    status = system.solve(count, whole_b, is_in_place ? whole_b : found.for_leader());
    found.finish();
  };
  try {
    group_.ranks().together([&] { run_and_share(work); });
  } catch (...) {  // Looking for a bad element only now spares every other solve a pass.
    require_finite(own_b, count, "b", "right-hand side ");
    if (!is_in_place && head.start == Start::guess && !head.direct)
      require_finite(guess, count, "the guess in x", "right-hand side ", "; set x, or use start: zero");
    group_.ranks().agree();
    throw;
  }
  group_.communicator().broadcast(&status, sizeof status, 0);
  found.receive(x);
  return status;
}

void GatheredSystem::precondition(const Array &r, const Array &z) {
  require_finite(routes_->in.send(r, 1), 1, "r", "");
  routes_->out.send(z, 1, false);
  run_and_share([&](System &system) {
    system.precondition(routes_->in.for_leader(), routes_->out.for_leader());
    routes_->out.finish();
  });
  routes_->out.receive(z);
}

void GatheredSystem::multiply(const ProductCall &call, const Array &x, const Array &y) {
  const bool reads_y = call.beta.value != 0;
  require_finite(routes_->in.send(x, call.count), call.count, "x", "vector ");
  require_finite(routes_->out.send(y, call.count, reads_y), reads_y ? call.count : 0, "y", "vector ");
  run_and_share([&](System &system) {
    system.multiply(call, {routes_->in.for_leader(), routes_->out.for_leader(), Runtime::host_memory,
                           Runtime::host_memory});
    routes_->out.finish();
  });
  routes_->out.receive(y);
}

/// Works like on_leader(), and then gives each member the report, because reading that is not collective.
void GatheredSystem::run_and_share(const std::function<void(System &)> &work) {
  std::string message, packed;
  std::vector<double> history;
  on_leader([&](System &system) {
    work(system);
    Report report = system.report();
    message = system.message();
    history.assign(system.history().begin(), system.history().end());
    if (const std::vector<Count> &indices = routes_->merged.indices(); is_whole_ && !indices.empty()) {
      report.set("worst_row", indices.at(report.integer("worst_row") - base_));
      if (!message.empty()) message += "; rows are counted here in the order of their global indices";
      report.set("message", message);
    }
    packed = report.packed();
  });
  group_.broadcast(message);
  group_.broadcast(packed);
  group_.broadcast(history);
  message_ = std::move(message);
  packed_report_ = std::move(packed);
  history_ = std::move(history);
}

/// The call has taken effect already, so it must not fail for want of a new report.
void GatheredSystem::try_to_share_outcome() {
  kit::status_of([&] { group_.ranks().together([&] { run_and_share([](System &) {}); }); },
                 set_plugin_failure);
}

Report GatheredSystem::report(const Report &own) const {
  Report report = packed_report_.empty() ? own : Report::unpacked(packed_report_);
  for (const char *key : {"rows", "cols", "nnz", "value_count", "ghosts", "rank", "ranks", "global_rows",
                          "global_nnz", "matrix_type", "pattern_ms", "values_ms"})
    report.set(key, own.entries().find(key)->second);
  Count gathered = routes_->in.bytes() + routes_->out.bytes();
  for (const auto &[scalar, values] : routes_->values) gathered += values ? values->bytes() : 0;
  const Report leaders = leaders_ ? leaders_->report() : Report();
  const auto of_both = [&](const char *key) {
    return own.integer(key) + (leaders_ ? leaders.integer(key) : 0);
  };
  report.set("memory_bytes", of_both("memory_bytes") + gathered);
  report.set("peak_memory_bytes", of_both("peak_memory_bytes") + gathered);
  report.set("allocations", of_both("allocations"));
  return report;
}

}  // namespace tenon::core
