// This file implements the calls of tenon.h that exist once for each scalar type or index width.
#include <algorithm>
#include <vector>

#include "capi/guard.hpp"
#include "tenon.h"

using namespace tenon;
using namespace tenon::capi;

namespace {

constexpr int type_of(const double *) { return TENON_SCALAR_DOUBLE; }
constexpr int type_of(const float *) { return TENON_SCALAR_FLOAT; }
constexpr int type_of(const tenon_complex_double *) { return TENON_SCALAR_COMPLEX_DOUBLE; }
constexpr int type_of(const tenon_complex_float *) { return TENON_SCALAR_COMPLEX_FLOAT; }
constexpr int type_of(const int32_t *) { return TENON_INDEX_INT32; }
constexpr int type_of(const int64_t *) { return TENON_INDEX_INT64; }

/// Wraps a C array of unknown length as a tenon_array, for the duration of one call.
class Given {
 public:
  template <class T>
  explicit Given(const T *data, int64_t leading = 0)
      : array_{sizeof(tenon_array), const_cast<T *>(data), -1, leading, type_of(data)} {}

  operator const tenon_array *() const { return &array_; }
  operator Array() const { return {array_.data, static_cast<int>(array_.type)}; }

 private:
  tenon_array array_;
};

template <class T>
int multiply_each(int32_t count, tenon_system *const *systems, int operation, const T *alpha,
                  const T *const *x, const T *beta, T *const *y, tenon_timing timing) {
  std::vector<tenon_array> in, out;
  const int status = kit::status_of(
      [&] {
        in.reserve(std::max(count, 0));
        out.reserve(std::max(count, 0));
        for (int32_t i = 0; i < count; ++i) {
          in.push_back(*Given(required(x, "x")[i]));
          out.push_back(*Given(required(y, "y")[i]));
        }
      },
      fail);
  if (status != TENON_OK) return status;
  return tenon_multiply_each_arrays(count, systems, operation, alpha, in.data(), beta, out.data(), timing);
}

/// Sets the matrix and solves under one lock, so that another thread's matrix cannot come between.
int solve_named(const char *name, const core::CallerPattern &pattern, const Array &values, const Array &b,
                const Array &x) {
  tenon_system *token = nullptr;
  if (const int status = tenon_named(&token, name); status != TENON_OK) return status;
  return solving(token, [&](core::System &system) {
    system.set_pattern(pattern, true);
    system.set_values({{nullptr, values.type}, values, {nullptr, values.type}}, true);
    return system.solve(1, b, x);
  });
}

}  // namespace

int tenon_set_global_csr(tenon_system *system, int64_t first_row, int32_t rows, const int32_t *row_start,
                         const int64_t *columns, int flags) {
  return tenon_set_global_csr_arrays(system, first_row, rows, Given(row_start), Given(columns), flags);
}

int tenon_set_global_csr_i64(tenon_system *system, int64_t first_row, int64_t rows, const int64_t *row_start,
                             const int64_t *columns, int flags) {
  return tenon_set_global_csr_arrays(system, first_row, rows, Given(row_start), Given(columns), flags);
}

