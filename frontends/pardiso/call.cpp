#include "frontends/pardiso/call.hpp"

namespace tenon::pardiso {

void require(int status) {
  if (status == TENON_OK || status == TENON_ACCURACY_LIMIT) return;
  const Code code = status > 0                      ? bad_pivot
                    : status == TENON_OUT_OF_MEMORY ? no_memory
                    : status == TENON_TOO_LARGE     ? overflow
                    : status <= TENON_DEVICE_ERROR  ? internal_error
                                                    : bad_input;
  throw Failure(code, tenon_last_error());
}

bool Call::has_known_type() const { return is_complex() || is_hermitian() || mtype == 1 || mtype == 11; }

tenon_scalar Call::scalar() const {
  if (is_complex()) return is_single() ? TENON_SCALAR_COMPLEX_FLOAT : TENON_SCALAR_COMPLEX_DOUBLE;
  return is_single() ? TENON_SCALAR_FLOAT : TENON_SCALAR_DOUBLE;
}

int Call::pattern_flags() const {
  const int triangle = is_hermitian() ? TENON_HERMITIAN : mtype == 6 ? TENON_SYMMETRIC : 0;
  return triangle | (base() == 1 ? TENON_BASE1 : TENON_BASE0);
}

/// A Hermitian matrix is its own adjoint, and so multigrid needs no second hierarchy for that.
tenon_operation Call::operation() const {
  const tenon_operation asked = dialect.operations[iparm(12)];
  return is_hermitian() && (!is_complex() || asked == TENON_CONJUGATE_TRANSPOSE) ? TENON_NO_TRANSPOSE : asked;
}

void Call::check() const {
  using std::to_string;
  const auto refuse_if = [](bool is_bad, const char *name, Count value, const char *why) {
    if (is_bad) throw Failure(bad_input, std::string(name) + " is " + to_string(value) + why);
  };
  refuse_if(phase >= 331 && phase <= 333, "phase", phase, ", but Tenon has no partial solves");
  refuse_if(phase != 11 && !factors() && !solves(), "phase", phase, ", which is no phase of Tenon's");
  refuse_if(!has_known_type(), "mtype", mtype, ", which is no type of matrix");
  refuse_if(mnum < 1 || mnum > maxfct, "mnum", mnum, ", but must be from 1 to maxfct");
  refuse_if(n < 1, "n", n, ", but must be positive");
  refuse_if(solves() && nrhs < 0, "nrhs", nrhs, ", but cannot be negative");
  refuse_if(iparm(12) < 0 || iparm(12) >= std::ssize(dialect.operations), "iparm(12)", iparm(12),
            ", which is no operation");
  for (const auto &[number, least, most, what] : dialect.refusals) {
    if (iparm(number) < least || iparm(number) > most)
      throw Failure(bad_input,
                    "iparm(" + to_string(number) + ") asks for " + what + ", which Tenon does not give");
  }
}

Count Call::index(const void *indices, Count k) const {
  return index_type == TENON_INDEX_INT32 ? static_cast<const std::int32_t *>(indices)[k]
                                         : static_cast<const Count *>(indices)[k];
}

Count Call::first_row_not_positive() const {
  for (Count row = 0; row < n; ++row) {
    double diagonal = 0;
    for (Count k = index(ia, row) - base(); k < index(ia, row + 1) - base(); ++k) {
      if (index(ja, k) - base() != row) continue;
      const Count real_part = is_complex() ? 2 * k : k;
      diagonal =
          is_single() ? static_cast<const float *>(a)[real_part] : static_cast<const double *>(a)[real_part];
      break;
    }
    if (diagonal <= 0) return row + 1;
  }
  return 0;
}

}  // namespace tenon::pardiso
