/* Declares the one call of MKL's services that callers of PARDISO need. Tenon takes the number of its threads
 * from OpenMP, so the call matters only to an MKL that the program links too. */
#ifndef TENON_MKL_SERVICE_H
#define TENON_MKL_SERVICE_H

#define MKL_DOMAIN_PARDISO 4
#define mkl_domain_set_num_threads MKL_Domain_Set_Num_Threads

#ifdef __cplusplus
extern "C" {
#endif

int MKL_Domain_Set_Num_Threads(int threads, int domain);

#ifdef __cplusplus
}
#endif

#endif
