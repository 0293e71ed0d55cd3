#include "core/solve/adviser.hpp"

namespace tenon::core {

Adviser::Adviser(Products &products, const SolverSpec &entry)
    : products_(products),
      around_(products, entry.preconditioner),
      method_(products, &around_, entry.method, "method", products.matrix().view()) {}

std::optional<Advice> Adviser::advise(const SolverSpec &entry) {
  tenon_advice given{};
  given.size = sizeof given;
  given.preconditioner = entry.preconditioner ? entry.preconditioner->type.c_str() : nullptr;
  given.max_change = entry.stop.max_change;
  given.tolerance = entry.stop.relative_tolerance();
  method_.setup();
  method_.advise(given);
  wants_gpu_ = given.wants_gpu != 0;
  if (!given.solvers || !given.reason) return std::nullopt;
  return Advice(entry, given);
}

void Adviser::observe(const char *solver, const Outcome &outcome) {
  method_.observe({sizeof(tenon_attempt), solver, outcome.status, outcome.iterations, outcome.own_reduction,
                   outcome.has_kept ? 1 : 0});
}

}  // namespace tenon::core
