// This file implements the calls of tenon.h that take arrays of any type. Those in typed.cpp lead here.
#include <array>
#include <vector>

#include "capi/async.hpp"
#include "capi/guard.hpp"
#include "core/device/gpu.hpp"
#include "core/system/batch.hpp"
#include "tenon.h"

using namespace tenon;
using namespace tenon::capi;

namespace {

constexpr std::size_t size_in_version_1 = offsetof(tenon_array, type) + sizeof(int64_t);

enum class Holding { indices, scalars };

/// Returns the arrays of one call, and throws unless they share a type that the call takes.
template <class... Pointers>
auto of_one_type(Holding holding, Pointers... given) {
  int type = 0;
  for (const tenon_array *array : {given...}) {
    if (array == nullptr) continue;
    if (array->size < size_in_version_1) throw Error(TENON_INVALID_ARGUMENT, "a tenon_array lacks its size");
    const bool fits = holding == Holding::indices
                          ? array->type == TENON_INDEX_INT32 || array->type == TENON_INDEX_INT64
                          : array->type >= TENON_SCALAR_DOUBLE && array->type <= TENON_SCALAR_COMPLEX_FLOAT;
    if (!fits)
      throw Error(TENON_INVALID_ARGUMENT, "an array has the type ", array->type,
                  ", which this call does not take");
    if (type != 0 && array->type != type)
      throw Error(TENON_INVALID_ARGUMENT, "the arrays of one call must have one type");
    type = static_cast<int>(array->type);
  }
  if (type == 0) type = holding == Holding::indices ? int{TENON_INDEX_INT32} : TENON_SCALAR_DOUBLE;
  return std::array{given ? Array{given->data, type, given->length, given->leading}
                          : Array{nullptr, type}...};
}

int set_sum(tenon_system *token, int32_t count, tenon_system *const *tokens, const void *scales,
            tenon_scalar type) {
  return guarded([&] {
    if (count < 1) throw Error(TENON_INVALID_ARGUMENT, "a sum cannot have ", count, " pieces");
    std::vector<tenon_system *> all{token};
    all.insert(all.end(), required(tokens, "pieces"), tokens + count);
    const SystemLocks systems(all);
    const Array given{const_cast<void *>(required(scales, "scales")), type};
    std::vector<core::System::Piece> pieces;
    for (int i = 0; i < count; ++i) pieces.push_back({&systems[i + 1], given.element(i)});
    const core::Devices::Scope current_gpu(systems[0].devices());
    systems[0].set_sum(pieces, core::is_complex(type));
  });
}

tenon_timing checked_timing(int timing) {
  if (timing != TENON_BLOCKING && timing != TENON_ASYNC)
    throw Error(TENON_INVALID_ARGUMENT, "unknown timing: ", timing);
  return static_cast<tenon_timing>(timing);
}

core::ProductCall call_of(int operation, int64_t count, const void *alpha, const void *beta, int type) {
  return {operation, count, core::Coefficient::from({const_cast<void *>(alpha), type}, 1),
          core::Coefficient::from({const_cast<void *>(beta), type}, 0)};
}

/// A list's elements are as far apart as they say, since a later tenon_array may be larger.
Array element_of(const tenon_array *list, int64_t i, int type) {
  const auto &array =
      *reinterpret_cast<const tenon_array *>(reinterpret_cast<const std::byte *>(list) + i * list->size);
  if (array.type != type) throw Error(TENON_INVALID_ARGUMENT, "the arrays of one call must have one type");
  return {array.data, type, array.length, array.leading};
}

}  // namespace

int tenon_set_pattern_arrays(tenon_system *system, int layout, int64_t rows, int64_t cols, int64_t count,
                             const tenon_array *first, const tenon_array *second, int flags) {
  return on_all_ranks(system, "pattern", [&](core::System &own) {
    const auto [one, other] = of_one_type(Holding::indices, first, second);
    own.set_pattern({layout, rows, cols, count, one, other, flags});
  });
}

int tenon_set_global_csr_arrays(tenon_system *system, int64_t first_row, int64_t rows,
                                const tenon_array *row_start, const tenon_array *columns, int flags) {
  return on_all_ranks(system, "global pattern", [&](core::System &own) {
    own.set_global_csr(first_row, rows, of_one_type(Holding::indices, row_start)[0],
                       of_one_type(Holding::indices, columns)[0], flags);
  });
}

int tenon_set_global_indices_arrays(tenon_system *system, int64_t owned, int64_t ghosts,
                                    const tenon_array *indices) {
  return on_all_ranks(system, "indices", [&](core::System &own) {
    own.set_global_indices(owned, ghosts, of_one_type(Holding::indices, indices)[0]);
  });
}

int tenon_set_values_arrays(tenon_system *system, const tenon_array *diagonal, const tenon_array *values,
                            const tenon_array *mirror_values) {
  return on_all_ranks(system, "values", [&](core::System &own) {
    const auto arrays = of_one_type(Holding::scalars, diagonal, values, mirror_values);
    own.set_values({arrays[0], arrays[1], arrays[2]});
  });
}

int tenon_set_sum(tenon_system *system, int32_t count, tenon_system *const *pieces, const double *scales) {
  return set_sum(system, count, pieces, scales, TENON_SCALAR_DOUBLE);
}

int tenon_set_sum_z(tenon_system *system, int32_t count, tenon_system *const *pieces,
                    const tenon_complex_double *scales) {
  return set_sum(system, count, pieces, scales, TENON_SCALAR_COMPLEX_DOUBLE);
}

