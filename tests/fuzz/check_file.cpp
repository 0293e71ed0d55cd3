#include "tests/fuzz/check_file.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "tests/fuzz/memory_file.hpp"

namespace tenon::fuzz {
namespace {

using cli::Dense;
using cli::Entries;
using cli::Entry;
using cli::MatrixFile;

std::string gzipped(std::string_view text) {
  constexpr int small_window_with_gzip_header = 9 + 16, least_memory = 1;
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, small_window_with_gzip_header, least_memory,
               Z_DEFAULT_STRATEGY);
  std::string archive(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef *>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef *>(archive.data());
  stream.avail_out = archive.size();
  require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "the input can be compressed");
  archive.resize(stream.total_out);
  deflateEnd(&stream);
  return archive;
}

/// Returns what was read, or nothing if the file is refused. Any exception but BadInput counts as a bug.
template <class Read>
auto attempt(std::string_view contents, Read read) -> std::optional<decltype(read(""))> {
  const MemoryFile file(contents);
  try {
    return read(file.path());
  } catch (const cli::BadInput &error) {
    require(std::string_view(error.what()).starts_with(file.path() + ":"), "a refusal names the file",
            error.what());
    return std::nullopt;
  }
}

void check_value(std::complex<double> value, bool is_complex) {
  require(std::isfinite(value.real()) && std::isfinite(value.imag()), "values are finite");
  require(is_complex || value.imag() == 0, "a real file has real values");
}

void check_entries(const Entries &matrix) {
  std::pair last(-1, -1);
  for (const Entry &entry : matrix.list) {
    require(entry.row >= 0 && entry.row < matrix.rows && entry.column >= 0 && entry.column < matrix.cols,
            "entries lie within the matrix");
    const std::pair place(entry.row, entry.column);
    require(std::exchange(last, place) < place, "entries are sorted and merged");
    check_value(entry.value, matrix.is_complex);
  }
}

void check_vectors(const std::optional<Dense> &vectors, std::int32_t rows) {
  if (!vectors) return;
  require(vectors->rows == rows && vectors->cols > 0 &&
              std::ssize(vectors->values) == std::int64_t{rows} * vectors->cols,
          "vectors fit the matrix");
  constexpr std::size_t most_checked = 4096;  // A sparse file may stand for millions of zeros.
  for (std::size_t i = 0; i < std::min(vectors->values.size(), most_checked); ++i)
    check_value(vectors->values[i], vectors->is_complex);
}

bool same(const Entries &one, const Entries &other) {
  const auto parts = [](const Entry &entry) { return std::tuple(entry.row, entry.column, entry.value); };
  return one.rows == other.rows && one.cols == other.cols &&
         std::ranges::equal(one.list, other.list, {}, parts, parts);
}

void check_gzipped(std::string_view contents, const std::optional<MatrixFile> &plain) {
  const std::string archive = gzipped(contents);
  const auto unpacked = attempt(archive, cli::read_matrix_file);
  require(plain && unpacked ? same(plain->matrix, unpacked->matrix) : !plain && !unpacked,
          "gzip makes no difference");
  if (plain)
    require(!attempt(archive.substr(0, archive.size() - 1), cli::read_matrix_file),
            "a cut archive is refused");
}

}  // namespace

void check_matrix(const MatrixFile &file) {
  check_entries(file.matrix);
  check_vectors(file.right_hand_sides, file.matrix.rows);
  check_vectors(file.guesses,
                file.guesses && file.guesses->rows == file.matrix.cols ? file.matrix.cols : file.matrix.rows);
  require(file.matrix.rows % file.block_size == 0 && file.matrix.cols % file.block_size == 0,
          "the blocks fit");
}

void check_file(std::string_view contents) {
  const auto file = attempt(contents, cli::read_matrix_file);
  if (!contents.starts_with("\x1f\x8b")) check_gzipped(contents, file);
  if (file) check_matrix(*file);

  // These two readers trust the length that they are given, since it comes from a matrix already in memory.
  constexpr std::int32_t longest = 1000;
  const std::int32_t rows = file ? std::min(file->matrix.rows, longest) : 3;
  check_vectors(attempt(contents, [&](const std::string &path) { return cli::read_dense(path, rows); }),
                rows);
  if (file) {
    check_vectors(
        attempt(contents, [&](const std::string &path) { return cli::read_coordinates(path, rows); }), rows);
  }
}

}  // namespace tenon::fuzz
