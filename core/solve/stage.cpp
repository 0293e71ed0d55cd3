#include "core/solve/stage.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/device/gpu.hpp"
#include "core/support/messages.hpp"

namespace tenon::core {
namespace {

ReuseState::Ending ending_of(const Outcome &outcome) {
  switch (outcome.status) {
    case TENON_OK:  // A rule without a test on the residual may pass an x that is worse than the guess.
      return outcome.last.residual.two > outcome.first_residual.two ? ReuseState::Ending::worsened
                                                                    : ReuseState::Ending::solved;
    case TENON_ACCURACY_LIMIT: return ReuseState::Ending::solved;
    case TENON_NOT_CONVERGED: return ReuseState::Ending::capped;
    default: return ReuseState::Ending::failed;
  }
}

}  // namespace

/// Holds the same solver for Aᵀ or Aᴴ.
struct Stage::Transposed {
  Additions additions;
  Products products;
  Stage stage;

  Transposed(Matrix &matrix, const SolverSpec &spec, const Additions &of_original, Ledger &ledger)
      : additions{.coordinates = of_original.coordinates, .fields = of_original.fields},
        products(matrix, spec.product, additions, ledger),
        stage(products, spec) {}
};

Stage::Stage(Products &products, const SolverSpec &spec)
    : products_(products),
      constant_null_space_(spec.constant_null_space),
      own_solver_(products, spec.preconditioner) {}

Stage::~Stage() = default;

bool Stage::release() noexcept {
  for_range_.reset();
  joint_.reset();
  bool had_any = own_solver_.release();
  for (const auto &twin : transposed_) had_any |= twin && twin->stage.release();
  return had_any;
}

Stage &Stage::operated(tenon_operation operation, const SolverSpec &spec) {
  operation = products_.distinct(operation);
  if (operation == TENON_NO_TRANSPOSE) return *this;
  if (is_singular() || products_.additions().factors) {
    throw Error(TENON_UNSUPPORTED, "a solve with the transpose cannot use ",
                is_singular() ? "a declared null space" : "the caller's factors");
  }
  Matrix &transpose = matrix().operated(operation);
  std::unique_ptr<Transposed> &twin = transposed_[operation];
  if (twin) return twin->stage;
  twin = std::make_unique<Transposed>(transpose, spec, products_.additions(), products_.ledger());
  if ((spec.method_flags & TENON_TRANSPOSES) != 0) {
    twin->stage.solver_ = solver_;
    twin->stage.borrowed_for_ = operation;
  }
  return twin->stage;
}

const Stage &Stage::made_for(tenon_operation operation) const {
  const std::unique_ptr<Transposed> &twin = transposed_[products_.distinct(operation)];
  return twin ? twin->stage : *this;
}

/// The components of a singular system work on a changed matrix, which only the values can give.
void Stage::analyse(const SolverSpec &spec, bool has_values) {
  if (!matrix().has_unknowns() || (is_singular() && !has_values)) return;
  prepare(spec);
  solver().method(spec.method);
  if (has_values) solver().analyse_values();
}

void Stage::set_up(const SolverSpec &spec) {
  if (!matrix().has_unknowns()) return;
  prepare_to_solve(spec);
  Instance &method = ready_method(spec);
  const PhaseScope phase(times(), Phase::setup);
  method.probe();
}

Instance &Stage::ready_method(const SolverSpec &spec) {
  Instance &method = solver().method(spec.method);
  solver().set_up(spec.reuse);
  if (method.transpose(borrowed_for_)) return method;
  solver_ = &own_solver_;
  borrowed_for_ = TENON_NO_TRANSPOSE;
  solver().method(spec.method);
  solver().set_up(spec.reuse);
  return solver().method(spec.method);
}

void Stage::prepare(const SolverSpec &spec) {
  if (!vectors_) vectors_ = std::make_unique<SolveVectors>(matrix());
  if (!null_space_ && matrix().has_unknowns() && is_singular()) {
    const PhaseScope phase(times(), Phase::analysis);
    null_space_ = std::make_unique<NullSpace>(matrix(), products_.additions().null_space.get());
    solver().use_matrix(null_space_->nonsingular());
  }
  if (null_space_) {
    const PhaseScope phase(times(), Phase::setup);
    null_space_->update(vectors_->r.data(), vectors_->step.data(),
                        (spec.preconditioner_flags & TENON_TAKES_SINGULAR) != 0);
  }
}

/// Finds the null vectors of Aᴴ, which project_rhs needs, by applying this stage's kind of solver to Aᴴ.
void Stage::find_range(const SolverSpec &spec) {
  if (matrix().ranks()) {
    throw Error(
        TENON_UNSUPPORTED,
        "over MPI ranks, project_rhs needs the null space to be that of the transpose too; scale each row "
        "by the volume of its cell");
  }
  const PhaseScope phase(times(), Phase::setup);
  null_space_->find_range(vectors_->r.data(), [&](Matrix &adjoint, const Array &b, const Array &x) {
    SolverSpec plain = spec;
    plain.constant_null_space = plain.project_rhs = false;
    plain.stop = {
        .rtol = is_single(matrix().scalar()) ? 1e-5 : 1e-12, .guard = false, .max_iterations = 10000};
    if (!for_range_)
      for_range_ = std::make_unique<Transposed>(adjoint, plain, products_.additions(), range_ledger_);
    const Outcome outcome = for_range_->stage.solve(plain, b, {}, {});
    if (outcome.status != TENON_OK && outcome.status != TENON_ACCURACY_LIMIT) {
      throw Error(TENON_UNSUPPORTED,
                  "project_rhs needs the null space of the transpose, which this solver did not find: ",
                  outcome.message);
    }
    for_range_->stage.deliver(x);
  });
}

void Stage::prepare_to_solve(const SolverSpec &spec) {
  prepare(spec);
  if (null_space_ && spec.project_rhs && !null_space_->knows_range()) find_range(spec);
}

SingleRefinement Stage::refinement(const SolverSpec &spec, const Array &b, const Guess &guess) {
  prepare_to_solve(spec);
  return {matrix(), *vectors_, null_space_.get(), spec, b, guess, times()};
}

Count Stage::begin_together(const SolverSpec &spec, const Array &b, const Guess &guesses, Count count) {
  if (has_given_way_ || !matrix().has_unknowns()) return 0;
  prepare_to_solve(spec);
  count = JointSolve::width_for(matrix(), solver().method(spec.method), count);
  if (count < 2) return 0;
  if (!joint_ || joint_->width() < count) {
    joint_.reset();
    joint_ = std::make_unique<JointSolve>(matrix(), *vectors_, count);
  }
  joint_->clear();
  for (Count j = 0; j < count; ++j) {
    SingleRefinement &solving = joint_->add(null_space_.get(), spec, b.vector(j), guesses.vector(j), times());
    if (!solving.judge_guess()) continue;
    ready_method(spec);
    solving.limit_iterations(solver().patience(spec.reuse));
    joint_->pose(solving);
  }
  const PhaseScope phase(times(), Phase::solve);
  joint_->solve(solver().method(spec.method));
  return count;
}

/// The method and the preconditioner hold some of that memory, so they are made again.
bool Stage::give_way() noexcept {
  if (!joint_)
    return std::ranges::any_of(transposed_, [](const auto &twin) { return twin && twin->stage.give_way(); });
  release();
  return has_given_way_ = true;
}

Outcome Stage::solve(const SolverSpec &spec, const Array &b, const Guess &guess, Help help) {
  Outcome outcome = attempt(spec, b, guess, help);
  if (outcome.is_untouched) return outcome;
  if (outcome.head_start.solutions > 0 && ending_of(outcome) == ReuseState::Ending::failed) {
    log(TENON_LOG_INFO, spec.name, ": starting again without the past solutions");
    help.past->rest();
    outcome = attempt(spec, b, guess, help = {});
  }
  const bool is_interrupted =
      outcome.status == TENON_NOT_CONVERGED && outcome.iterations >= solver().patience(spec.reuse);
  if (is_interrupted || solver().merits_retry(ending_of(outcome))) {
    log(TENON_LOG_INFO, spec.name, ": renewing a stale preconditioner, after ", outcome.iterations,
        " iterations");
    ++products_.ledger().stale_retries;
    solver().rebuild();
    if (joint_) joint_->clear();  // The others that were begun have used the stale one too.
    outcome = attempt(spec, b, guess, {.past = help.past});
  }
  outcome.has_kept = solver().is_stale();
  solver().note_solve(ending_of(outcome), outcome.iterations);
  if (help.past) help.past->note_solve(outcome.head_start, outcome.iterations, outcome.own_reduction);
  return outcome;
}

/// Copies large vectors of the host's to the GPU while that takes in the new values, and then points b and
/// the guess to the copies. The set-up thus comes before the guess is judged, so this is done only if the
/// last guess has needed one.
void Stage::upload_during_set_up(const SolverSpec &spec, Array &b, Guess &guess) {
  Matrix &a = matrix();
  Runtime &runtime = a.device().runtime();
  const std::size_t bytes = bytes_of(a.scalar(), a.view().rows);
  if (!has_needed_method_ || !solver().awaits_set_up() || !runtime.overlaps_upload(bytes) || a.ranks() ||
      a.view().rows != a.view().cols)
    return;
  const auto is_plain = [&](const Array &v) {
    return v.data != nullptr && v.type == a.scalar() && location_of(v.data) == Runtime::host_memory;
  };
  if (!is_plain(b)) return;

  prepare_to_solve(spec);
  guess.is_uploaded = is_plain(guess.x);
  const std::array<Upload, 2> uploads{{{vectors_->b.data(), b.data}, {vectors_->x.data(), guess.x.data}}};
  const double setup_before = times()[Phase::setup];
  const PhaseScope phase(times(), Phase::verify);
  runtime.upload_during(std::span(uploads).first(guess.is_uploaded ? 2 : 1), bytes, [this, &spec] {
    if (spec.stop.guard) vectors_->guard();
    try {
      solver().set_up(spec.reuse);
    } catch (const Error &error) {
      if (error.status() < 0) throw;  // Any other failure is kept, and the solve meets it again.
    }
  });
  times()[Phase::verify] -= times()[Phase::setup] - setup_before;
  b = a.typed(vectors_->b.data());
}

Outcome Stage::attempt(const SolverSpec &spec, Array b, Guess guess, Help help) {
  if (joint_ && help.begun >= 0 && help.begun < joint_->size())
    return joint_->finish(help.begun, solver().method(spec.method), *vectors_);
  upload_during_set_up(spec, b, guess);
  SingleRefinement solving = refinement(spec, b, guess);
  const bool needs_method = has_needed_method_ = solving.judge_guess();
  // A system without unknowns ends here, so that no plugin has to handle one.
  if (!matrix().has_unknowns()) return std::move(solving).keep_start(TENON_OK, "");
  try {
    solver().method(spec.method);
    if (!needs_method) return std::move(solving).keep_start(TENON_OK, "");
    ready_method(spec);
  } catch (const Error &error) {
    if (error.status() < 0) throw;
    return std::move(solving).keep_start(error.status(), error.what());
  }
  solving.limit_iterations(solver().patience(spec.reuse));
  log(TENON_LOG_DEBUG, "solving with ", spec.method.type);
  return std::move(solving).run(solver().method(spec.method), help.past);
}

void Stage::deliver(const Array &x) {
  const PhaseScope phase(times(), Phase::verify);
  matrix().device().convert(x, matrix().typed(vectors_->x.data()), matrix().view().cols);
}

void Stage::precondition(const SolverSpec &spec, const Array &r, const Array &z) {
  if (!spec.preconditioner) throw Error(TENON_INVALID_CONFIG, spec.name, " has no 'preconditioner'");
  const Matrix &a = matrix();
  const Index n = a.view().cols;
  if (!a.has_unknowns()) return;
  prepare(spec);
  tenon_operands operands{};
  operands.size = sizeof operands;
  operands.in = vectors_->take_b(r, TENON_NORM_2, false, "r").data;
  operands.out = vectors_->step.data();
  Instance &preconditioner = solver().preconditioner();
  solver().set_up_preconditioner(spec.reuse);

  const PhaseScope phase(times(), Phase::solve);
  preconditioner.apply(operands);
  if (is_single(z.type) && !is_single(a.scalar())) a.arithmetic().round_to_single(operands.out, n);
  if (const FirstIndex bad = a.arithmetic().first_non_finite(operands.out, n); bad.found())
    throw Error(TENON_NOT_FINITE, "element ", bad.index + a.view().first_index, " of the result overflows");
  if (a.ranks()) a.ranks()->agree();
  a.device().convert(z, a.typed(operands.out), n);
}

}  // namespace tenon::core
