#include "core/plugins/subsystem.hpp"

#include <cmath>
#include <limits>

#include "core/plugins/at_our_size.hpp"

namespace tenon::core {
namespace {

tenon_scalar scalar_for(const tenon_subsystem &given, const Matrix &parent) {
  if (given.scalar == 0) return parent.scalar();
  if (given.scalar < TENON_SCALAR_DOUBLE || given.scalar > TENON_SCALAR_COMPLEX_FLOAT)
    throw Error(TENON_INTERNAL_ERROR, "it gave a subsystem the unknown scalar type ", given.scalar);
  return static_cast<tenon_scalar>(given.scalar);
}

}  // namespace

template <class Work>
void Subsystem::naming_failures(Work work) const {
  try {
    work();
  } catch (const Error &error) {
    if (name_.empty()) throw;
    throw Error(error.status(), name_, ": ", error.what());
  }
}

Subsystem::Subsystem(const Products &parent, const tenon_subsystem &given, SubsystemSpec spec,
                     std::string parent_key, std::string name)
    : Part(parent.matrix().device(), nullptr),
      spec_(std::move(spec)),
      parent_key_(std::move(parent_key)),
      name_(std::move(name)),
      matrix_(parent.matrix().device(), at_our_size<tenon_matrix>(given.matrix),
              scalar_for(given, parent.matrix())),
      products_(matrix_, spec_.product.value_or(parent.spec()), additions_, ledger_),
      solver_(products_, spec_.preconditioner) {
  const tenon_matrix &a = matrix_.view();
  if (given.coordinates)
    additions_.coordinates =
        std::make_shared<Coordinates>(at_our_size<tenon_coordinates>(given.coordinates), a.cols);
  naming_failures([&] {
    main_ = spec_.method           ? &solver_.method(*spec_.method)
            : spec_.preconditioner ? &solver_.preconditioner()
                                   : &products_.analysed(TENON_NO_TRANSPOSE);
  });
  if (!spec_.method) return;
  b_ = matrix_.vector(a.rows);
  x_ = matrix_.vector(a.cols);
}

void Subsystem::setup() {
  matrix_.note_new_values();
  iterations_ = 0;
  naming_failures([&] {
    for (const tenon_operation operation : {TENON_NO_TRANSPOSE, TENON_TRANSPOSE, TENON_CONJUGATE_TRANSPOSE}) {
      if (products_.find(operation)) products_.ready(operation);
    }
    solver_.set_up(spec_.reuse);
  });
}

void Subsystem::apply(const tenon_operands &operands) {
  if (spec_.method && operands.stop_flag && matrix_.device().host().read(operands.stop_flag) != 0) return;
  naming_failures([&] { spec_.method ? solve(operands.in, operands.out) : main_->apply(operands); });
}

/// `norm` is that of the scaled right-hand side.
tenon_solve_task Subsystem::task_for(double norm) const {
  constexpr double unbounded = std::numeric_limits<double>::infinity();
  const double epsilon = epsilon_of(matrix_.scalar());
  const double rtol = spec_.rtol < 0 ? default_rtol(is_single(matrix_.scalar())) : spec_.rtol;
  tenon_solve_task task{};
  task.size = sizeof task;
  task.b = b_.data();
  task.x = x_.data();
  task.norm = TENON_NORM_2;
  task.tolerance = rtol > 0 ? std::max(rtol, epsilon) * norm : unbounded;
  task.normal_tolerance = rtol * norm;
  task.min_iterations = spec_.min_iterations;
  task.max_iterations = spec_.max_iterations;
  task.max_change = task.max_error = unbounded;
  task.change = task.error = -1;
  task.noise = epsilon * epsilon * norm;
  return task;
}

void Subsystem::solve(const void *b, void *x) {
  const tenon_matrix &a = matrix_.view();
  Arithmetic &arithmetic = matrix_.arithmetic();
  const double norm = arithmetic.measure(b, a.rows).two;
  if (!std::isfinite(norm)) throw Error(TENON_NOT_FINITE, "its right-hand side has NaN or Inf");
  if (norm == 0) return arithmetic.combine(x, nullptr, 0, {}, a.cols);

  const double scale = kit::normalising_scale(norm);
  arithmetic.combine(b_.data(), nullptr, scale, matrix_.typed(b), a.rows);
  arithmetic.combine(x_.data(), nullptr, 0, {}, a.cols);
  tenon_solve_task task = task_for(norm * scale);
  auto ending = ReuseState::Ending::solved;
  try {
    main_->solve(task);
  } catch (const Error &error) {
    // An x that falls short of the tolerance is still an approximation, and the outer method judges it.
    if (error.status() != TENON_NOT_CONVERGED && error.status() != TENON_STAGNATED) throw;
    ending = ReuseState::Ending::capped;
  }
  solver_.note_solve(ending, task.iterations);
  iterations_ += task.iterations;
  arithmetic.combine(x, nullptr, 1 / scale, matrix_.typed(x_.data()), a.cols);
}

/// A method needs the host between its kernels, so no graph can hold it.
unsigned Subsystem::flags() const {
  return main_->flags() & (products_.flags() | ~inherited_flags) &
         (spec_.method ? unsigned{TENON_REPEATABLE} : ~unsigned{TENON_MANY_VECTORS});
}

Count Subsystem::revision() const { return main_->revision() + products_.revision(); }

void Subsystem::add_to(Report &report) const {
  if (name_.empty()) return;
  Report own;
  solver_.add_to(own);
  own.set("rows", Count{matrix_.view().rows});
  own.set("setups", std::max(ledger_.method.setups, ledger_.preconditioner.setups));
  if (spec_.method) own.set("iterations", iterations_);
  const std::string key = text(parent_key_, ".", name_);
  report.set(key, main_->spec().type);
  for (const auto &[fact, value] : own.entries()) report.set(text(key, ".", fact), value);
}

}  // namespace tenon::core
