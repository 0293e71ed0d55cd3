// The fuzz targets of the readers share these checks.
#pragma once

#include <string_view>

#include "io/matrix_file.hpp"

namespace tenon::fuzz {

void check_matrix(const cli::MatrixFile &file);

/// The contents must be refused by name or read into a well-formed matrix, and gzip must make no difference.
void check_file(std::string_view contents);

}  // namespace tenon::fuzz
