// A run is a sequence of dumps of one system, which `tenon solve` and `tenon tune` repeat step by step.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/common/commands.hpp"
#include "cli/common/report.hpp"

namespace tenon::cli {

/// Returns the folders NAME-1, NAME-2, ... if `path` is NAME, or is a folder that holds those of one NAME.
/// Returns none for a file or a single dump.
std::vector<std::string> steps_of_run(const std::string &path);

/// Throws if the arguments name a b or a guess, since each step has its own.
void refuse_vectors_for_run(const ProblemArguments &given);

/// Holds consecutive steps that one solver has answered.
struct Stretch {
  std::size_t first;  // The steps count from 1.
  std::span<const Report> steps;

  std::string range() const;
  /// Returns the solver's components and its device.
  std::string solver() const;
  double mean_iterations() const;
  double mean_milliseconds() const;
};

std::vector<Stretch> stretches_of(std::span<const Report> steps);

}  // namespace tenon::cli
