/* Tenon solves sparse linear systems on a GPU or a CPU, for C and Fortran simulation codes.
 *
 *   tenon_system *sys;
 *   tenon_create(&sys, "solvers.yaml", "pressure");
 *   tenon_set_csr(sys, n, n, row_start, columns, TENON_BASE0);
 *   for (each time step) {
 *     tenon_set_values(sys, values);
 *     if (tenon_solve(sys, b, x) != TENON_OK) puts(tenon_last_error());
 *   }
 *   tenon_destroy(sys);
 *
 * These rules hold for every call, except as "Calls that return at once" says:
 *  - An array may be in host or GPU memory, in any mix. Given GPU memory, the call first waits for the
 *    caller's default stream. It returns with its work finished and keeps no pointer.
 *  - Inputs are never written. A call that returns a negative status has changed neither its output
 *    arrays nor the system.
 *  - No call prints unasked, exits or traps, or changes the locale, the current GPU or the
 *    floating-point flags.
 *  - Different systems may be used from different threads at once.
 *  - An array may be longer than needed. The rest is neither read nor written.
 *
 * Plain names take double and int32_t. The suffixes _s, _c and _z stand for float, complex float and complex
 * double, and _i64 for 64-bit indices, whose values must still be below 2^31.
 *
 * This header is C99, and only ever grows. */
#ifndef TENON_H
#define TENON_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C++" {
#include <complex>
}
typedef std::complex<float> tenon_complex_float;
typedef std::complex<double> tenon_complex_double;
#else
typedef float _Complex tenon_complex_float;
typedef double _Complex tenon_complex_double;
#endif

/* These give the version of this header. tenon_version() gives that of the library. */
#define TENON_VERSION_MAJOR 1
#define TENON_VERSION_MINOR 1
#define TENON_VERSION_PATCH 0

#if defined(__GNUC__)
#define TENON_API __attribute__((visibility("default")))
#else
#define TENON_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Calls return one of these. tenon_last_error() explains every nonzero status. */
enum tenon_status {
  /* The call succeeded. After a solve, a freshly computed b - Ax met the stopping rule. */
  TENON_OK = 0,

  /* A positive status means that the solve ran and missed the rule. */
  TENON_NOT_CONVERGED = 1,  /* The iteration cap was reached; x is the last iterate. */
  TENON_ACCURACY_LIMIT = 2, /* The residual is down to rounding error; x is as good as it can be. */
  /* After the other positive ones x is finite, and its residual is no larger than that of the guess. */
  TENON_BREAKDOWN = 3,  /* The method met a zero divisor; it does not suit this matrix. */
  TENON_STAGNATED = 4,  /* The residual stopped falling. */
  TENON_DIVERGED = 5,   /* The residual grew without bound. */
  TENON_ZERO_PIVOT = 6, /* The preconditioner does not exist for these values. */
  TENON_SINGULAR = 7,   /* The matrix is singular or its columns dependent, or b is inconsistent. */
  TENON_NOT_FINITE = 8, /* NaN or Inf arose in the method, or was given for one system of a batch. */

  /* A negative status means that the call did nothing. */
  TENON_INVALID_ARGUMENT = -1, /* A pointer is null, an index out of range, a number NaN or a flag unknown. */
  TENON_INVALID_HANDLE = -2,   /* The system is null, destroyed, or not from tenon_create. */
  TENON_INVALID_CONFIG = -3,   /* The YAML file or an option has a fault. */
  TENON_OUT_OF_ORDER = -4,     /* The pattern or the values have not been set yet. */
  TENON_UNAVAILABLE = -5,      /* The device or the plugin that was asked for is not on this machine. */
  TENON_UNSUPPORTED = -6,      /* The chosen method does not take a matrix of this shape. */
  TENON_TOO_LARGE = -7,        /* A count would pass 2^31 - 1. */
  TENON_OUT_OF_MEMORY = -8,
  TENON_DEVICE_ERROR = -9,   /* CUDA or a vendor library failed. */
  TENON_INTERNAL_ERROR = -10 /* Tenon or a plugin has a fault. */
};

/* ---- Systems ---------------------------------------------------------------------------------------- */

/* A system is a matrix with its solver. The pointer is a token that is never reused, so a destroyed one is
 * detected. */
typedef struct tenon_system tenon_system;

/* Makes a system that uses the entry `solver_name` of the YAML file `config_file`.
 * A null or empty file means $TENON_CONFIG or, without that, the built-in default under any name.
 * A null or empty name means "default". On failure *system is null. */
TENON_API int tenon_create(tenon_system **system, const char *config_file, const char *solver_name);

/* Does the same with the text of such a file, so that a program can carry its configuration within itself. */
TENON_API int tenon_create_from_text(tenon_system **system, const char *yaml, const char *solver_name);

/* Gives the system that the process keeps under `name`, made at the first call as by
 * tenon_create(.., NULL, name). What follows a '#' tells systems apart, but not YAML entries: "block#1" and
 * "block#2" both use "block". The one-call solvers use these systems, so this is the way to their options and
 * reports. Destroying one ends it for all who hold it, and the next call under that name starts afresh. */
TENON_API int tenon_named(tenon_system **system, const char *name);

/* Frees the system and all that it holds. A null system is ignored. It is safe in an atexit handler. */
TENON_API int tenon_destroy(tenon_system *system);

/* Overrides one YAML key of this system, at any time: ("stop.rtol", "1e-10"), ("preconditioner", "ilu0").
 * A value may be a YAML list or map in flow style. A change of `stop`, `start` or `reuse` keeps the analysis
 * and the set-up; any other keeps the pattern and the values. */
