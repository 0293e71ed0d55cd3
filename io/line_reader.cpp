#include "io/line_reader.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "io/foreign_formats.hpp"
#include "io/numbers.hpp"
#include "io/sparse.hpp"

namespace tenon::cli {
namespace {

using std::to_string;

constexpr std::size_t longest_line = std::size_t{1} << 20;

void split(std::string_view text, Words &words) {
  for (std::size_t start = text.find_first_not_of(blanks); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(blanks, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(blanks, end);
  }
}

Words words_of(std::string_view text) {
  Words words;
  split(text, words);
  return words;
}

}  // namespace

std::string in_quotes(std::string_view text) { return "'" + std::string(text.substr(0, 40)) + "'"; }

LineReader::LineReader(const std::string &file) : file_(file), stream_(gzopen(file.c_str(), "rb"), gzclose) {
  if (!stream_) throw BadInput(file + ": cannot be read: " + std::generic_category().message(errno));
  gzbuffer(stream_.get(), 1U << 18);
  read_block();
  if (const std::string format = foreign_format(block_.substr(0, signature_bytes)); !format.empty())
    fail_at(0, format);
}

/// Keeps an error until the text before it has been read, since zlib 1.3.2 forgets it at its next call.
void LineReader::read_block() {
  constexpr unsigned block_bytes = 1U << 16;
  block_.resize(block_bytes);
  block_.resize(std::max(gzread(stream_.get(), block_.data(), block_bytes), 0));
  in_block_ = 0;
  int status = Z_OK;
  const std::string_view cause = gzerror(stream_.get(), &status);
  if (status != Z_OK) error_ = cause.substr(cause.rfind(": ") + 2);
}

std::string LineReader::take_bytes(std::size_t most) {
  std::string bytes;
  while (bytes.size() < most && peek_letter() != -1) {
    const std::size_t taken = std::min(most - bytes.size(), block_.size() - in_block_);
    bytes.append(block_, std::exchange(in_block_, in_block_ + taken), taken);
  }
  if (bytes.size() < most && !error_.empty()) fail_at(0, "cannot be read: " + error_);
  return bytes;
}

int LineReader::peek_letter() {
  if (in_block_ == block_.size()) read_block();
  return block_.empty() ? -1 : static_cast<unsigned char>(block_[in_block_]);
}

/// Returns one \n for each kind of line break, and -1 at the end of the file.
int LineReader::next_letter() {
  const int letter = peek_letter();
  if (letter != -1) ++in_block_;
  if (letter == '\r' && peek_letter() == '\n') ++in_block_;
  return letter == '\r' ? '\n' : letter;
}

bool LineReader::read_line(Line &line) {
  const std::int64_t number = lines_read_ + 1;
  std::string &text = line.text;
  text.clear();
  int letter = 0;
  while ((letter = next_letter()) != -1 && letter != '\n') {
    if (letter == '\0') fail_at(number, "a zero byte; this is not plain text (UTF-16, perhaps)");
    if (text.size() == longest_line) fail_at(number, "the line is longer than 1 MiB; is this a text file?");
    text += static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
  }
  if (letter == -1) {
    if (!error_.empty()) fail_at(number, "cannot be read: " + error_);
    if (text.empty()) return false;
  }
  if (number == 1 && text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  line.number = lines_read_ = number;
  line.is_unfinished = letter == -1;
  return true;
}

bool LineReader::read_filled_line(Line &line, std::size_t blank_width) {
  while (read_line(line)) {
    if (line.text.find_first_not_of(blanks) != std::string::npos || line.text.size() >= blank_width)
      return true;
  }
  return false;
}

bool LineReader::next(std::size_t blank_width) {
  words_.clear();
  if (!peeked_.empty()) {
    line_ = std::move(peeked_.front());
    peeked_.pop_front();
  } else if (!read_filled_line(line_, blank_width)) {
    return false;
  }
  split(line_.text, words_);
  return true;
}

void LineReader::shorten(std::size_t columns) {
  line_.text.resize(std::min(columns, line_.text.size()));
  words_ = words_of(line_.text);
}

Words LineReader::peek(std::size_t skipped) {
  while (peeked_.size() <= skipped) {
    Line line;
    if (!read_filled_line(line)) return {};
    peeked_.push_back(std::move(line));
  }
  return words_of(peeked_[skipped].text);
}

void LineReader::expect_words(std::size_t wanted, const char *what) const {
  if (words_.size() != wanted)
    fail(std::string(what) + " needs " + to_string(wanted) + " numbers, but has " + to_string(words_.size()));
}

std::int64_t LineReader::integer(std::string_view word, const char *what) const {
  const auto number = parse_integer(word);
  if (!number) {
    fail(std::string(what) + " " + in_quotes(word) +
         (is_integer(word) ? " is outside the limits of 0 to 2^31 - 1" : " is not a whole number"));
  }
  return *number;
}

std::int32_t LineReader::count(std::string_view word, const char *what) const {
  const std::int64_t number = integer(word, what);
  if (number < 0 || number > largest_count)
    fail(std::string(what) + ", " + to_string(number) + ", is outside the limits of 0 to 2^31 - 1");
  return static_cast<std::int32_t>(number);
}

std::int32_t LineReader::index(std::string_view word, const char *what, std::int64_t count, int first) const {
  const std::int64_t number = integer(word, what), last = first + count - 1;
  if (number < first || number > last)
    fail(std::string(what) + " " + to_string(number) + " is outside " + to_string(first) + " to " +
         to_string(last));
  return static_cast<std::int32_t>(number - first);
}

double LineReader::real(std::string_view word) const {
  const auto number = parse_real(word);
  if (!number) fail("the value " + in_quotes(word) + " is not a finite number");
  return *number;
}

void LineReader::fail_at(std::int64_t line, const std::string &cause) const {
  throw BadInput(file_ + (line > 0 ? ":" + to_string(line) : "") + ": " + cause);
}

}  // namespace tenon::cli
