#include "core/solve/problem.hpp"

#include "core/support/names.hpp"

namespace tenon::core {

void Problem::require_pattern() const {
  if (!matrix) throw Error(TENON_OUT_OF_ORDER, "there is no pattern yet; call tenon_set_csr first");
}

void Problem::require_values() const {
  if (!matrix)
    throw Error(TENON_OUT_OF_ORDER, "there is no matrix yet; call tenon_set_csr and tenon_set_values first");
  if (!matrix->has_values())
    throw Error(TENON_OUT_OF_ORDER, "the pattern has no values yet; call tenon_set_values first");
}

void Problem::refuse_ranks(const char *what) const {
  if (ranks) throw Error(TENON_UNSUPPORTED, "a system over MPI ranks does not take ", what);
}

tenon_scalar Problem::working_type(const Array &vectors) const {
  const tenon_scalar values = matrix->original().scalar();
  if (is_complex(values) && !is_complex(vectors.type)) {
    throw Error(TENON_INVALID_ARGUMENT, "the matrix is ", scalar_name(values), ", so the vectors cannot be ",
                scalar_name(vectors.type));
  }
  return ranks ? TENON_SCALAR_DOUBLE : wider_of(values, vectors.type);
}

std::array<std::pair<std::string_view, Count>, 4> Problem::sizes() const {
  const Pattern none, &a = matrix ? matrix->pattern() : none;
  return {{{"rows", a.rows},
           {"cols", a.unknowns()},
           {"nnz", a.entries()},
           {"value_count", matrix ? matrix->slots().stored : 0}}};
}

}  // namespace tenon::core