TENON_API int tenon_set_option(tenon_system *system, const char *key, const char *value);

/* Does the same for a number, whole or not, such as a tolerance from an input deck. */
TENON_API int tenon_set_option_real(tenon_system *system, const char *key, double value);

/* ---- The pattern ------------------------------------------------------------------------------------ */

/* In every layout the entries may come in any order, those in the same place are summed, and stored zeros are
 * kept. Values must be set afterwards. Setting an equal pattern again keeps its analysis. */

/* The flags of a pattern combine with |. Messages count rows, columns and entries from the same base. The
 * Fortran module's constants of these names have other values: there, Fortran's conventions are 0. */
enum tenon_pattern_flag {
  TENON_BASE0 = 0, /* Indices count from 0, as in C. */
  TENON_BASE1 = 1, /* Indices count from 1, as in Fortran. */
  /* One triangle is given, either but not a mix, and each entry off the diagonal also stands for its mirror
   * image. That has the same value, or the conjugate, or its own from tenon_set_split_values. */
  TENON_SYMMETRIC = 2,
  TENON_HERMITIAN = 4,
  /* The diagonal comes in an array of its own, through tenon_set_split_values. */
  TENON_SEPARATE_DIAGONAL = 8,
  /* A block's values are stored by rows, as in C, or by columns, as in Fortran. */
  TENON_ROW_MAJOR = 0,
  TENON_COLUMN_MAJOR = 16
};

/* Sets a pattern in compressed sparse rows. `row_start` has rows + 1 elements, and `columns` one for each
 * entry. */
TENON_API int tenon_set_csr(tenon_system *system, int32_t rows, int32_t cols, const int32_t *row_start,
                            const int32_t *columns, int flags);
TENON_API int tenon_set_csr_i64(tenon_system *system, int64_t rows, int64_t cols, const int64_t *row_start,
                                const int64_t *columns, int flags);

/* Sets a pattern in compressed sparse columns. `column_start` has cols + 1 elements, and `row_indices` one
 * for each entry. */
TENON_API int tenon_set_csc(tenon_system *system, int32_t rows, int32_t cols, const int32_t *column_start,
                            const int32_t *row_indices, int flags);
TENON_API int tenon_set_csc_i64(tenon_system *system, int64_t rows, int64_t cols, const int64_t *column_start,
                                const int64_t *row_indices, int flags);

/* Sets a pattern in coordinate format. Both arrays have `entries` elements. */
TENON_API int tenon_set_coo(tenon_system *system, int32_t rows, int32_t cols, int32_t entries,
                            const int32_t *row_indices, const int32_t *columns, int flags);
TENON_API int tenon_set_coo_i64(tenon_system *system, int64_t rows, int64_t cols, int64_t entries,
                                const int64_t *row_indices, const int64_t *columns, int flags);

/* Sets the pattern of a finite-volume mesh. Its values come from tenon_set_split_values(system, diagonal,
 * upper, lower), where upper[f] is in row owner[f] and column neighbour[f], and lower[f] in its mirror image.
 * Either cell of a face may have the higher number. */
TENON_API int tenon_set_ldu(tenon_system *system, int32_t cells, int32_t faces, const int32_t *owner,
                            const int32_t *neighbour, int flags);
TENON_API int tenon_set_ldu_i64(tenon_system *system, int64_t cells, int64_t faces, const int64_t *owner,
                                const int64_t *neighbour, int flags);

/* Sets a pattern in compressed sparse rows of square blocks, each with block_size^2 consecutive values. The
 * sizes, the indices and the flags count whole blocks: a block on the diagonal is never mirrored, and a
 * separate diagonal is one of blocks. */
TENON_API int tenon_set_bsr(tenon_system *system, int32_t block_rows, int32_t block_cols, int32_t block_size,
                            const int32_t *row_start, const int32_t *columns, int flags);
TENON_API int tenon_set_bsr_i64(tenon_system *system, int64_t block_rows, int64_t block_cols,
                                int64_t block_size, const int64_t *row_start, const int64_t *columns,
                                int flags);

/* ---- The values ------------------------------------------------------------------------------------- */

/* Sets one value for each entry of the pattern, in the same order. The set-up waits until a solve needs
 * it. */
TENON_API int tenon_set_values(tenon_system *system, const double *values);
TENON_API int tenon_set_values_s(tenon_system *system, const float *values);
TENON_API int tenon_set_values_c(tenon_system *system, const tenon_complex_float *values);
TENON_API int tenon_set_values_z(tenon_system *system, const tenon_complex_double *values);

/* Sets the values from up to three arrays. `diagonal` is null unless the pattern has a separate one.
 * `mirror_values` gives the mirror image of each entry its own value; it is null for a symmetric or Hermitian
 * matrix, and for one that is stored in full. */
TENON_API int tenon_set_split_values(tenon_system *system, const double *diagonal, const double *values,
                                     const double *mirror_values);
TENON_API int tenon_set_split_values_s(tenon_system *system, const float *diagonal, const float *values,
                                       const float *mirror_values);
TENON_API int tenon_set_split_values_c(tenon_system *system, const tenon_complex_float *diagonal,
                                       const tenon_complex_float *values,
                                       const tenon_complex_float *mirror_values);
TENON_API int tenon_set_split_values_z(tenon_system *system, const tenon_complex_double *diagonal,
                                       const tenon_complex_double *values,
                                       const tenon_complex_double *mirror_values);

