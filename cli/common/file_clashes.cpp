#include "cli/common/file_clashes.hpp"

#include "cli/common/environment.hpp"
#include "io/other_libraries.hpp"
#include "io/output_file.hpp"
#include "io/problems/problems.hpp"

namespace tenon::cli {
namespace {

namespace fs = std::filesystem;

std::vector<NamedFile> inputs_of(const ProblemArguments &given) {
  std::vector<NamedFile> inputs{{"the matrix", names_problem(given.matrix) ? "" : given.matrix},
                                {"--rhs", given.rhs == "ones" ? "" : given.rhs},
                                {"--guess", given.guess},
                                {"--null-space", given.null_space},
                                {"--coordinates", given.coordinates == "none" ? "" : given.coordinates},
                                {"--fields", given.fields},
                                {"--config", given.config},
                                {"$TENON_CONFIG", environment("TENON_CONFIG")}};
  for (const NamedFile &input : std::vector(inputs)) {
    for (const std::string &part : parts_of(input.name)) inputs.push_back({"a part of " + input.role, part});
  }
  for (const std::string &file : files_of_dump(given.matrix)) inputs.push_back({"the dump's file", file});
  return inputs;
}

/// TENON_LOG has the form LEVEL or LEVEL:FILE.
NamedFile log_file() {
  const std::string setting = environment("TENON_LOG");
  const std::size_t colon = setting.find(':');
  return {"the log of $TENON_LOG", colon == std::string::npos ? "" : setting.substr(colon + 1)};
}

/// A device or a pipe holds nothing that could be lost, so it may be named twice.
bool is_same_file(const std::string &one, const std::string &other) {
  std::error_code ignored;
  if (one.empty() || other.empty()) return false;
  if (fs::exists(one, ignored))
    return fs::is_regular_file(one, ignored) && fs::equivalent(one, other, ignored);
  const auto has_folder = [&](const std::string &file) {
    return fs::is_directory(fs::absolute(file).parent_path(), ignored);
  };
  return has_folder(one) && has_folder(other) && Destination(one).path == Destination(other).path;
}

void refuse_clashes(const NamedFile &output, const std::vector<NamedFile> &others) {
  for (const NamedFile &other : others) {
    if (!is_same_file(output.name, other.name)) continue;
    throw BadInput(output.role + " " + output.name + " is the same file as " + other.role + " " + other.name +
                   ", whose contents would be lost; name another file");
  }
}

}  // namespace

void check_outputs(const ProblemArguments &given, const std::vector<NamedFile> &outputs) {
  std::vector<NamedFile> taken = inputs_of(given);
  refuse_clashes(log_file(), taken);
  taken.push_back(log_file());
  for (const NamedFile &output : outputs) {
    if (output.name.empty()) continue;
    refuse_clashes(output, taken);
    require_writable(output.name);
    // Printed text would be lost if a standard stream were redirected to the file that is replaced.
    if (!Destination(output.name).is_stream)
      refuse_clashes(output, {{"the redirected", "/dev/stdout"}, {"the redirected", "/dev/stderr"}});
    taken.push_back(output);
  }
}

}  // namespace tenon::cli
