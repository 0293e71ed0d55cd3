// The input is a matrix file of any format.
#include "tests/fuzz/check_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  const std::string input(reinterpret_cast<const char *>(data), size);
  tenon::fuzz::check_file(input);
  return 0;
}
