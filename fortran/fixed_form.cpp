// Fortran 77 calls these subroutines without a module; docs/reference/fortran.md lists them.
// This file is compiled twice: for 4-byte INTEGERs, and for 8-byte ones under names that end in _I64.
#include <climits>

#include "fortran/fixed_form_arguments.hpp"
#include "fortran/fixed_form_strings.hpp"

// Fortran passes every argument by reference. It appends one underscore to a name, or two under -ff2c.
#define SUBROUTINE(name, ...)                                                \
  TENON_API void name(__VA_ARGS__) noexcept __asm__(SYMBOL(name) "_");       \
  TENON_API void name##_f2c(__VA_ARGS__) noexcept __asm__(SYMBOL(name) "__") \
      __attribute__((alias(SYMBOL(name) "_")));                              \
  void name(__VA_ARGS__) noexcept

namespace tenon::fortran {

// ---- Systems ---------------------------------------------------------------------------------------------

SUBROUTINE(create, Integer &handle, const char *file, const char *name, Integer &info,
           HiddenLength file_length, HiddenLength name_length) {
  info = open_system(handle, [&](tenon_system **system) {
    return tenon_create(system, read_string(file, file_length).c_str(),
                        read_string(name, name_length).c_str());
  });
}

SUBROUTINE(create_from_text, Integer &handle, const char *yaml, const char *name, Integer &info,
           HiddenLength yaml_length, HiddenLength name_length) {
  info = open_system(handle, [&](tenon_system **system) {
    return tenon_create_from_text(system, read_string(yaml, yaml_length).c_str(),
                                  read_string(name, name_length).c_str());
  });
}

SUBROUTINE(named, Integer &handle, const char *name, Integer &info, HiddenLength length) {
  info = open_system(
      handle, [&](tenon_system **system) { return tenon_named(system, read_string(name, length).c_str()); });
}

SUBROUTINE(destroy, Integer &handle, Integer &info) {
  info = tenon_destroy(system_of(handle));
  if (info == TENON_OK) handle = 0;
}

SUBROUTINE(analyse, const Integer &handle, Integer &info) { info = tenon_analyse(system_of(handle)); }

SUBROUTINE(set_up, const Integer &handle, Integer &info) { info = tenon_set_up(system_of(handle)); }

SUBROUTINE(set_option, const Integer &handle, const char *key, const char *value, Integer &info,
           HiddenLength key_length, HiddenLength value_length) {
  info = guarded(handle, [&] {
    return tenon_set_option(system_of(handle), read_string(key, key_length).c_str(),
                            read_string(value, value_length).c_str());
  });
}

SUBROUTINE(set_option_real, const Integer &handle, const char *key, const double &value, Integer &info,
           HiddenLength length) {
  info = guarded(handle, [&] {
    return tenon_set_option_real(system_of(handle), read_string(key, length).c_str(), value);
  });
}

SUBROUTINE(set_option_int, const Integer &handle, const char *key, const Integer &value, Integer &info,
           HiddenLength length) {
  info = guarded(handle, [&] {
    return tenon_set_option(system_of(handle), read_string(key, length).c_str(),
                            std::to_string(value).c_str());
  });
}

// ---- The pattern -----------------------------------------------------------------------------------------

SUBROUTINE(set_csr, const Integer &handle, const Integer &rows, const Integer &cols, const Integer *row_start,
           const Integer *columns, const char *flags, Integer &info, HiddenLength length) {
  info = guarded(handle, [&] {
    return FOR_INTEGER(tenon_set_csr)(system_of(handle), rows, cols, row_start, columns,
                                      pattern_flags(read_string(flags, length)));
  });
}

SUBROUTINE(set_csc, const Integer &handle, const Integer &rows, const Integer &cols,
           const Integer *column_start, const Integer *row_indices, const char *flags, Integer &info,
           HiddenLength length) {
  info = guarded(handle, [&] {
    return FOR_INTEGER(tenon_set_csc)(system_of(handle), rows, cols, column_start, row_indices,
                                      pattern_flags(read_string(flags, length)));
  });
}

SUBROUTINE(set_coo, const Integer &handle, const Integer &rows, const Integer &cols, const Integer &entries,
           const Integer *row_indices, const Integer *columns, const char *flags, Integer &info,
           HiddenLength length) {
  info = guarded(handle, [&] {
    return FOR_INTEGER(tenon_set_coo)(system_of(handle), rows, cols, entries, row_indices, columns,
                                      pattern_flags(read_string(flags, length)));
  });
}

SUBROUTINE(set_ldu, const Integer &handle, const Integer &cells, const Integer &faces, const Integer *owner,
           const Integer *neighbour, const char *flags, Integer &info, HiddenLength length) {
  info = guarded(handle, [&] {
    return FOR_INTEGER(tenon_set_ldu)(system_of(handle), cells, faces, owner, neighbour,
                                      pattern_flags(read_string(flags, length)));
  });
}

SUBROUTINE(set_bsr, const Integer &handle, const Integer &block_rows, const Integer &block_cols,
           const Integer &block_size, const Integer *row_start, const Integer *columns, const char *flags,
           Integer &info, HiddenLength length) {
  info = guarded(handle, [&] {
    return FOR_INTEGER(tenon_set_bsr)(system_of(handle), block_rows, block_cols, block_size, row_start,
                                      columns, block_pattern_flags(read_string(flags, length)));
  });
}

// ---- Systems over MPI ranks -----------------------------------------------------------------------------

SUBROUTINE(set_communicator, const Integer &handle, const Integer &communicator, Integer &info) {
  info = guarded([&] {
    return tenon_set_fortran_communicator(system_of(handle), narrowed<int>(communicator, "the communicator"));
  });
}

// Global indices have 8 bytes whatever the size of an INTEGER.
SUBROUTINE(set_global_csr, const Integer &handle, const std::int64_t &first_row, const Integer &rows,
           const Integer *row_start, const std::int64_t *columns, const char *flags, Integer &info,
           HiddenLength length) {
  info = guarded(handle, [&] {
    return FOR_INTEGER(tenon_set_global_csr)(system_of(handle), first_row, rows, row_start, columns,
                                             pattern_flags(read_string(flags, length)));
  });
}

SUBROUTINE(set_global_indices, const Integer &handle, const Integer &owned, const Integer &ghosts,
           const std::int64_t *indices, Integer &info) {
  const tenon_array given{sizeof given, const_cast<std::int64_t *>(indices), -1, 0, TENON_INDEX_INT64};
  info = tenon_set_global_indices_arrays(system_of(handle), owned, ghosts, &given);
}

// ---- Values and vectors ----------------------------------------------------------------------------------

SUBROUTINE(set_sum, const Integer &handle, const Integer &count, const Integer *pieces, const double *scales,
           Integer &info) {
  info = sum_of(tenon_set_sum, handle, count, pieces, scales);
}

SUBROUTINE(set_sum_z, const Integer &handle, const Integer &count, const Integer *pieces,
           const tenon_complex_double *scales, Integer &info) {
  info = sum_of(tenon_set_sum_z, handle, count, pieces, scales);
}

SUBROUTINE(set_coordinates, const Integer &handle, const Integer &dimensions, const Integer &nodes,
           const double *x, const double *y, const double *z, const Integer &stride, Integer &info) {
  info = coordinates_of(tenon_set_coordinates, handle, dimensions, nodes, x, y, z, stride);
}

SUBROUTINE(set_coordinates_s, const Integer &handle, const Integer &dimensions, const Integer &nodes,
           const float *x, const float *y, const float *z, const Integer &stride, Integer &info) {
  info = coordinates_of(tenon_set_coordinates_s, handle, dimensions, nodes, x, y, z, stride);
}

SUBROUTINE(set_fields, const Integer &handle, const Integer &rows, const Integer *field_of_row,
           Integer &info) {
  const tenon_array given{sizeof given, const_cast<Integer *>(field_of_row), rows, 0,
                          sizeof(Integer) == 8 ? TENON_INDEX_INT64 : TENON_INDEX_INT32};
  info = tenon_set_fields_arrays(system_of(handle), &given);
}

// A handle of 0 becomes a null pointer, which C takes for an absent factor.
SUBROUTINE(set_factors, const Integer &handle, const Integer &lower, const Integer &upper, const char *flags,
           Integer &info, HiddenLength length) {
  info = guarded([&] {
    return tenon_set_factors(system_of(handle), system_of(lower), system_of(upper),
                             factor_flags(read_string(flags, length)));
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): Scalar is a type

// `factor` is * to pass alpha and beta by value, or empty to pass their addresses, which may be on a GPU.
#define VECTOR_CALLS(suffix, Scalar, factor)                                                                 \
  SUBROUTINE(solve##suffix, const Integer &handle, const Scalar *b, Scalar *x, Integer &info) {              \
    info = tenon_solve##suffix(system_of(handle), b, x);                                                     \
  }                                                                                                          \
  SUBROUTINE(solve_many##suffix, const Integer &handle, const Integer &count, const Scalar *b,               \
             const Integer &b_leading, Scalar *x, const Integer &x_leading, Integer &info) {                 \
    info = guarded(handle, [&] {                                                                             \
      return tenon_solve_many##suffix(system_of(handle), narrowed<std::int32_t>(count, "the count"), b,      \
                                      b_leading, x, x_leading);                                              \
    });                                                                                                      \
  }                                                                                                          \
  SUBROUTINE(multiply##suffix, const Integer &handle, const char *operation, const Scalar *alpha,            \
             const Scalar *x, const Scalar *beta, Scalar *y, Integer &info, HiddenLength length) {           \
    info = guarded(handle, [&] {                                                                             \
      return tenon_multiply##suffix(system_of(handle), operation_named(read_string(operation, length)),      \
                                    factor alpha, x, factor beta, y);                                        \
    });                                                                                                      \
  }                                                                                                          \
  SUBROUTINE(multiply_many##suffix, const Integer &handle, const char *operation, const Integer &count,      \
             const Scalar *alpha, const Scalar *x, const Integer &x_leading, const Scalar *beta, Scalar *y,  \
             const Integer &y_leading, Integer &info, HiddenLength length) {                                 \
    info = guarded(handle, [&] {                                                                             \
      return tenon_multiply_many##suffix(system_of(handle), operation_named(read_string(operation, length)), \
                                         narrowed<std::int32_t>(count, "the count"), factor alpha, x,        \
                                         x_leading, factor beta, y, y_leading);                              \
    });                                                                                                      \
  }                                                                                                          \
  SUBROUTINE(multiply_each##suffix, const Integer &count, const Integer *handles, const char *operation,     \
             const Scalar *alpha, const Scalar *x, const Integer *x_starts, const Scalar *beta, Scalar *y,   \
             const Integer *y_starts, Integer &info, HiddenLength length) {                                  \
    info = guarded([&] {                                                                                     \
      const auto n = narrowed<std::int32_t>(count, "the count");                                             \
      return tenon_multiply_each##suffix(                                                                    \
          n, systems_of(handles, n).data(), operation_named(read_string(operation, length)), factor alpha,   \
          parts_of(x, x_starts, n, "IX").data(), factor beta, parts_of(y, y_starts, n, "IY").data());        \
    });                                                                                                      \
  }

