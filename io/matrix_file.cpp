#include "io/matrix_file.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "io/boeing.hpp"
#include "io/matrix_market.hpp"
#include "io/numbers.hpp"
#include "io/other_libraries.hpp"
#include "io/output_file.hpp"
#include "io/size_checks.hpp"

namespace tenon::cli {
namespace {

constexpr const char *array_advice =
    "for several columns, begin with '%%MatrixMarket matrix array real general' and a line with the numbers "
    "of rows and columns, and then list one column after another";

/// Every number that was read is finite, but the sum of duplicate entries may overflow.
void check_sum(const LineReader &lines, const Entry &entry) {
  if (std::isfinite(entry.value.real()) && std::isfinite(entry.value.imag())) return;
  lines.fail_at(0, "the sum of the values in row " + std::to_string(entry.row + 1) + " and column " +
                       std::to_string(entry.column + 1) + " overflows");
}

void check_sums(const LineReader &lines, const Dense &vectors) {
  auto value = vectors.values.begin();
  for (std::int32_t column = 0; column < vectors.cols; ++column) {
    for (std::int32_t row = 0; row < vectors.rows; ++row) check_sum(lines, {row, column, *value++});
  }
}

/// Opens the first part if `file` is the stem or any part of hypre's files. Files of other formats may be
/// numbered in the same way.
LineReader opened(const std::string &file) {
  const std::string first = parts_of(file).front();
  if (first == file) return LineReader(file);
  LineReader lines(std::filesystem::exists(file) ? file : first);
  const bool is_hypre = !begins_petsc_file(lines) && !begins_boeing_file(lines) &&
                        (begins_hypre_matrix(lines) || begins_hypre_vector(lines));
  return LineReader(is_hypre ? first : file);
}

MatrixFile read_any_format(LineReader &lines) {
  MatrixFile file = begins_petsc_file(lines)     ? read_petsc(lines)
                    : begins_boeing_file(lines)  ? read_boeing(lines)
                    : begins_hypre_matrix(lines) ? MatrixFile{read_hypre_matrix(lines)}
                                                 : read_matrix_market(lines);
  for (const Entry &entry : file.matrix.list) check_sum(lines, entry);
  if (file.right_hand_sides) check_sums(lines, *file.right_hand_sides);
  return file;
}

/// Recognises numbers with no banner before them. Three integers are taken for the size line of a sparse
/// matrix instead.
bool begins_plain_table(LineReader &lines) {
  const Words first = lines.peek();
  const auto is_real = [](std::string_view word) { return parse_real(word).has_value(); };
  return !first.empty() && std::ranges::all_of(first, is_real) &&
         !(first.size() == 3 && std::ranges::all_of(first, is_integer)) && !begins_boeing_file(lines);
}

Dense read_plain_column(LineReader &lines, std::int32_t rows) {
  Dense column{rows, 1};
  while (lines.next()) {
    if (lines.words().size() != 1)
      lines.fail(std::string("a plain column has one number to a line; ") + array_advice);
    if (std::ssize(column.values) == rows)
      lines.fail("expected " + std::to_string(rows) + " rows, but there are more");
    column.values.emplace_back(lines.real(lines.words()[0]));
  }
  if (std::ssize(column.values) < rows)
    lines.fail("expected " + std::to_string(rows) + " rows, but there are " +
               std::to_string(column.values.size()));
  return column;
}

}  // namespace

MatrixFile read_matrix_file(const std::string &file) {
  LineReader lines = opened(file);
  return read_any_format(lines);
}

MatrixFile read_system_file(const std::string &file) {
  LineReader lines = opened(file);
  MatrixFile system = read_any_format(lines);
  const Entries &a = system.matrix;
  check_expansion(lines, 0, std::max(a.rows, a.cols), a.list.size());
  return system;
}

Dense read_dense(const std::string &file, std::int32_t rows) {
  LineReader lines = opened(file);
  Dense vectors = begins_petsc_file(lines)     ? read_petsc_vectors(lines, rows)
                  : begins_boeing_file(lines)  ? read_boeing_vectors(lines, rows)
                  : begins_hypre_vector(lines) ? read_hypre_vector(lines, rows)
                  : begins_plain_table(lines)  ? read_plain_column(lines, rows)
                                               : read_matrix_market_vectors(lines, rows);
  check_sums(lines, vectors);
  return vectors;
}

Dense read_coordinates(const std::string &file, std::int32_t unknowns) {
  LineReader lines(file);
  if (!begins_petsc_file(lines) && begins_plain_table(lines))
    lines.fail_at(1, std::string("the coordinates have no banner; ") + array_advice);
  const Entries at = read_any_format(lines).matrix;
  if (at.is_complex) throw BadInput(file + ": coordinates cannot be complex");
  if (at.rows < 1 || at.rows > unknowns || at.cols < 2 || at.cols > 3) {
    throw BadInput(file + ": the coordinates are " + std::to_string(at.rows) + " by " +
                   std::to_string(at.cols) +
                   ", but must have 2 or 3 columns, and a row for each node of the " +
                   std::to_string(unknowns) + " unknowns");
  }
  return at.to_dense();
}

std::vector<std::int32_t> read_whole_numbers(const std::string &file, std::int32_t rows) {
  const Dense given = read_dense(file, rows);
  if (given.cols != 1)
    throw BadInput(file + ": expected one column, but there are " + std::to_string(given.cols));
  std::vector<std::int32_t> numbers;
  for (const std::complex<double> value : given.values) {
    if (value != std::trunc(value.real()) || std::abs(value) > largest_count)
      throw BadInput(file + ": row " + std::to_string(numbers.size() + 1) +
                     " is not a whole number of 32 bits");
    numbers.push_back(static_cast<std::int32_t>(value.real()));
  }
  return numbers;
}

void write_dense(const std::string &file, const Dense &dense) {
  write_file(file, [&](std::FILE *out) {
    std::fprintf(out, "%%%%MatrixMarket matrix array %s general\n%d %d\n",
                 dense.is_complex ? "complex" : "real", dense.rows, dense.cols);
    for (const std::complex<double> &value : dense.values) {
      std::fprintf(out, "%.16e", value.real());
      if (dense.is_complex) std::fprintf(out, " %.16e", value.imag());
      std::fputc('\n', out);
    }
  });
}

}  // namespace tenon::cli