/* Sets pattern and values to scales[0] * A0 + scales[1] * A1 + ..., as in K - sigma * M, where Ai is the
 * present matrix of pieces[i]: another system of the same size, in any layout and type and on any device. The
 * sum has the widest of their types, and is complex if the scales are. Call it again for new values or
 * scales; the analysis is kept while the pieces keep their patterns. `pieces` and `scales` are on the host.
 */
TENON_API int tenon_set_sum(tenon_system *system, int32_t count, tenon_system *const *pieces,
                            const double *scales);
TENON_API int tenon_set_sum_z(tenon_system *system, int32_t count, tenon_system *const *pieces,
                              const tenon_complex_double *scales);

/* Says that the square matrix is singular, and that `count` independent vectors span its null space. Vector j
 * starts at vectors[j * leading]. It replaces the YAML key `null_space` until a call with a count of 0. */
TENON_API int tenon_set_null_space(tenon_system *system, int32_t count, const double *vectors,
                                   int64_t leading);
TENON_API int tenon_set_null_space_s(tenon_system *system, int32_t count, const float *vectors,
                                     int64_t leading);
TENON_API int tenon_set_null_space_c(tenon_system *system, int32_t count, const tenon_complex_float *vectors,
                                     int64_t leading);
TENON_API int tenon_set_null_space_z(tenon_system *system, int32_t count, const tenon_complex_double *vectors,
                                     int64_t leading);

/* Sets the positions of a structure's nodes, from which multigrid takes the rigid-body modes. Node i lies at
 * x[i * stride], y[i * stride] and z[i * stride]; z is null in a plane. Each node has the same number of
 * unknowns, numbered by node or by axis, which start with its displacements along those axes. If it has
 * exactly six, or three in a plane, multigrid takes the others for rotations, unless its option
 * node_rotations is false. Set the pattern first. The coordinates are copied, and new ones cost a new
 * analysis. A count of 0 removes them. */
TENON_API int tenon_set_coordinates(tenon_system *system, int32_t nodes, const double *x, const double *y,
                                    const double *z, int64_t stride);
TENON_API int tenon_set_coordinates_s(tenon_system *system, int32_t nodes, const float *x, const float *y,
                                      const float *z, int64_t stride);

enum { TENON_MOST_FIELDS = 64 };

/* Says which physical field each row and its unknown belong to, such as a velocity or the pressure, for the
 * preconditioner `split`. The numbers are from 0 to TENON_MOST_FIELDS - 1, and only their order matters. Set
 * the pattern first. The array is copied, and a new one costs a new analysis. A null pointer removes the
 * fields. */
TENON_API int tenon_set_fields(tenon_system *system, const int32_t *field_of_row);

/* These flags say how the caller's factors make up M, and combine with |. Without a flag, M = LU as they are
 * stored. */
enum tenon_factor_flag {
  /* That factor has ones on its diagonal, whatever is stored there. With both flags and both factors, M =
   * LDU, where D is the diagonal that is stored with L. */
  TENON_UNIT_LOWER = 1,
  TENON_UNIT_UPPER = 2,
  /* Both have the diagonal D that is stored with L, and M = L inverse(D) U. */
  TENON_SHARED_DIAGONAL = 4,
  /* The stored diagonals are the reciprocals of the true ones. */
  TENON_INVERTED_DIAGONAL = 8,
  /* The factor that is null is the conjugate transpose of the other, and has a unit diagonal if that has. M
   * is then LDL^H, with the D that is stored. */
  TENON_MIRRORED_FACTOR = 16
};

/* Copies the factors for `preconditioner: factors`. L is the lower triangle of the present matrix of `lower`,
 * and U the upper one of `upper`: systems of this one's size, in any layout and type and on any device. They
 * may be one system, or this one; a null one is the identity. Call it again for new values: the analysis is
 * kept while the patterns and the flags are. */
TENON_API int tenon_set_factors(tenon_system *system, tenon_system *lower, tenon_system *upper, int flags);

/* ---- Solving and multiplying ------------------------------------------------------------------------ */

/* A solve does whatever analysis and set-up it needs, so these two calls are optional. They do that work at
 * once, for vectors of the values' type, and the report then describes it.
 *
 * The analysis needs the pattern. `method: auto` and the ordering of `direct` wait for values, so set those
 * first if you have them. */
TENON_API int tenon_analyse(tenon_system *system);
/* Analyses, and then factors the matrix or builds the preconditioner. The method `direct` returns
 * TENON_SINGULAR for a matrix that is singular or nearly so. After any other failure the fallbacks are tried.
 */
TENON_API int tenon_set_up(tenon_system *system);

/* The vectors need not have the type of the values, but must be complex if those are. The work is done in the
 * wider of the two. */

/* Solves Ax = b, in the least-squares sense if A has more rows than columns.
 * An iterative method starts from x, or from zero if x is garbage. A direct method reads x only to report its
 * residual. Under `start: zero`, and if x == b, no guess is read. */
TENON_API int tenon_solve(tenon_system *system, const double *b, double *x);
TENON_API int tenon_solve_s(tenon_system *system, const float *b, float *x);
TENON_API int tenon_solve_c(tenon_system *system, const tenon_complex_float *b, tenon_complex_float *x);
TENON_API int tenon_solve_z(tenon_system *system, const tenon_complex_double *b, tenon_complex_double *x);

/* Solves for `count` right-hand sides. Number j starts at b[j * b_leading], and its solution at
 * x[j * x_leading]. All are solved. The status and the report are of the first that fails, or else of the
 * last. */
