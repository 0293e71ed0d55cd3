// This file analyses and sets up a chain's first solver at once, for tenon_analyse and tenon_set_up.
#include "core/solve/chain.hpp"
#include "core/support/messages.hpp"

namespace tenon::core {

/// Returns the stage at which the next solve would start.
Chain::StageKey Chain::begin_preparing() {
  for (const Phase phase : {Phase::analysis, Phase::setup, Phase::solve, Phase::verify})
    problem_.ledger.times[phase] = 0;
  const bool has_values = problem_.matrix->has_values();
  const tenon_scalar scalar = has_values ? problem_.matrix->original().scalar() : TENON_SCALAR_DOUBLE;
  if (has_values) consult(scalar);
  answer_.reset();
  operation_ = TENON_NO_TRANSPOSE;
  return prepared_ = {first_position(), scalar};
}

void Chain::analyse() {
  const StageKey key = begin_preparing();
  const SolverSpec &spec = solvers()[key.first];
  if (!spec.advises) stage(key).analyse(spec, problem_.matrix->has_values());
}

void Chain::set_up() {
  const auto [first, scalar] = begin_preparing();
  std::string account;
  int reported = TENON_OK;
  for (std::size_t tried = 0; tried < solvers().size(); ++tried) {
    const std::size_t position = tried == 0 ? first : tried - (tried <= first ? 1 : 0);
    const StageKey key = prepared_ = {position, scalar};
    const auto set_up_stage = [&] {
      if (solvers()[position].advises) take_advice(key);
      stage(key).set_up(solvers()[position]);
    };
    const int status = kit::status_of(set_up_stage, set_plugin_failure);
    if (status == TENON_OK) return tried > 0 ? remember(position) : void();

    account +=
        text(tried > 0 ? text("; then the fallback ", solvers()[position].name, ": ") : "", plugin_failure());
    // A singular matrix is a fact that the caller asks for, and no failure of the solver.
    const bool is_final = (status == TENON_SINGULAR && solvers()[position].direct) ||
                          status == TENON_INVALID_ARGUMENT || status == TENON_INTERNAL_ERROR;
    if (is_final) throw Error(status, account);
    if (reported <= TENON_OK) reported = status;
    if (status == TENON_OUT_OF_MEMORY) release_stages([&](StageKey other) { return other == key; });
  }
  prepared_ = {first, scalar};
  throw Error(reported, account);
}

}  // namespace tenon::core
