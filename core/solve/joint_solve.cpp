#include "core/solve/joint_solve.hpp"

#include <algorithm>

namespace tenon::core {

Count JointSolve::width_for(const Matrix &matrix, const Instance &method, Count count) {
  constexpr Count most_for_factors = 32, most_scalars = 1 << 27;
  return std::min({count, method.solves_many() ? most_for_factors : method.most_together(),
                   most_scalars / (Count{matrix.view().rows} + matrix.view().cols)});
}

JointSolve::JointSolve(Matrix &matrix, SolveVectors &lead, Count width)
    : matrix_(matrix),
      residuals_(matrix.vector(width * matrix.view().rows)),
      steps_(matrix.vector(width * matrix.view().cols)),
      statuses_(width),
      messages_(width) {
  posed_.reserve(width);
  tasks_.reserve(width);
  for (Count j = 0; j < width; ++j) {
    columns_.emplace_back(
        matrix, SolveVectors::Loan{&lead, matrix.typed(residuals_.data()).from(j * matrix.view().rows).data,
                                   matrix.typed(steps_.data()).from(j * matrix.view().cols).data});
  }
}

void JointSolve::clear() {
  size_ = 0;
  posed_.clear();
  tasks_.clear();
}

SingleRefinement &JointSolve::add(NullSpace *null_space, const SolverSpec &spec, const Array &b,
                                  const Guess &guess, PhaseTimes &times) {
  Column &column = columns_[size_++];
  return column.solving.emplace(matrix_, column.vectors, null_space, spec, b, guess, times);
}

void JointSolve::pose(SingleRefinement &solving) {
  posed_.push_back(&solving);
  tasks_.push_back(&solving.pose_first_task());
}

/// If the method does not take the tasks, each is solved alone in finish().
void JointSolve::solve(Instance &method) {
  if (tasks_.size() < 2) return;
  if (method.solves_many()) {
    matrix_.arithmetic().combine(steps_.data(), nullptr, 0, {}, size_ * matrix_.view().cols);
    if (!method.solve_many(static_cast<Index>(size_), residuals_.data(), steps_.data())) return;
    for (SingleRefinement *solving : posed_) solving->take_first_result(TENON_OK, "");
    return;
  }
  method.solve_together(tasks_, statuses_.data(), messages_.data());
  for (std::size_t k = 0; k < posed_.size(); ++k) {
    const int status = statuses_[k];
    posed_[k]->take_first_result(status,
                                 status == TENON_OK ? "" : text(method.spec().type, ": ", messages_[k]));
  }
}

Outcome JointSolve::finish(Count j, Instance &method, SolveVectors &answer) {
  Column &column = columns_[j];
  if (!column.solving)
    throw Error(TENON_INTERNAL_ERROR, "a right-hand side was finished before it was begun");
  Outcome outcome = std::move(*column.solving).run(method, nullptr);
  answer.history.reserve(column.vectors.history.capacity());
  answer.history = column.vectors.history;
  std::swap(answer.x, column.vectors.x);
  return outcome;
}

}  // namespace tenon::core
