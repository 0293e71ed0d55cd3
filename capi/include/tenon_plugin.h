/* This header defines the interface between Tenon and its plugins.
 *
 * A plugin is a shared object that exports tenon_plugin_entry and links nothing of Tenon's. It offers
 * components: products, preconditioners and methods (the solvers). The host takes each through these steps:
 *
 *   analyse  once for a pattern
 *   setup    once for a set of values at most
 *   apply    or solve, any number of times
 *
 * Steps return a tenon_status, and pass a nonzero one through tenon_host.fail to give it a message. No
 * exception may leave a step. They run with the system's GPU current and floating-point traps masked.
 *
 * This header is C99. Every struct starts with its size, ends without padding and grows only at its end, so
 * read a member that is newer than ABI version 1 only if `size` covers it. A new member that changes what a
 * step must do comes with a flag, and is used only with components that set the flag. */
#ifndef TENON_PLUGIN_H
#define TENON_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#include "tenon.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The version rises only if a plugin could no longer work with an older host. */
#define TENON_PLUGIN_ABI_VERSION 1

enum tenon_device { TENON_DEVICE_CPU = 1, TENON_DEVICE_CUDA = 2 };

enum tenon_norm { TENON_NORM_MAX = 0, TENON_NORM_1 = 1, TENON_NORM_2 = 2 };

/* The YAML keys `product`, `preconditioner` and `method` each choose a component of one role. */
enum tenon_role { TENON_ROLE_PRODUCT = 1, TENON_ROLE_PRECONDITIONER = 2, TENON_ROLE_METHOD = 3 };

/* ---- What the steps are given ----------------------------------------------------------------------- */

/* Describes a rank's share of a square matrix. Here the unknowns count from 0, rank after rank. The arrays
 * are on the host. */
typedef struct tenon_distribution {
  size_t size;
  int communicator; /* The system's own duplicate has this Fortran handle. */
  int64_t first_row, global_rows;
  int32_t ghosts;
  const int64_t *ghost_columns; /* Each ghost has one. Two may be equal, and one may be this rank's own. */
  const int64_t *indices;       /* The caller numbers the rows so; use these in messages. */
} tenon_distribution;

/* The matrix is checked CSR in the device's memory: it is 0-based, each row's columns rise strictly, and the
 * values are finite. The arrays keep their addresses for as long as the component lives. Read `values` from
 * setup on. */
typedef struct tenon_matrix {
  size_t size;
  int32_t rows, cols, entries;
  const int32_t *row_start;
  const int32_t *columns;
  const void *values;
  int64_t first_index; /* Add this to a row or column in a message, to count as the caller does. */
  /* A declared null space comes as orthonormal vectors of `cols` elements, one after another. */
  int32_t null_vector_count;
  const void *null_vectors;
  /* Only a TENON_DISTRIBUTED component gets this. `rows` and `cols` are then both this rank's rows, and ghost
   * i is the column cols + i. The null vectors are this rank's parts, and no diagonal entry is raised for
   * them. */
  const tenon_distribution *distribution;
  /* Since 1.1 */
  /* If this is above 1, the caller gave the matrix in dense square blocks of that many rows. */
  int64_t block_size;
} tenon_matrix;

/* Holds the caller's own factors, as given to tenon_set_factors. A null one is the identity, and a mirrored
 * one is given like any other. Only the diagonal and each factor's own triangle count. */
typedef struct tenon_factors {
  size_t size;
  int flags; /* tenon_factor_flag */
  const tenon_matrix *lower, *upper;
} tenon_factors;

/* Holds what was given to tenon_set_coordinates, in the host's memory. The nodes divide the system's rows. */
typedef struct tenon_coordinates {
  size_t size;
  int32_t nodes, dimensions;
  const double *values; /* x of every node comes first, then y, and then z in three dimensions. */
} tenon_coordinates;

/* Holds a CUDA graph that is being built as a chain of kernels. */
typedef struct tenon_recording {
  size_t size;
  void *graph;     /* cudaGraph_t */
  void *last_node; /* Add each kernel after this cudaGraphNode_t, which may be null, and make it the last. */
  int64_t kernels; /* Count each kernel that you add. */
} tenon_recording;

