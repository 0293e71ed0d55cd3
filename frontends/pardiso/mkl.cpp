// The entry points of libtenon_pardiso.so have the arguments and meanings of MKL's.
#include <dlfcn.h>

#include "frontends/pardiso/phases.hpp"

namespace tenon::pardiso {
namespace {

void set_defaults(Count mtype, Parameters &iparm) {
  iparm = {};
  iparm(1) = 1;
  iparm(2) = 3;
  iparm(8) = 2;
  iparm(18) = iparm(19) = -1;
  if (mtype == 11 || mtype == 13) {
    iparm(10) = 13;
    iparm(11) = iparm(13) = 1;
  } else if (mtype < 0 || mtype == 6) {
    iparm(10) = 8;
    iparm(21) = 1;
  }
}

constexpr std::array operations{TENON_NO_TRANSPOSE, TENON_CONJUGATE_TRANSPOSE, TENON_TRANSPOSE};
constexpr std::array<Dialect::Refusal, 5> refusals{{{5, 0, 1, "the permutation"},
                                                    {31, 0, 0, "a part of the solution"},
                                                    {36, 0, 0, "a Schur complement"},
                                                    {37, -100, 1, "block CSR"},
                                                    {43, 0, 0, "the diagonal of the inverse"}}};
constexpr Dialect mkl{.single_precision = 28,
                      .counts_from_zero = 35,
                      .row_of_bad_pivot = 30,
                      .operations = operations,
                      .refusals = refusals,
                      .set_defaults = set_defaults};

}  // namespace
}  // namespace tenon::pardiso

using tenon::pardiso::mkl;

extern "C" {

TENON_API void pardisoinit(void *pt, const int *mtype, int *iparm) { initialise(mkl, pt, mtype, iparm); }

TENON_API void pardiso(void *pt, const int *maxfct, const int *mnum, const int *mtype, const int *phase,
                       const int *n, const void *a, const int *ia, const int *ja, int * /*perm*/,
                       const int *nrhs, int *iparm, const int *msglvl, void *b, void *x, int *error) {
  enter(mkl, pt, maxfct, mnum, mtype, phase, n, a, ia, ja, nrhs, iparm, msglvl, b, x, error);
}

TENON_API void pardiso_64(void *pt, const long long *maxfct, const long long *mnum, const long long *mtype,
                          const long long *phase, const long long *n, const void *a, const long long *ia,
                          const long long *ja, long long * /*perm*/, const long long *nrhs, long long *iparm,
                          const long long *msglvl, void *b, void *x, long long *error) {
  enter(mkl, pt, maxfct, mnum, mtype, phase, n, a, ia, ja, nrhs, iparm, msglvl, b, x, error);
}

TENON_SPELLINGS(pardisoinit, PARDISOINIT);
TENON_SPELLINGS(pardiso, PARDISO);
TENON_SPELLINGS(pardiso_64, PARDISO_64);

/// The program may link MKL too, for its BLAS, and the call is then passed on.
TENON_API int MKL_Domain_Set_Num_Threads(int threads, int domain) {
  const auto of_mkl = reinterpret_cast<int (*)(int, int)>(dlsym(RTLD_NEXT, "MKL_Domain_Set_Num_Threads"));
  return of_mkl ? of_mkl(threads, domain) : 1;
}
}
