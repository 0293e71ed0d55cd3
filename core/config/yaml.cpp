// This file converts between YAML and Settings. Values stay text, because yaml-cpp's conversions depend on
// the locale.
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>
#include <memory>
#include <sstream>
#include <system_error>
#include <utility>

#include "core/config/setting.hpp"

namespace tenon::core {
namespace {

constexpr std::size_t most_bytes = std::size_t{1} << 20;
constexpr int most_levels = 32;
constexpr int most_nodes = 100000;  // Each key, value, list or map takes yaml-cpp up to a kilobyte.

[[noreturn]] void refuse_nodes(const std::string &origin) {
  throw Error(TENON_INVALID_CONFIG, origin, ": more keys and values than the limit of ", most_nodes);
}

/// Inside brackets yaml-cpp scans far ahead before it reports a node, so the punctuation is counted first. A
/// node needs at most an opening and a separator.
bool has_too_much_punctuation(std::string_view yaml) {
  const auto is_punctuation = [](char letter) {
    return std::string_view("[{,:?").find(letter) != std::string_view::npos;
  };
  return std::ranges::count_if(yaml, is_punctuation) > 2 * most_nodes;
}

class Converter {
 public:
  Converter(const std::string &source, bool count_lines) : source_(source), count_lines_(count_lines) {}

  std::string origin(const YAML::Mark &mark) const {
    return count_lines_ && !mark.is_null() ? text(source_, ":", mark.line + 1) : source_;
  }

  void check_level(const YAML::Mark &mark, int level) const {
    if (level > most_levels)
      throw Error(TENON_INVALID_CONFIG, origin(mark), ": nested deeper than the limit of ", most_levels,
                  " levels");
  }

  Setting convert(const YAML::Node &node, const std::string &key, const YAML::Mark &mark, int level) {
    check_level(mark, level);
    Setting setting{key, origin(mark), Setting::Kind::empty};
    // Aliases can make a small file a huge tree, or an endless one.
    expanded_bytes_ += 4 + key.size() + (node.IsScalar() ? node.Scalar().size() : 0);
    if (expanded_bytes_ > 2 * most_bytes)
      setting.fail("with its aliases expanded, it passes the limit of 1 MiB");

    if (node.IsScalar()) {
      setting.kind = Setting::Kind::word;
      setting.word = node.Scalar();
    } else if (node.IsSequence()) {
      setting.kind = Setting::Kind::list;
      for (const YAML::Node &item : node)
        setting.children.push_back(convert(item, key, item.Mark(), level + 1));
    } else if (node.IsMap()) {
      setting.kind = Setting::Kind::map;
      convert_entries(node, setting, level);
    }
    return setting;
  }

 private:
  void convert_entries(const YAML::Node &map, Setting &setting, int level) {
    std::map<std::string, std::string> origins;
    for (const auto &entry : map) {
      const Setting key = convert(entry.first, "", entry.first.Mark(), level + 1);
      if (key.kind != Setting::Kind::word) key.fail("a key must be a plain word");
      if (key.word == "<<") key.fail("merge keys (<<) are not supported; `preset` gives a solver a base");
      if (const auto [first, is_new] = origins.emplace(key.word, key.origin); !is_new) {
        key.fail("duplicate key '", key.word, "'; the first is at ", first->second);
      }
      setting.children.push_back(convert(entry.second, key.word, entry.first.Mark(), level + 1));
    }
  }

  const std::string &source_;
  bool count_lines_;
  std::size_t expanded_bytes_ = 0;
};

/// Reads the text without building a tree, and stops at what yaml-cpp's own loader would not survive: it
/// recurses for each level, and takes a comma outside brackets for an endless series of empty documents.
class Prescan final : YAML::EventHandler {
 public:
  explicit Prescan(const Converter &converter) : converter_(converter) {}