/* A product computes out = alpha * A * in + beta * out, and never reads `out` when beta is 0.
 * A preconditioner computes out = inverse(M) * in, and is given no alpha or beta.
 * The vectors are in the device's memory, do not overlap, and are aligned to their elements only. */
typedef struct tenon_operands {
  size_t size;
  const void *in;
  void *out;
  const void *alpha; /* It is on the host, and null means 1. */
  const void *beta;  /* It is on the host, and null means 0. */
  /* Only a GPU has these, in its memory. Each takes the place of the one above unless it is null. */
  const void *device_alpha, *device_beta;
  /* With TENON_MANY_VECTORS, this many vectors follow the first, at these distances in elements. */
  int32_t more_vectors;
  int64_t in_leading, out_leading;
  /* Only a TENON_RECORDABLE component gets these, and either may be null. Work that finds the flag set, in
   * the device's memory, may be left undone. With a recording, the work is added to that in place of the
   * stream. */
  const int *stop_flag;
  tenon_recording *recording;
} tenon_operands;

/* A task is to solve Ax = b from zero. The host takes care of the caller's guess by asking for a correction
 * to it. It scales b to a 2-norm near 1, checks the result itself, and may ask for another correction.
 *
 * An iterative method stops once it has done min_iterations and passes both tests below, or one if `either`
 * is set; a test that is not wanted has an infinite bound. It returns TENON_NOT_CONVERGED at max_iterations.
 */
typedef struct tenon_solve_task {
  size_t size;
  const void *b;
  void *x;          /* x holds zeros at first. */
  double tolerance; /* The first test is that the norm of b - Ax is at most this. */
  int64_t max_iterations;
  int64_t iterations; /* The method sets this, whatever the status. */

  int norm; /* The tests use this tenon_norm. */
  int either;
  int64_t min_iterations;
  double max_change; /* The second test is that the last iteration moved no element of x by more than this. */
  /* The method sets this to that move. If it is left negative, the host takes all of x for it. */
  double change;
  double noise; /* Stop with TENON_OK at this norm of b - Ax in any case, unless b itself is zero. */
  /* The method may write that norm after iterations 1, 2, ... here, in the device's memory, as far as there
   * is room. */
  double *history;
  int64_t history_capacity;
  int64_t history_length;
  /* For a tall matrix the first test also passes if the 2-norm of A^H (b - Ax) is at most this. */
  double normal_tolerance;
  /* Since 1.1 */
  /* A method that can estimate the error of x should also go on until no element is likely to be off by more
   * than max_error, or by more than relative_error times the largest element. */
  double max_error, relative_error;
  /* The method sets this to that estimate. If it is left negative, the host has only its own. */
  double error;
  /* This is nonzero if the null vectors are not those of A^H too. A residual must then keep its part along
   * them. */
  int64_t one_sided_null_space;
} tenon_solve_task;

/* A batch holds systems with the analysed pattern and values of their own. The arrays are in the device's
 * memory. */
typedef struct tenon_batch {
  size_t size;
  int32_t count;
  const void *values; /* The entries of each system follow in turn. They may hold NaN. */
  /* They are as far apart as the first one's size says. Skip those whose b is null. */
  tenon_solve_task *tasks;
  int *statuses; /* Set each to what `solve` would have returned for that task. */
} tenon_batch;

/* Holds what an adviser is asked, and what it answers. Its text lives with its state. */
typedef struct tenon_advice {
  size_t size;
  const char *preconditioner; /* The user has named this type, unless it is null. */
  /* The adviser sets this to a YAML map of named solvers, in the order in which to try them. Each is laid
   * over the user's keys, but only lowers the iteration cap. The host leaves out those that name a component
   * that it lacks. */
  const char *solvers;
  const char *reason; /* The adviser says here why the first comes first. */
  /* Since 1.1 */
  double max_change; /* The user bounds the change in x by this, unless it is 0. */
  double tolerance;  /* The user asks only that the residual fall by this factor, unless it is 0. */
  /* An adviser on the CPU sets this once a GPU would have saved the run more than it costs to start. */
  int64_t wants_gpu;
} tenon_advice;

