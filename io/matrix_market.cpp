#include "io/matrix_market.hpp"

#include <algorithm>

#include "io/numbers.hpp"
#include "io/other_libraries.hpp"
#include "io/size_checks.hpp"
#include "io/symmetry.hpp"

namespace tenon::cli {
namespace {

using std::to_string;

struct Banner {
  bool is_missing = false;  // The file then begins with its size line.
  bool is_vector = false, is_array = false;
  std::size_t numbers_per_value = 1;
  Symmetry symmetry = Symmetry::general;
};

void take_qualifier(const LineReader &lines, std::string_view word, Banner &banner) {
  if (word == "pattern" || word == "complex") {
    banner.numbers_per_value = word == "pattern" ? 0 : 2;
  } else if (word == "symmetric" || word == "hermitian") {
    banner.symmetry = word == "symmetric" ? Symmetry::symmetric : Symmetry::hermitian;
  } else if (word == "skew-symmetric") {
    banner.symmetry = Symmetry::skew;
  } else if (word != "real" && word != "double" && word != "integer" && word != "unsigned-integer" &&
             word != "general") {
    lines.fail("the banner's " + in_quotes(word) + " is neither a field nor a symmetry");
  }
}

bool is_size_line(const Words &words) { return words.size() == 3 && std::ranges::all_of(words, is_integer); }

Banner read_banner(LineReader &lines) {
  if (is_size_line(lines.peek())) return {.is_missing = true};
  if (!lines.next()) lines.fail("the file is empty");
  const Words &words = lines.words();
  if (words.size() < 3 || (words[0] != "%%matrixmarket" && words[0] != "%matrixmarket")) {
    lines.fail(
        "expected a banner such as '%%MatrixMarket matrix coordinate real general', or the four lines of a "
        "Harwell-Boeing header");
  }
  Banner banner{.is_vector = words[1] == "vector", .is_array = words[2] == "array"};
  if (!banner.is_vector && words[1] != "matrix")
    lines.fail("the banner's object is " + in_quotes(words[1]) + ", not 'matrix' or 'vector'");
  if (!banner.is_array && words[2] != "coordinate")
    lines.fail("the banner's format is neither 'coordinate' nor 'array'");
  for (std::size_t i = 3; i < words.size(); ++i) take_qualifier(lines, words[i], banner);
  if (banner.is_array && banner.numbers_per_value == 0) lines.fail("an array cannot be a pattern");
  return banner;
}

class MatrixMarketReader {
 public:
  explicit MatrixMarketReader(LineReader &lines) : lines_(lines), banner_(read_banner(lines)) {
    for (;; amgx_.note(lines_)) {
      if (!lines_.next()) lines_.fail("the file ends before its size line");
      if (!lines_.words().front().starts_with('%')) break;
    }
    banner_.is_vector ? read_vector_size() : read_matrix_size();
    size_.line = lines_.line_number();
    check_shape(lines_, banner_.symmetry, size_.rows, size_.cols);
  }

  MatrixFile matrix_file() {
    MatrixFile file = read_data();
    if (lists_every_place_) file.matrix.drop_zeros();
    return file;
  }

  Dense vectors(std::int32_t rows) {
    check_vectors(lines_, size_, rows);
    MatrixFile file = read_data();
    if (file.right_hand_sides) return std::move(*file.right_hand_sides);
    check_dense_size(lines_, size_, file.matrix.list.size());
    return file.matrix.to_dense();
  }

 private:
  void read_matrix_size() {
    const Words &words = lines_.words();
    const bool is_extended = !banner_.is_array && words.size() == 5;
    if (!is_extended) lines_.expect_words(banner_.is_array ? 2 : 3, "the size line");
    size_ = {lines_.count(words[0], "the number of rows"), lines_.count(words[1], "the number of columns")};
    lists_every_place_ = banner_.is_array;
    declared_ = banner_.is_array ? stored_count(banner_.symmetry, size_.rows, size_.cols)
                                 : lines_.count(words[2], "the number of entries");
    // Files of the Lis library say in two more numbers whether a right-hand side and a solution follow the
    // matrix.
    has_right_hand_side_ = is_extended && flag(words[3]);
    has_solution_ = is_extended && flag(words[4]);
  }

