// A JointSolve lets a method find the first corrections of several right-hand sides together, so that they
// share each read of the matrix, the hierarchy or the factors. Each has a SingleRefinement of its own, which
// poses the task beforehand, and afterwards checks and refines the result as for any other solve.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "core/solve/single_refinement.hpp"

namespace tenon::core {

class JointSolve {
 public:
  /// Returns how many of `count` right-hand sides to take at once.
  static Count width_for(const Matrix &matrix, const Instance &method, Count count);

  /// All right-hand sides use the guard of `lead`.
  JointSolve(Matrix &matrix, SolveVectors &lead, Count width);

  Count width() const { return std::ssize(columns_); }
  Count size() const { return size_; }
  void clear();
  /// Takes in the next right-hand side, as SingleRefinement's constructor does.
  SingleRefinement &add(NullSpace *null_space, const SolverSpec &spec, const Array &b, const Guess &guess,
                        PhaseTimes &times);
  /// Says that one of them needs a correction.
  void pose(SingleRefinement &solving);
  void solve(Instance &method);

  /// Finishes the solve of one right-hand side, and moves its x and its history into `answer`.
  Outcome finish(Count j, Instance &method, SolveVectors &answer);

 private:
  struct Column {
    SolveVectors vectors;
    std::optional<SingleRefinement> solving{};

    Column(Matrix &matrix, const SolveVectors::Loan &loan) : vectors(matrix, loan) {}
  };

  Matrix &matrix_;
  Buffer<std::byte> residuals_, steps_;  // A direct method needs the vectors without gaps.
  std::deque<Column> columns_;
  Count size_ = 0;
  // These have an element for each right-hand side that needs a correction.
  std::vector<SingleRefinement *> posed_;
  std::vector<tenon_solve_task *> tasks_;
  std::vector<int> statuses_;
  std::vector<const char *> messages_;
};

}  // namespace tenon::core