/* Tells an adviser how one of its solvers has fared on one right-hand side. */
typedef struct tenon_attempt {
  size_t size;
  const char *solver; /* The advice gave it this name. */
  int status;
  int64_t iterations;
  double reduction; /* The solver has multiplied the norm of the residual by this. */
  int64_t has_kept; /* This is nonzero if the solver has kept the preconditioner of earlier values. */
} tenon_attempt;

/* ---- What the host offers --------------------------------------------------------------------------- */

/* A context is the host's side of one analysed component. */
typedef struct tenon_context tenon_context;

/* Describes a vendor library's handle, which all components of a system share. */
typedef struct tenon_library {
  size_t size;
  const char *name; /* "cusparse", "cusolver_sp", "cublas", ... */
  int (*create)(void **handle);
  void (*destroy)(void *handle);
} tenon_library;

/* Describes a part of an analysis that follows from a pattern and `key` alone, and that is never written
 * afterwards. */
typedef struct tenon_shared {
  size_t size;
  const char *key; /* Names the plugin, the format and each option that matters. */
  /* The context serves for memory and work, but has no options or report. It lasts until `destroy`. */
  int (*build)(tenon_context *context, void *argument, void **analysis);
  void (*destroy)(void *analysis);
  void *argument;
} tenon_shared;

/* Describes a matrix that a component has made, such as a level of a hierarchy or a block of a split, and the
 * inner solver that is to work on it. */
typedef struct tenon_subsystem {
  size_t size;
  /* The component keeps the arrays, and writes the values before each `setup`. Nothing checks them. The
   * matrix belongs to this process alone, so its `distribution` is ignored. */
  const tenon_matrix *matrix;
  const tenon_coordinates *coordinates; /* They are copied, and may be null. */
  /* This option chooses the inner solver. If it is null, `apply` multiplies by the matrix. */
  const char *option;
  int32_t position; /* This selects one of a list's solvers, counting from 0. */
  int32_t scalar;   /* The matrix and its vectors have this tenon_scalar, or for 0 the component's own. */
} tenon_subsystem;

