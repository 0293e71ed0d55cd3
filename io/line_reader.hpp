// Reads a plain or gzipped text file as lines of words. Its errors name the file and the line.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct gzFile_s;

namespace tenon::cli {

using Words = std::vector<std::string_view>;

/// These characters separate the words of a line.
inline constexpr const char *blanks = " \t";

/// Quotes text for a message, and cuts it short if it is long.
std::string in_quotes(std::string_view text);

/// A punched card has 72 columns of data, and then its number in the deck.
inline constexpr std::size_t card_columns = 72;

/// Skips blank lines, and gives the others in lower case.
class LineReader {
 public:
  explicit LineReader(const std::string &file);

  /// Moves to the next line, or returns false at the end of the file. A blank line counts only if it is at
  /// least `blank_width` wide.
  bool next(std::size_t blank_width = std::string::npos);
  /// Cuts the current line off at that column.
  void shorten(std::size_t columns);
  /// Returns the words of the line that comes `skipped` lines after the next, or none past the end of the
  /// file.
  Words peek(std::size_t skipped = 0);

  /// The text and the words are valid until next() is called.
  std::string_view text() const { return line_.text; }
  const Words &words() const { return words_; }
  std::int64_t line_number() const { return line_.number; }
  /// Returns whether the file ends in this line, with no line break.
  bool is_unfinished() const { return line_.is_unfinished; }

  const std::string &file() const { return file_; }
  /// A binary file is read with these two in place of the above. The second returns fewer bytes at the end.
  bool starts_with(std::string_view bytes) const { return block_.starts_with(bytes); }
  std::string take_bytes(std::size_t most);

  void expect_words(std::size_t wanted, const char *what) const;
  std::int64_t integer(std::string_view word, const char *what) const;
  /// Reads an integer from 0 to 2^31 - 1.
  std::int32_t count(std::string_view word, const char *what) const;
  /// Reads one of `count` indices that start at `first`, and returns it counted from 0.
  std::int32_t index(std::string_view word, const char *what, std::int64_t count, int first = 1) const;
  double real(std::string_view word) const;

  [[noreturn]] void fail(const std::string &cause) const { fail_at(line_.number, cause); }
  [[noreturn]] void fail_at(std::int64_t line, const std::string &cause) const;

 private:
  struct Line {
    std::string text;
    std::int64_t number = 0;
    bool is_unfinished = false;
  };

  void read_block();
  int peek_letter();
  int next_letter();
  bool read_line(Line &line);
  bool read_filled_line(Line &line, std::size_t blank_width = std::string::npos);

  std::string file_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s *)> stream_;
  std::string block_, error_;
  std::size_t in_block_ = 0;
  std::int64_t lines_read_ = 0;
  Line line_;
  Words words_;
  std::deque<Line> peeked_;  // peek() keeps its lines here, since a pipe cannot be read twice.
};

}  // namespace tenon::cli
