// The input is a binary file of PETSc's, from the last byte of its first class on. It is tried with both
// widths of integers.
#include "tests/fuzz/check_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  const std::string input(reinterpret_cast<const char *>(data), size);
  for (const std::size_t zeros : {1, 5})
    tenon::fuzz::check_file(std::string(zeros, '\0') + "\x12\x7b" + input);
  return 0;
}
