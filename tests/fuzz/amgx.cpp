// The input is a system file of AMGX's, from the words of its own header line on.
#include "tests/fuzz/check_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  const std::string input(reinterpret_cast<const char *>(data), size);
  tenon::fuzz::check_file("%%MatrixMarket matrix coordinate real general\n%%AMGX " + input);
  tenon::fuzz::check_file("%%MatrixMarket matrix coordinate complex hermitian\n%%NVAMG " + input);
  return 0;
}
