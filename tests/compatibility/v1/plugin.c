/* A plugin of version 1 that uses much of the host's table: steepest descent on the CPU, with any
 * preconditioner. */
#include <stdlib.h>
#include <tenon_plugin.h>

static const tenon_host *host;

typedef struct descent {
  tenon_context *context, *product, *preconditioner;
  int32_t rows;
  double *r, *z, *az;
} descent;

static int analyse(tenon_context *context, const tenon_matrix *a, void **state) {
  descent made = {.context = context, .rows = a->rows};
  const char *label = NULL;
  int64_t ballast = 0;
  void *vectors = NULL;
  int status = host->option_text(context, "label", &label);
  if (status == TENON_OK) status = host->report_text(context, "label", label);
  if (status == TENON_OK) status = host->option_int(context, "ballast", &ballast);
  if (status == TENON_OK) status = host->count_memory(context, ballast);
  if (status == TENON_OK) status = host->product(context, TENON_NO_TRANSPOSE, &made.product);
  if (status == TENON_OK) status = host->create_nested(context, "preconditioner", a, &made.preconditioner);
  if (status == TENON_OK) status = host->allocate(context, 3 * sizeof(double) * (size_t)a->rows, &vectors);
  if (status != TENON_OK) return status;
  made.r = vectors;
  made.z = made.r + a->rows;
  made.az = made.z + a->rows;
  descent *const self = malloc(sizeof made);
  if (self == NULL) {
    host->release(context, vectors);
    return host->fail(TENON_OUT_OF_MEMORY, "no memory");
  }
  *self = made;
  *state = self;
  return TENON_OK;
}

static int setup(void *state) {
  const descent *const self = state;
  const int status = host->setup(self->product);
  return status != TENON_OK ? status : host->setup(self->preconditioner);
}

static int apply(tenon_context *other, const double *in, void *out) {
  const tenon_operands operands = {.size = sizeof operands, .in = in, .out = out};
  return host->apply(other, &operands);
}

static double dot(const descent *self, const double *u, const double *v) {
  double sum = 0;
  for (int32_t i = 0; i < self->rows; ++i) sum += u[i] * v[i];
  return sum;
}

static int solve(void *state, tenon_solve_task *task) {
  const descent *const self = state;
  double *const x = task->x;
  int status = host->copy(self->context, self->r, task->b, sizeof(double) * (size_t)self->rows);
  for (task->iterations = 0; status == TENON_OK; ++task->iterations) {
    if (dot(self, self->r, self->r) <= task->tolerance * task->tolerance) return TENON_OK;
    if (task->iterations == task->max_iterations)
      return host->fail(TENON_NOT_CONVERGED, "the cap was reached");
    status = apply(self->preconditioner, self->r, self->z);
    if (status == TENON_OK) status = apply(self->product, self->z, self->az);
    if (status != TENON_OK) break;
    const double step = dot(self, self->r, self->z) / dot(self, self->z, self->az);
    for (int32_t i = 0; i < self->rows; ++i) {
      x[i] += step * self->z[i];
      self->r[i] -= step * self->az[i];
    }
  }
  return status;
}

static void destroy(void *state) {
  descent *const self = state;
  host->release(self->context, self->r);
  free(self);
}

const tenon_plugin *tenon_plugin_entry(const tenon_host *given) {
  static const tenon_option options[] = {
      {sizeof *options, "preconditioner", TENON_OPTION_PRECONDITIONER, "none", 0, 0, NULL, "Any."},
      {sizeof *options, "label", TENON_OPTION_TEXT, "", 0, 0, NULL, "Is reported."},
      {sizeof *options, "ballast", TENON_OPTION_INT, "0", 0, 1e12, NULL, "Bytes that it claims to hold."}};
  static const tenon_component component = {.size = sizeof component,
                                            .name = "descent",
                                            .help = "Steepest descent.",
                                            .role = TENON_ROLE_METHOD,
                                            .device = TENON_DEVICE_CPU,
                                            .matrix_scalar = TENON_SCALAR_DOUBLE,
                                            .vector_scalar = TENON_SCALAR_DOUBLE,
                                            .flags = TENON_REPEATABLE,
                                            .option_count = sizeof options / sizeof *options,
                                            .options = options,
                                            .analyse = analyse,
                                            .setup = setup,
                                            .solve = solve,
                                            .destroy = destroy};
  static const tenon_component *const components[] = {&component};
  static const tenon_plugin plugin = {sizeof plugin, TENON_PLUGIN_ABI_VERSION, "descent", 1, components};
  host = given;
  return &plugin;
}
