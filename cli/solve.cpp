// tenon solve
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <optional>

#include "client.hpp"
#include "commands.hpp"
#include "input/matrix_file.hpp"
#include "input/problems.hpp"
#include "typed_numbers.hpp"

namespace tenon::cli {
namespace {

struct Problem {
  std::int32_t rows, cols;
  bool is_complex;
  std::optional<Dense> b{}, guess{};
};

// Both count from 1, so that messages name rows as the file does.

Problem set_model_problem(const System &system, const std::string &name, bool single) {
  Csr a = make_problem(name);
  for (auto *indices : {&a.row_start, &a.columns}) {
    for (std::int32_t &index : *indices) ++index;
  }
  check(tenon_set_csr(system.get(), a.rows, a.cols, a.row_start.data(), a.columns.data(), TENON_BASE1));
  TypedNumbers values(a.values, false, single);
  const tenon_array array = values.array();
  check(tenon_set_value_arrays(system.get(), nullptr, &array, nullptr));
  return {a.rows, a.cols, false};
}

Problem set_from_file(const System &system, const std::string &file, bool single) {
  auto [a, b, guess] = read_matrix_file(file);
  if (std::ssize(a.list) > largest_count)
    throw BadInput(file + ": the matrix has more than 2^31 - 1 entries");
  std::vector<std::int32_t> rows, columns;
  std::vector<std::complex<double>> numbers;
  for (const Entry &entry : a.list) {
    rows.push_back(entry.row + 1);
    columns.push_back(entry.column + 1);
    numbers.push_back(entry.value);
  }
  check(tenon_set_coo(system.get(), a.rows, a.cols, static_cast<std::int32_t>(rows.size()), rows.data(),
                      columns.data(), TENON_BASE1));
  TypedNumbers values(numbers, a.is_complex, single);
  const tenon_array array = values.array();
  check(tenon_set_value_arrays(system.get(), nullptr, &array, nullptr));
  return {a.rows, a.cols, a.is_complex, std::move(b), std::move(guess)};
}

Dense filled(std::int32_t rows, std::int32_t cols, double value) {
  return {rows, cols, false, std::vector<std::complex<double>>(std::size_t{1} * rows * cols, value)};
}

/// b and the guess: from the arguments, else from the matrix file, else ones and zeros.
std::pair<Dense, Dense> vectors_for(Problem problem, const SolveArguments &arguments) {
  if (!arguments.rhs.empty()) problem.b = problem.guess = std::nullopt;
  if (!arguments.rhs.empty() && arguments.rhs != "ones") problem.b = read_dense(arguments.rhs, problem.rows);
  if (!arguments.guess.empty()) problem.guess = read_dense(arguments.guess, problem.cols);
  Dense b = problem.b ? std::move(*problem.b) : filled(problem.rows, 1, 1);
  Dense x = problem.guess ? std::move(*problem.guess) : filled(problem.cols, b.cols, 0);
  if (x.cols != b.cols || x.rows != problem.cols) {
    throw BadInput("the guess is " + std::to_string(x.rows) + " by " + std::to_string(x.cols) +
                   ", but must be " + std::to_string(problem.cols) + " by " + std::to_string(b.cols));
  }
  x.is_complex = x.is_complex || b.is_complex || problem.is_complex;
  return {std::move(b), std::move(x)};
}

void set_null_space(const System &system, const Dense &vectors) {
  check(tenon_set_null_space_z(system.get(), vectors.cols, vectors.values.data(), vectors.rows));
}

/// From the arguments, else the model problem's own, else none.
Dense coordinates_for(const Problem &problem, const SolveArguments &arguments) {
  if (arguments.coordinates == "none") return {};
  if (!arguments.coordinates.empty()) return read_coordinates(arguments.coordinates, problem.cols);
  return names_problem(arguments.matrix) ? problem_coordinates(arguments.matrix) : Dense{};
}

void print_summary(const System &system, const std::string &source_of_b) {
  const auto text = [&](const char *key) { return system.text(key); };
  const std::string preconditioner = text("preconditioner");
  std::cout << "matrix     " << text("rows") << " x " << text("cols") << ", " << text("nnz") << " entries, "
            << text("matrix_type") << '\n'
            << "b          " << source_of_b
            << (system.number("right_hand_sides") > 1
                    ? "; below, number " + text("right_hand_side") + " of " + text("right_hand_sides")
                    : "")
            << '\n'
            << "device     " << text("device") << " (" << text("device_name") << "), because "
            << text("device_reason") << '\n'
            << "method     " << text("method") << (preconditioner == "none" ? "" : " with " + preconditioner)
            << (system.number("attempts") > 1
                    ? " (the solver " + text("solver") + ", of " + text("attempts") + " tried)"
                    : "")
            << '\n'
            << "status     " << text("status") << ", " << text("iterations") << " iterations\n";
  std::printf("residual   %.3g of b, worst in row %s", system.number("relative_residual"),
              text("worst_row").c_str());
  if (system.number("rows") > system.number("cols"))
    std::printf("; normal equations %.3g", system.number("relative_normal_residual"));
  std::printf("\ntime (ms)  intake %.3g, analysis %.3g, set-up %.3g, solve %.3g, check %.3g\n",
              system.number("pattern_ms") + system.number("values_ms"), system.number("analysis_ms"),
              system.number("setup_ms"), system.number("solve_ms"), system.number("verify_ms"));
}

}  // namespace

int run_solve(const SolveArguments &given, bool as_json) {
  std::error_code ignored;
  const SolveArguments arguments =
      std::filesystem::is_directory(given.matrix, ignored) ? replaying(given) : given;
  const System system(arguments.config, arguments.solver);
  for (const std::string &setting : arguments.settings) system.set(setting);

  const bool single_matrix = arguments.matrix_precision == "single";
  const bool single_vectors =
      arguments.vector_precision.empty() ? single_matrix : arguments.vector_precision == "single";
  Problem problem = (names_problem(arguments.matrix) ? set_model_problem : set_from_file)(
      system, arguments.matrix, single_matrix);
  if (!arguments.null_space.empty()) set_null_space(system, read_dense(arguments.null_space, problem.cols));
  system.set_coordinates(coordinates_for(problem, arguments));
  const std::string source_of_b = !arguments.rhs.empty() ? arguments.rhs
                                  : problem.b            ? "from the matrix file"
                                                         : "ones";
  auto [b, x] = vectors_for(std::move(problem), arguments);

  TypedNumbers typed_b(b.values, x.is_complex, single_vectors, b.rows),
      typed_x(x.values, x.is_complex, single_vectors, x.rows);
  const tenon_array b_array = typed_b.array(), x_array = typed_x.array();
  const int status = check(tenon_solve_arrays(system.get(), b.cols, &b_array, &x_array, TENON_BLOCKING));
  if (status != TENON_OK) std::cerr << "tenon: not solved: " << tenon_last_error() << '\n';
  x.values = typed_x.widened();
  if (!arguments.out.empty()) write_dense(arguments.out, x);

  if (as_json) {
    const char *report = nullptr;
    check(tenon_get_report(system.get(), &report));
    std::cout << report << '\n';
  } else {
    print_summary(system, source_of_b);
  }
  return status == TENON_OK ? exit_success : exit_not_solved;
}

}  // namespace tenon::cli
