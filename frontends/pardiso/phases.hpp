// The entry points of both libraries lead here.
#pragma once

#include <algorithm>
#include <limits>

#include "frontends/pardiso/call.hpp"

namespace tenon::pardiso {

/// Runs the call's phases. After a failure, any solution that was asked for is all NaN, or has blown up.
Code run_phases(Call &call) noexcept;

template <class Integer>
Parameters read_parameters(const Integer *iparm) {
  Parameters parameters;
  if (iparm) std::copy_n(iparm, Parameters::count, parameters.entries.begin());
  return parameters;
}

template <class Integer>
void write_parameters(const Parameters &parameters, Integer *iparm) {
  if (iparm == nullptr) return;
  std::ranges::transform(parameters.entries, iparm, [](Count entry) {
    return static_cast<Integer>(std::min<Count>(entry, std::numeric_limits<Integer>::max()));
  });
}

inline void initialise(const Dialect &dialect, void *pt, const int *mtype, int *iparm) noexcept {
  if (pt) std::fill_n(static_cast<void **>(pt), Parameters::count, nullptr);
  Parameters parameters = read_parameters(iparm);
  dialect.set_defaults(mtype ? *mtype : 0, parameters);
  write_parameters(parameters, iparm);
}

/// Callers pass null for the arguments that a phase does not need.
template <class Integer>
void enter(const Dialect &dialect, void *pt, const Integer *maxfct, const Integer *mnum, const Integer *mtype,
           const Integer *phase, const Integer *n, const void *a, const Integer *ia, const Integer *ja,
           const Integer *nrhs, Integer *iparm, const Integer *msglvl, void *b, void *x,
           Integer *error) noexcept {
  const auto of = [](const Integer *given) { return given ? Count{*given} : Count{0}; };
  Call call{dialect,    static_cast<void **>(pt),
            of(maxfct), of(mnum),
            of(mtype),  of(phase),
            of(n),      of(nrhs),
            of(msglvl), sizeof(Integer) == 8 ? TENON_INDEX_INT64 : TENON_INDEX_INT32,
            a,          ia,
            ja,         b,
            x,          read_parameters(iparm)};
  const Code code = run_phases(call);
  if (call.phase > 0) write_parameters(call.iparm, iparm);
  if (error) *error = code;
}

}  // namespace tenon::pardiso

/// Exports a function under the other three names that Fortran compilers give it.
#define TENON_SPELLINGS(name, NAME)                                                                   \
  TENON_API decltype(name) name##_ __attribute__((alias(#name))), NAME __attribute__((alias(#name))), \
      NAME##_ __attribute__((alias(#name)))
