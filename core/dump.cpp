#include "core/dump.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "core/config/values.hpp"

namespace tenon::core {
namespace {

namespace fs = std::filesystem;

/// Numbers come as text, so the caller's locale has no say.
template <class Contents>
void write_file(const fs::path &file, Contents contents) {
  std::ofstream out(file, std::ios::binary);
  contents(out);
  out.close();
  if (!out) throw fs::filesystem_error("cannot write", file, std::error_code(errno, std::generic_category()));
}

std::string banner(const char *format, bool complex) {
  return text("%%MatrixMarket matrix ", format, complex ? " complex" : " real", " general\n");
}

std::string line_of(Number value, bool complex) {
  return text(exact_text(value.re), complex ? " " + exact_text(value.im) : "", "\n");
}

void write_vectors(const fs::path &file, const std::vector<Number> &elements, Count rows, Count cols,
                   bool complex) {
  write_file(file, [&](std::ostream &out) {
    out << banner("array", complex) << text(rows, " ", cols, "\n");
    for (const Number element : elements) out << line_of(element, complex);
  });
}

void write_matrix(const fs::path &file, Device &cpu, const Matrix &matrix) {
  const tenon_matrix &a = matrix.view();
  const bool complex = is_complex(matrix.scalar());
  const std::vector<Index> row_start = cpu.host().download(a.row_start, Count{a.rows} + 1),
                           columns = cpu.host().download(a.columns, a.entries);
  const std::vector<Number> values = cpu.numbers_of(matrix.values(), a.entries);
  write_file(file, [&](std::ostream &out) {
    out << banner("coordinate", complex) << text(a.rows, " ", a.cols, " ", a.entries, "\n");
    for (Index row = 0; row < a.rows; ++row) {
      for (Index k = row_start[row]; k < row_start[row + 1]; ++k)
        out << text(row + 1, " ", columns[k] + 1, " ") << line_of(values[k], complex);
    }
  });
}

/// The first of NAME-1, NAME-2, ... that this process is the one to make.
fs::path new_folder(const fs::path &parent, std::string name) {
  const auto is_awkward = [](char c) {
    return !((c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'));
  };
  std::replace_if(name.begin(), name.end(), is_awkward, '_');
  fs::create_directories(parent);
  // As text: after a final slash, libstdc++'s operator/ crashes if there is no memory for a long name.
  const std::string stem = (parent / "").string() + name;
  for (Count number = 1;; ++number) {
    fs::path folder = text(stem, "-", number);
    if (fs::create_directory(folder)) return folder;
  }
}

}  // namespace

std::string dump(const Dump &contents) {
  const tenon_matrix &a = contents.matrix.view();
  const bool complex = is_complex(contents.b.type);
  try {
    const fs::path folder = new_folder(contents.parent, contents.solver);
    write_matrix(folder / "A.mtx", contents.cpu, contents.matrix);
    write_vectors(folder / "b.mtx", contents.cpu.numbers_of(contents.b, a.rows), a.rows, 1, complex);
    write_vectors(
        folder / "x0.mtx",
        contents.guess.data ? contents.cpu.numbers_of(contents.guess, a.cols) : std::vector<Number>(a.cols),
        a.cols, 1, complex);
    if (const NullBasis *const basis = contents.null_space) {
      write_vectors(folder / "null_space.mtx", basis->given, basis->length, basis->count, basis->is_complex);
    }
    if (contents.coordinates) {
      const tenon_coordinates &at = contents.coordinates->view();
      write_vectors(folder / "coordinates.mtx", {at.values, at.values + Count{at.nodes} * at.dimensions},
                    at.nodes, at.dimensions, false);
    }
    write_file(folder / "solvers.yaml", [&](std::ostream &out) { out << contents.configuration; });
    write_file(folder / "report.json", [&](std::ostream &out) { out << contents.report << '\n'; });
    return text("to repeat it, run: tenon solve ", folder.string());
  } catch (const fs::filesystem_error &error) {
    return text("the dump could not be written to ", error.path1().string(), ": ", error.code().message());
  }
}

}  // namespace tenon::core
