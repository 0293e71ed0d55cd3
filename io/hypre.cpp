// A part's first line has its first and last row, and for a matrix its first and last column. Each further
// line is one entry. No count of entries or of parts is stated, so the ranges must show what is missing.
#include "io/other_libraries.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/numbers.hpp"

namespace tenon::cli {
namespace {

using std::to_string;

/// Holds the global indices that the parts have covered so far.
struct Covered {
  std::int64_t first = 0, end = 0;
  bool is_begun = false;

  /// Adds the range in these words of the header, and returns its start.
  std::int64_t extend(const LineReader &lines, std::size_t word) {
    const std::int64_t from = lines.count(lines.words()[word], "the first index"),
                       to = lines.integer(lines.words()[word + 1], "the last index");
    if (to < from - 1 || to >= largest_count)
      lines.fail("the last index, " + to_string(to) + ", is before the first or beyond 2^31 - 2");
    if (!std::exchange(is_begun, true)) first = end = from;
    if (to >= from && from != end)
      lines.fail("this part starts at " + to_string(from) + ", but the one before it ends at " +
                 to_string(end - 1));
    return std::exchange(end, end + to + 1 - from);
  }

  std::int32_t size() const { return static_cast<std::int32_t>(end - first); }
};

bool begins_with_integers(LineReader &lines, std::size_t count) {
  const Words first = lines.peek();
  return first.size() == count && std::ranges::all_of(first, is_integer);
}

template <class Read>
void for_each_part(LineReader &first, std::size_t header_words, Read read) {
  const auto read_part = [&](LineReader &lines) {
    if (!lines.next()) lines.fail("the file is empty");
    lines.expect_words(header_words, "the first line of hypre's IJ format");
    read(lines);
  };
  read_part(first);
  const std::vector<std::string> parts = parts_of(first.file());
  for (std::size_t k = 1; k < parts.size(); ++k) {
    LineReader lines(parts[k]);
    read_part(lines);
  }
}

/// hypre ends every line, so an unfinished one may have lost digits.
bool next_entry(LineReader &lines) {
  if (!lines.next()) return false;
  if (lines.is_unfinished()) lines.fail("the file is cut short: its last line has no end");
  return true;
}

}  // namespace

std::vector<std::string> parts_of(const std::string &name) {
  std::error_code ignored;
  const auto exists = [&](const std::string &file) { return std::filesystem::exists(file, ignored); };
  const std::string_view bare =
      std::string_view(name).substr(0, name.size() - (name.ends_with(".gz") ? 3 : 0));
  const std::size_t dot = bare.find_last_not_of("0123456789");
  const bool is_numbered = dot != std::string_view::npos && bare[dot] == '.' && bare.size() - dot == 6;
  if (is_numbered != exists(name)) return {name};

  std::vector<std::string> parts;
  for (;;) {
    const std::string file =
        (is_numbered ? name.substr(0, dot) : name) + "." + to_string(100'000 + parts.size()).substr(1);
    if (parts.size() == 100'000 || (!exists(file) && !exists(file + ".gz"))) break;
    parts.push_back(exists(file) ? file : file + ".gz");
  }
  return parts.empty() ? std::vector{name} : parts;
}

bool begins_hypre_matrix(LineReader &lines) { return begins_with_integers(lines, 4); }

/// A table of two columns may start with two integers too, but then seldom repeats the first.
bool begins_hypre_vector(LineReader &lines) {
  if (!begins_with_integers(lines, 2)) return false;
  const Words element = lines.peek(1);
  return element.empty() || element[0] == lines.peek()[0];
}

Entries read_hypre_matrix(LineReader &first) {
  Entries a;
  Covered rows, cols;
  for_each_part(first, 4, [&](LineReader &lines) {
    const std::int64_t begin = rows.extend(lines, 0);
    cols.extend(lines, 2);
    if (rows.first > 1)
      lines.fail("the rows start at " + to_string(rows.first) + ", so an earlier part is missing");
    std::int64_t last_row = begin - 1;
    while (next_entry(lines)) {
      const Words &words = lines.words();
      const bool is_complex = words.size() == 5 && words[3] == ",";
      if (!is_complex) lines.expect_words(3, "an entry");
      const std::int64_t row = lines.count(words[0], "the row"), column = lines.count(words[1], "the column");
      if (row < begin || row >= rows.end)
        lines.fail("the row " + to_string(row) + " is not one of this part's");
      if (column < cols.first) lines.fail("the column " + to_string(column) + " is before the first");
      a.is_complex = a.is_complex || is_complex;
      a.list.push_back({static_cast<std::int32_t>(row - rows.first),
                        static_cast<std::int32_t>(column - cols.first),
                        {lines.real(words[2]), is_complex ? lines.real(words[4]) : 0}});
      last_row = std::max(last_row, row);
    }
    if (last_row + 1 < rows.end)
      lines.fail("the file is cut short: it has no entries after row " + to_string(last_row) + " of " +
                 to_string(rows.end - 1));
  });
  a.rows = rows.size();
  a.cols = cols.size();
  if (const auto beyond =
          std::ranges::find_if(a.list, [&](const Entry &entry) { return entry.column >= a.cols; });
      beyond != a.list.end())
    first.fail_at(0, "the column " + to_string(beyond->column + cols.first) +
                         " is beyond those of all parts, so a later part is missing");
  a.merge();
  return a;
}

Dense read_hypre_vector(LineReader &first, std::int32_t rows) {
  Dense vector{rows, 1};
  Covered covered;
  for_each_part(first, 2, [&](LineReader &lines) {
    std::int64_t next = covered.extend(lines, 0);
    if (covered.size() > rows) lines.fail("expected " + to_string(rows) + " rows, but there are more");
    for (; next_entry(lines); ++next) {
      lines.expect_words(2, "an element");
      if (next == covered.end) lines.fail("more data follows the part's last row");
      if (lines.integer(lines.words()[0], "the row") != next)
        lines.fail("expected the row " + to_string(next));
      vector.values.emplace_back(lines.real(lines.words()[1]));
    }
    if (next < covered.end) lines.fail("the file is cut short: it ends before row " + to_string(next));
  });
  if (covered.size() < rows)
    first.fail_at(0, "expected " + to_string(rows) + " rows, but the parts have " +
                         to_string(covered.size()) + "; is one missing?");
  return vector;
}

}  // namespace tenon::cli
