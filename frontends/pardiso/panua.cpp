// The entry points of libtenon_pardiso_panua.so have the arguments and meanings of Panua's PARDISO.
#include "frontends/pardiso/phases.hpp"

namespace tenon::pardiso {
namespace {

void set_defaults(Count mtype, Parameters &iparm) {
  const Count threads = iparm(3);  // It has no default.
  const bool is_unsymmetric = mtype == 11 || mtype == 13;
  iparm = {};
  iparm(1) = iparm(21) = iparm(24) = iparm(25) = 1;
  iparm(2) = 2;
  iparm(3) = threads;
  iparm(10) = is_unsymmetric ? 13 : 8;
  iparm(11) = iparm(13) = is_unsymmetric ? 1 : 0;
  iparm(18) = -1;
}

constexpr std::array operations{TENON_NO_TRANSPOSE, TENON_TRANSPOSE};
constexpr std::array<Dialect::Refusal, 5> refusals{{{5, 0, 1, "the permutation"},
                                                    {26, 0, 0, "a partial solve"},
                                                    {31, 0, 0, "a part of the solution"},
                                                    {33, 0, 0, "the determinant"},
                                                    {38, 0, 0, "a Schur complement"}}};
constexpr Dialect panua{.single_precision = 29,
                        .counts_from_zero = 0,
                        .row_of_bad_pivot = 0,
                        .operations = operations,
                        .refusals = refusals,
                        .set_defaults = set_defaults};

}  // namespace
}  // namespace tenon::pardiso

using tenon::pardiso::panua;

extern "C" {

TENON_API void pardisoinit(void *pt, const int *mtype, const int * /*solver*/, int *iparm, double * /*dparm*/,
                           int *error) {
  initialise(panua, pt, mtype, iparm);
  if (error) *error = 0;
}

TENON_API void pardiso(void *pt, const int *maxfct, const int *mnum, const int *mtype, const int *phase,
                       const int *n, const void *a, const int *ia, const int *ja, int * /*perm*/,
                       const int *nrhs, int *iparm, const int *msglvl, void *b, void *x, int *error,
                       double * /*dparm*/) {
  enter(panua, pt, maxfct, mnum, mtype, phase, n, a, ia, ja, nrhs, iparm, msglvl, b, x, error);
}

TENON_SPELLINGS(pardisoinit, PARDISOINIT);
TENON_SPELLINGS(pardiso, PARDISO);

/// Ipopt looks for this name, to tell that `pardiso` has its 17 arguments.
TENON_API void pardiso_ipopt_newinterface() {}
}