int tenon_set_null_space_arrays(tenon_system *system, int64_t count, const tenon_array *vectors) {
  return on_all_ranks(system, "null space", [&](core::System &own) {
    own.set_null_space(count, of_one_type(Holding::scalars, vectors)[0]);
  });
}

int tenon_set_coordinates_arrays(tenon_system *system, int64_t nodes, const tenon_array *x,
                                 const tenon_array *y, const tenon_array *z) {
  return on_all_ranks(system, "coordinates", [&](core::System &own) {
    own.set_coordinates(nodes, of_one_type(Holding::scalars, x, y, z));
  });
}

int tenon_set_fields_arrays(tenon_system *system, const tenon_array *field_of_row) {
  return on_all_ranks(system, "fields", [&](core::System &own) {
    own.set_fields(of_one_type(Holding::indices, field_of_row)[0]);
  });
}

int tenon_set_factors(tenon_system *system, tenon_system *lower, tenon_system *upper, int flags) {
  return guarded([&] {
    const std::array tokens{system, lower ? lower : system, upper ? upper : system};
    const SystemLocks systems(tokens);
    const core::Devices::Scope current_gpu(systems[0].devices());
    systems[0].set_factors(lower ? &systems[1] : nullptr, upper ? &systems[2] : nullptr, flags);
  });
}

int tenon_precondition_arrays(tenon_system *system, const tenon_array *r, const tenon_array *z) {
  return on_all_ranks(system, "precondition", [&](core::System &own) {
    const auto vectors = of_one_type(Holding::scalars, r, z);
    own.precondition(vectors[0], vectors[1]);
  });
}

int tenon_solve_batch_arrays(tenon_system *system, int64_t count, const tenon_array *diagonal,
                             const tenon_array *values, const tenon_array *mirror_values,
                             const tenon_array *b, const tenon_array *x, int32_t *statuses,
                             int32_t *iterations, double *residuals) {
  return with_system(system, [&](Entry &entry) {
    const auto arrays = of_one_type(Holding::scalars, diagonal, values, mirror_values, b, x);
    const auto [status, message] = entry.system.solve_batch(
        {count, {arrays[0], arrays[1], arrays[2]}, arrays[3], arrays[4], statuses, iterations, residuals});
    return status == TENON_OK ? status : core::set_last_error(status, message);
  });
}

int tenon_solve_transposed_arrays(tenon_system *system, int operation, int64_t count, const tenon_array *b,
                                  const tenon_array *x) {
  return solving(system, [&](core::System &solver) {
    const auto vectors = of_one_type(Holding::scalars, b, x);
    return solver.solve(count, vectors[0], vectors[1], operation);
  });
}

int tenon_solve_arrays(tenon_system *system, int64_t count, const tenon_array *b, const tenon_array *x,
                       int timing) {
  if (timing == TENON_BLOCKING) {
    return solving(system, [&](core::System &solver) {
      const auto vectors = of_one_type(Holding::scalars, b, x);
      return solver.solve(count, vectors[0], vectors[1]);
    });
  }
  return with_entry(system, [&](Entry &entry) {
    checked_timing(timing);
    const auto vectors = of_one_type(Holding::scalars, b, x);
    start(entry, entry.system.solve_later(count, vectors[0], vectors[1]));
  });
}

int tenon_multiply_arrays(tenon_system *system, int operation, int64_t count, const void *alpha,
                          const tenon_array *x, const void *beta, const tenon_array *y, int timing) {
  const auto request = [&] {
    const auto [in, out] = of_one_type(Holding::scalars, x, y);
    return std::pair{call_of(operation, count, alpha, beta, in.type),
                     core::ProductVectors{in, out, core::location_of(in.data), core::location_of(out.data)}};
  };
  if (timing == TENON_BLOCKING) {
    return on_all_ranks(system, "multiply", [&](core::System &own) {
      const auto [call, vectors] = request();
      own.multiply(call, vectors);
    });
  }
  return with_entry(system, [&](Entry &entry) {
    const auto [call, vectors] = request();
    checked_timing(timing);
    if (vectors.touch_host()) return start(entry, entry.system.multiply_later(call, vectors));
    entry.backlog.finish();
    const core::System::Product product{&entry.system, vectors};
    core::System::multiply_each(call, {&product, 1}, TENON_ASYNC);
  });
}

int tenon_multiply_each_arrays(int64_t count, tenon_system *const *systems, int operation, const void *alpha,
                               const tenon_array *x, const void *beta, const tenon_array *y, int timing) {
  return guarded([&] {
    if (count < 0) throw Error(TENON_INVALID_ARGUMENT, "there cannot be ", count, " systems");
    if (count == 0) return;
    const SystemLocks locked({required(systems, "systems"), static_cast<std::size_t>(count)});
    if (locked.has_repeats())
      throw Error(TENON_INVALID_ARGUMENT,
                  "a system is listed twice; for several vectors use tenon_multiply_many");
    const int type = of_one_type(Holding::scalars, required(x, "x"), required(y, "y"))[0].type;
    std::vector<core::System::Product> products(count);
    core::Locator locate_x, locate_y;
    for (int64_t i = 0; i < count; ++i) {
      const Array in = element_of(x, i, type), out = element_of(y, i, type);
      products[i] = {&locked[i], {in, out, locate_x(in.data), locate_y(out.data)}};
    }
    core::System::multiply_each(call_of(operation, 1, alpha, beta, type), products, checked_timing(timing));
  });
}
