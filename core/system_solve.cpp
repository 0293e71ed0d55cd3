// A system's solves: each right-hand side, down the fallback chain.
#include "core/batch.hpp"
#include "core/dump.hpp"
#include "core/json.hpp"
#include "core/messages.hpp"
#include "core/names.hpp"
#include "core/system.hpp"

namespace tenon::core {

void System::check_vectors(Count count, const Array &b, const Array &x) const {
  if (count < 0 || count > kit::max_index)
    throw Error(TENON_INVALID_ARGUMENT, "there cannot be ", count, " right-hand sides");
  b.require("b", matrix_->pattern().rows, count);
  x.require("x", matrix_->pattern().cols, count);
  if (count > 1 && x.data == b.data && x.leading != b.leading)
    throw Error(TENON_INVALID_ARGUMENT, "x is b, but their leading dimensions differ");
}

void System::check_solve(Count count, const Array &b, const Array &x) const {
  require_values();
  check_vectors(count, b, x);
  working_type(b);
}

void System::precondition(const Array &r, const Array &z) {
  require_values();
  r.require("r", matrix_->pattern().rows);
  z.require("z", matrix_->pattern().cols);
  stream_.wait_for({{r.data, z.data}});
  for (const Phase phase : {Phase::analysis, Phase::setup, Phase::solve}) ledger_.times[phase] = 0;
  stage({0, working_type(r)}).precondition(configuration_.chain()[0], r, z);
  devices_.synchronise();
}

std::pair<int, const char *> System::solve_batch(const BatchCall &call) {
  require_pattern();
  if (!summed_patterns_.empty())
    throw Error(TENON_OUT_OF_ORDER, "the matrix is a sum, and a batch needs a pattern of its own");
  check_vectors(call.count, call.b, call.x);
  const CallerValues &values = call.values;
  if (call.count > 0) values.check(matrix_->slots(), call.count);
  stream_.wait_for({{values.diagonal.data, values.stored.data, values.mirror.data, call.b.data, call.x.data,
                     call.statuses, call.iterations, call.residuals}});
  devices_.synchronise();  // the batch has a stream of its own
  ledger_.times[Phase::solve] = 0;
  const PhaseScope phase(ledger_.times, Phase::solve);
  if (!batch_) batch_ = std::make_unique<Batch>(*this);
  const int status = batch_->solve(call);
  return {status, batch_->message()};
}

int System::solve(Count count, const Array &b, const Array &x) {
  check_solve(count, b, x);
  stream_.wait_for({{b.data, x.data}});
  return solve_now(count, b, x);
}

System::Job System::solve_later(Count count, const Array &b, const Array &x) {
  check_solve(count, b, x);
  return {stream_.marks_for({{b.data, x.data}}, matrix_->home()),
          [=, this] { return solve_now(count, b, x); }};
}

int System::solve_now(Count count, const Array &b, const Array &x) {
  if (count == 0) return TENON_OK;
  for (const Phase phase : {Phase::analysis, Phase::setup, Phase::solve, Phase::verify})
    ledger_.times[phase] = 0;
  if (count > 1) check_columns(count, b, x);

  Answer reported;
  Count total_iterations = 0;
  for (Count column = 0; column < count; ++column) {
    const Array guess = guess_in(x.vector(column), b.vector(column), configuration_.chain()[0]);
    Answer answer = solve_column(b.vector(column), guess);
    answer.column = column;
    answer.columns = count;
    announce(answer, b.vector(column), guess);
    Stage &answered = *stages_.at(answer.stage);
    history_.reserve(answered.history().capacity());
    answered.deliver(x.vector(column));
    total_iterations += answer.outcome.iterations;
    if (reported.outcome.status != TENON_OK || (answer.outcome.status == TENON_OK && column + 1 < count))
      continue;
    history_ = answered.history();
    reported = std::move(answer);
  }
  drop_needless_landing();
  devices_.synchronise();
  Answer &answer = answer_.emplace(std::move(reported));
  answer.total_iterations = total_iterations;
  solves_ += count;
  return answer.outcome.status;
}

/// Before any x is written.
void System::check_columns(Count count, const Array &b, const Array &x) {
  Stage &first = stage({0, working_type(b)});
  for (Count column = 0; column < count; ++column) {
    try {
      first.check_vectors(configuration_.chain()[0], b.vector(column),
                          guess_in(x.vector(column), b.vector(column), configuration_.chain()[0]));
    } catch (const Error &error) {
      throw Error(error.status(), "right-hand side ", column + matrix_->pattern().first_index, ": ",
                  error.what());
    }
  }
}

System::Answer System::solve_column(const Array &b, const Array &guess) {
  const std::vector<SolverSpec> &chain = configuration_.chain();
  const tenon_scalar scalar = working_type(b);
  std::string failures;
  Answer answer{.outcome = {}, .stage = {0, scalar}, .vector_type = b.type};
  for (bool settled = false; !settled && answer.attempts < std::ssize(chain); ++answer.attempts) {
    const StageKey key{answer.attempts, scalar};
    Outcome outcome = attempt(key, b, guess, failures);
    settled = outcome.status == TENON_OK || outcome.status == TENON_ACCURACY_LIMIT;
    // If none settles it, the first that ran at all gives the answer.
    if (answer.attempts == 0 || settled || (answer.outcome.status < 0 && outcome.status > 0)) {
      answer.outcome = std::move(outcome);
      answer.stage = key;
    }
  }
  if (answer.outcome.status < 0) throw Error(answer.outcome.status, failures);
  answer.outcome.message = std::move(failures);
  return answer;
}

/// The status is negative if the solver could not run at all. Whatever went wrong is added to `failures`.
Outcome System::attempt(StageKey key, const Array &b, const Array &guess, std::string &failures) {
  const std::vector<SolverSpec> &chain = configuration_.chain();
  const std::size_t position = key.first;
  const SolverSpec &spec = chain[position];
  const auto note = [&](const std::string &message) {
    failures += position == 0 ? message : text("; then the fallback ", spec.name, ": ", message);
    if (position + 1 < chain.size()) log(TENON_LOG_WARNING, spec.name, ": ", message);
  };
  try {
    if (!spec.direct) make_room_for(stage(key));
    Outcome outcome = stage(key).solve(spec, b, guess);
    if (!outcome.message.empty()) note(outcome.message);
    return outcome;
  } catch (const Error &error) {
    const bool another_may_do =
        error.status() != TENON_INVALID_ARGUMENT && error.status() != TENON_INTERNAL_ERROR;
    if (!another_may_do) throw;
    note(error.what());
    return Outcome{error.status()};
  }
}

/// Dumps and logs, while the caller's guess is still there.
void System::announce(Answer &answer, const Array &b, const Array &guess) {
  Outcome &outcome = answer.outcome;
  const SolverSpec &head = configuration_.chain()[0];
  const bool solved = outcome.status == TENON_OK;
  if (!solved && answer.columns > 1) {
    outcome.message =
        text("right-hand side ", answer.column + matrix_->pattern().first_index, ": ", outcome.message);
  }
  if (!head.dump.folder.empty() && (head.dump.always || !solved) && dumps_ < head.dump.limit) {
    ++dumps_;
    const std::string result =
        dump({head.dump.folder, head.name, devices_[TENON_DEVICE_CPU], matrix_->original(), b, guess,
              null_space_.get(), coordinates_.get(), configuration_.as_yaml(),
              to_json(report_of(&answer), stages_.at(answer.stage)->history())});
    outcome.message += text(outcome.message.empty() ? "" : "; ", result);
  }
  log(outcome.message.empty() ? TENON_LOG_INFO : TENON_LOG_WARNING,
      configuration_.chain()[answer.stage.first].name, ": ", status_name(outcome.status), " after ",
      outcome.iterations, " iterations, residual ", outcome.last.residual.in(outcome.norm),
      outcome.message.empty() ? "" : "; ", outcome.message);
}

}  // namespace tenon::core