int tenon_set_global_indices(tenon_system *system, int32_t owned, int32_t ghosts, const int64_t *indices) {
  return tenon_set_global_indices_arrays(system, owned, ghosts, Given(indices));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types

#define TENON_PATTERN_CALLS(suffix, I)                                                                  \
  int tenon_set_csr##suffix(tenon_system *system, I rows, I cols, const I *row_start, const I *columns, \
                            int flags) {                                                                \
    return tenon_set_pattern_arrays(system, TENON_LAYOUT_CSR, rows, cols, 0, Given(row_start),          \
                                    Given(columns), flags);                                             \
  }                                                                                                     \
  int tenon_set_csc##suffix(tenon_system *system, I rows, I cols, const I *column_start,                \
                            const I *row_indices, int flags) {                                          \
    return tenon_set_pattern_arrays(system, TENON_LAYOUT_CSC, rows, cols, 0, Given(column_start),       \
                                    Given(row_indices), flags);                                         \
  }                                                                                                     \
  int tenon_set_coo##suffix(tenon_system *system, I rows, I cols, I entries, const I *row_indices,      \
                            const I *columns, int flags) {                                              \
    return tenon_set_pattern_arrays(system, TENON_LAYOUT_COO, rows, cols, entries, Given(row_indices),  \
                                    Given(columns), flags);                                             \
  }                                                                                                     \
  int tenon_set_ldu##suffix(tenon_system *system, I cells, I faces, const I *owner, const I *neighbour, \
                            int flags) {                                                                \
    return tenon_set_pattern_arrays(system, TENON_LAYOUT_LDU, cells, cells, faces, Given(owner),        \
                                    Given(neighbour), flags);                                           \
  }                                                                                                     \
  int tenon_set_bsr##suffix(tenon_system *system, I block_rows, I block_cols, I block_size,             \
                            const I *row_start, const I *columns, int flags) {                          \
    return tenon_set_pattern_arrays(system, TENON_LAYOUT_BSR, block_rows, block_cols, block_size,       \
                                    Given(row_start), Given(columns), flags);                           \
  }

#define TENON_ONE_CALL_SOLVERS(letter, T, suffix, I)                                                       \
  int tenon_##letter##csrsv##suffix(const char *name, I n, const I *row_start, const I *columns,           \
                                    const T *values, const T *b, T *x, int flags) {                        \
    return solve_named(name, {TENON_LAYOUT_CSR, n, n, 0, Given(row_start), Given(columns), flags},         \
                       Given(values), Given(b), Given(x));                                                 \
  }                                                                                                        \
  int tenon_##letter##cscsv##suffix(const char *name, I n, const I *column_start, const I *row_indices,    \
                                    const T *values, const T *b, T *x, int flags) {                        \
    return solve_named(name, {TENON_LAYOUT_CSC, n, n, 0, Given(column_start), Given(row_indices), flags},  \
                       Given(values), Given(b), Given(x));                                                 \
  }                                                                                                        \
  int tenon_##letter##coosv##suffix(const char *name, I n, I entries, const I *row_indices,                \
                                    const I *columns, const T *values, const T *b, T *x, int flags) {      \
    return solve_named(name, {TENON_LAYOUT_COO, n, n, entries, Given(row_indices), Given(columns), flags}, \
                       Given(values), Given(b), Given(x));                                                 \
  }

#define TENON_PRODUCT_CALLS(mode, suffix, T, Coefficient, address_of, timing)                               \
  int tenon_multiply##mode##suffix(tenon_system *system, int operation, Coefficient alpha, const T *x,      \
                                   Coefficient beta, T *y) {                                                \
    return tenon_multiply_arrays(system, operation, 1, address_of alpha, Given(x), address_of beta,         \
                                 Given(y), timing);                                                         \
  }                                                                                                         \
  int tenon_multiply_many##mode##suffix(tenon_system *system, int operation, int32_t count,                 \
                                        Coefficient alpha, const T *x, int64_t x_leading, Coefficient beta, \
                                        T *y, int64_t y_leading) {                                          \
    return tenon_multiply_arrays(system, operation, count, address_of alpha, Given(x, x_leading),           \
                                 address_of beta, Given(y, y_leading), timing);                             \
  }                                                                                                         \
  int tenon_multiply_each##mode##suffix(int32_t count, tenon_system *const *systems, int operation,         \
                                        Coefficient alpha, const T *const *x, Coefficient beta,             \
                                        T *const *y) {                                                      \
    return multiply_each(count, systems, operation, address_of alpha, x, address_of beta, y, timing);       \
  }

