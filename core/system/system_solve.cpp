// This file checks the arguments of a solve, and hands it to the chain or the batch.
#include "core/system/batch.hpp"
#include "core/system/gathered_system.hpp"
#include "core/system/system.hpp"

namespace tenon::core {

void System::check_vectors(Count count, const Array &b, const Array &x, bool transposes) const {
  if (count < 0 || count > kit::max_index)
    throw Error(TENON_INVALID_ARGUMENT, "there cannot be ", count, " right-hand sides");
  const Pattern &a = matrix().pattern();
  b.require("b", transposes ? a.unknowns() : a.rows, count);
  x.require("x", transposes ? a.rows : a.unknowns(), count);
  if (count > 1 && x.data == b.data && x.leading != b.leading)
    throw Error(TENON_INVALID_ARGUMENT, "x is b, but their leading dimensions differ");
}

void System::check_solve(Count count, const Array &b, const Array &x, bool transposes) const {
  problem_.require_values();
  check_vectors(count, b, x, transposes);
  problem_.working_type(b);
}

void System::precondition(Array r, Array z) {
  problem_.require_values();
  r.require("r", matrix().pattern().rows);
  z.require("z", matrix().pattern().unknowns());
  meet({{r.data, z.data}});
  if (Count one = 1; problem_.ranks) match_vectors(one, r, z);
  if (over_.gathered) return over_.gathered->precondition(r, z);
  for (const Phase phase : {Phase::analysis, Phase::setup, Phase::solve}) problem_.ledger.times[phase] = 0;
  chain_.precondition(r, z);
  devices_.synchronise();
}

std::pair<int, const char *> System::solve_batch(const BatchCall &call) {
  problem_.refuse_ranks("batches");
  problem_.require_pattern();
  if (!summed_patterns_.empty())
    throw Error(TENON_OUT_OF_ORDER, "the matrix is a sum, and a batch needs a pattern of its own");
  check_vectors(call.count, call.b, call.x);
  const CallerValues &values = call.values;
  if (call.count > 0) values.check(matrix().slots(), call.count);
  stream_.wait_for({{values.diagonal.data, values.stored.data, values.mirror.data, call.b.data, call.x.data,
                     call.statuses, call.iterations, call.residuals}});
  devices_.synchronise();  // The batch has a stream of its own.
  problem_.ledger.times[Phase::solve] = 0;
  const PhaseScope phase(problem_.ledger.times, Phase::solve);
  if (!batch_) batch_ = std::make_unique<Batch>(*this);
  const int status = batch_->solve(call, problem_.batch);
  return {status, batch_->message()};
}

void System::analyse() {
  problem_.refuse_ranks("tenon_analyse");
  problem_.require_pattern();
  meet({});
  chain_.analyse();
  devices_.synchronise();
}

void System::set_up() {
  problem_.refuse_ranks("tenon_set_up");
  problem_.require_values();
  if (chain_.wants_gpu()) follow_run_to_gpu();
  meet({});
  chain_.set_up();
  devices_.synchronise();
}

int System::solve(Count count, const Array &b, const Array &x, int operation) {
  if (operation < TENON_NO_TRANSPOSE || operation > TENON_CONJUGATE_TRANSPOSE)
    throw Error(TENON_INVALID_ARGUMENT, "unknown operation: ", operation);
  if (operation != TENON_NO_TRANSPOSE) problem_.refuse_ranks("a solve with the transpose");
  check_solve(count, b, x, operation != TENON_NO_TRANSPOSE);
  if (chain_.wants_gpu()) follow_run_to_gpu();
  meet({{b.data, x.data}});
  return problem_.ranks ? solve_over_ranks(count, b, x)
                        : chain_.solve(count, b, x, true, static_cast<tenon_operation>(operation));
}

System::Job System::solve_later(Count count, const Array &b, const Array &x) {
  problem_.refuse_ranks("calls that return at once");
  check_solve(count, b, x);
  return {stream_.marks_for({{b.data, x.data}}, matrix().home()),
          [=, this] { return chain_.solve(count, b, x); }};
}

}  // namespace tenon::core
