// Fortran's strings, and the words in them that stand for tenon.h's flags.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tenon::fortran {

// Compilers append the length of each CHARACTER argument to the list. Some pass 4 bytes and leave the rest of
// the register as it was, so only the low 32 bits count.
using HiddenLength = std::size_t;

// Without its trailing blanks.
std::string read_string(const char *characters, HiddenLength length);

// As a Fortran assignment does: cut short, or padded with blanks.
void write_string(std::string_view text, char *characters, HiddenLength length) noexcept;

// The rest take any letter case, and throw std::invalid_argument for a word that they do not know.

// 'SYMMETRIC SEPARATE_DIAGONAL', ... as C's flags. Without a word indices count from 1, and blocks are stored
// by columns.
int pattern_flags(std::string_view words);
int block_pattern_flags(std::string_view words);

// 'UNIT_LOWER INVERTED_DIAGONAL', ... as C's flags.
int factor_flags(std::string_view words);

// 'N', 'T' or 'C', or the same in full.
int operation_named(std::string_view word);

// Fortran 77 has no null array, so 'DIAGONAL' and 'MIRROR' say which of the optional ones are there.
struct GivenArrays {
  bool diagonal, mirror;
};
GivenArrays given_arrays(std::string_view words);

}  // namespace tenon::fortran