TENON_API int tenon_solve_many(tenon_system *system, int32_t count, const double *b, int64_t b_leading,
                               double *x, int64_t x_leading);
TENON_API int tenon_solve_many_s(tenon_system *system, int32_t count, const float *b, int64_t b_leading,
                                 float *x, int64_t x_leading);
TENON_API int tenon_solve_many_c(tenon_system *system, int32_t count, const tenon_complex_float *b,
                                 int64_t b_leading, tenon_complex_float *x, int64_t x_leading);
TENON_API int tenon_solve_many_z(tenon_system *system, int32_t count, const tenon_complex_double *b,
                                 int64_t b_leading, tenon_complex_double *x, int64_t x_leading);

enum tenon_operation { TENON_NO_TRANSPOSE = 0, TENON_TRANSPOSE = 1, TENON_CONJUGATE_TRANSPOSE = 2 };

/* Works like tenon_solve_many, but solves op(A) x = b. The method `direct` uses the factors of A, and any
 * other is set up a second time for op(A). */
TENON_API int tenon_solve_transposed(tenon_system *system, int operation, int32_t count, const double *b,
                                     int64_t b_leading, double *x, int64_t x_leading);
TENON_API int tenon_solve_transposed_s(tenon_system *system, int operation, int32_t count, const float *b,
                                       int64_t b_leading, float *x, int64_t x_leading);
TENON_API int tenon_solve_transposed_c(tenon_system *system, int operation, int32_t count,
                                       const tenon_complex_float *b, int64_t b_leading,
                                       tenon_complex_float *x, int64_t x_leading);
TENON_API int tenon_solve_transposed_z(tenon_system *system, int operation, int32_t count,
                                       const tenon_complex_double *b, int64_t b_leading,
                                       tenon_complex_double *x, int64_t x_leading);

/* Solves `count` systems that have this one's pattern and options. Number j has its values, as for
 * tenon_set_values, at values[j * values_leading], and its vectors as in tenon_solve_many. The system's own
 * values are neither needed nor changed. Each has its own status, iterations and relative residual, in arrays
 * that may be null; the call returns the first nonzero one. NaN or Inf in one's input gives it
 * TENON_NOT_FINITE, and leaves its x alone. */
TENON_API int tenon_solve_batch(tenon_system *system, int32_t count, const double *values,
                                int64_t values_leading, const double *b, int64_t b_leading, double *x,
                                int64_t x_leading, int32_t *statuses, int32_t *iterations, double *residuals);
TENON_API int tenon_solve_batch_s(tenon_system *system, int32_t count, const float *values,
                                  int64_t values_leading, const float *b, int64_t b_leading, float *x,
                                  int64_t x_leading, int32_t *statuses, int32_t *iterations,
                                  double *residuals);
TENON_API int tenon_solve_batch_c(tenon_system *system, int32_t count, const tenon_complex_float *values,
                                  int64_t values_leading, const tenon_complex_float *b, int64_t b_leading,
                                  tenon_complex_float *x, int64_t x_leading, int32_t *statuses,
                                  int32_t *iterations, double *residuals);
TENON_API int tenon_solve_batch_z(tenon_system *system, int32_t count, const tenon_complex_double *values,
                                  int64_t values_leading, const tenon_complex_double *b, int64_t b_leading,
                                  tenon_complex_double *x, int64_t x_leading, int32_t *statuses,
                                  int32_t *iterations, double *residuals);

/* Computes z = inverse(M) * r for the system's `preconditioner`, for a caller with its own loop. r may be z.
 * NaN and Inf in r are refused. After TENON_ZERO_PIVOT, or TENON_NOT_FINITE for a result that overflows, z is
 * untouched. */
TENON_API int tenon_precondition(tenon_system *system, const double *r, double *z);
TENON_API int tenon_precondition_s(tenon_system *system, const float *r, float *z);
TENON_API int tenon_precondition_c(tenon_system *system, const tenon_complex_float *r,
                                   tenon_complex_float *z);
TENON_API int tenon_precondition_z(tenon_system *system, const tenon_complex_double *r,
                                   tenon_complex_double *z);

/* y = alpha * op(A) * x + beta * y. With beta = 0, y is never read. x may be y. NaN and Inf are refused. */
TENON_API int tenon_multiply(tenon_system *system, int operation, double alpha, const double *x, double beta,
                             double *y);
TENON_API int tenon_multiply_s(tenon_system *system, int operation, float alpha, const float *x, float beta,
                               float *y);
TENON_API int tenon_multiply_c(tenon_system *system, int operation, tenon_complex_float alpha,
                               const tenon_complex_float *x, tenon_complex_float beta,
                               tenon_complex_float *y);
TENON_API int tenon_multiply_z(tenon_system *system, int operation, tenon_complex_double alpha,
                               const tenon_complex_double *x, tenon_complex_double beta,
                               tenon_complex_double *y);

/* Does the same for `count` vectors, of which number j starts at x[j * x_leading] and at y[j * y_leading]. */
TENON_API int tenon_multiply_many(tenon_system *system, int operation, int32_t count, double alpha,
                                  const double *x, int64_t x_leading, double beta, double *y,
                                  int64_t y_leading);
TENON_API int tenon_multiply_many_s(tenon_system *system, int operation, int32_t count, float alpha,
                                    const float *x, int64_t x_leading, float beta, float *y,
                                    int64_t y_leading);
