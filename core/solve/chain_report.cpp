// This file writes a chain's message, log, dump and report. docs/reference/report.md explains each key.
#include <omp.h>

#include <algorithm>
#include <iterator>
#include <new>

#include "core/explain/diagnosis.hpp"
#include "core/explain/dump.hpp"
#include "core/explain/json.hpp"
#include "core/solve/chain.hpp"
#include "core/support/messages.hpp"
#include "core/support/names.hpp"

namespace tenon::core {
namespace {

void add_solver(Report &report, const std::string &prefix, const SolverSpec &spec,
                const Placement &placement) {
  const ComponentSpec *const preconditioner = spec.method.find_nested("preconditioner");
  report.set(prefix + "solver", spec.name);
  report.set(prefix + "device", device_name(placement.device));
  report.set(prefix + "method", spec.method.type);
  report.set(prefix + "preconditioner", preconditioner ? preconditioner->type : "none");
}

void add_choices(Report &report, const SolverSpec &spec, const Placement &placement) {
  add_solver(report, "", spec, placement);
  report.set("method_reason", spec.is_proposed() ? spec.reason
                              : spec.advises     ? "nothing has been solved yet"
                                                 : "it was asked for");
  report.set("device_reason", placement.reason);
  report.set("device_name", "");
  report.set("preconditioner_age", Count{0});
  report.set("product", spec.product.type);
  report.set("repeatable", Count{1});
}

void add_outcome(Report &report, const Outcome &outcome, bool has_solved, Count base) {
  const Norms &residual = outcome.last.residual;
  report.set("status", has_solved ? status_name(outcome.status) : "none");
  report.set("message", outcome.message);
  report.set("iterations", outcome.iterations);
  report.set("refinements", outcome.refinements);
  report.set("past_solutions", outcome.head_start.solutions);
  report.set("past_reduction", outcome.head_start.reduction);
  report.set("norm", outcome.norm == TENON_NORM_MAX ? "max" : text(int{outcome.norm}));
  report.set("rhs_norm", outcome.b.in(outcome.norm));
  report.set("initial_residual", outcome.first_residual.in(outcome.norm));
  report.set("residual", residual.in(outcome.norm));
  report.set("relative_residual", outcome.b.two > 0 ? residual.two / outcome.b.two : residual.two);
  report.set("relative_normal_residual", outcome.last.relative_normal);
  const RowScaled &scaled = outcome.last.scaled;
  report.set("scaled_residual", scaled.b > 0 ? scaled.residual / scaled.b : residual.two > 0 ? 1.0 : 0.0);
  report.set("worst_row", residual.largest_at + base);
  report.set("worst_residual", residual.max);
  report.set("estimated_error", outcome.error);
  report.set("last_change", outcome.last_change);
  report.set("rhs_inconsistency", outcome.inconsistency);
}

// The method, the preconditioner and the products each count their own analyses and set-ups. The report gives
// the largest of those counts.
void add_ledger(Report &report, const Ledger &ledger) {
  Ledger::Counts most = ledger.method;
  const auto include = [&](const Ledger::Counts &other) {
    most = {std::max(most.analyses, other.analyses), std::max(most.setups, other.setups)};
  };
  include(ledger.preconditioner);
  std::ranges::for_each(ledger.products, include);
  report.set("stale_retries", ledger.stale_retries);
  report.set("rebuilds", ledger.rebuilds);
  report.set("analyses", most.analyses);
  report.set("setups", most.setups);
  for (std::size_t i = 0; i < phase_names.size(); ++i) {
    report.set(text(phase_names[i], "_ms"), ledger.times[static_cast<Phase>(i)]);
  }
}

void add_ranks(Report &report, const Problem &problem) {
  const Pattern none, &a = problem.matrix ? problem.matrix->pattern() : none;
  report.set("ranks", Count{problem.ranks ? problem.ranks->size() : 1});
  report.set("rank", Count{problem.ranks ? problem.ranks->rank() : 0});
  report.set("ghosts", Count{a.cols - a.unknowns()});
  report.set("global_rows", a.distribution ? a.distribution->view().global_rows : Count{a.rows});
  report.set("global_nnz", a.distribution ? problem.global_entries : Count{a.entries()});
}

}  // namespace

Report Chain::report() const {
  return answer_ ? report_of(&*answer_, answers_attempts_) : report_of(nullptr, {});
}

void Chain::add_attempts(Report &report, std::span<const Attempt> attempts, tenon_scalar scalar) const {
  report.set("attempts", std::ssize(attempts));
  for (const Attempt &made : attempts) {
    const std::string prefix = text("attempt.", &made - attempts.data() + 1, ".");
    const SolverSpec &spec = solvers()[made.position];
    add_solver(report, prefix, spec, place(spec, scalar, problem_.size_hint));
    report.set(prefix + "status", status_name(made.status));
    report.set(prefix + "message", made.message);
    report.set(prefix + "iterations", made.iterations);
    report.set(prefix + "ms", made.milliseconds);
  }
}

/// Before the first solve, the report describes what the other calls have used.
Chain::StageKey Chain::first_in_use(tenon_scalar otherwise) const {
  if (stages_.contains(prepared_)) return prepared_;
  if (!stages_.empty()) return stages_.begin()->first;
  return {0, products_.of_caller().empty() ? otherwise : products_.of_caller().begin()->first};
}

void Chain::add_components(Report &report, StageKey key) const {
  const auto stage = stages_.find(key);
  const auto of_caller = products_.of_caller().find(key.second);
  const Products *products = nullptr;
  if (stage != stages_.end()) {
    products = &stage->second.products();
  } else if (of_caller != products_.of_caller().end()) {
    products = of_caller->second;
  }
  if (products == nullptr) return;

  unsigned flags = inherited_flags;
  if (key.first == 0) {  // The report of a fallback covers only the products that it uses itself.
    products->add_to(report);
    flags &= products->flags();
  }
  if (stage != stages_.end()) {
    const Solver &solver = stage->second.made_for(operation_).solver();
    solver.add_to(report);
    flags &= solver.flags();
  }
  report.set("repeatable", Count{(flags & TENON_REPEATABLE) != 0});
  report.set("device_name", products->matrix().device().runtime().name());
}

Report Chain::report_of(const Answer *given, std::span<const Attempt> attempts) const {
  const bool has_values = problem_.matrix && problem_.matrix->has_values();
  const tenon_scalar matrix_type = has_values ? problem_.matrix->original().scalar() : TENON_SCALAR_DOUBLE;
  const Answer none{.outcome = {}, .stage = first_in_use(matrix_type), .columns = 0};
  const Answer &answer = given ? *given : none;
  const Count base = problem_.matrix ? problem_.matrix->pattern().first_index : 0;

  Report report;
  const SolverSpec &spec = answer.stage.first == for_precondition ? head() : solvers()[answer.stage.first];
  add_choices(report, spec, place(spec, answer.stage.second, problem_.size_hint));
  add_components(report, answer.stage);

  for (const auto &[key, size] : problem_.sizes()) report.set(key, size);
  add_ranks(report, problem_);
  report.set("threads", Count{omp_get_max_threads()});
  report.set("gpu",
             Count{problem_.matrix ? problem_.matrix->home().runtime().ordinal() : Runtime::host_memory});
  report.set("index_base", base);
  report.set("matrix_type", has_values ? scalar_name(matrix_type) : "none");
  report.set("vector_type", given ? scalar_name(answer.vector_type) : "none");
  add_outcome(report, answer.outcome, given != nullptr, base);
  report.set("right_hand_sides", answer.columns);
  report.set("right_hand_side_index", answer.column + base);
  report.set("total_iterations", answer.total_iterations);
  report.set("solved_together", answer.together);
  report.set("solves", solves_);
  add_attempts(report, attempts, answer.stage.second);
  add_ledger(report, problem_.ledger);

  const Problem::BatchCounts &batch = problem_.batch;
  report.set("batch_size", batch.size);
  report.set("batch_failures", batch.failures);
  report.set("batch_in_turn", batch.in_turn);
  report.set("batch_analyses", batch.analyses);

  const MemoryAccount &memory = problem_.devices.memory();
  report.set("memory_bytes", memory.bytes());
  report.set("peak_memory_bytes", memory.peak_bytes());
  report.set("allocations", memory.allocations());
  return report;
}

std::string Chain::account_of_attempts() const {
  std::string account;
  for (const Attempt &made : attempts_) {
    if (made.message.empty()) continue;
    if (&made != attempts_.data())
      account += text("; then the fallback ", solvers()[made.position].name, ": ");
    account += made.message;
  }
  return account;
}

std::string Chain::likely_cause(const Answer &answer, const Array &b) {
  // Many codes stop at the iteration cap in every time step, and should not pay for a diagnosis each time.
  const bool is_capped = answer.outcome.status == TENON_NOT_CONVERGED;
  if (ranks() || (is_capped && stops_at_cap_)) return "";
  const SolverSpec &spec = solvers()[answer.stage.first];
  try {
    std::string cause =
        diagnose({working_stage(answer.stage).matrix(), problem_.devices[TENON_DEVICE_CPU], b, spec,
                  problem_.additions.null_space != nullptr || spec.constant_null_space});
    stops_at_cap_ = is_capped && cause.empty();
    return cause;
  } catch (const std::bad_alloc &) {
    return "";
  } catch (const Error &error) {
    if (error.status() != TENON_OUT_OF_MEMORY) throw;
    return "";
  }
}

/// Writes a dump, and returns a note on it for the message. A dump that fails does not fail the solve.
std::string Chain::write_dump(const Answer &answer, const Column &column) {
  const SolverSpec &head = configuration_.head();
  const bool guess_was_dropped =
      (head.start == Start::plausible || !column.guess.is_start) && !answer.outcome.has_guess;
  std::string result;
  const auto write = [&] {
    Configuration as_written = configuration_;
    as_written.forget_advice();
    const Stage &answered = working_stage(answer.stage);
    const Matrix &solved = operation_ == TENON_NO_TRANSPOSE ? problem_.matrix->original() : answered.matrix();
    result = dump({head.dump.folder, head.name, problem_.devices[TENON_DEVICE_CPU], solved, column.b,
                   guess_was_dropped ? Array{} : column.guess.x, problem_.additions,
                   configuration_.as_yaml(attempts_[0].position), as_written.as_yaml(0),
                   to_json(report_of(&answer, attempts_), answered.history())});
  };
  if (kit::status_of(write, set_plugin_failure) == TENON_OK) return result;
  return text("the dump could not be written: ", plugin_failure());
}

/// Writes the dump and the log entry. It must run before x overwrites the caller's guess, which the dump
/// includes.
void Chain::announce(Answer &answer, const Column &column) {
  Outcome &outcome = answer.outcome;
  const SolverSpec &head = configuration_.head();
  const bool solved = outcome.status == TENON_OK;
  if (!solved && answer.columns > 1) {
    outcome.message = text("right-hand side ", answer.column + problem_.matrix->pattern().first_index, ": ",
                           outcome.message);
  }
  if (!head.dump.folder.empty() && (head.dump.always || !solved) && dumps_ < head.dump.limit) {
    ++dumps_;
    outcome.message += text(outcome.message.empty() ? "" : "; ", write_dump(answer, column));
  }
  log(outcome.message.empty() ? TENON_LOG_INFO : TENON_LOG_WARNING, solvers()[answer.stage.first].name, ": ",
      status_name(outcome.status), " after ", outcome.iterations, " iterations, residual ",
      outcome.last.residual.in(outcome.norm), outcome.message.empty() ? "" : "; ", outcome.message);
}

}  // namespace tenon::core