  void read(const std::string &yaml) {
    std::istringstream stream(yaml);
    for (YAML::Parser parser(stream); parser.HandleNextDocument(*this);) ++documents_;
  }

 private:
  using Mark = const YAML::Mark &;
  using Text = const std::string &;

  void OnDocumentStart(Mark mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "a stray comma or other punctuation");
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark mark, YAML::anchor_t) override { count_node(mark); }
  void OnAlias(Mark mark, YAML::anchor_t) override { count_node(mark); }
  void OnScalar(Mark mark, Text, YAML::anchor_t, Text) override { check_place(mark); }
  void OnSequenceStart(Mark mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override { open(mark); }
  void OnMapStart(Mark mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override { open(mark); }
  void OnSequenceEnd() override { --level_; }
  void OnMapEnd() override { --level_; }

  void open(Mark mark) {
    check_place(mark);
    ++level_;
  }
  void count_node(Mark mark) {
    if (++nodes_ > most_nodes) refuse_nodes(converter_.origin(mark));
  }
  void check_place(Mark mark) {
    count_node(mark);
    if (documents_ > 0)
      throw Error(TENON_INVALID_CONFIG, converter_.origin(mark), ": a second YAML document");
    converter_.check_level(mark, level_);
  }

  const Converter &converter_;
  int documents_ = 0, nodes_ = 0, level_ = 0, last_start_ = -1;
};

/// Returns the likely cause of a syntax error, where an editor would not show it.
const char *hint_for(const std::string &yaml) {
  if (yaml.find("\n\t") != std::string::npos) return "; YAML is indented with spaces, not tabs";
  return yaml.find("\u00a0") != std::string::npos ? "; the file has a no-break space" : "";
}

void emit(YAML::Emitter &out, const Setting &setting) {
  if (setting.kind == Setting::Kind::word) {
    out << setting.word;
    return;
  }
  const bool is_list = setting.kind == Setting::Kind::list;
  out << (is_list ? YAML::BeginSeq : YAML::BeginMap);
  for (const Setting &child : setting.children) {
    if (!is_list) out << YAML::Key << child.key << YAML::Value;
    emit(out, child);
  }
  out << (is_list ? YAML::EndSeq : YAML::EndMap);
}

}  // namespace

std::string to_yaml(const Setting &document) {
  YAML::Emitter out;
  emit(out, document);
  return text(out.c_str(), "\n");
}

Setting parse_yaml(const std::string &yaml, const std::string &source, bool count_lines) {
  if (yaml.size() > most_bytes) throw Error(TENON_INVALID_CONFIG, source, ": larger than the limit of 1 MiB");
  if (has_too_much_punctuation(yaml)) refuse_nodes(source);
  Converter converter(source, count_lines);
  try {
    Prescan(converter).read(yaml);
    const YAML::Node document = YAML::Load(yaml);
    return converter.convert(document, "", document.Mark(), 0);
  } catch (const YAML::Exception &error) {
    throw Error(TENON_INVALID_CONFIG, converter.origin(error.mark), ": not valid YAML: ", error.msg,
                hint_for(yaml));
  }
}

Setting parse_document(std::string yaml, const std::string &source) {
  if (yaml.find('\n') == std::string::npos)
    std::replace(yaml.begin(), yaml.end(), '\r', '\n');  // yaml-cpp knows only LF.
  return parse_yaml(yaml, source);
}

Setting read_yaml_file(const std::string &file) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE *)> stream(std::fopen(file.c_str(), "rbe"), std::fclose);
  std::string yaml;
  for (int letter = 0; stream && yaml.size() <= most_bytes && (letter = std::getc(stream.get())) != EOF;)
    yaml += static_cast<char>(letter);
  if (!stream || std::ferror(stream.get()) != 0) {
    throw Error(TENON_INVALID_CONFIG, file, ": cannot be read: ", std::generic_category().message(errno));
  }
  return parse_document(std::move(yaml), file);
}

}  // namespace tenon::core
