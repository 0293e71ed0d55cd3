// Gives each rank its share of a matrix that every rank knows in full. The MPI tests use no ASSERT that only
// some ranks could fail, since the others would wait for ever.
#pragma once

#include <cstdlib>

#include "tenon_mpi.h"
#include "tests/support/grids.hpp"
#include "tests/support/support.hpp"

namespace tenon::test {

int rank();
int ranks();
inline bool is_last() { return rank() == ranks() - 1; }

enum class Split { even, uneven, first_empty, last_empty, reversed, scattered };
inline constexpr std::array all_splits{Split::even,       Split::uneven,   Split::first_empty,
                                       Split::last_empty, Split::reversed, Split::scattered};

/// Holds a rank's rows. A scattered share uses local numbering, with global indices far beyond 32 bits. Every
/// other share is a range of rows.
struct Share {
  Share(const Csr &a, Split split);

  int set_pattern(tenon_system *system, int flags = TENON_BASE0) const;
  /// Returns the global index by which the ranks know that row.
  std::int64_t index_of(int row) const {
    return is_local ? (std::int64_t{1} << 40) + 3 * std::int64_t{row} : row;
  }
  /// Returns this rank's values of a matrix with the same pattern.
  Vector values_of(const Csr &a) const;
  Vector part_of(const Vector &whole) const;
  Vector gathered(const Vector &part) const;

  bool is_local;
  int global_rows;
  std::int64_t first_row = 0;
  Indices rows, row_start{0}, local_columns;
  std::vector<std::int64_t> columns, indices;
};

/// Returns the device that $TENON_TEST_MPI_DEVICE names, or else the CPU.
std::string device();
/// Returns "cuda" under TENON_REQUIRE_GPU=1, and otherwise "cpu". A leader needs no hypre for the GPU.
std::string device_of_leader();

/// Creates a system that spans all ranks and runs on device(). It uses hypre, unless the options give another
/// `placement`.
System distributed(Options options);
System distributed(const Share &share, const Csr &a, const Options &options);
/// Solves from zero, expects success, and returns the whole x.
Vector solved(const System &system, const Share &share, const Vector &b);

/// Sets an environment variable for as long as it lives.
class Variable {
 public:
  Variable(const char *name, const char *value) : name_(name) { setenv(name, value, 1); }
  Variable(const Variable &) = delete;
  Variable &operator=(const Variable &) = delete;
  ~Variable() { unsetenv(name_); }

 private:
  const char *name_;
};

/// Checks that the call failed as expected, with the same message on all ranks.
testing::AssertionResult fails_on_all(int status, int expected, const std::vector<std::string> &parts);

}  // namespace tenon::test
