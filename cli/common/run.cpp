#include "cli/common/run.hpp"

#include <filesystem>
#include <set>

#include "io/sparse.hpp"

namespace tenon::cli {
namespace {

bool is_dump(const std::filesystem::path &folder) {
  std::error_code ignored;
  return std::filesystem::exists(folder / "report.json", ignored);
}

/// Returns the path up to "-1" of the one run in this folder, or "" if there is none.
std::string only_run_in(const std::string &folder) {
  std::set<std::string> runs;
  std::error_code ignored;
  for (const auto &entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path();
    if (name.ends_with("-1") && is_dump(name)) runs.insert(name.substr(0, name.size() - 2));
  }
  if (runs.size() > 1)
    throw BadInput(folder + ": it holds the dumps of several systems; name one, such as " + *runs.begin());
  return runs.empty() ? "" : *runs.begin();
}

}  // namespace

std::vector<std::string> steps_of_run(const std::string &path) {
  if (is_dump(path)) return {};
  std::error_code ignored;
  const std::string stem = std::filesystem::exists(path, ignored) ? only_run_in(path) : path;
  std::vector<std::string> steps;
  const auto next = [&] { return stem + "-" + std::to_string(steps.size() + 1); };
  while (!stem.empty() && is_dump(next())) steps.push_back(next());
  return steps;
}

void refuse_vectors_for_run(const ProblemArguments &given) {
  if (given.rhs.empty() && given.guess.empty()) return;
  throw BadInput(given.matrix +
                 ": each step of a run has its own b and guess, so --rhs and --guess do not apply");
}

std::string Stretch::range() const {
  return std::to_string(first) + (steps.size() > 1 ? "-" + std::to_string(first + steps.size() - 1) : "");
}

std::string Stretch::solver() const { return steps[0].components() + " on " + steps[0].text("device"); }

double Stretch::mean_iterations() const {
  double sum = 0;
  for (const Report &step : steps) sum += step.number("iterations");
  return sum / static_cast<double>(steps.size());
}

double Stretch::mean_milliseconds() const {
  double sum = 0;
  for (const Report &step : steps) sum += step.milliseconds();
  return sum / static_cast<double>(steps.size());
}

std::vector<Stretch> stretches_of(std::span<const Report> steps) {
  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (i == 0 || steps[i].text("solver") != steps[i - 1].text("solver")) stretches.push_back({i + 1, {}});
    Stretch &last = stretches.back();
    last.steps = steps.subspan(last.first - 1, last.steps.size() + 1);
  }
  return stretches;
}

}  // namespace tenon::cli