#define HANDLE_CALLS(suffix, Scalar)                                                                        \
  SUBROUTINE(set_values##suffix, const Integer &handle, const Scalar *values, Integer &info) {              \
    info = tenon_set_values##suffix(system_of(handle), values);                                             \
  }                                                                                                         \
  SUBROUTINE(set_split_values##suffix, const Integer &handle, const Scalar *diagonal, const Scalar *values, \
             const Scalar *mirror_values, const char *arrays, Integer &info, HiddenLength length) {         \
    info = guarded(handle, [&] {                                                                            \
      const GivenArrays given = given_arrays(read_string(arrays, length));                                  \
      return tenon_set_split_values##suffix(system_of(handle), given.diagonal ? diagonal : nullptr, values, \
                                            given.mirror ? mirror_values : nullptr);                        \
    });                                                                                                     \
  }                                                                                                         \
  SUBROUTINE(set_null_space##suffix, const Integer &handle, const Integer &count, const Scalar *vectors,    \
             const Integer &leading, Integer &info) {                                                       \
    info = guarded(handle, [&] {                                                                            \
      return tenon_set_null_space##suffix(system_of(handle), narrowed<std::int32_t>(count, "the count"),    \
                                          vectors, leading);                                                \
    });                                                                                                     \
  }                                                                                                         \
  SUBROUTINE(solve_transposed##suffix, const Integer &handle, const char *operation, const Integer &count,  \
             const Scalar *b, const Integer &b_leading, Scalar *x, const Integer &x_leading, Integer &info, \
             HiddenLength length) {                                                                         \
    info = guarded(handle, [&] {                                                                            \
      return tenon_solve_transposed##suffix(                                                                \
          system_of(handle), operation_named(read_string(operation, length)),                               \
          narrowed<std::int32_t>(count, "the count"), b, b_leading, x, x_leading);                          \
    });                                                                                                     \
  }                                                                                                         \
  SUBROUTINE(precondition##suffix, const Integer &handle, const Scalar *r, Scalar *z, Integer &info) {      \
    info = tenon_precondition##suffix(system_of(handle), r, z);                                             \
  }                                                                                                         \
  VECTOR_CALLS(suffix, Scalar, *)                                                                           \
  VECTOR_CALLS(_async##suffix, Scalar, )

HANDLE_CALLS(, double)
HANDLE_CALLS(_s, float)
HANDLE_CALLS(_c, tenon_complex_float)
HANDLE_CALLS(_z, tenon_complex_double)

// ---- Batches ---------------------------------------------------------------------------------------------

#define BATCH_CALLS(suffix, Scalar, type)                                                                    \
  SUBROUTINE(solve_batch##suffix, const Integer &handle, const Integer &count, const Scalar *values,         \
             const Integer &values_leading, const Scalar *b, const Integer &b_leading, Scalar *x,            \
             const Integer &x_leading, Integer *statuses, Integer *iterations, double *residuals,            \
             Integer &info) {                                                                                \
    info = guarded([&] {                                                                                     \
      const tenon_array none = columns_of(nullptr, 0, type);                                                 \
      const Batch batch{none, columns_of(values, values_leading, type), none,                                \
                        columns_of(b, b_leading, type), columns_of(x, x_leading, type)};                     \
      return solve_batch_of(handle, count, batch, statuses, iterations, residuals);                          \
    });                                                                                                      \
  }                                                                                                          \
  SUBROUTINE(solve_split_batch##suffix, const Integer &handle, const Integer &count, const Scalar *diagonal, \
             const Integer &diagonal_leading, const Scalar *values, const Integer &values_leading,           \
             const Scalar *mirror_values, const Integer &mirror_leading, const char *arrays,                 \
             const Scalar *b, const Integer &b_leading, Scalar *x, const Integer &x_leading,                 \
             Integer *statuses, Integer *iterations, double *residuals, Integer &info,                       \
             HiddenLength length) {                                                                          \
    info = guarded([&] {                                                                                     \
      const GivenArrays given = given_arrays(read_string(arrays, length));                                   \
      const Batch batch{columns_of(given.diagonal ? diagonal : nullptr, diagonal_leading, type),             \
                        columns_of(values, values_leading, type),                                            \
                        columns_of(given.mirror ? mirror_values : nullptr, mirror_leading, type),            \
                        columns_of(b, b_leading, type), columns_of(x, x_leading, type)};                     \
      return solve_batch_of(handle, count, batch, statuses, iterations, residuals);                          \
    });                                                                                                      \
  }

BATCH_CALLS(, double, TENON_SCALAR_DOUBLE)
BATCH_CALLS(_s, float, TENON_SCALAR_FLOAT)
BATCH_CALLS(_c, tenon_complex_float, TENON_SCALAR_COMPLEX_FLOAT)
BATCH_CALLS(_z, tenon_complex_double, TENON_SCALAR_COMPLEX_DOUBLE)

// ---- Streams, and the end of asynchronous work -----------------------------------------------------------

// A stream is an address, so it has 8 bytes whatever the size of an INTEGER.
SUBROUTINE(set_stream, const Integer &handle, void *const &stream, Integer &info) {
  info = tenon_set_stream(system_of(handle), stream);
}

SUBROUTINE(unset_stream, const Integer &handle, Integer &info) {
  info = tenon_unset_stream(system_of(handle));
}

SUBROUTINE(wait, const Integer &handle, Integer &info) { info = tenon_wait(system_of(handle)); }

// `done` is a LOGICAL, which has the size of an INTEGER. A refused call sets it too, so that polling ends.
SUBROUTINE(test, const Integer &handle, Integer &done, Integer &info) {
  int ended = 1;
  info = tenon_test(system_of(handle), &ended);
  done = ended;
}

// ---- Solving in one call ---------------------------------------------------------------------------------

#define COMPRESSED_SOLVER(solver, Scalar)                                                                    \
  SUBROUTINE(solver, const char *name, const Integer &n, const Integer *start, const Integer *indices,       \
             const Scalar *values, const Scalar *b, Scalar *x, Integer &info, HiddenLength length) {         \
    info = guarded([&] {                                                                                     \
      return FOR_INTEGER(tenon_##solver)(read_string(name, length).c_str(), n, start, indices, values, b, x, \
                                         TENON_BASE1);                                                       \
    });                                                                                                      \
  }

#define ONE_CALL_SOLVERS(letter, Scalar)                                                                    \
  COMPRESSED_SOLVER(letter##csrsv, Scalar)                                                                  \
  COMPRESSED_SOLVER(letter##cscsv, Scalar)                                                                  \
  SUBROUTINE(letter##coosv, const char *name, const Integer &n, const Integer &entries,                     \
             const Integer *row_indices, const Integer *columns, const Scalar *values, const Scalar *b,     \
             Scalar *x, Integer &info, HiddenLength length) {                                               \
    info = guarded([&] {                                                                                    \
      return FOR_INTEGER(tenon_##letter##coosv)(read_string(name, length).c_str(), n, entries, row_indices, \
                                                columns, values, b, x, TENON_BASE1);                        \
    });                                                                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

ONE_CALL_SOLVERS(d, double)
ONE_CALL_SOLVERS(s, float)
ONE_CALL_SOLVERS(c, tenon_complex_float)
ONE_CALL_SOLVERS(z, tenon_complex_double)

// ---- The report and the messages -------------------------------------------------------------------------

SUBROUTINE(get_int, const Integer &handle, const char *key, Integer &value, Integer &info,
           HiddenLength length) {
  info = guarded([&] {
    const std::string name = read_string(key, length);
    std::int64_t figure = 0;
    const int status = tenon_get_int(system_of(handle), name.c_str(), &figure);
    if (status == TENON_OK) value = narrowed<Integer>(figure, "the report's '" + name + "'");
    return status;
  });
}

SUBROUTINE(get_real, const Integer &handle, const char *key, double &value, Integer &info,
           HiddenLength length) {
  info = guarded([&] { return tenon_get_real(system_of(handle), read_string(key, length).c_str(), &value); });
}

SUBROUTINE(get_text, const Integer &handle, const char *key, char *value, Integer &info,
           HiddenLength key_length, HiddenLength value_length) {
  info = guarded([&] {
    const char *text = nullptr;
    const int status = tenon_get_text(system_of(handle), read_string(key, key_length).c_str(), &text);
    if (status == TENON_OK) write_string(text, value, value_length);
    return status;
  });
}

SUBROUTINE(get_history, const Integer &handle, double *norms, const Integer &capacity, Integer &length,
           Integer &info) {
  info = guarded([&] {
    std::int64_t count = 0;
    const int status = tenon_get_history(system_of(handle), norms, capacity, &count);
    if (status == TENON_OK) length = narrowed<Integer>(count, "the length of the history");
    return status;
  });
}

SUBROUTINE(get_report, const Integer &handle, char *json, Integer &length, Integer &info, HiddenLength room) {
  info = guarded([&] {
    const char *text = nullptr;
    const int status = tenon_get_report(system_of(handle), &text);
    if (status != TENON_OK) return status;
    length = narrowed<Integer>(std::ssize(std::string_view(text)), "the length of the report");
    write_string(text, json, room);
    return status;
  });
}

SUBROUTINE(status_name, const Integer &status, char *name, HiddenLength length) {
  write_string(tenon_status_name(static_cast<int>(std::clamp<Integer>(status, INT_MIN, INT_MAX))), name,
               length);
}

SUBROUTINE(version, char *text, HiddenLength length) { write_string(tenon_version(), text, length); }

SUBROUTINE(check_config, const char *file, Integer &info, HiddenLength length) {
  info = guarded([&] { return tenon_check_config(read_string(file, length).c_str()); });
}

SUBROUTINE(last_error, char *message, HiddenLength length) {
  write_string(tenon_last_error(), message, length);
}

}  // namespace tenon::fortran
