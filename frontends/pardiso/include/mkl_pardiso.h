/* Declares the calls of libtenon_pardiso.so, for a program that is compiled without MKL's headers.
 * docs/start/pardiso.md says what each argument does. */
#ifndef TENON_MKL_PARDISO_H
#define TENON_MKL_PARDISO_H

#ifdef MKL_ILP64
#error "Tenon's pardiso takes 32-bit integers; call pardiso_64 for 64-bit ones"
#endif

#ifndef MKL_INT
#define MKL_INT int
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier): callers use these names */
typedef void *_MKL_DSS_HANDLE_t;
typedef MKL_INT _INTEGER_t;
/* NOLINTEND(bugprone-reserved-identifier) */

#ifdef __cplusplus
extern "C" {
#endif

void pardisoinit(_MKL_DSS_HANDLE_t pt, const int *mtype, int *iparm);

void pardiso(_MKL_DSS_HANDLE_t pt, const int *maxfct, const int *mnum, const int *mtype, const int *phase,
             const int *n, const void *a, const int *ia, const int *ja, int *perm, const int *nrhs,
             int *iparm, const int *msglvl, void *b, void *x, int *error);

void pardiso_64(_MKL_DSS_HANDLE_t pt, const long long *maxfct, const long long *mnum, const long long *mtype,
                const long long *phase, const long long *n, const void *a, const long long *ia,
                const long long *ja, long long *perm, const long long *nrhs, long long *iparm,
                const long long *msglvl, void *b, void *x, long long *error);

#define PARDISOINIT pardisoinit
#define PARDISO_64 pardiso_64
#ifndef PARDISO /* Some programs define this to choose their solver. */
#define PARDISO pardiso
#endif

#ifdef __cplusplus
}
#endif

#endif
