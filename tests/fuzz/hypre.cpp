// The input holds the parts of one of hypre's IJ files, with a '|' between one and the next.
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/fuzz/check_file.hpp"
#include "tests/fuzz/finding.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  const std::string input(reinterpret_cast<const char *>(data), size);
  std::string folder = std::filesystem::temp_directory_path() / "tenon-XXXXXX";
  tenon::fuzz::require(mkdtemp(folder.data()) != nullptr, "there is a folder for the parts");
  std::istringstream parts(input);
  std::string part;
  for (char rank = '0'; rank <= '3' && std::getline(parts, part, '|'); ++rank)
    std::ofstream(folder + "/a.0000" + rank, std::ios::binary) << part;

  const auto attempt = [&](auto read) {
    try {
      read(folder + "/a");
    } catch (const tenon::cli::BadInput &error) {
      tenon::fuzz::require(std::string_view(error.what()).starts_with(folder), "a refusal names the file",
                           error.what());
    }
  };
  attempt([](const std::string &stem) { tenon::fuzz::check_matrix(tenon::cli::read_matrix_file(stem)); });
  attempt([](const std::string &stem) {
    tenon::fuzz::require(tenon::cli::read_dense(stem, 3).values.size() >= 3, "a vector is whole");
  });
  std::filesystem::remove_all(folder);
  return 0;
}
