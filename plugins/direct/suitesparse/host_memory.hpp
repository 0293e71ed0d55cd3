// Decides whether a factor fits the tightest of the limits on this process's memory.
#pragma once

#include "plugins/direct/common/room.hpp"

namespace tenon::suitesparse {

bool fits_in_memory(const kit::Host &host, double bytes);
/// Throws TENON_OUT_OF_MEMORY, with the bytes needed and those available, unless they fit.
void require_memory(const kit::Host &host, const char *factorisation, double bytes);

}  // namespace tenon::suitesparse