  void read_vector_size() {
    const Words &words = lines_.words();
    lists_every_place_ = banner_.is_array || words.size() == 1;
    lines_.expect_words(lists_every_place_ ? 1 : 2, "a vector's size line");
    size_ = {lines_.count(words[0], "the number of rows"), 1};
    declared_ = lines_.count(words.back(), "the number of entries");
  }

  bool flag(std::string_view word) const {
    if (word != "0" && word != "1") lines_.fail("the size line's fourth and fifth numbers must be 0 or 1");
    return word == "1";
  }

  MatrixFile read_data() {
    MatrixFile file{banner_.is_array ? read_array() : read_coordinates()};
    add_mirror_images(banner_.symmetry, file.matrix);
    amgx_.read_appendix(lines_, file);
    if (has_right_hand_side_) file.right_hand_sides = read_appended("right-hand side values");
    if (has_solution_) read_appended("solution values");
    if (next_data_line())
      lines_.fail("more data follows the " + to_string(declared_) + " entries that were declared");
    file.matrix.merge();
    return file;
  }

  Entries read_array() {
    Entries matrix{size_.rows, size_.cols, is_complex()};
    std::int32_t row = first_stored_row(banner_.symmetry, 0), column = 0;
    for (std::int64_t k = 0; k < declared_; ++k) {
      next_entry(k, declared_, "entries", 0);
      matrix.list.push_back({row, column, value(0)});
      if (++row == size_.rows) row = first_stored_row(banner_.symmetry, ++column);
    }
    return matrix;
  }

  Entries read_coordinates() {
    Entries matrix{size_.rows, size_.cols, is_complex()};
    TrianglesSeen triangles;
    for (std::int64_t k = 0; k < declared_; ++k) {
      next_entry(k, declared_, "entries", banner_.is_vector ? 1 : 2);
      const Entry &entry = matrix.list.emplace_back(banner_.is_vector ? vector_entry() : matrix_entry());
      check_diagonal(lines_, banner_.symmetry, entry);
      triangles.note(entry);
      if (banner_.symmetry != Symmetry::general && triangles.both())
        lines_.fail(
            "the banner says that one triangle is stored, but both have entries; declare it 'general'");
    }
    if (banner_.is_missing && size_.rows == size_.cols && !triangles.both()) {
      lines_.fail_at(size_.line,
                     "the entries may be half of a symmetric matrix; add a banner such as "
                     "'%%MatrixMarket matrix coordinate real general'");
    }
    return matrix;
  }

  Dense read_appended(const char *what) {
    Entries vector{size_.rows, 1, is_complex()};
    for (std::int32_t k = 0; k < size_.rows; ++k) {
      next_entry(k, size_.rows, what, 1);
      vector.list.push_back(vector_entry());
    }
    vector.merge();
    return vector.to_dense();
  }

  bool next_data_line() {
    while (lines_.next()) {
      if (!lines_.words().front().starts_with('%')) return true;
    }
    return false;
  }

  void next_entry(std::int64_t done, std::int64_t total, const char *what, std::size_t indices) {
    if (!next_data_line())
      lines_.fail("the file ends after " + to_string(done) + " of its " + to_string(total) + " " + what);
    lines_.expect_words(indices + banner_.numbers_per_value, "an entry");
  }

  Entry vector_entry() const { return {lines_.index(lines_.words()[0], "the row", size_.rows), 0, value(1)}; }

  Entry matrix_entry() const {
    const Words &words = lines_.words();
    const int first = amgx_.counts_from_zero ? 0 : 1;
    return {lines_.index(words[0], "the row", size_.rows, first),
            lines_.index(words[1], "the column", size_.cols, first), value(2)};
  }

  std::complex<double> value(std::size_t word) const {
    if (banner_.numbers_per_value == 0) return 1;
    const Words &words = lines_.words();
    return {lines_.real(words[word]), is_complex() ? lines_.real(words[word + 1]) : 0};
  }

  bool is_complex() const { return banner_.numbers_per_value == 2; }

  LineReader &lines_;
  Banner banner_;
  AmgxLayout amgx_;
  DeclaredSize size_;
  std::int64_t declared_ = 0;
  bool lists_every_place_ = false, has_right_hand_side_ = false, has_solution_ = false;
};

}  // namespace

MatrixFile read_matrix_market(LineReader &lines) { return MatrixMarketReader(lines).matrix_file(); }

Dense read_matrix_market_vectors(LineReader &lines, std::int32_t rows) {
  return MatrixMarketReader(lines).vectors(rows);
}

}  // namespace tenon::cli
