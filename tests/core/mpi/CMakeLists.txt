# Callers on one to four ranks. Open MPI must be told that root may run it, and on fewer cores than ranks.
# They run one at a time, since each mpiexec binds its ranks to the first cores.
function(add_ranks_test name target)
  foreach(ranks RANGE 1 4)
    add_labelled_test(${name}.${ranks} mpi ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
      $<TARGET_FILE:${target}> ${ARGN})
    set_tests_properties(${name}.${ranks} PROPERTIES TIMEOUT 300 ENVIRONMENT "${any_mpiexec}"
      PROCESSORS ${ranks} RESOURCE_LOCK mpiexec)
    # MPICH's ranks spin while they wait, so with fewer cores than ranks each message takes a time slice.
    if(NOT TENON_MPI_IS_OPEN_MPI AND ranks GREATER MPIEXEC_MAX_NUMPROCS)
      set_tests_properties(${name}.${ranks} PROPERTIES DISABLED ON)
    endif()
  endforeach()
endfunction()

set(any_mpiexec OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_btl=^tcp,openib)

add_executable(tenon_mpi_tests)
tenon_add_unified(tenon_mpi_tests accuracy_test.cpp failures_test.cpp gather_test.cpp layouts_test.cpp
  placement_test.cpp share.cpp solving_test.cpp)
target_link_libraries(tenon_mpi_tests PRIVATE tenon_test_support MPI::MPI_CXX ${CMAKE_DL_LIBS})
if(TENON_HAVE_CUDA)
  target_sources(tenon_mpi_tests PRIVATE gpu_arrays_test.cpp)
  target_link_libraries(tenon_mpi_tests PRIVATE CUDA::cudart_static)
endif()
add_ranks_test(Distributed tenon_mpi_tests --gtest_brief=1)

add_executable(mpi_caller caller.c)
target_link_libraries(mpi_caller PRIVATE tenon MPI::MPI_C m)
add_ranks_test(MpiC mpi_caller)

add_labelled_test(MpiBench mpi tenon_tests --gtest_filter=RanksBench.*)
set_tests_properties(MpiBench PROPERTIES ENVIRONMENT "${any_mpiexec}" RESOURCE_LOCK mpiexec)

if(NOT TARGET slabs OR NOT CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  return()
endif()
add_ranks_test(ExampleSlabs slabs ${PROJECT_SOURCE_DIR}/fortran/examples/slabs.yaml)

add_executable(mpi_fortran_caller caller.f90)
target_link_libraries(mpi_fortran_caller PRIVATE tenon_fortran MPI::MPI_Fortran)
target_compile_options(mpi_fortran_caller PRIVATE -O0 -ffpe-trap=invalid,zero,overflow)
add_ranks_test(MpiFortran mpi_fortran_caller)
