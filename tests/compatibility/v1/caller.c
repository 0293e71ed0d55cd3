/* caller SOLVERS.YAML: a C program of version 1. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenon.h>

#define EXPECT(holds) expect(holds, __LINE__)

static const int32_t row_start[] = {0, 2, 5, 7}, columns[] = {0, 1, 0, 1, 2, 1, 2};
static const double values[] = {4, 1, 1, 4, 1, 1, 4}, b[] = {6, 12, 14};

static void expect(int holds, int line) {
  if (holds) return;
  (void)fprintf(stderr, "line %d: %s\n", line, tenon_last_error());
  exit(EXIT_FAILURE);
}

/* By the residual. It clears x for the next solve. */
static int solves(double *x) {
  double squares = 0;
  for (int i = 0; i < 3; ++i) {
    double rest = b[i];
    for (int k = row_start[i]; k < row_start[i + 1]; ++k) rest -= values[k] * x[columns[k]];
    squares += rest * rest;
  }
  x[0] = x[1] = x[2] = 0;
  return squares < 1e-12;
}

static tenon_system *loaded(const char *file, const char *name) {
  tenon_system *system = NULL;
  EXPECT(tenon_create(&system, file, name) == TENON_OK);
  EXPECT(tenon_set_values(system, values) == TENON_OUT_OF_ORDER);
  EXPECT(tenon_set_csr(system, 3, 3, row_start, columns, TENON_BASE0) == TENON_OK);
  EXPECT(tenon_set_values(system, values) == TENON_OK);
  return system;
}

static void use_each_solver(const char *file) {
  const char *const names[] = {"default", "every_key", "aliased", "rescued"}, *status = NULL;
  double x[3] = {0}, residual = 1;
  int64_t rows = 0;
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i) {
    tenon_system *const system = loaded(file, names[i]);
    EXPECT(tenon_solve(system, b, x) == TENON_OK && solves(x));
    EXPECT(tenon_get_int(system, "rows", &rows) == TENON_OK && rows == 3);
    EXPECT(tenon_get_real(system, "relative_residual", &residual) == TENON_OK && residual < 1e-8);
    EXPECT(tenon_get_text(system, "status", &status) == TENON_OK && strcmp(status, "ok") == 0);
    EXPECT(tenon_destroy(system) == TENON_OK);
    EXPECT(tenon_solve(system, b, x) == TENON_INVALID_HANDLE);
  }
}

static void use_other_calls(const char *file) {
  tenon_system *const system = loaded(file, "capped");
  const int64_t owner[] = {1, 2}, neighbour[] = {2, 3};
  const float diagonal[] = {4, 4, 4}, faces[] = {1, 1};
  double x[3] = {0}, y[3] = {1, 2, 3};
  const tenon_array b_array = {sizeof b_array, (void *)b, 3, 3, TENON_SCALAR_DOUBLE};
  const tenon_array x_array = {sizeof x_array, x, 3, 3, TENON_SCALAR_DOUBLE};
  int32_t status = -1;

  EXPECT(tenon_solve(system, b, x) == TENON_NOT_CONVERGED && !solves(x));
  EXPECT(tenon_set_option(system, "stop.max_iterations", "many") == TENON_INVALID_CONFIG);
  EXPECT(tenon_set_option_real(system, "stop.max_iterations", 10) == TENON_OK);
  EXPECT(tenon_solve_batch(system, 1, values, 7, b, 3, x, 3, &status, NULL, NULL) == TENON_OK);
  EXPECT(status == TENON_OK && solves(x));
  EXPECT(tenon_set_ldu_i64(system, 3, 2, owner, neighbour, TENON_BASE1) == TENON_OK);
  EXPECT(tenon_set_split_values_s(system, diagonal, faces, NULL) == TENON_OK);
  EXPECT(tenon_solve_arrays(system, 1, &b_array, &x_array, TENON_ASYNC) == TENON_OK);
  EXPECT(tenon_wait(system) == TENON_OK && solves(x));
  EXPECT(tenon_multiply(system, TENON_TRANSPOSE, 1, y, 0, y) == TENON_OK && y[0] == 6 && y[2] == 14);
  EXPECT(tenon_dcsrsv("one call", 3, row_start, columns, values, b, x, TENON_BASE0) == TENON_OK && solves(x));
  EXPECT(tenon_destroy(system) == TENON_OK);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2 && tenon_check_config(argv[1]) == TENON_OK);
  use_each_solver(argv[1]);
  use_other_calls(argv[1]);
  return EXIT_SUCCESS;
}