TENON_API int tenon_multiply_many_c(tenon_system *system, int operation, int32_t count,
                                    tenon_complex_float alpha, const tenon_complex_float *x,
                                    int64_t x_leading, tenon_complex_float beta, tenon_complex_float *y,
                                    int64_t y_leading);
TENON_API int tenon_multiply_many_z(tenon_system *system, int operation, int32_t count,
                                    tenon_complex_double alpha, const tenon_complex_double *x,
                                    int64_t x_leading, tenon_complex_double beta, tenon_complex_double *y,
                                    int64_t y_leading);

/* y[i] = alpha * op(Ai) * x[i] + beta * y[i], where Ai is the matrix of systems[i]. The systems are `count`
 * different ones, of any patterns and sizes. The three lists are on the host, and the vectors anywhere; they
 * are not searched for NaN. x[i] may be y[i], but no y may overlap another system's vectors. */
TENON_API int tenon_multiply_each(int32_t count, tenon_system *const *systems, int operation, double alpha,
                                  const double *const *x, double beta, double *const *y);
TENON_API int tenon_multiply_each_s(int32_t count, tenon_system *const *systems, int operation, float alpha,
                                    const float *const *x, float beta, float *const *y);
TENON_API int tenon_multiply_each_c(int32_t count, tenon_system *const *systems, int operation,
                                    tenon_complex_float alpha, const tenon_complex_float *const *x,
                                    tenon_complex_float beta, tenon_complex_float *const *y);
TENON_API int tenon_multiply_each_z(int32_t count, tenon_system *const *systems, int operation,
                                    tenon_complex_double alpha, const tenon_complex_double *const *x,
                                    tenon_complex_double beta, tenon_complex_double *const *y);

/* ---- Calls that return at once ---------------------------------------------------------------------- */

/* The work of these calls starts after what the system's stream holds at the call, and different systems work
 * at the same time. Leave the arrays alone until tenon_wait or tenon_test has seen the work end. Calls on one
 * system take effect in order: every call that is not _async first waits for a solve that is under way. */

/* Gives the system a cudaStream_t of the caller's, such as acc_get_cuda_stream returns; null is the default
 * stream. From then on calls wait for that stream in place of the default one, so it must stay alive until
 * another has taken its place; only tenon_destroy may come later. Without a GPU it has no effect. */
TENON_API int tenon_set_stream(tenon_system *system, void *stream);
/* Goes back to a stream of the system's own, as at first. Its work starts after that of the default stream,
 * but the default stream does not wait for it. */
TENON_API int tenon_unset_stream(tenon_system *system);

/* Works like tenon_multiply, but does not search the vectors for NaN. alpha and beta may each be on the host,
 * where they are read at the call, or on the GPU, where they are read with x. Null stands for 1 and for 0.
 *
 * With x and y in GPU memory and a stream given, the product takes its place there like a kernel: later work
 * sees y with no wait, and the stream may be capturing a graph. To keep that place, the call first waits for
 * the system's other work, lays the matrix out if its values are new, and does all its work if the system is
 * on the CPU. A graph follows later values of the matrix; docs/guide/streams.md says how long it lasts. */
TENON_API int tenon_multiply_async(tenon_system *system, int operation, const double *alpha, const double *x,
                                   const double *beta, double *y);
TENON_API int tenon_multiply_async_s(tenon_system *system, int operation, const float *alpha, const float *x,
                                     const float *beta, float *y);
TENON_API int tenon_multiply_async_c(tenon_system *system, int operation, const tenon_complex_float *alpha,
                                     const tenon_complex_float *x, const tenon_complex_float *beta,
                                     tenon_complex_float *y);
TENON_API int tenon_multiply_async_z(tenon_system *system, int operation, const tenon_complex_double *alpha,
                                     const tenon_complex_double *x, const tenon_complex_double *beta,
                                     tenon_complex_double *y);

TENON_API int tenon_multiply_many_async(tenon_system *system, int operation, int32_t count,
                                        const double *alpha, const double *x, int64_t x_leading,
                                        const double *beta, double *y, int64_t y_leading);
TENON_API int tenon_multiply_many_async_s(tenon_system *system, int operation, int32_t count,
                                          const float *alpha, const float *x, int64_t x_leading,
                                          const float *beta, float *y, int64_t y_leading);
TENON_API int tenon_multiply_many_async_c(tenon_system *system, int operation, int32_t count,
                                          const tenon_complex_float *alpha, const tenon_complex_float *x,
                                          int64_t x_leading, const tenon_complex_float *beta,
                                          tenon_complex_float *y, int64_t y_leading);
TENON_API int tenon_multiply_many_async_z(tenon_system *system, int operation, int32_t count,
                                          const tenon_complex_double *alpha, const tenon_complex_double *x,
                                          int64_t x_leading, const tenon_complex_double *beta,
                                          tenon_complex_double *y, int64_t y_leading);

/* Runs on the stream of systems[0]. It returns with its work done unless everything is on one GPU. */
TENON_API int tenon_multiply_each_async(int32_t count, tenon_system *const *systems, int operation,
                                        const double *alpha, const double *const *x, const double *beta,
                                        double *const *y);
TENON_API int tenon_multiply_each_async_s(int32_t count, tenon_system *const *systems, int operation,
                                          const float *alpha, const float *const *x, const float *beta,
                                          float *const *y);
TENON_API int tenon_multiply_each_async_c(int32_t count, tenon_system *const *systems, int operation,
                                          const tenon_complex_float *alpha,
                                          const tenon_complex_float *const *x,
                                          const tenon_complex_float *beta, tenon_complex_float *const *y);
