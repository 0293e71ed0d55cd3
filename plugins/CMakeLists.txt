tenon_add_plugin(auto DEVICES cpu cuda SOURCES auto.cpp HOST_SOURCES controller.cpp costs.cpp extent.cpp outline.cpp rules.cpp)
tenon_add_plugin(spmv FOLDER products DEVICES cpu cuda SOURCES product.cpp)
tenon_add_plugin(krylov DEVICES cpu cuda
                 SOURCES bicgstab.cpp cg.cpp gmres.cpp ../relaxation/identity.cpp ../relaxation/jacobi.cpp
                         lsqr.cpp minres.cpp packed_product.cpp richardson.cpp)
tenon_add_plugin(ilu DEVICES cpu cuda
                 SOURCES ../relaxation/block_jacobi.cpp blocks.cpp given.cpp graph.cpp incomplete.cpp runs.cpp schedule.cpp
                         threshold.cpp
                 HOST_SOURCES dropping.cpp matching.cpp)
tenon_add_plugin(split DEVICES cpu cuda SOURCES cpr.cpp fields.cpp split.cpp)
tenon_add_plugin(amg DEVICES cpu cuda
                 SOURCES amg.cpp report.cpp cycle/cycle.cpp cycle/hierarchy.cpp
                         finest/auxiliary_cg.cpp finest/balance.cpp finest/finest_level.cpp finest/lowest_mode.cpp
                         finest/numbering.cpp finest/padded_matrix.cpp finest/positions.cpp finest/scaling.cpp
                         finest/symmetrising.cpp
                         level/block_diagonal.cpp level/cycle_matrix.cpp level/level.cpp level/row_norms.cpp
                         coarsening/aggregation.cpp coarsening/block_transfer.cpp coarsening/nodes.cpp
                         coarsening/routes.cpp coarsening/scalar_transfer.cpp coarsening/smoothed_aggregation.cpp
                         smoothers/block_polynomial.cpp smoothers/gauss_seidel.cpp smoothers/inner_smoother.cpp
                         smoothers/polynomial.cpp smoothers/relax.cpp coarse/dense_inverse.cpp coarse/inner_solver.cpp)
if(TENON_HAVE_CUSPARSE_ILU)
  set(vendor_factors incomplete.cpp)
endif()
tenon_add_plugin(cusparse FOLDER vendor/cusparse DEVICES cuda SOURCES ${vendor_factors} product.cpp
                 LIBRARIES CUDA::cusparse)
if(TENON_HAVE_CUSOLVER_QR)
  tenon_add_plugin(qr FOLDER direct/cusolver DEVICES cuda SOURCES methods.cpp permuted.cpp
                   HOST_SOURCES dissection.cpp ordering.cpp
                   LIBRARIES CUDA::cusolver CUDA::cusparse)
endif()
if(TENON_CUDSS)
  # Plugins are searched in the order of their names, so this one's `direct` comes before that of qr.
  tenon_add_plugin(cudss FOLDER direct/cudss DEVICES cuda SOURCES direct.cpp HOST_SOURCES session.cpp
                   LIBRARIES tenon_kit_cudss CUDA::cusolver)
endif()

if(TARGET tenon_hypre)
  tenon_add_plugin(hypre FOLDER vendor/hypre DEVICES ${TENON_HYPRE_DEVICES}
                   SOURCES auto.cpp krylov.cpp matrix.cpp preconditioners.cpp LIBRARIES tenon_hypre)
endif()

find_path(SPQR_INCLUDE_DIR SuiteSparseQR.hpp PATH_SUFFIXES suitesparse)
find_library(SPQR_LIBRARY spqr)
find_library(CHOLMOD_LIBRARY cholmod)
find_library(UMFPACK_LIBRARY umfpack)
find_library(LAPACK_LIBRARY NAMES lapack flexiblas openblas)
find_library(BLAS_LIBRARY NAMES blas flexiblas openblas)
if(NOT BLAS_LIBRARY)
  set(BLAS_LIBRARY ${LAPACK_LIBRARY}) # a vendor's library has both
endif()
if(SPQR_INCLUDE_DIR AND SPQR_LIBRARY AND CHOLMOD_LIBRARY AND UMFPACK_LIBRARY AND LAPACK_LIBRARY)
  tenon_add_plugin(suitesparse FOLDER direct/suitesparse DEVICES cpu
                   SOURCES blas.cpp direct.cpp dissection.cpp host_memory.cpp lapack.cpp lu.cpp one_thread.cpp order.cpp
                           qr.cpp simplicial.cpp supernodal.cpp supernodes.cpp
                   LIBRARIES ${SPQR_LIBRARY} ${UMFPACK_LIBRARY} ${CHOLMOD_LIBRARY} ${LAPACK_LIBRARY} ${BLAS_LIBRARY}
                             ${CMAKE_DL_LIBS})
  target_include_directories(tenon_suitesparse_cpu SYSTEM PRIVATE ${SPQR_INCLUDE_DIR})

  # Only the sequential MUMPS will do, since the other needs the caller to have started MPI.
  find_path(MUMPS_INCLUDE_DIR dmumps_c.h PATH_SUFFIXES MUMPS mumps)
  find_library(MUMPS_LIBRARY dmumps_seq)
  if(MUMPS_INCLUDE_DIR AND MUMPS_LIBRARY)
    target_sources(tenon_suitesparse_cpu PRIVATE direct/suitesparse/mumps.cpp)
    target_include_directories(tenon_suitesparse_cpu SYSTEM PRIVATE ${MUMPS_INCLUDE_DIR})
    target_link_libraries(tenon_suitesparse_cpu PRIVATE ${MUMPS_LIBRARY})
  else()
    message(WARNING "The sequential MUMPS was not found, so LDL' will not pivot on the CPU")
  endif()
  target_compile_definitions(tenon_suitesparse_cpu PRIVATE
    TENON_HAVE_MUMPS=$<AND:$<BOOL:${MUMPS_INCLUDE_DIR}>,$<BOOL:${MUMPS_LIBRARY}>>)
else()
  message(WARNING "SuiteSparse or LAPACK was not found, so the methods direct and qr will not run on the CPU")
endif()
