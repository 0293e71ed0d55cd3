// A Chain holds the chosen solver (the head) and its fallbacks, which a solve tries in turn. An adviser, such
// as `auto`, is replaced by the solvers that it proposes when a solve first reaches it. At the head
// of the chain it may go on to follow the run, and propose others.
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/config/configuration.hpp"
#include "core/solve/adviser.hpp"
#include "core/solve/product_cache.hpp"
#include "core/solve/stage.hpp"

namespace tenon::core {

/// Returns x as the initial guess, or a null array if x is b or the solve starts from zero. The head of the
/// chain decides for its fallbacks, so that all share one goal.
inline Array guess_in(const Array &x, const Array &b, const SolverSpec &head) {
  return x.data == b.data || head.start == Start::zero ? Array{} : x;
}

class Chain {
 public:
  Chain(Configuration configuration, Problem &problem, ProductCache &products)
      : configuration_(std::move(configuration)), problem_(problem), products_(products) {}

  // chain.cpp keeps the stages.

  const Configuration &configuration() const { return configuration_; }
  const SolverSpec &head() const { return configuration_.head(); }
  /// Adopts the configuration, and keeps the stages whose analyses are still valid for it.
  void reconfigure(Configuration next);
  bool adjust(std::string_view path, std::string_view value) { return configuration_.adjust(path, value); }
  /// Drops all stages, the advice and all earlier answers, as a new pattern requires.
  void reset() noexcept;
  void release_users_of_factors() noexcept;
  bool has_stages() const { return !stages_.empty(); }
  /// Returns whether the adviser finds that the run has become long enough for a GPU.
  bool wants_gpu() const { return adviser_ && adviser_->wants_gpu(); }
  bool uses(const Products &products) const;
  Stage &first_stage(tenon_scalar scalar) { return stage({0, scalar}); }
  bool has_analysed(tenon_scalar scalar) const;
  void precondition(const Array &r, const Array &z);

  // chain_prepare.cpp does the work of a solve that needs no b.
  void analyse();
  void set_up();

  // chain_solve.cpp solves.

  /// Returns a status of zero or more, which message() explains. The vectors must have been checked.
  int solve(Count count, const Array &b, const Array &x, bool may_guess = true,
            tenon_operation operation = TENON_NO_TRANSPOSE);

  // chain_report.cpp describes the last solve.

  const char *message() const { return answer_ ? answer_->outcome.message.c_str() : ""; }
  std::span<const double> history() const { return answer_ ? history_ : std::span<const double>(); }
  Report report() const;

 private:
  /// A stage is identified by its position in the chain and by the type in which it works.
  using StageKey = std::pair<std::size_t, tenon_scalar>;
  /// A stage at this position applies the head's preconditioner for tenon_precondition, if the first solver
  /// that an adviser proposes cannot share it.
  static constexpr std::size_t for_precondition = std::numeric_limits<std::size_t>::max();

  struct Answer {
    Outcome outcome;
    StageKey stage;
    int vector_type = 0;
    Count column = 0, columns = 1, total_iterations = 0, together = 0;
  };

  struct Attempt {
    std::size_t position;
    int status;
    Count iterations;
    double milliseconds;
    std::string message;
  };

  /// Holds one right-hand side while the solvers are tried on it.
  struct Column {
    Array b;
    Guess guess;
    Count begun;    // It is as in Help, for the solver at first_position().
    bool is_alone;  // The call has no other right-hand side.
  };

  /// The stage at `position` has begun the right-hand sides in [begin, end).
  struct Block {
    std::size_t position = 0;
    Count begin = 0, end = 0;
  };

  /// A fallback that has succeeded is tried first in the next `solves_left` solves.
  struct Remembered {
    std::size_t position = 0;
    Count solves_left = 0;
  };

  const std::vector<SolverSpec> &solvers() const { return configuration_.chain(); }
  Ranks *ranks() const { return problem_.ranks.get(); }

  Stage &stage(StageKey key);
  /// Returns that stage, or its twin if the solve is with a transpose.
  Stage &working_stage(StageKey key) { return stage(key).operated(operation_, solvers()[key.first]); }
  StageKey begin_preparing();
  bool release_stages(const std::function<bool(StageKey)> &should_free);

  // chain_advice.cpp deals with the advisers.
  void consult(tenon_scalar scalar);
  void take_advice(StageKey key);
  void follow_run();
  void tell_adviser(StageKey key, const Outcome &outcome);

  void check_columns(Count begin, Count end, const Array &b, const Guess &guesses);
  std::size_t first_position() const { return remembered_.solves_left > 0 ? remembered_.position : 0; }
  Block begin_block(Count begin, Count count, const Array &b, const Guess &guesses);
  Answer solve_column(const Column &column);
  bool try_solver(std::size_t position, const Column &column, Answer &answer);
  Outcome attempt(StageKey key, const Column &column);
  PastSolutions *past_for(Stage &stage, const SolverSpec &spec, const Column &column);
  void remember(std::size_t position);

  std::string account_of_attempts() const;
  std::string likely_cause(const Answer &answer, const Array &b);
  void announce(Answer &answer, const Column &column);
  std::string write_dump(const Answer &answer, const Column &column);
  Report report_of(const Answer *answer, std::span<const Attempt> attempts) const;
  StageKey first_in_use(tenon_scalar otherwise) const;
  void add_components(Report &report, StageKey key) const;
  void add_attempts(Report &report, std::span<const Attempt> attempts, tenon_scalar scalar) const;

  Configuration configuration_;
  Problem &problem_;
  ProductCache &products_;
  std::map<StageKey, Stage> stages_;
  std::unique_ptr<Adviser> adviser_;  // It is set while the head follows the run.
  PastSolutions past_;
  std::optional<Answer> answer_;  // The answer of the last solve is kept as long as the stage that gave it.
  tenon_operation operation_ = TENON_NO_TRANSPOSE;  // The present or last solve is with this.
  StageKey prepared_{};  // Until a solve has an answer, the report describes this stage.
  std::vector<double> history_;
  std::vector<Attempt> attempts_,
      answers_attempts_;  // The first list is for the present right-hand side, and the second for answer_.
  Remembered remembered_;
  bool stops_at_cap_ = false;  // A solve has reached the iteration cap, and the diagnosis found no cause.
  Count solves_ = 0, dumps_ = 0;
};

}  // namespace tenon::core
