#include "input/matrix_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <system_error>

#include "input/boeing.hpp"
#include "input/matrix_market.hpp"
#include "input/size_checks.hpp"

namespace tenon::cli {
namespace {

/// Every number that was read is finite, but those in one place have been summed.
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

MatrixFile read_any_format(LineReader &lines) {
  MatrixFile file = begins_boeing_file(lines) ? read_boeing(lines) : read_matrix_market(lines);
  for (const Entry &entry : file.matrix.list) check_sum(lines, entry);
  if (file.right_hand_sides) check_sums(lines, *file.right_hand_sides);
  return file;
}

}  // namespace

MatrixFile read_matrix_file(const std::string &file) {
  LineReader lines(file);
  return read_any_format(lines);
}

MatrixFile read_system_file(const std::string &file) {
  LineReader lines(file);
  MatrixFile system = read_any_format(lines);
  const Entries &a = system.matrix;
  check_expansion(lines, 0, std::max(a.rows, a.cols), a.list.size());
  return system;
}

Dense read_dense(const std::string &file, std::int32_t rows) {
  LineReader lines(file);
  Dense vectors =
      begins_boeing_file(lines) ? read_boeing_vectors(lines, rows) : read_matrix_market_vectors(lines, rows);
  check_sums(lines, vectors);
  return vectors;
}

Dense read_coordinates(const std::string &file, std::int32_t unknowns) {
  const Entries at = read_matrix_file(file).matrix;
  if (at.is_complex) throw BadInput(file + ": coordinates cannot be complex");
  if (at.rows < 1 || at.rows > unknowns || at.cols < 2 || at.cols > 3) {
    throw BadInput(file + ": the coordinates are " + std::to_string(at.rows) + " by " +
                   std::to_string(at.cols) +
                   ", but must have 2 or 3 columns, and a row for each node of the " +
                   std::to_string(unknowns) + " unknowns");
  }
  return at.to_dense();
}

void write_dense(const std::string &file, const Dense &dense) {
  std::ofstream out(file);
  out << "%%MatrixMarket matrix array " << (dense.is_complex ? "complex" : "real") << " general\n"
      << dense.rows << ' ' << dense.cols << '\n'
      << std::scientific << std::setprecision(16);
  for (const std::complex<double> &value : dense.values) {
    out << value.real();
    if (dense.is_complex) out << ' ' << value.imag();
    out << '\n';
  }
  out.close();
  if (!out) throw BadInput(file + ": cannot be written: " + std::generic_category().message(errno));
}

}  // namespace tenon::cli
