#include "io/other_libraries.hpp"

#include "io/numbers.hpp"

namespace tenon::cli {
namespace {

using std::to_string;

/// Gives the words of the rest of a file, however they are spread over its lines.
class WordStream {
 public:
  WordStream(LineReader &lines, bool is_complex)
      : lines_(lines), next_(lines.words().size()), is_complex_(is_complex) {}

  std::complex<double> value(const char *what) {
    return {lines_.real(take(what)), is_complex_ ? lines_.real(take(what)) : 0};
  }

  /// AMGX writes a vector's length before it, but reads files without that too.
  Dense vector(std::int32_t rows, const char *what) {
    if (rows > 0 && parse_integer(peek(what)) == rows && lines_.words().size() == 1) take(what);
    Dense read{rows, 1, is_complex_};
    while (std::ssize(read.values) < rows) read.values.push_back(value(what));
    return read;
  }

  void expect_end_of_line() const {
    if (next_ < lines_.words().size()) lines_.fail("more data follows what AMGX's header has declared");
  }

 private:
  std::string_view peek(const char *what) {
    if (next_ == lines_.words().size()) {
      if (!lines_.next()) lines_.fail(std::string("the file ends within ") + what);
      next_ = 0;
    }
    return lines_.words()[next_];
  }

  std::string_view take(const char *what) {
    const std::string_view word = peek(what);
    ++next_;
    return word;
  }

  LineReader &lines_;
  std::size_t next_;
  bool is_complex_;
};

}  // namespace

void AmgxLayout::note(const LineReader &lines) {
  const Words &words = lines.words();
  if (words[0] != "%%amgx" && words[0] != "%%nvamg") return;
  for (const std::string_view word : words) {
    counts_from_zero = counts_from_zero || word == "base0";
    has_diagonal = has_diagonal || word == "diagonal";
    has_right_hand_side = has_right_hand_side || word == "rhs";
    has_guess = has_guess || word == "solution";
    if (is_integer(word)) block_sizes.push_back(lines.index(word, "the block size", 1024) + 1);
  }
  if (block_sizes.size() > 2 || (block_sizes.size() == 2 && block_sizes[0] != block_sizes[1]))
    lines.fail("AMGX's blocks must be square");
}

void AmgxLayout::read_appendix(LineReader &lines, MatrixFile &file) const {
  Entries &a = file.matrix;
  const std::int32_t size = file.block_size = block_sizes.empty() ? 1 : block_sizes[0];
  if (a.rows % size != 0 || a.cols % size != 0 || (has_diagonal && a.rows != a.cols))
    lines.fail_at(0, "a matrix of " + to_string(a.rows) + " by " + to_string(a.cols) +
                         " does not fit the blocks or the diagonal of AMGX's header");

  WordStream words(lines, a.is_complex);
  for (std::int32_t row = 0; has_diagonal && row < a.rows; ++row) {
    for (std::int32_t k = 0; k < size; ++k)
      a.list.push_back({row, row - row % size + k, words.value("the diagonal")});
  }
  if (has_right_hand_side) file.right_hand_sides = words.vector(a.rows, "the right-hand side");
  if (has_guess) file.guesses = words.vector(a.cols, "the solution");
  words.expect_end_of_line();
}

}  // namespace tenon::cli
