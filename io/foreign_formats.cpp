#include "io/foreign_formats.hpp"

#include <array>

namespace tenon::cli {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::size_t offset;
  std::string_view signature;
  const char *advice;
};

constexpr const char *tar = "a tar archive; unpack it with 'tar xf', and name the file inside";
constexpr const char *npz =
    "SciPy's sparse .npz; solve it in Python with tenon.solve(scipy.sparse.load_npz('A.npz'), b)";

constexpr std::array<ForeignFormat, 16> foreign_formats{{
    {257, "ustar\0"sv, tar},
    {257, "ustar "sv, tar},
    {4, "1AY&SY", "compressed with bzip2; unpack it with bunzip2, since only gzip is read directly"},
    {0, "\xfd\x37zXZ", "compressed with xz; unpack it with unxz, since only gzip is read directly"},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it with unzstd, since only gzip is read directly"},
    {0, "\x1f\x9d", "packed by compress; unpack it with gunzip"},
    {0, "\x1f\x8b", "gzipped twice; unpack it once with gunzip"},
    {30, "indices.npy", npz},
    {30, "row.npy", npz},
    {30, "offsets.npy", npz},
    {0, "PK\x03\x04",
     "a zip archive, or NumPy's .npz; unzip the one, and solve the other in Python with "
     "tenon.solve(numpy.load('system.npz')['A'], b)"},
    {0, "\x93NUMPY", "NumPy's .npy; solve it in Python with tenon.solve(numpy.load('A.npy'), b)"},
    {0, "\x89HDF", "an HDF5 file; write the data as Matrix Market"},
    {0, "MATLAB 7.3",
     "MATLAB's .mat in version 7.3; save it with -v7, and solve it in Python with "
     "tenon.solve(scipy.io.loadmat('system.mat')['A'], b)"},
    {10, " MAT-file",
     "MATLAB's .mat; solve it in Python with tenon.solve(scipy.io.loadmat('system.mat')['A'], b)"},
    {0, "%%NVAMGBinary", "AMGX's binary format; write the system with matrix_writer=matrixmarket"},
}};

}  // namespace

std::string foreign_format(std::string_view start) {
  for (const ForeignFormat &format : foreign_formats) {
    if (start.size() > format.offset && start.substr(format.offset).starts_with(format.signature))
      return std::string("this is ") + format.advice;
  }
  return "";
}

}  // namespace tenon::cli