typedef struct tenon_host {
  size_t size;
  int abi_version;

  /* Records the message for `status`, and returns `status`. */
  int (*fail)(int status, const char *message);
  /* Returns the message of this thread's last failure. Return a failed host call's status as it is to keep
   * it. */
  const char *(*last_failure)(void);
  void (*log)(int level, const char *message);

  /* Allocates the device's memory, which is pooled, aligned to 256 bytes, not cleared, and ordered on the
   * stream. */
  int (*allocate)(tenon_context *context, size_t bytes, void **memory);
  void (*release)(tenon_context *context, void *memory);
  /* Copies between host and device memory in any mix, after the work on the stream. On return the host
   * side is done with: a source may be changed and a destination read. */
  int (*copy)(tenon_context *context, void *to, const void *from, size_t bytes);
  /* Returns the cudaStream_t for all work, or null on the CPU. Ask in each step: it may change between
   * them. */
  void *(*stream)(tenon_context *context);
  /* Gives the system's handle of that name, made on first use. Set its stream before using it. */
  int (*library_handle)(tenon_context *context, const tenon_library *library, void **handle);

  /* These read a declared option: the user's value, already checked, or the default. Text lives with the
   * component. */
  int (*option_int)(tenon_context *context, const char *name, int64_t *value);
  int (*option_real)(tenon_context *context, const char *name, double *value);
  int (*option_text)(tenon_context *context, const char *name, const char **value);

  /* Adds a fact to the report, under the component's key: "shift" becomes "preconditioner.shift". */
  int (*report_int)(tenon_context *context, const char *key, int64_t value);
  int (*report_real)(tenon_context *context, const char *key, double value);
  int (*report_text)(tenon_context *context, const char *key, const char *value);

  /* Analyses, for `matrix`, the component that the option `name` chooses. The host destroys it after its
   * parent. A solver's option "preconditioner" is set by the YAML key of that name. */
  int (*create_nested)(tenon_context *context, const char *name, const tenon_matrix *matrix,
                       tenon_context **nested);
  /* Gives the system's analysed product for a tenon_operation. Solvers must multiply by this: for a system
   * with a null space, the matrix that they and their preconditioners are given has a few diagonal entries
   * raised. */
  int (*product)(tenon_context *context, int operation, tenon_context **product);

  /* These run the steps of a nested component or a product. Call `setup` from your own; the host skips it
   * where there is nothing to do, or where the reuse policy keeps a preconditioner for new values. */
  int (*setup)(tenon_context *other);
  int (*apply)(tenon_context *other, const tenon_operands *operands);
  const void *(*view)(tenon_context *other, const char *name);
  /* Returns its tenon_component_flag bits. It is capturable, recordable or repeatable only if all that it
   * uses is too. */
  unsigned (*flags)(tenon_context *other);

  /* Calls work(argument) while no other thread is in such a call, and then puts the process's signal handlers
   * and the state of rand() back. Use it for libraries that change those, as METIS does. */
  void (*shelter)(void (*work)(void *argument), void *argument);

  /* A wait for the whole GPU, as vendors' libraries make, fails while any thread captures a stream, and
   * spoils that capture. So capture only in an iterative `solve`, between these two. The first returns 0, and
   * is not followed by the second, if another thread is in a step that may wait so. */
  int (*begin_capture)(void);
  void (*end_capture)(void);

  /* Gives the shared part for this matrix's pattern: another system's on the same device, or else a new one.
   * It lasts as long as the component, and must not point into the matrix. */
  int (*share)(tenon_context *context, const tenon_matrix *matrix, const tenon_shared *part,
               const void **analysis);
  /* Gives the caller's factors in a preconditioner's analysis, and fails if there are none. Their arrays are
   * as the matrix's, and `setup` is then called for new factors, not for new values. */
  int (*factors)(tenon_context *context, const tenon_factors **factors);
  /* Gives the system's coordinates, or null if the caller has given none. They last as long as the
   * component. */
  int (*coordinates)(tenon_context *context, const tenon_coordinates **coordinates);

  /* Call `revise` in a `setup` after which `apply` enqueues other work than before. It changes the revision
   * of the component and of all that use it. Whoever keeps a graph of other components' work must look at its
   * own revision before each launch. If that has changed, it must ask for their flags and make the graph
   * again. */
  void (*revise)(tenon_context *context);
  int64_t (*revision)(tenon_context *context);

  /* A TENON_DISTRIBUTED component calls this between work that can fail and its own communication. A rank
   * that has failed only returns; on the others this then fails, and they return that status in turn. */
  int (*agree)(tenon_context *context);

  /* Declares memory that a library takes by itself on the component's behalf. It counts against
   * `memory_limit`, as what `allocate` gives does. A negative number gives some back, which never fails; the
   * rest goes with the component. */
  int (*count_memory)(tenon_context *context, int64_t bytes);
  /* Returns the bytes that `memory_limit` still allows. The device may have fewer. */
  int64_t (*memory_left)(tenon_context *context);

  /* Since 1.1 */
  /* Gives the number of inner solvers that an option holds. It is 0 for one of the option's own choices. */
  int (*solver_count)(tenon_context *context, const char *option, int64_t *count);
  /* Analyses an inner solver, in the component's `analyse` or `setup`. The subsystem has its own products
   * and its own reuse policy. Each `setup` of it announces new values, and `apply` then computes
   * out = inverse(matrix) * in as nearly as the solver does. `product`, called with the subsystem's context,
   * gives a product with its matrix, which is set up along with it. */
  int (*create_subsystem)(tenon_context *context, const tenon_subsystem *subsystem, tenon_context **made);
  /* Destroys a subsystem early, for a component that chooses its matrices anew. The rest go after the
   * component. */
  void (*destroy_subsystem)(tenon_context *context, tenon_context *subsystem);
  /* Gives what was given to tenon_set_fields, in the host's memory, or null. It lasts as long as the
   * component. */
  int (*fields)(tenon_context *context, const int32_t **field_of_row);
  /* Loads a library that the plugin looks for at run time, for good and under `shelter`'s rules, and gives
   * its handle for dlsym. It is null in a host that only lists a plugin's components. */
  int (*load_library)(const char *file, void **handle);
} tenon_host;

