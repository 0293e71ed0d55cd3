#include "input/matrix_file.hpp"

#include <cerrno>
#include <fstream>
#include <iomanip>
#include <system_error>

#include "input/boeing.hpp"
#include "input/matrix_market.hpp"

namespace tenon::cli {

MatrixFile read_matrix_file(const std::string &file) {
  LineReader lines(file);
  return begins_boeing_file(lines) ? read_boeing(lines) : read_matrix_market(lines);
}

Dense read_dense(const std::string &file, std::int32_t rows) {
  LineReader lines(file);
  return begins_boeing_file(lines) ? read_boeing_vectors(lines, rows)
                                   : read_matrix_market_vectors(lines, rows);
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
