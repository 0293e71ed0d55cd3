#include "core/plugins/shared_objects.hpp"

#include <dlfcn.h>

#include <boost/dll/shared_library.hpp>

namespace tenon::core {
namespace {

std::filesystem::path find_own_file() noexcept {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void *>(&own_plugin_directory), &library) == 0) return {};
  std::error_code ignored;
  return std::filesystem::canonical(library.dli_fname, ignored);
}

// Resolved as the library loads: the loader's path may be relative to a directory that the caller then
// leaves.
struct OwnFile {
  std::filesystem::path path = find_own_file();
};
[[maybe_unused]] const OwnFile &resolved_on_load = immortal<OwnFile>();

}  // namespace

std::filesystem::path own_plugin_directory() {
  const std::filesystem::path &library = immortal<OwnFile>().path;
  if (library.empty()) throw Error(TENON_UNAVAILABLE, "libtenon.so cannot find its own file");
  return library.parent_path() / "tenon";
}

void *load_symbol(const std::filesystem::path &file, const char *symbol) {
  // Never unloaded: a plugin's threads and CUDA's exit handlers may outlive any owner.
  const auto mode = boost::dll::load_mode::rtld_now | boost::dll::load_mode::rtld_local |
                    static_cast<boost::dll::load_mode::type>(RTLD_NODELETE);
  try {
    const boost::dll::shared_library library(file, mode);
    if (!library.has(symbol)) throw Error(TENON_UNAVAILABLE, "it does not export ", symbol);
    return &library.get<char>(symbol);
  } catch (const std::system_error &error) {
    // Boost wraps dlerror() in "... (dlerror: CAUSE): Bad file descriptor".
    std::string_view cause = error.what();
    constexpr std::string_view opening = "(dlerror: ";
    if (const std::size_t start = cause.find(opening); start != std::string_view::npos) {
      cause = cause.substr(0, cause.rfind(')')).substr(start + opening.size());
    }
    throw Error(TENON_UNAVAILABLE, cause);
  }
}

}  // namespace tenon::core