TENON_API int tenon_multiply_each_async_z(int32_t count, tenon_system *const *systems, int operation,
                                          const tenon_complex_double *alpha,
                                          const tenon_complex_double *const *x,
                                          const tenon_complex_double *beta, tenon_complex_double *const *y);

/* Starts tenon_solve, whose status tenon_wait gives. A thread of Tenon's steers the solve and checks its
 * result, so it cannot be captured, and later work on the stream does not wait for it. */
TENON_API int tenon_solve_async(tenon_system *system, const double *b, double *x);
TENON_API int tenon_solve_async_s(tenon_system *system, const float *b, float *x);
TENON_API int tenon_solve_async_c(tenon_system *system, const tenon_complex_float *b, tenon_complex_float *x);
TENON_API int tenon_solve_async_z(tenon_system *system, const tenon_complex_double *b,
                                  tenon_complex_double *x);

TENON_API int tenon_solve_many_async(tenon_system *system, int32_t count, const double *b, int64_t b_leading,
                                     double *x, int64_t x_leading);
TENON_API int tenon_solve_many_async_s(tenon_system *system, int32_t count, const float *b, int64_t b_leading,
                                       float *x, int64_t x_leading);
TENON_API int tenon_solve_many_async_c(tenon_system *system, int32_t count, const tenon_complex_float *b,
                                       int64_t b_leading, tenon_complex_float *x, int64_t x_leading);
TENON_API int tenon_solve_many_async_z(tenon_system *system, int32_t count, const tenon_complex_double *b,
                                       int64_t b_leading, tenon_complex_double *x, int64_t x_leading);

/* Waits for all that _async calls have started on the system. Returns the first nonzero status of that work
 * since the last wait, with its message in tenon_last_error(). */
TENON_API int tenon_wait(tenon_system *system);
/* If all that work has ended, sets *done to 1 and acts as tenon_wait. Otherwise it sets *done to 0 and
 * returns TENON_OK. */
TENON_API int tenon_test(tenon_system *system, int *done);

/* ---- Systems over MPI ranks ------------------------------------------------------------------------- */

/* Spreads a system that has no pattern yet over the ranks of a communicator, given by its Fortran handle; C
 * callers have tenon_set_communicator in tenon_mpi.h. The matrix is square, and each rank owns some
 * of its rows, perhaps none, with those elements of b and x.
 *
 * This call, and each later one that sets anything, solves, preconditions or multiplies, is made by all ranks
 * in the same order, and returns the same status and message on all. The report is read by each on its own.
 * Tenon neither starts nor ends MPI. docs/guide/mpi.md has what such a system cannot do. */
TENON_API int tenon_set_fortran_communicator(tenon_system *system, int communicator);

/* Sets this rank's pattern: `rows` rows from the global row `first_row` on, in CSR with global columns. The
 * flags are TENON_BASE0 or TENON_BASE1, which holds for `first_row` too, TENON_SEPARATE_DIAGONAL, and
 * TENON_SYMMETRIC or TENON_HERMITIAN. */
TENON_API int tenon_set_global_csr(tenon_system *system, int64_t first_row, int32_t rows,
                                   const int32_t *row_start, const int64_t *columns, int flags);
TENON_API int tenon_set_global_csr_i64(tenon_system *system, int64_t first_row, int64_t rows,
                                       const int64_t *row_start, const int64_t *columns, int flags);

/* Prepares for a pattern in local numbering, which must follow. It has `owned` rows and `owned + ghosts`
 * columns, in any layout; in LDU format a neighbour may be a ghost. `indices` has the global index of each of
 * those columns: first this rank's own unknowns, then those of others that it refers to. Any numbers will do
 * if each has one owner. */
TENON_API int tenon_set_global_indices(tenon_system *system, int32_t owned, int32_t ghosts,
                                       const int64_t *indices);

/* ---- Solving in one call ---------------------------------------------------------------------------- */

/* Sets the n by n pattern and the values of the system that tenon_named gives for `name`, and solves. The
 * arrays are compared with those of the call before, element by element: an unchanged pattern keeps its
 * analysis, and unchanged values their set-up. Calls under one name take turns.
 * A negative status leaves x alone, but the system keeps a pattern or values that were accepted before it.
 * As in LAPACK, the letter after tenon_ gives the type. */
TENON_API int tenon_dcsrsv(const char *name, int32_t n, const int32_t *row_start, const int32_t *columns,
                           const double *values, const double *b, double *x, int flags);
TENON_API int tenon_scsrsv(const char *name, int32_t n, const int32_t *row_start, const int32_t *columns,
                           const float *values, const float *b, float *x, int flags);
TENON_API int tenon_ccsrsv(const char *name, int32_t n, const int32_t *row_start, const int32_t *columns,
                           const tenon_complex_float *values, const tenon_complex_float *b,
                           tenon_complex_float *x, int flags);
TENON_API int tenon_zcsrsv(const char *name, int32_t n, const int32_t *row_start, const int32_t *columns,
                           const tenon_complex_double *values, const tenon_complex_double *b,
                           tenon_complex_double *x, int flags);
TENON_API int tenon_dcsrsv_i64(const char *name, int64_t n, const int64_t *row_start, const int64_t *columns,
                               const double *values, const double *b, double *x, int flags);
TENON_API int tenon_scsrsv_i64(const char *name, int64_t n, const int64_t *row_start, const int64_t *columns,
                               const float *values, const float *b, float *x, int flags);
