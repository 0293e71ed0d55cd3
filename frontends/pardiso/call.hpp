// A Call holds the arguments of one call of `pardiso`, whatever their width and whichever vendor's meaning
// they have.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "tenon.h"

namespace tenon::pardiso {

using Count = std::int64_t;

/// These are PARDISO's values of `error`.
enum Code {
  no_error = 0,
  bad_input = -1,
  no_memory = -2,
  bad_pivot = -4,
  internal_error = -5,
  overflow = -8
};

struct Failure : std::runtime_error {
  Failure(Code failed, const std::string &message, bool huge = false)
      : std::runtime_error(message), code(failed), has_huge_x(huge) {}
  Code code;
  bool has_huge_x;  // x solves a matrix within rounding of a singular one, and is too large to pass for a
                    // solution.
};

/// Throws the Failure that stands for a status of Tenon's. A residual at the level of rounding is none, since
/// no direct solve does better.
void require(int status);

using System = std::unique_ptr<tenon_system, int (*)(tenon_system *)>;

inline tenon_array array_of(const void *data, Count type, Count leading = 0) {
  return {sizeof(tenon_array), const_cast<void *>(data), -1, leading, type};
}

/// Holds iparm, whose entries count from 1 as in PARDISO's manuals.
struct Parameters {
  static constexpr int count = 64;
  std::array<Count, count> entries{};

  Count &operator()(int number) { return entries[number - 1]; }
  Count operator()(int number) const { return entries[number - 1]; }
};

/// Says where MKL's PARDISO and Panua's differ.
struct Dialect {
  /// This entry of iparm would change the results, so it is refused unless it is in this range.
  struct Refusal {
    int number;
    Count least, most;
    const char *what;
  };

  // These are entries of iparm, or 0 for one that the vendor lacks.
  int single_precision, counts_from_zero, row_of_bad_pivot;
  std::span<const tenon_operation> operations;  // iparm(12) selects one.
  std::span<const Refusal> refusals;
  void (*set_defaults)(Count mtype, Parameters &iparm);
};

struct Call {
  const Dialect &dialect;
  void **pt;
  Count maxfct, mnum, mtype, phase, n, nrhs, msglvl;
  tenon_index_type index_type;
  const void *a, *ia, *ja;
  void *b, *x;
  Parameters iparm{};

  bool analyses() const { return phase / 10 == 1; }
  bool factors() const { return phase == 12 || phase == 13 || phase == 22 || phase == 23; }
  bool solves() const { return phase == 13 || phase == 23 || phase == 33 || (phase >= 331 && phase <= 333); }

  bool has_known_type() const;
  bool is_complex() const { return mtype == 3 || mtype == 4 || mtype == -4 || mtype == 6 || mtype == 13; }
  bool is_hermitian() const { return mtype == 2 || mtype == -2 || mtype == 4 || mtype == -4; }
  bool is_single() const { return iparm(dialect.single_precision) != 0; }
  tenon_scalar scalar() const;
  int base() const { return dialect.counts_from_zero != 0 && iparm(dialect.counts_from_zero) != 0 ? 0 : 1; }
  int pattern_flags() const;
  tenon_operation operation() const;
  /// Returns the real numbers in one vector.
  Count reals_in_vector() const { return is_complex() ? 2 * n : n; }

  std::size_t bytes_of_vector() const {
    return reals_in_vector() * (is_single() ? sizeof(float) : sizeof(double));
  }

  /// Throws for what Tenon cannot honour. The library checks the matrix and b themselves.
  void check() const;

  // These two need a matrix that the library has accepted.
  Count entries() const { return index(ia, n) - base(); }
  /// Returns the first row, counted from 1, whose diagonal entry is not positive, or 0.
  Count first_row_not_positive() const;

 private:
  Count index(const void *indices, Count k) const;
};

}  // namespace tenon::pardiso
