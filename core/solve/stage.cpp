#include "core/solve/stage.hpp"

#include <utility>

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

/// Holds the same solver for Aᴴ, which find_range() needs.
struct Stage::Adjoint {
  Additions additions;
  Ledger ledger;
  Products products;
  Stage stage;

  Adjoint(Matrix &matrix, const SolverSpec &spec, const Additions &of_original)
      : additions{.coordinates = of_original.coordinates, .fields = of_original.fields},
        products(matrix, spec.product, additions, ledger),
        stage(products, spec) {}
};

Stage::Stage(Products &products, const SolverSpec &spec)
    : products_(products),
      constant_null_space_(spec.constant_null_space),
      solver_(products, spec.preconditioner) {}

Stage::~Stage() = default;

bool Stage::release() noexcept {
  adjoint_.reset();
  return solver_.release();
}

void Stage::prepare(const SolverSpec &spec) {
  if (!vectors_) vectors_ = std::make_unique<SolveVectors>(matrix());
  if (!null_space_ && matrix().has_unknowns() && is_singular()) {
    const PhaseScope phase(times(), Phase::analysis);
    null_space_ = std::make_unique<NullSpace>(matrix(), products_.additions().null_space.get());
    solver_.use_matrix(null_space_->nonsingular());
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
    if (!adjoint_) adjoint_ = std::make_unique<Adjoint>(adjoint, plain, products_.additions());
    const Outcome outcome = adjoint_->stage.solve(plain, b, {}, {});
    if (outcome.status != TENON_OK && outcome.status != TENON_ACCURACY_LIMIT) {
      throw Error(TENON_UNSUPPORTED,
                  "project_rhs needs the null space of the transpose, which this solver did not find: ",
                  outcome.message);
    }
    adjoint_->stage.deliver(x);
  });
}

SingleRefinement Stage::refinement(const SolverSpec &spec, const Array &b, const Guess &guess) {
  prepare(spec);
  if (null_space_ && spec.project_rhs && !null_space_->knows_range()) find_range(spec);
  return {matrix(), *vectors_, null_space_.get(), spec, b, guess, times()};
}

Count Stage::find_first_steps(const SolverSpec &spec, const Array &b, Count count) {
  if (is_singular() || !matrix().has_unknowns() || matrix().ranks()) return 0;
  try {
    Instance &method = solver_.method(spec.method);
    if (!method.solves_many()) return 0;
    products_.set_up(method, products_.ledger().method);
    const PhaseScope phase(times(), Phase::solve);
    return first_steps_.find(matrix(), method, b, count);
  } catch (const Error &) {
    return 0;  // The single solves will meet the same failure, and they can use the fallbacks.
  }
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
      outcome.status == TENON_NOT_CONVERGED && outcome.iterations >= solver_.patience(spec.reuse);
  if (is_interrupted || solver_.merits_retry(ending_of(outcome))) {
    log(TENON_LOG_INFO, spec.name, ": renewing a stale preconditioner, after ", outcome.iterations,
        " iterations");
    ++products_.ledger().stale_retries;
    solver_.rebuild();
    outcome = attempt(spec, b, guess, {.past = help.past});
  }
  outcome.has_kept = solver_.is_stale();
  solver_.note_solve(ending_of(outcome), outcome.iterations);
  if (help.past) help.past->note_solve(outcome.head_start, outcome.iterations, outcome.own_reduction);
  return outcome;
}

Outcome Stage::attempt(const SolverSpec &spec, const Array &b, const Guess &guess, Help help) {
  SingleRefinement solving = refinement(spec, b, guess);
  const bool needs_method = solving.judge_guess();
  // A system without unknowns ends here, so that no plugin has to handle one.
  if (!matrix().has_unknowns()) return std::move(solving).keep_start(TENON_OK, "");
  try {
    solver_.method(spec.method);
    if (!needs_method) return std::move(solving).keep_start(TENON_OK, "");
    solver_.set_up(spec.reuse);
  } catch (const Error &error) {
    if (error.status() < 0) throw;
    return std::move(solving).keep_start(error.status(), error.what());
  }
  solving.limit_iterations(solver_.patience(spec.reuse));
  log(TENON_LOG_DEBUG, "solving with ", spec.method.type);
  return std::move(solving).run(solver_.method(spec.method), help);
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
  Instance &preconditioner = solver_.preconditioner();
  solver_.set_up_preconditioner(spec.reuse);

  const PhaseScope phase(times(), Phase::solve);
  preconditioner.apply(operands);
  if (is_single(z.type) && !is_single(a.scalar())) a.arithmetic().round_to_single(operands.out, n);
  if (const FirstIndex bad = a.arithmetic().first_non_finite(operands.out, n); bad.found())
    throw Error(TENON_NOT_FINITE, "element ", bad.index + a.view().first_index, " of the result overflows");
  if (a.ranks()) a.ranks()->agree();
  a.device().convert(z, a.typed(operands.out), n);
}

}  // namespace tenon::core