TENON_API int tenon_ccsrsv_i64(const char *name, int64_t n, const int64_t *row_start, const int64_t *columns,
                               const tenon_complex_float *values, const tenon_complex_float *b,
                               tenon_complex_float *x, int flags);
TENON_API int tenon_zcsrsv_i64(const char *name, int64_t n, const int64_t *row_start, const int64_t *columns,
                               const tenon_complex_double *values, const tenon_complex_double *b,
                               tenon_complex_double *x, int flags);

TENON_API int tenon_dcscsv(const char *name, int32_t n, const int32_t *column_start,
                           const int32_t *row_indices, const double *values, const double *b, double *x,
                           int flags);
TENON_API int tenon_scscsv(const char *name, int32_t n, const int32_t *column_start,
                           const int32_t *row_indices, const float *values, const float *b, float *x,
                           int flags);
TENON_API int tenon_ccscsv(const char *name, int32_t n, const int32_t *column_start,
                           const int32_t *row_indices, const tenon_complex_float *values,
                           const tenon_complex_float *b, tenon_complex_float *x, int flags);
TENON_API int tenon_zcscsv(const char *name, int32_t n, const int32_t *column_start,
                           const int32_t *row_indices, const tenon_complex_double *values,
                           const tenon_complex_double *b, tenon_complex_double *x, int flags);
TENON_API int tenon_dcscsv_i64(const char *name, int64_t n, const int64_t *column_start,
                               const int64_t *row_indices, const double *values, const double *b, double *x,
                               int flags);
TENON_API int tenon_scscsv_i64(const char *name, int64_t n, const int64_t *column_start,
                               const int64_t *row_indices, const float *values, const float *b, float *x,
                               int flags);
TENON_API int tenon_ccscsv_i64(const char *name, int64_t n, const int64_t *column_start,
                               const int64_t *row_indices, const tenon_complex_float *values,
                               const tenon_complex_float *b, tenon_complex_float *x, int flags);
TENON_API int tenon_zcscsv_i64(const char *name, int64_t n, const int64_t *column_start,
                               const int64_t *row_indices, const tenon_complex_double *values,
                               const tenon_complex_double *b, tenon_complex_double *x, int flags);

TENON_API int tenon_dcoosv(const char *name, int32_t n, int32_t entries, const int32_t *row_indices,
                           const int32_t *columns, const double *values, const double *b, double *x,
                           int flags);
TENON_API int tenon_scoosv(const char *name, int32_t n, int32_t entries, const int32_t *row_indices,
                           const int32_t *columns, const float *values, const float *b, float *x, int flags);
TENON_API int tenon_ccoosv(const char *name, int32_t n, int32_t entries, const int32_t *row_indices,
                           const int32_t *columns, const tenon_complex_float *values,
                           const tenon_complex_float *b, tenon_complex_float *x, int flags);
TENON_API int tenon_zcoosv(const char *name, int32_t n, int32_t entries, const int32_t *row_indices,
                           const int32_t *columns, const tenon_complex_double *values,
                           const tenon_complex_double *b, tenon_complex_double *x, int flags);
TENON_API int tenon_dcoosv_i64(const char *name, int64_t n, int64_t entries, const int64_t *row_indices,
                               const int64_t *columns, const double *values, const double *b, double *x,
                               int flags);
TENON_API int tenon_scoosv_i64(const char *name, int64_t n, int64_t entries, const int64_t *row_indices,
                               const int64_t *columns, const float *values, const float *b, float *x,
                               int flags);
TENON_API int tenon_ccoosv_i64(const char *name, int64_t n, int64_t entries, const int64_t *row_indices,
                               const int64_t *columns, const tenon_complex_float *values,
                               const tenon_complex_float *b, tenon_complex_float *x, int flags);
TENON_API int tenon_zcoosv_i64(const char *name, int64_t n, int64_t entries, const int64_t *row_indices,
                               const int64_t *columns, const tenon_complex_double *values,
                               const tenon_complex_double *b, tenon_complex_double *x, int flags);

/* ---- The report ------------------------------------------------------------------------------------- */

/* These read one figure of the report, such as "iterations", "relative_residual" or "device";
 * docs/reference/report.md has all. A key may be in any letter case. An integer can also be read as a real,
 * and every key as text. Text stays valid until the same key of that system is read as text again, or the
 * system is destroyed. */
TENON_API int tenon_get_int(tenon_system *system, const char *key, int64_t *value);
TENON_API int tenon_get_real(tenon_system *system, const char *key, double *value);
TENON_API int tenon_get_text(tenon_system *system, const char *key, const char **value);

/* Gives the norm of the residual before the last solve and after each of its iterations. *length is set to
 * their number, and as many of them as `capacity` allows are written to `norms`, which is on the host. */
TENON_API int tenon_get_history(tenon_system *system, double *norms, int64_t capacity, int64_t *length);

/* Gives the whole report as one JSON object, valid until the next such call or tenon_destroy. */
TENON_API int tenon_get_report(tenon_system *system, const char **json);

/* ---- Messages --------------------------------------------------------------------------------------- */

/* Returns the message of this thread's last call with a nonzero status, or "". It is never null. */
TENON_API const char *tenon_last_error(void);

/* Returns a status as a word, such as "ok", "not_converged" or "invalid_argument". It is never null. */
TENON_API const char *tenon_status_name(int status);