/* ---- What a plugin offers --------------------------------------------------------------------------- */

enum tenon_option_type {
  TENON_OPTION_INT = 1,
  TENON_OPTION_REAL = 2,
  TENON_OPTION_CHOICE = 3,         /* The value is one of `choices`, read with option_text. */
  TENON_OPTION_PRECONDITIONER = 4, /* The value is a component, made with create_nested. */
  TENON_OPTION_TEXT = 5, /* The value is any text, such as a file's name, and keeps its letter case. */

  /* Since 1.1 */
  /* The value is an inner solver, made with create_subsystem: any preconditioner or method. If the option has
   * `choices`, the user may give one of those instead, which option_text reads. The default is a choice, or
   * the name of a preconditioner. */
  TENON_OPTION_SOLVER = 6,
  TENON_OPTION_SOLVER_LIST = 7 /* The value is a list of inner solvers. Its default is "[]". */
};

/* The host checks and lists options from these declarations. Names and choices are in lower case. */
typedef struct tenon_option {
  size_t size;
  const char *name;
  int type;
  const char *default_value; /* Write it as it would stand in YAML. */
  double minimum, maximum;   /* Both bounds of a number are inclusive. */
  const char *choices;       /* Write them as "first|second|third". */
  const char *help;          /* Keep it to one line. */
} tenon_option;

enum tenon_component_flag {
  /* The same input gives the same bits on every run. */
  TENON_REPEATABLE = 1,
  /* `apply` may be captured in a CUDA graph, which stays right until the component calls `revise`. */
  TENON_CAPTURABLE = 2,
  /* The solver does not iterate: it is given no guess to improve, and no cap applies. It may wait for the
   * whole GPU in `solve`, and so may a preconditioner with this flag in `apply`. */
  TENON_DIRECT = 4,
  /* It takes matrices with more rows than columns. Products take every shape. */
  TENON_LEAST_SQUARES = 8,
  /* The product or preconditioner takes several vectors in one `apply`. Without it they come in turn. */
  TENON_MANY_VECTORS = 16,
  /* `apply` heeds the recording in its operands, and that graph stays right as long. */
  TENON_RECORDABLE = 32,
  /* The solver minimises the residual. At its cap the host keeps the guess, if that was better. */
  TENON_MINIMISES = 64,
  /* It takes matrices with more columns than rows, and finds the x of least norm. */
  TENON_MINIMUM_NORM = 128,
  /* The solver needs a matrix that equals its conjugate transpose, or its transpose. If it fails on another,
   * the host says why. */
  TENON_NEEDS_HERMITIAN = 256,
  TENON_NEEDS_SYMMETRIC = 512,
  /* It has an option "repeatable", and counts as TENON_REPEATABLE where that is set to "true". */
  TENON_REPEATABLE_ON_REQUEST = 1024,
  /* It is for systems over MPI ranks, and for no others. All ranks enter each step together, and one's
   * failure becomes that of all. A task's norms are over all ranks, and its results must be the same on each.
   * The host refuses an option that only another component of its name has. */
  TENON_DISTRIBUTED = 2048,
  /* The preconditioner copes with a singular matrix. Where raised diagonal entries would do it harm, as with
   * a null space that is not that of A^H too, the host leaves them as they are. */
  TENON_TAKES_SINGULAR = 4096,
  /* Since 1.1 */
  /* The direct solver can solve with the transpose or the conjugate transpose from the factors of A. */
  TENON_TRANSPOSES = 8192
};

