#include "cli/common/problem.hpp"

#include <numeric>
#include <optional>

#include "io/matrix_file.hpp"
#include "io/problems/problems.hpp"

namespace tenon::cli {
namespace {

struct Source {
  Matrix a;
  bool is_complex;
  std::optional<Dense> b{}, guess{};
};

Source model_problem(const std::string &name, bool single) {
  Csr a = make_problem(name);
  for (auto *indices : {&a.row_start, &a.columns}) {
    for (std::int32_t &index : *indices) ++index;
  }
  return {{a.rows, a.cols, std::move(a.row_start), std::move(a.columns), {a.values, false, single}}, false};
}

Source from_file(const std::string &file, bool single) {
  auto [a, b, guess, block_size] = read_system_file(file);
  if (std::ssize(a.list) >= largest_count) throw BadInput(file + ": the matrix has 2^31 - 1 entries or more");
  std::vector<std::int32_t> row_start(std::size_t{1} + a.rows), columns;
  std::vector<std::complex<double>> numbers;
  row_start[0] = 1;
  for (const Entry &entry : a.list) {
    ++row_start[entry.row + 1];
    columns.push_back(entry.column + 1);
    numbers.push_back(entry.value);
  }
  std::partial_sum(row_start.begin(), row_start.end(), row_start.begin());
  return {
      {a.rows, a.cols, std::move(row_start), std::move(columns), {numbers, a.is_complex, single}, block_size},
      a.is_complex,
      std::move(b),
      std::move(guess)};
}

Dense filled(std::int32_t rows, std::int32_t cols, double value) {
  return {rows, cols, false, std::vector<std::complex<double>>(std::size_t{1} * rows * cols, value)};
}

/// Takes b and the initial guess from the arguments, or else from the matrix file. Failing both, b is all
/// ones and the guess is zero.
std::pair<Dense, Dense> take_vectors(Source &source, const ProblemArguments &arguments) {
  const Matrix &a = source.a;
  if (!arguments.rhs.empty()) {
    source.b.reset();
    source.guess.reset();
  }
  if (!arguments.rhs.empty() && arguments.rhs != "ones") source.b = read_dense(arguments.rhs, a.rows);
  if (!arguments.guess.empty()) source.guess = read_dense(arguments.guess, a.cols);
  Dense b = source.b ? std::move(*source.b) : filled(a.rows, 1, 1);
  Dense x = source.guess ? std::move(*source.guess) : filled(a.cols, b.cols, 0);
  if (x.cols != b.cols || x.rows != a.cols) {
    throw BadInput("the guess is " + std::to_string(x.rows) + " by " + std::to_string(x.cols) +
                   ", but must be " + std::to_string(a.cols) + " by " + std::to_string(b.cols));
  }
  x.is_complex = x.is_complex || b.is_complex || source.is_complex;
  return {std::move(b), std::move(x)};
}

/// Takes the coordinates from the arguments, or else from the model problem. There may be none.
Dense coordinates_for(const Matrix &a, const ProblemArguments &arguments) {
  if (arguments.coordinates == "none") return {};
  if (!arguments.coordinates.empty()) return read_coordinates(arguments.coordinates, a.cols);
  return names_problem(arguments.matrix) ? problem_coordinates(arguments.matrix) : Dense{};
}

void set_values_on(const System &system, const TypedNumbers &numbers) {
  const tenon_array values = numbers.input();
  check(tenon_set_values_arrays(system.get(), nullptr, &values, nullptr));
}

/// Returns false, and sets nothing, unless every block is full.
bool set_in_blocks(const System &system, const Matrix &a, bool is_complex, bool single) {
  const std::int32_t size = a.block_size;
  std::vector<std::int32_t> row_start{1}, columns;
  for (std::int32_t row = 0; row < a.rows; row += size) {
    for (std::int32_t k = a.row_start[row] - 1; k < a.row_start[row + 1] - 1; k += size)
      columns.push_back((a.columns[k] - 1) / size + 1);
    row_start.push_back(static_cast<std::int32_t>(columns.size()) + 1);
  }
  if (columns.size() * size * size != a.columns.size()) return false;

  std::vector<std::complex<double>> values(a.columns.size());
  bool is_full = true;
  std::int32_t k = 0;
  a.for_each_entry([&](std::int32_t row, std::int32_t column, std::complex<double> value) {
    const std::int32_t place = k++ - (a.row_start[row] - 1), block = row_start[row / size] - 1 + place / size;
    is_full = is_full && block < row_start[row / size + 1] - 1 &&
              column == (columns[block] - 1) * size + place % size;
    if (is_full) values[(block * size + row % size) * size + column % size] = value;
  });
  if (!is_full) return false;
  check(tenon_set_bsr(system.get(), a.rows / size, a.cols / size, size, row_start.data(), columns.data(),
                      TENON_BASE1));
  set_values_on(system, {values, is_complex, single});
  return true;
}

}  // namespace

void Problem::set_on(const System &system) const {
  const auto type = a.values.input().type;
  const bool has_complex_values = type == TENON_SCALAR_COMPLEX_DOUBLE || type == TENON_SCALAR_COMPLEX_FLOAT;
  if (a.block_size == 1 || !set_in_blocks(system, a, has_complex_values, single_matrix)) {
    check(tenon_set_csr(system.get(), a.rows, a.cols, a.row_start.data(), a.columns.data(), TENON_BASE1));
    set_values_on(system, a.values);
  }
  if (null_space.cols > 0)
    check(tenon_set_null_space_z(system.get(), null_space.cols, null_space.values.data(), null_space.rows));
  system.set_coordinates(coordinates);
  if (!fields.empty()) check(tenon_set_fields(system.get(), fields.data()));
}

Problem read_problem(const ProblemArguments &arguments) {
  const bool single_matrix = arguments.matrix_precision == "single";
  const bool single_vectors =
      arguments.vector_precision.empty() ? single_matrix : arguments.vector_precision == "single";
  Source source =
      (names_problem(arguments.matrix) ? model_problem : from_file)(arguments.matrix, single_matrix);
  Dense null_space = arguments.null_space.empty() ? Dense{} : read_dense(arguments.null_space, source.a.cols);
  Dense coordinates = coordinates_for(source.a, arguments);
  std::vector<std::int32_t> fields;
  if (!arguments.fields.empty()) fields = read_whole_numbers(arguments.fields, source.a.rows);
  std::string source_of_b = !arguments.rhs.empty() ? arguments.rhs
                            : source.b             ? "from the matrix file"
                                                   : "ones";
  auto [b, guess] = take_vectors(source, arguments);
  return {std::move(source.a),    std::move(b),           std::move(guess),
          std::move(null_space),  std::move(coordinates), std::move(fields),
          std::move(source_of_b), single_matrix,          single_vectors};
}

System configured_system(const ProblemArguments &arguments) {
  System system(arguments.config, arguments.solver);
  for (const std::string &setting : arguments.settings) system.set(setting);
  return system;
}

}  // namespace tenon::cli
