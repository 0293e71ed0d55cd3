#include "plugins/auto/controller.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kit/support/error.hpp"

namespace tenon::automatic {
namespace {

using kit::text;

constexpr double least_gain = 1.25;   // The estimates cannot tell solvers apart that are closer than this.
constexpr double least_price = 5e6;   // A run of a few milliseconds is not worth a change.
constexpr double price_of_gpu = 5e8;  // Starting one takes about half a second.

}  // namespace

Controller::Controller(Plan plan, double digits)
    : reason_(std::move(plan.reason)), digits_(digits), threads_(plan.threads) {
  for (Proposal &proposal : plan.solvers) candidates_.push_back({std::move(proposal)});
}

void Controller::observe(const tenon_attempt &attempt) {
  const auto tried = std::ranges::find(candidates_, std::string_view(attempt.solver), &Candidate::name);
  if (tried == candidates_.end()) {  // The host could not take the last advice.
    has_changed_ = true;
    return;
  }
  if (attempt.has_kept != 0) has_new_values_ = false;
  const double cost = tried->effort.of_solve(has_new_values_, static_cast<double>(attempt.iterations));
  tried->has_failed = attempt.status != TENON_OK && attempt.status != TENON_ACCURACY_LIMIT;
  if (tried->has_failed) {
    tried->wasted = cost;
    // A solver that has raised the residual was not even close.
    if (attempt.reduction > 1) tried->setbacks += 2;
    return;
  }
  const auto position = static_cast<std::size_t>(tried - candidates_.begin());
  const bool has_stood_in = position != first_;
  if (has_stood_in) move_to(position, text("it has succeeded where ", candidates_[first_].name, " has not"));
  if (tried->kind < Kind::old_factors && attempt.iterations > 0) learn_iterations(attempt);
  count_savings_on_gpu(cost);
  if (!has_stood_in) count_savings(cost, attempt.iterations);
  has_new_values_ = false;
}

/// If the problem has become easier or harder for one iterative solver, it has for the others too. Multigrid
/// feels that least. So it does not follow the others, and they follow it by the square.
void Controller::learn_iterations(const tenon_attempt &attempt) {
  Candidate &first = candidates_[first_];
  digits_ = std::clamp(-std::log10(attempt.reduction), 1.0, 10.0);
  const double seen = static_cast<double>(attempt.iterations) / digits_, expected = first.effort.per_digit;
  const double factor = (is_calibrated_ ? 0.7 * expected + 0.3 * seen : seen) / expected;
  const double for_others = first.kind == Kind::multigrid ? factor * factor : factor;
  const double own = expected * factor;
  for (Candidate &other : candidates_) {
    const bool follows = is_calibrated_ || !other.is_measured;
    if (follows && other.kind < Kind::multigrid) other.effort.per_digit *= for_others;
  }
  first.effort.per_digit = own;
  first.is_measured = is_calibrated_ = true;
}

double Controller::expected_iterations(const Candidate &candidate) const {
  return std::max(candidate.effort.per_digit * digits_, 1.0);
}

void Controller::count_savings_on_gpu(double cost) {
  constexpr double copies_and_waits = 1e6;
  double least = std::numeric_limits<double>::infinity();
  for (const Candidate &other : candidates_) {
    if (other.on_gpu && !other.has_failed)
      least = std::min(
          least, copies_and_waits + other.on_gpu->of_solve(has_new_values_, expected_iterations(other)));
  }
  savings_on_gpu_ = std::max(savings_on_gpu_ + cost / threads_ - least_gain * least, 0.0);
}

bool Controller::wants_gpu() const { return savings_on_gpu_ > price_of_gpu; }

void Controller::count_savings(double cost, kit::Count iterations) {
  std::size_t best = first_;
  double least = cost;
  for (std::size_t position = 0; position < candidates_.size(); ++position) {
    Candidate &other = candidates_[position];
    if (position == first_ || !other.is_candidate) continue;
    // Old factors are only a rival of fresh ones. They are expected to serve five sets of values.
    const bool lags = other.kind == Kind::old_factors;
    if (lags && candidates_[first_].kind != Kind::direct) continue;
    const double estimate = other.effort.of_solve(has_new_values_, expected_iterations(other)) -
                            (lags && has_new_values_ ? 0.8 * other.effort.setup : 0);
    other.savings = std::max(other.savings + cost - least_gain * estimate, 0.0);
    // A step down to an untried solver may fail, so its price covers that twice over.
    const bool is_venture = other.kind < candidates_[first_].kind && !other.is_measured;
    const double risk = is_venture ? 2 * other.cap * other.effort.iteration : 0;
    // After another failure the present solver would have to be analysed again.
    const double loss = other.wasted + (other.has_failed ? candidates_[first_].effort.analysis : 0);
    const double price =
        other.effort.analysis + (has_new_values_ ? 0 : other.effort.setup) + std::max(risk, loss);
    if (other.savings <= std::ldexp(least_price + price, other.setbacks) || estimate >= least) continue;
    best = position;
    least = estimate;
  }
  if (best == first_) return;
  const Candidate &left = candidates_[first_];
  move_to(best, text("it should take ", std::lround(100 * least / cost), "% of the work of ", left.name,
                     left.effort.iterates() ? text(", which last took ", iterations, " iterations") : ""));
}

void Controller::move_to(std::size_t position, std::string reason) {
  ++candidates_[first_].setbacks;
  for (Candidate &candidate : candidates_) candidate.savings = 0;
  first_ = position;
  reason_ = std::move(reason);
  is_calibrated_ = false;
  has_changed_ = true;
}

bool Controller::take_change() { return std::exchange(has_changed_, false); }

/// The others keep the plan's order, except that those go last which have failed, or are too weak to help.
std::string Controller::solvers() const {
  std::string hopeful = candidates_[first_].as_yaml(), others;
  for (const Candidate &candidate : candidates_) {
    if (&candidate == &candidates_[first_] || !candidate.is_fallback) continue;
    const bool is_weaker = candidate.kind == Kind::jacobi && &candidate < &candidates_[first_];
    (candidate.has_failed || is_weaker ? others : hopeful) += candidate.as_yaml();
  }
  return hopeful + others;
}

}  // namespace tenon::automatic
