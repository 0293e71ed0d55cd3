// A file is a sequence of objects, in big-endian numbers:
//
//   sparse matrix   class, rows, columns, entries, the length of each row, the columns, the values
//   dense matrix    class, rows, columns, -1, the values by rows
//   vector          class, rows, the values
//
// The class shows the width of the integers. Nothing states that of the values, so it follows from where the
// next object starts or the file ends.
#include "io/other_libraries.hpp"

#include <bit>
#include <cmath>
#include <utility>

#include "io/size_checks.hpp"

namespace tenon::cli {
namespace {

using namespace std::string_view_literals;
using std::to_string;

constexpr std::int64_t matrix_class = 1211216, vector_class = 1211214;

std::uint64_t from_big_endian(std::string_view bytes) {
  std::uint64_t bits = 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<unsigned char>(byte);
  return bits;
}

class PetscReader {
 public:
  explicit PetscReader(LineReader &file)
      : file_(file), integer_bytes_(file.starts_with("\0\0\0\0"sv) ? 8 : 4) {
    while (has(1)) {
      const std::int64_t kind = integer();
      if (kind == matrix_class && !matrix && vectors.empty()) {
        read_matrix();
      } else if (kind == vector_class) {
        read_vector();
        if (vectors.size() > 2) vectors.pop_back();  // Any further ones are the program's own data.
      } else {
        fail("this PETSc file holds other data than one matrix and the vectors after it");
      }
    }
  }

  std::optional<Entries> matrix;
  std::vector<Dense> vectors;

 private:
  static constexpr std::size_t single = 4, real = 8, complex = 16;

  [[noreturn]] void fail(const std::string &cause) const { file_.fail_at(0, cause); }

  /// Reads ahead, and returns whether so many bytes are left.
  bool has(std::size_t bytes) {
    if (ahead_.size() - place_ >= bytes) return true;
    ahead_.erase(0, std::exchange(place_, 0));
    ahead_ += file_.take_bytes(std::max<std::size_t>(bytes - ahead_.size(), 1 << 16));
    return ahead_.size() >= bytes;
  }

  std::uint64_t bits(std::size_t bytes) {
    if (!has(bytes)) fail("this PETSc file is cut short");
    return from_big_endian(std::string_view(ahead_).substr(std::exchange(place_, place_ + bytes), bytes));
  }

  std::int64_t integer() {
    return integer_bytes_ == 4 ? static_cast<std::int32_t>(bits(4)) : static_cast<std::int64_t>(bits(8));
  }

  std::int32_t within(std::int64_t number, std::int64_t last, const char *what) const {
    if (number < 0 || number > last)
      fail(std::string(what) + ", " + to_string(number) + ", is outside the limits of 0 to " +
           (last == largest_count ? "2^31 - 1" : to_string(last)));
    return static_cast<std::int32_t>(number);
  }

  bool ends_at(std::size_t offset) { return has(offset) && !has(offset + 1); }

  bool has_object_at(std::size_t offset) {
    if (!has(offset + integer_bytes_)) return false;
    const auto kind = static_cast<std::int64_t>(
        from_big_endian(std::string_view(ahead_).substr(place_ + offset, integer_bytes_)));
    return kind == matrix_class || kind == vector_class;
  }

  void find_scalar_bytes(std::size_t values) {
    if (scalar_bytes_ != 0 || values == 0) return;
    for (const std::size_t bytes : {single, real, complex}) {
      if (!has_object_at(values * bytes) && (bytes == single || !ends_at(values * bytes))) continue;
      scalar_bytes_ = bytes;
      return;
    }
    if (ends_at(values * single))
      fail("this PETSc file is cut short, or is in single precision, which is read only if a vector follows");
    fail(has(values * real)
             ? "this PETSc file is cut short, or other data follows its " + to_string(values) + " values"
             : "this PETSc file is cut short: it ends within its " + to_string(values) + " values");
  }

  double part() {
    const double number = scalar_bytes_ == single ? std::bit_cast<float>(static_cast<std::uint32_t>(bits(4)))
                                                  : std::bit_cast<double>(bits(8));
    if (!std::isfinite(number)) fail("a value is not a finite number");
    return number;
  }

  std::complex<double> value() { return {part(), scalar_bytes_ == complex ? part() : 0}; }

  void read_vector() {
    Dense &vector =
        vectors.emplace_back(Dense{within(integer(), largest_count, "the length of a vector"), 1});
    find_scalar_bytes(vector.rows);
    vector.is_complex = scalar_bytes_ == complex;
    for (std::int32_t row = 0; row < vector.rows; ++row) vector.values.push_back(value());
  }

  void read_matrix() {
    Entries &a = matrix.emplace(Entries{within(integer(), largest_count, "the number of rows"),
                                        within(integer(), largest_count, "the number of columns")});
    const std::int64_t declared = integer();
    const bool is_dense = declared == -1;
    const std::int32_t entries =
        within(is_dense ? std::int64_t{a.rows} * a.cols : declared, largest_count, "the number of entries");
    if (!is_dense) read_pattern(a, entries);
    find_scalar_bytes(entries);
    a.is_complex = scalar_bytes_ == complex;
    for (std::int32_t k = 0; k < entries; ++k) {
      if (is_dense) a.list.push_back({k / a.cols, k % a.cols, 0});
      a.list[k].value = value();
    }
    if (is_dense) a.drop_zeros();
    a.merge();
  }

  void read_pattern(Entries &a, std::int32_t entries) {
    std::vector<std::int32_t> lengths;
    std::int64_t sum = 0;
    while (std::ssize(lengths) < a.rows)
      sum += lengths.emplace_back(within(integer(), entries, "the length of a row"));
    if (sum != entries)
      fail("the rows have " + to_string(sum) + " entries, but the header declares " + to_string(entries));
    for (std::int32_t row = 0; row < a.rows; ++row) {
      for (std::int32_t k = 0; k < lengths[row]; ++k)
        a.list.push_back({row, within(integer(), a.cols - 1, "a column"), 0});
    }
  }

  LineReader &file_;
  std::size_t integer_bytes_, scalar_bytes_ = 0;
  std::string ahead_;
  std::size_t place_ = 0;
};

}  // namespace

/// Both classes start with the bytes 00 12 7b.
bool begins_petsc_file(const LineReader &file) {
  return file.starts_with("\0\x12\x7b"sv) || file.starts_with("\0\0\0\0\0\x12\x7b"sv);
}

MatrixFile read_petsc(LineReader &file) {
  PetscReader read(file);
  if (!read.matrix) file.fail_at(0, "this PETSc file holds a vector, and no matrix");
  MatrixFile system{std::move(*read.matrix)};
  if (read.vectors.empty()) return system;
  check_vectors(file, {read.vectors[0].rows, 1}, system.matrix.rows);
  system.right_hand_sides = std::move(read.vectors[0]);
  if (read.vectors.size() > 1 && read.vectors[1].rows == system.matrix.cols)
    system.guesses = std::move(read.vectors[1]);
  return system;
}

Dense read_petsc_vectors(LineReader &file, std::int32_t rows) {
  PetscReader read(file);
  if (read.matrix && read.vectors.empty()) {
    const DeclaredSize size{read.matrix->rows, read.matrix->cols};
    check_vectors(file, size, rows);
    check_dense_size(file, size, read.matrix->list.size());
    return read.matrix->to_dense();
  }
  check_vectors(file, {read.vectors[0].rows, 1}, rows);
  return std::move(read.vectors[0]);
}

}  // namespace tenon::cli
