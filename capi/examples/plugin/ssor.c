/* A plugin with one preconditioner: SSOR, for real matrices on the CPU.
 *
 *   cc -O2 -shared -fPIC $(pkg-config --cflags tenon) ssor.c -o ssor.so
 *   TENON_PLUGIN_PATH=$PWD tenon solve poisson2d:100 --config ssor.yaml */
#include <stdio.h>
#include <stdlib.h>
#include <tenon_plugin.h>

static const tenon_host *host;

typedef struct ssor {
  tenon_matrix a; /* Its arrays keep their addresses. */
  double omega;
  int32_t diagonal[]; /* The place of each row's, or else of the first entry beyond it. */
} ssor;

static int analyse(tenon_context *context, const tenon_matrix *a, void **state) {
  double omega = 0;
  const int status = host->option_real(context, "omega", &omega);
  if (status != TENON_OK) return status;
  ssor *const self = malloc(sizeof *self + sizeof(int32_t) * (size_t)a->rows);
  if (self == NULL) return host->fail(TENON_OUT_OF_MEMORY, "no memory for the places of the diagonal");
  self->a = *a;
  self->omega = omega;
  for (int32_t i = 0; i < a->rows; ++i) {
    int32_t k = a->row_start[i];
    while (k < a->row_start[i + 1] && a->columns[k] < i) ++k;
    self->diagonal[i] = k;
  }
  *state = self;
  return TENON_OK;
}

static int setup(void *state) {
  const ssor *const self = state;
  const double *const values = self->a.values;
  for (int32_t i = 0; i < self->a.rows; ++i) {
    const int32_t k = self->diagonal[i];
    if (k < self->a.row_start[i + 1] && self->a.columns[k] == i && values[k] != 0) continue;
    char message[64];
    (void)snprintf(message, sizeof message, "the diagonal is zero in row %ld",
                   (long)(i + self->a.first_index));
    return host->fail(TENON_ZERO_PIVOT, message);
  }
  return TENON_OK;
}

/* z = w (2 - w) inverse(D + w U) D inverse(D + w L) r */
static int apply(void *state, const tenon_operands *operands) {
  const ssor *const self = state;
  const int32_t *const start = self->a.row_start, *const columns = self->a.columns;
  const double *const values = self->a.values, *const r = operands->in, w = self->omega;
  double *const z = operands->out;
  for (int32_t i = 0; i < self->a.rows; ++i) {
    double sum = 0;
    for (int32_t k = start[i]; k < self->diagonal[i]; ++k) sum += values[k] * z[columns[k]];
    z[i] = w * ((2 - w) * r[i] - sum) / values[self->diagonal[i]];
  }
  for (int32_t i = self->a.rows - 1; i >= 0; --i) {
    double sum = 0;
    for (int32_t k = self->diagonal[i] + 1; k < start[i + 1]; ++k) sum += values[k] * z[columns[k]];
    z[i] -= w * sum / values[self->diagonal[i]];
  }
  return TENON_OK;
}

const tenon_plugin *tenon_plugin_entry(const tenon_host *given) {
  static const tenon_option omega = {sizeof omega, "omega", TENON_OPTION_REAL,       "1", 0.01,
                                     1.99,         NULL,    "The relaxation factor."};
  static const tenon_component component = {.size = sizeof component,
                                            .name = "ssor",
                                            .help = "Symmetric successive over-relaxation.",
                                            .role = TENON_ROLE_PRECONDITIONER,
                                            .device = TENON_DEVICE_CPU,
                                            .matrix_scalar = TENON_SCALAR_DOUBLE,
                                            .vector_scalar = TENON_SCALAR_DOUBLE,
                                            .flags = TENON_REPEATABLE,
                                            .option_count = 1,
                                            .options = &omega,
                                            .analyse = analyse,
                                            .setup = setup,
                                            .apply = apply,
                                            .destroy = free};
  static const tenon_component *const components[] = {&component};
  static const tenon_plugin plugin = {sizeof plugin, TENON_PLUGIN_ABI_VERSION, "ssor", 1, components};
  host = given;
  return &plugin;
}
