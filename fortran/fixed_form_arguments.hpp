// Turns the arguments of a Fortran 77 call into those of C, and a refusal of them into a status.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenon.h"

#ifdef TENON_INTEGER_8
using Integer = std::int64_t;
#define SYMBOL(name) "tenon_" #name "_i64"
#define FOR_INTEGER(c_function) c_function##_i64
#else
using Integer = std::int32_t;
#define SYMBOL(name) "tenon_" #name
#define FOR_INTEGER(c_function) c_function
#endif

namespace tenon::fortran {

// A tenon_system pointer is really a serial number, so an INTEGER can hold it.
inline tenon_system *system_of(Integer handle) {
  return reinterpret_cast<tenon_system *>(static_cast<std::intptr_t>(handle));  // NOLINT(*-no-int-to-ptr)
}

template <class Call, class Reject>
Integer unless_refused(Call call, Reject reject) noexcept {
  try {
    return call();
  } catch (const std::invalid_argument &refusal) {
    return reject(refusal.what());
  } catch (...) {  // C never throws, so only a copy of an argument can have failed.
    reject("no memory for a copy of the arguments");
    return TENON_OUT_OF_MEMORY;
  }
}

template <class Call>
Integer guarded(Call call) noexcept {
  return unless_refused(call, tenon_reject_argument);
}

// All ranks of a distributed system make such a call together, so a refusal must reach the others.
template <class Call>
Integer guarded(Integer handle, Call call) noexcept {
  return unless_refused(call,
                        [=](const char *message) { return tenon_reject_call(system_of(handle), message); });
}

template <class Narrow>
Narrow narrowed(std::int64_t number, const std::string &what) {
  if (!std::in_range<Narrow>(number)) {
    throw std::invalid_argument(what + " is " + std::to_string(number) + ", which does not fit in 32 bits");
  }
  return static_cast<Narrow>(number);
}

template <class Open>
Integer open_system(Integer &handle, Open open) {
  handle = 0;
  return guarded([&] {
    tenon_system *system = nullptr;
    const int status = open(&system);
    handle = narrowed<Integer>(reinterpret_cast<std::intptr_t>(system), "the handle");
    return status;
  });
}

inline std::vector<tenon_system *> systems_of(const Integer *handles, std::int32_t count) {
  std::vector<tenon_system *> systems(std::max(count, 0));
  std::transform(handles, handles + systems.size(), systems.begin(), system_of);
  return systems;
}

template <class SetSum, class Scale>
Integer sum_of(SetSum set_sum, Integer handle, Integer count, const Integer *pieces, const Scale *scales) {
  return guarded([&] {
    const auto terms = narrowed<std::int32_t>(count, "the count");
    return set_sum(system_of(handle), terms, systems_of(pieces, terms).data(), scales);
  });
}

// Fortran 77 has no lists of pointers, so the vectors are parts of one array, at positions that count from 1.
template <class Scalar>
std::vector<Scalar *> parts_of(Scalar *array, const Integer *starts, std::int32_t count, const char *name) {
  std::vector<Scalar *> parts;
  parts.reserve(std::max(count, 0));
  for (std::int32_t i = 0; i < count; ++i) {
    if (starts[i] < 1) {
      throw std::invalid_argument(std::string(name) + "(" + std::to_string(i + 1) + ") is " +
                                  std::to_string(starts[i]) + ", but positions count from 1");
    }
    parts.push_back(array + (starts[i] - 1));
  }
  return parts;
}

// The length is -1, for unknown, because Fortran 77 does not pass the sizes of arrays.
inline tenon_array columns_of(const void *data, Integer leading, tenon_scalar type) {
  return {sizeof(tenon_array), const_cast<void *>(data), -1, leading, type};
}

// Fortran 77 has no null pointer, so the number of dimensions says whether z is given.
template <class Set, class Real>
Integer coordinates_of(Set set, Integer handle, Integer dimensions, Integer nodes, const Real *x,
                       const Real *y, const Real *z, Integer stride) {
  return guarded(handle, [&] {
    if (nodes != 0 && dimensions != 2 && dimensions != 3)
      throw std::invalid_argument("NDIM is " + std::to_string(dimensions) + ", but must be 2 or 3");
    return set(system_of(handle), narrowed<std::int32_t>(nodes, "the number of nodes"), x, y,
               dimensions == 3 ? z : nullptr, stride);
  });
}

// C writes a batch's statuses and iteration counts in 32 bits, so 8-byte INTEGERs are filled from a copy.
template <class Figure, class Solve>
int with_figures(std::int32_t count, Figure *statuses, Figure *iterations, Solve solve) {
  if constexpr (std::is_same_v<Figure, std::int32_t>) {
    return solve(statuses, iterations);
  } else {
    std::vector<std::int32_t> c_statuses(std::max(count, 0)), c_iterations(c_statuses.size());
    const int status = solve(c_statuses.data(), c_iterations.data());
    if (status >= TENON_OK) {
      std::ranges::copy(c_statuses, statuses);
      std::ranges::copy(c_iterations, iterations);
    }
    return status;
  }
}

struct Batch {
  tenon_array diagonal, values, mirror_values, b, x;
};

inline Integer solve_batch_of(Integer handle, Integer count, const Batch &batch, Integer *statuses,
                              Integer *iterations, double *residuals) {
  const auto systems = narrowed<std::int32_t>(count, "the count");
  return with_figures(systems, statuses, iterations,
                      [&](std::int32_t *c_statuses, std::int32_t *c_iterations) {
                        return tenon_solve_batch_arrays(system_of(handle), systems, &batch.diagonal,
                                                        &batch.values, &batch.mirror_values, &batch.b,
                                                        &batch.x, c_statuses, c_iterations, residuals);
                      });
}

}  // namespace tenon::fortran
