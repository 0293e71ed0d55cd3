// This file tries the solvers of a chain in turn on each right-hand side.
#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

#include "core/solve/chain.hpp"
#include "core/support/messages.hpp"

namespace tenon::core {
namespace {

bool settles(int status) { return status == TENON_OK || status == TENON_ACCURACY_LIMIT; }

/// If a direct least-squares method finds the system singular, no x exists for another method to find.
bool is_conclusive(const SolverSpec &spec, int status) {
  return spec.direct && (spec.method_flags & TENON_LEAST_SQUARES) != 0 && status == TENON_SINGULAR;
}

/// Returns whether a failure should be reported in place of an earlier one. A solver that ran is preferred to
/// one that could not. Otherwise the caller's order stands, but among an adviser's proposals a smaller
/// residual or a conclusive failure wins.
bool says_more(const SolverSpec &spec, const Outcome &outcome, const Outcome &earlier) {
  if (outcome.status < 0 || earlier.status < 0) return outcome.status > 0;
  return spec.is_proposed() &&
         (outcome.last.error < earlier.last.error || is_conclusive(spec, outcome.status));
}

}  // namespace

int Chain::solve(Count count, const Array &b, const Array &x, bool may_guess, tenon_operation operation) {
  if (count == 0) return TENON_OK;
  operation_ = operation;
  for (const Phase phase : {Phase::analysis, Phase::setup, Phase::solve, Phase::verify})
    problem_.ledger.times[phase] = 0;
  const tenon_scalar scalar = problem_.working_type(b);
  consult(scalar);
  const SolverSpec &leader = solvers()[0];
  const Array guessed = may_guess ? guess_in(x, b, leader) : Array{};
  const Guess guesses{guessed, guessed.data != nullptr && !leader.direct};
  Block block = begin_block(0, count, b, guesses);
  if (count > 1) check_columns(block.end, count, b, guesses.is_start ? guesses : Guess{});

  Answer reported;
  Count total_iterations = 0, begun = 0;
  for (Count column = 0; column < count; ++column) {
    if (column > 0 && column == block.end) block = begin_block(column, count, b, guesses);
    const bool is_begun = column < block.end && block.position == first_position();
    const Column given{b.vector(column), guesses.vector(column), is_begun ? column - block.begin : -1,
                       count == 1};
    begun += is_begun ? 1 : 0;
    Answer answer = solve_column(given);
    answer.column = column;
    answer.columns = count;
    announce(answer, given);
    Stage &answered = working_stage(answer.stage);
    // Reserving now ensures that no allocation can fail once x is written.
    history_.reserve(answered.history().capacity());
    answers_attempts_.reserve(attempts_.size());
    if (ranks()) ranks()->agree();
    answered.deliver(x.vector(column));
    total_iterations += answer.outcome.iterations;
    if (reported.outcome.status != TENON_OK || (answer.outcome.status == TENON_OK && column + 1 < count))
      continue;
    history_ = answered.history();
    answers_attempts_.assign(std::move_iterator(attempts_.begin()), std::move_iterator(attempts_.end()));
    reported = std::move(answer);
  }
  products_.drop_needless_staging();
  problem_.devices.synchronise();
  Answer &answer = answer_.emplace(std::move(reported));
  answer.total_iterations = total_iterations;
  answer.together = begun;
  solves_ += count;
  return answer.outcome.status;
}

/// Lets the first solver begin as many of the right-hand sides from `begin` on as it takes together.
Chain::Block Chain::begin_block(Count begin, Count count, const Array &b, const Guess &guesses) {
  const std::size_t position = first_position();
  const SolverSpec &spec = solvers()[position];
  if (count - begin < 2 || spec.advises || ranks()) return {position, begin, begin};
  Stage *first = nullptr;
  Count begun = 0;
  const int status = kit::status_of(
      [&] {
        first = &working_stage({position, problem_.working_type(b)});
        if (!spec.direct) products_.make_room(first->products());
        begun = first->begin_together(spec, b.vector(begin), guesses.vector(begin), count - begin);
      },
      set_plugin_failure);
  // The single solves will meet any other failure again, and they can use the fallbacks.
  if (status == TENON_OUT_OF_MEMORY && first != nullptr) first->give_way();
  return {position, begin, begin + begun};
}

/// Checks the right-hand sides and guesses that have not been begun, so that a refusal comes before any x is
/// written.
void Chain::check_columns(Count begin, Count end, const Array &b, const Guess &guesses) {
  for (Count column = begin; column < end; ++column) {
    Stage &first = working_stage({0, problem_.working_type(b)});
    try {
      together(ranks(), [&] { first.check_vectors(solvers()[0], b.vector(column), guesses.vector(column)); });
    } catch (const Error &error) {
      throw Error(error.status(), "right-hand side ", column + problem_.matrix->pattern().first_index, ": ",
                  error.what());
    }
  }
}

Chain::Answer Chain::solve_column(const Column &column) {
  const std::size_t first = first_position();
  if (remembered_.solves_left > 0) --remembered_.solves_left;
  attempts_.clear();
  Answer answer{
      .outcome = {}, .stage = {first, problem_.working_type(column.b)}, .vector_type = column.b.type};
  bool settled = try_solver(first, column, answer);
  for (std::size_t position = 0; !settled && position < solvers().size(); ++position) {
    if (position != first)
      settled = try_solver(position, {column.b, column.guess, -1, column.is_alone}, answer);
  }

  std::string &message = answer.outcome.message = account_of_attempts();
  if (answer.outcome.status < 0) throw Error(answer.outcome.status, message);
  if (settled) {
    if (attempts_.size() > 1) remember(answer.stage.first);
  } else if (const std::string cause = likely_cause(answer, column.b); !cause.empty()) {
    message = text(cause, ". ", message);
  }
  return answer;
}

void Chain::remember(std::size_t position) {
  for (std::size_t before = 0; before < position; ++before) {
    if (solvers()[before].advises) return;  // Its proposals would shift the position.
  }
  remembered_ = {position, position == 0 ? 0 : head().remember};
}

/// Tries the solver at this position, and returns whether that has settled the solve.
bool Chain::try_solver(std::size_t position, const Column &column, Answer &answer) {
  const StageKey key{position, answer.stage.second};
  const auto is_last_word = [&](const Attempt &made) {
    return solvers()[made.position].is_proposed() && is_conclusive(solvers()[made.position], made.status);
  };
  if (solvers()[position].is_proposed() && std::ranges::any_of(attempts_, is_last_word)) return false;

  const auto start = std::chrono::steady_clock::now();
  Outcome outcome = attempt(key, column);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  const SolverSpec &spec = solvers()[position];
  const bool settled = settles(outcome.status);
  tell_adviser(key, outcome);
  if (!settled && solvers().size() > 1) log(TENON_LOG_WARNING, spec.name, ": ", outcome.message);
  attempts_.push_back(
      {position, outcome.status, outcome.iterations, time.count(), std::move(outcome.message)});
  if (attempts_.size() == 1 || settled || says_more(spec, outcome, answer.outcome)) {
    answer.outcome = std::move(outcome);
    answer.stage = key;
  }
  return settled;
}

/// Returns null unless earlier solutions are to improve this solve's guess. Without the guard, a solve is to
/// repeat an old solver's iterations, so it gets them only on request.
PastSolutions *Chain::past_for(Stage &stage, const SolverSpec &spec, const Column &column) {
  const tenon_matrix &a = stage.matrix().view();
  const std::optional<Count> asked = head().past_solutions;
  if (asked == 0 || (!asked && !spec.stop.guard) || spec.direct || spec.stop.iterations || a.rows != a.cols ||
      !column.is_alone || ranks() || operation_ != TENON_NO_TRANSPOSE)
    return nullptr;
  past_.serve(stage.matrix(), asked);
  return &past_;
}

/// Runs one solver. The status of the outcome is negative if the solver could not run at all.
Outcome Chain::attempt(StageKey key, const Column &column) {
  Outcome outcome;
  Count begun = column.begun;  // A second try starts afresh.
  const auto solve = [&] {
    if (solvers()[key.first].advises) take_advice(key);
    const SolverSpec &spec = solvers()[key.first];
    if (!spec.direct && !ranks()) products_.make_room(stage(key).products());
    Stage &own = working_stage(key);
    outcome =
        own.solve(spec, column.b, column.guess, {past_for(own, spec, column), std::exchange(begun, -1)});
  };
  for (;;) {
    const int status = kit::status_of([&] { together(ranks(), solve); }, set_plugin_failure);
    if (status == TENON_OK) return outcome;
    if (status == TENON_INVALID_ARGUMENT || status == TENON_INTERNAL_ERROR)
      throw Error(status, plugin_failure());
    outcome = {status, plugin_failure()};
    const auto gives_way = [](auto &entry) { return entry.second.give_way(); };
    if (status == TENON_OUT_OF_MEMORY && (past_.give_way() || std::ranges::any_of(stages_, gives_way)))
      continue;
    if (status != TENON_OUT_OF_MEMORY || solvers().size() == 1) return outcome;
    // Memory has run out. The other stages free theirs, and this one tries again. If they had nothing to
    // free, this stage frees its own memory for the next solver.
    if (release_stages([&](StageKey other) { return other != key; })) continue;
    release_stages([&](StageKey other) { return other == key; });
    return outcome;
  }
}

}  // namespace tenon::core