typedef struct tenon_component {
  size_t size;
  const char *name; /* YAML chooses the component by this name. */
  const char *help; /* Keep it to one line. */
  int role;
  int device;
  int matrix_scalar, vector_scalar; /* Each is a tenon_scalar. This host uses components with equal ones. */
  unsigned flags;
  size_t option_count;
  const tenon_option *options;

  /* Does all that depends on the pattern alone, allocates what later steps need, and returns the state
   * that they are given. After a failure `destroy` is not called. */
  int (*analyse)(tenon_context *context, const tenon_matrix *matrix, void **state);
  /* Takes in new values. After a failure it may be called again with other values. */
  int (*setup)(void *state);
  /* Products and preconditioners have this step. It only enqueues work on the stream. */
  int (*apply)(void *state, const tenon_operands *operands);
  /* Solvers have this step. */
  int (*solve)(void *state, tenon_solve_task *task);
  void (*destroy)(void *state);

  /* This optional step returns the component's data in the form that `name` stands for, so that another can
   * fuse it into its own kernels, or null. A name holds its version: "diagonal.1". The view lives with the
   * state. */
  const void *(*view)(void *state, const char *name);
  /* A product may have this step. It returns at least `bytes` of device memory that the next `setup`
   * rewrites, or null. The host checks new values there before it accepts them, which saves it a copy of the
   * matrix. */
  void *(*lend)(void *state, size_t bytes);
  /* A product may have this step. It works like `apply` on each of `count` states, but all on the first one's
   * stream. Each is given one vector, and all the same alpha and beta. */
  int (*apply_each)(size_t count, void *const *states, const tenon_operands *const *operands);
  /* A solver may have this step. It needs no `setup`, and is given no wide matrix. After TENON_UNSUPPORTED,
   * or without it, the host solves the systems in turn. */
  int (*solve_batch)(void *state, const tenon_batch *batch);
  /* A preconditioner may have this step if its first `setup` makes choices by the values, which later ones
   * keep. It makes the next `setup` choose afresh. The reuse policy decides when, whether or not a `setup`
   * has succeeded. It may free memory: no `apply` comes before the next `setup` that succeeds. */
  void (*forget)(void *state);
  /* A direct solver may have this step. It works like `solve` on each of `count` vectors b and x, which
   * follow one another without gaps. After a positive status or TENON_UNSUPPORTED, or without it, the host
   * gives them in turn. */
  int (*solve_many)(void *state, int32_t count, const void *b, void *x);
  /* An adviser, which only chooses other solvers, has this step in place of `solve`. It is set up with the
   * first values of a pattern, asked once, and destroyed. */
  int (*advise)(void *state, tenon_advice *advice);
  /* Since 1.1 */
  /* An adviser with this step follows the whole run, if it is the first of its chain. It is told of each
   * attempt, set up with each new set of values, and asked before each solve. It then leaves `solvers` null
   * to keep its last advice. */
  void (*observe)(void *state, const tenon_attempt *attempt);
  /* An iterative solver may have these two steps, if several right-hand sides can share its work. The first
   * needs no `setup`, and returns how many tasks it would gain from taking at once. The second works like
   * `solve` on 2 or more of them, up to that number. It gives each its status and, unless that is TENON_OK, a
   * message that lives until the next call. */
  int32_t (*most_together)(void *state);
  int (*solve_together)(void *state, int32_t count, tenon_solve_task *const *tasks, int *statuses,
                        const char **messages);
  /* A solver or preconditioner may have this step if a part of its analysis waits for the first `setup`,
   * because it depends on the values. It does that part alone, for tenon_analyse. */
  int (*analyse_values)(void *state);
  /* A direct solver may have this step, which follows `setup` in tenon_set_up. It returns TENON_SINGULAR if
   * solves would find the matrix singular. */
  int (*probe)(void *state);
  /* A TENON_TRANSPOSES solver has this step, which follows `setup`. Until its next call, the solves are with
   * that tenon_operation of A. After TENON_UNSUPPORTED the host sets up another solver for op(A). */
  int (*transpose)(void *state, int operation);
  /* A preconditioner may have this step if a `setup` is dear. It returns the number of applications that cost
   * as much as the last one did, counted from operations and not timed. The reuse policy weighs that. */
  double (*setup_cost)(void *state);
} tenon_component;

typedef struct tenon_plugin {
  size_t size;
  int abi_version; /* TENON_PLUGIN_ABI_VERSION */
  const char *name;
  size_t component_count;
  const tenon_component *const *components;
} tenon_plugin;

/* A plugin exports only this, and the host calls it once. `host` and the result must last until the process
 * ends. It must not start a GPU. To decline, call host->fail and return null. */
TENON_API const tenon_plugin *tenon_plugin_entry(const tenon_host *host);

#ifdef __cplusplus
}
#endif

#endif