#define TENON_SCALAR_CALLS(letter, suffix, T)                                                                \
  int tenon_set_values##suffix(tenon_system *system, const T *values) {                                      \
    return tenon_set_values_arrays(system, nullptr, Given(values), nullptr);                                 \
  }                                                                                                          \
  int tenon_set_split_values##suffix(tenon_system *system, const T *diagonal, const T *values,               \
                                     const T *mirror_values) {                                               \
    return tenon_set_values_arrays(system, Given(diagonal), Given(values), Given(mirror_values));            \
  }                                                                                                          \
  int tenon_set_null_space##suffix(tenon_system *system, int32_t count, const T *vectors, int64_t leading) { \
    return tenon_set_null_space_arrays(system, count, Given(vectors, leading));                              \
  }                                                                                                          \
  int tenon_solve##suffix(tenon_system *system, const T *b, T *x) {                                          \
    return tenon_solve_arrays(system, 1, Given(b), Given(x), TENON_BLOCKING);                                \
  }                                                                                                          \
  int tenon_solve_async##suffix(tenon_system *system, const T *b, T *x) {                                    \
    return tenon_solve_arrays(system, 1, Given(b), Given(x), TENON_ASYNC);                                   \
  }                                                                                                          \
  int tenon_solve_many##suffix(tenon_system *system, int32_t count, const T *b, int64_t b_leading, T *x,     \
                               int64_t x_leading) {                                                          \
    return tenon_solve_arrays(system, count, Given(b, b_leading), Given(x, x_leading), TENON_BLOCKING);      \
  }                                                                                                          \
  int tenon_solve_transposed##suffix(tenon_system *system, int operation, int32_t count, const T *b,         \
                                     int64_t b_leading, T *x, int64_t x_leading) {                           \
    return tenon_solve_transposed_arrays(system, operation, count, Given(b, b_leading),                      \
                                         Given(x, x_leading));                                               \
  }                                                                                                          \
  int tenon_solve_many_async##suffix(tenon_system *system, int32_t count, const T *b, int64_t b_leading,     \
                                     T *x, int64_t x_leading) {                                              \
    return tenon_solve_arrays(system, count, Given(b, b_leading), Given(x, x_leading), TENON_ASYNC);         \
  }                                                                                                          \
  int tenon_solve_batch##suffix(tenon_system *system, int32_t count, const T *values,                        \
                                int64_t values_leading, const T *b, int64_t b_leading, T *x,                 \
                                int64_t x_leading, int32_t *statuses, int32_t *iterations,                   \
                                double *residuals) {                                                         \
    return tenon_solve_batch_arrays(system, count, nullptr, Given(values, values_leading), nullptr,          \
                                    Given(b, b_leading), Given(x, x_leading), statuses, iterations,          \
                                    residuals);                                                              \
  }                                                                                                          \
  int tenon_precondition##suffix(tenon_system *system, const T *r, T *z) {                                   \
    return tenon_precondition_arrays(system, Given(r), Given(z));                                            \
  }                                                                                                          \
  TENON_PRODUCT_CALLS(, suffix, T, T, &, TENON_BLOCKING)                                                     \
  TENON_PRODUCT_CALLS(_async, suffix, T, const T *, , TENON_ASYNC)                                           \
  TENON_ONE_CALL_SOLVERS(letter, T, , int32_t)                                                               \
  TENON_ONE_CALL_SOLVERS(letter, T, _i64, int64_t)

// NOLINTEND(bugprone-macro-parentheses)

TENON_PATTERN_CALLS(, int32_t)
TENON_PATTERN_CALLS(_i64, int64_t)

TENON_SCALAR_CALLS(d, , double)
TENON_SCALAR_CALLS(s, _s, float)
TENON_SCALAR_CALLS(c, _c, tenon_complex_float)
TENON_SCALAR_CALLS(z, _z, tenon_complex_double)

int tenon_set_coordinates(tenon_system *system, int32_t nodes, const double *x, const double *y,
                          const double *z, int64_t stride) {
  return tenon_set_coordinates_arrays(system, nodes, Given(x, stride), Given(y, stride), Given(z, stride));
}

int tenon_set_coordinates_s(tenon_system *system, int32_t nodes, const float *x, const float *y,
                            const float *z, int64_t stride) {
  return tenon_set_coordinates_arrays(system, nodes, Given(x, stride), Given(y, stride), Given(z, stride));
}

int tenon_set_fields(tenon_system *system, const int32_t *field_of_row) {
  return tenon_set_fields_arrays(system, Given(field_of_row));
}
