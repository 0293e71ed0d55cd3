#include "kit/backend/cuda/cudss.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>
#include <vector>

#include "kit/support/error.hpp"

namespace tenon::kit {
namespace {

constexpr int cuda_major = CUDART_VERSION / 1000;

bool exists(const std::string &file) { return access(file.c_str(), R_OK) == 0; }

std::string variable(const char *name) {
  const char *const value = secure_getenv(name);
  return value ? value : "";
}

/// Returns the library within a folder that is laid out like one of NVIDIA's archives, Python packages or
/// Debian packages, or "".
std::string library_under(const std::string &root) {
  if (!root.starts_with('/')) return "";
  for (const std::string &folder : {text("lib"), text("lib64"), text("nvidia/cu", cuda_major, "/lib"),
                                    text("libcudss/", cuda_major), text(".")}) {
    for (const int major : {1, 0}) {
      if (std::string file = text(root, "/", folder, "/libcudss.so.", major); exists(file)) return file;
    }
  }
  return "";
}

/// The prefix of an installation is two folders above a plugin, and the site-packages of a wheel three.
std::string folder_of_plugin() {
  Dl_info own{};
  dladdr(reinterpret_cast<void *>(&exists), &own);
  const std::string file = own.dli_fname;
  return file.substr(0, file.rfind('/'));
}

void *find_and_load(const Cudss::Load &load) {
  if (const std::string root = variable("CUDSS_ROOT"); !root.empty()) {
    if (const std::string file = library_under(root); !file.empty()) return load(file);
    throw Error(TENON_UNAVAILABLE, "CUDSS_ROOT is ", root,
                ", which is not the full path of a folder with cuDSS");
  }
  const std::string data = variable("XDG_DATA_HOME");
  std::string failure;
  for (const std::string &file :
       {text("libcudss.so.1"), text("libcudss.so.0"), library_under(TENON_CUDSS_ROOT),
        library_under(folder_of_plugin() + "/../.."), library_under(folder_of_plugin() + "/../../.."),
        library_under(text(data.empty() ? variable("HOME") + "/.local/share" : data, "/tenon/cudss")),
        library_under(variable("CONDA_PREFIX")), library_under(TENON_SYSTEM_LIBRARIES)}) {
    try {
      if (!file.empty()) return load(file);
    } catch (const Error &error) {
      // The loader names the file that it has missed, which may be one that cuDSS needs.
      if (!std::string_view(error.what()).starts_with("libcudss")) failure = error.what();
    }
  }
  if (!failure.empty()) throw Error(TENON_UNAVAILABLE, "cuDSS does not load: ", failure);
  throw Error(TENON_UNAVAILABLE,
              "NVIDIA's cuDSS was not found; `./dev cudss` installs it, or set CUDSS_ROOT");
}

template <class Function>
void look_up(void *library, const char *name, Function *&function) {
  function = reinterpret_cast<Function *>(dlsym(library, name));
  if (function == nullptr) throw Error(TENON_UNAVAILABLE, "the cuDSS that was found lacks ", name);
}

}  // namespace

template <class... Arguments>
int Cudss::call(const char *name, Arguments... arguments) const {
  int (*function)(Arguments...) = nullptr;
  look_up(library_, name, function);
  return function(arguments...);
}

Cudss::Cudss(const Load &load) : library_(find_and_load(load)) {
  call("cudssGetProperty", MAJOR_VERSION, &major);
  call("cudssGetProperty", MINOR_VERSION, &minor);
  if (major != 1 && !(major == 0 && (minor == 7 || minor == 8)))
    throw Error(TENON_UNAVAILABLE, "it needs cuDSS 0.7 to 1.x, and found ", major, ".", minor);
  look_up(library_, "cudssExecute", execute);
  look_up(library_, "cudssDataSet", set_data);
  look_up(library_, "cudssMatrixSetValues", set_values);
  look_up(library_, "cudssSetStream", set_stream);
  look_up(library_, "cudssSetDeviceMemHandler", set_allocator);
  look_up(library_, "cudssSetThreadingLayer", set_threading_layer);

  Dl_info found{};
  dladdr(reinterpret_cast<void *>(execute), &found);
  const std::string_view file = found.dli_fname;
  const std::string layer = text(file.substr(0, file.rfind('/') + 1), "libcudss_mtlayer_gomp.so.", major);
  if (exists(layer)) threading_layer = layer;
}

int Cudss::make_handle(Owned &handle) const {
  Object made = nullptr;
  const int status = call("cudssCreate", &made);
  handle = {made, [this](Object own) { return call("cudssDestroy", own); }};
  return status;
}

int Cudss::make_configuration(Owned &configuration) const {
  Object made = nullptr;
  const int status = call("cudssConfigCreate", &made);
  configuration = {made, [this](Object own) { return call("cudssConfigDestroy", own); }};
  return status;
}

int Cudss::make_data(Object handle, Owned &data) const {
  Object made = nullptr;
  const int status = call("cudssDataCreate", handle, &made);
  data = {made, [this, handle](Object own) { return call("cudssDataDestroy", handle, own); }};
  return status;
}

int Cudss::describe_matrix(const Matrix &a, MatrixType type, Owned &description) const {
  constexpr int whole = 0, lower_triangle = 1, from_zero = 0;
  Object made = nullptr;
  const auto describe = [&](auto... index_types) {
    return call("cudssMatrixCreateCsr", &made, std::int64_t{a.rows}, std::int64_t{a.rows},
                std::int64_t{a.entries}, a.row_start, Object{}, a.columns, a.values, index_types...,
                a.scalar(), type, type == general ? whole : lower_triangle, from_zero);
  };
  const int status = is_version_0_7() ? describe(CUDA_R_32I) : describe(CUDA_R_32I, CUDA_R_32I);
  description = {made, [this](Object own) { return call("cudssMatrixDestroy", own); }};
  return status;
}

int Cudss::describe_vectors(const Matrix &a, std::int32_t count, const void *elements,
                            Owned &description) const {
  constexpr int by_columns = 0;
  Object made = nullptr;
  const int status = call("cudssMatrixCreateDn", &made, std::int64_t{a.rows}, std::int64_t{count},
                          std::int64_t{a.rows}, elements, a.scalar(), by_columns);
  description = {made, [this](Object own) { return call("cudssMatrixDestroy", own); }};
  return status;
}

/// Version 0.8 dropped `use_matching`, and the later settings moved up.
int Cudss::set(Object configuration, Setting setting, const void *value, std::size_t bytes) const {
  return call("cudssConfigSet", configuration, is_version_0_7() ? int{setting} : setting - 1, value, bytes);
}

int Cudss::get(Object handle, Object data, Result result, void *value, std::size_t bytes) const {
  if (is_version_0_7() && result == flops) return not_supported;
  const int number = is_version_0_7() && result == memory_estimates ? result - 1 : result;
  std::size_t written = 0;
  return call("cudssDataGet", handle, data, number, value, bytes, &written);
}

}  // namespace tenon::kit