enum tenon_log_level {
  TENON_LOG_ERROR = 1,   /* Logs negative statuses. */
  TENON_LOG_WARNING = 2, /* Adds missed rules, fallbacks, and plugins that did not load. */
  TENON_LOG_INFO = 3,    /* Adds the choice of device, and a line for each solve. */
  TENON_LOG_DEBUG = 4    /* Adds each analysis, set-up and refinement. */
};

typedef void (*tenon_log_callback)(int level, const char *message, void *user_data);

/* Sends the whole process's messages up to `level` to `callback`; a null callback ends that.
 * It runs on the thread that does the work, one message at a time, and must not call Tenon itself.
 * Whatever is set here, $TENON_LOG also sends messages to standard error or to a file. */
TENON_API int tenon_set_log(tenon_log_callback callback, int level, void *user_data);

/* ---- The installation ------------------------------------------------------------------------------- */

/* Returns "major.minor.patch" of the library that is loaded. */
TENON_API const char *tenon_version(void);

/* Checks every solver of a YAML file, as tenon_create does. It needs no GPU. */
TENON_API int tenon_check_config(const char *config_file);

/* Describes the devices, the presets, a solver's keys, the plugins with their components and options, and
 * each plugin that did not load with the cause, as JSON that stays valid for good. */
TENON_API int tenon_describe_plugins(const char **json);

/* ---- For language bindings, which know the types and lengths of their arrays ------------------------ */

enum tenon_scalar {
  TENON_SCALAR_DOUBLE = 1,
  TENON_SCALAR_FLOAT = 2,
  TENON_SCALAR_COMPLEX_DOUBLE = 3,
  TENON_SCALAR_COMPLEX_FLOAT = 4
};

enum tenon_index_type { TENON_INDEX_INT32 = 32, TENON_INDEX_INT64 = 64 };

enum tenon_layout {
  TENON_LAYOUT_CSR = 1,
  TENON_LAYOUT_CSC = 2,
  TENON_LAYOUT_COO = 3,
  TENON_LAYOUT_LDU = 4,
  TENON_LAYOUT_BSR = 5
};

enum tenon_timing { TENON_BLOCKING = 0, TENON_ASYNC = 1 };

/* An array that is too short for a call is refused. A null pointer to one is like null `data`. */
typedef struct tenon_array {
  size_t size; /* sizeof(tenon_array) */
  void *data;
  int64_t length;  /* The length counts elements, and is negative if it is not known. */
  int64_t leading; /* Several vectors start this many elements apart. */
  int64_t type;    /* The arrays of a call must have the same tenon_scalar or tenon_index_type. */
} tenon_array;

/* These are the calls above, for any type. `count` in a pattern is the entries of COO, the faces of LDU or
 * the block size of BSR. alpha and beta have the vectors' type, and are passed as to tenon_multiply_async. In
 * tenon_multiply_each_arrays, x and y are lists of `count` arrays. */
TENON_API int tenon_set_pattern_arrays(tenon_system *system, int layout, int64_t rows, int64_t cols,
                                       int64_t count, const tenon_array *first, const tenon_array *second,
                                       int flags);
/* In these two, each array may have either width. */
TENON_API int tenon_set_global_csr_arrays(tenon_system *system, int64_t first_row, int64_t rows,
                                          const tenon_array *row_start, const tenon_array *columns,
                                          int flags);
TENON_API int tenon_set_global_indices_arrays(tenon_system *system, int64_t owned, int64_t ghosts,
                                              const tenon_array *indices);
TENON_API int tenon_set_values_arrays(tenon_system *system, const tenon_array *diagonal,
                                      const tenon_array *values, const tenon_array *mirror_values);
TENON_API int tenon_set_null_space_arrays(tenon_system *system, int64_t count, const tenon_array *vectors);
/* The stride of each array is its `leading`. */
TENON_API int tenon_set_coordinates_arrays(tenon_system *system, int64_t nodes, const tenon_array *x,
                                           const tenon_array *y, const tenon_array *z);
/* An array of length 0 removes the fields. */
TENON_API int tenon_set_fields_arrays(tenon_system *system, const tenon_array *field_of_row);
TENON_API int tenon_solve_arrays(tenon_system *system, int64_t count, const tenon_array *b,
                                 const tenon_array *x, int timing);
TENON_API int tenon_solve_transposed_arrays(tenon_system *system, int operation, int64_t count,
                                            const tenon_array *b, const tenon_array *x);
/* The values of each system may be split as for tenon_set_split_values. */
TENON_API int tenon_solve_batch_arrays(tenon_system *system, int64_t count, const tenon_array *diagonal,
                                       const tenon_array *values, const tenon_array *mirror_values,
                                       const tenon_array *b, const tenon_array *x, int32_t *statuses,
                                       int32_t *iterations, double *residuals);
TENON_API int tenon_precondition_arrays(tenon_system *system, const tenon_array *r, const tenon_array *z);
TENON_API int tenon_multiply_arrays(tenon_system *system, int operation, int64_t count, const void *alpha,
                                    const tenon_array *x, const void *beta, const tenon_array *y, int timing);
TENON_API int tenon_multiply_each_arrays(int64_t count, tenon_system *const *systems, int operation,
                                         const void *alpha, const tenon_array *x, const void *beta,
                                         const tenon_array *y, int timing);

/* Makes `message` this thread's last error, and returns TENON_INVALID_ARGUMENT. */
TENON_API int tenon_reject_argument(const char *message);
/* Does the same in place of a call that all ranks of a system make, so that it fails on the others too. */
TENON_API int tenon_reject_call(tenon_system *system, const char *message);

#ifdef __cplusplus
}
#endif

#endif
