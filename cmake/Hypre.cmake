# hypre with its MPI as the target tenon_hypre, if both are found. TENON_HYPRE_DEVICES says where it can run.
if(NOT TENON_MPI)
  return()
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET)
find_path(HYPRE_INCLUDE_DIR HYPRE_config.h HINTS ${HYPRE_ROOT} ENV HYPRE_ROOT PATH_SUFFIXES include hypre include/hypre)
find_library(HYPRE_LIBRARY HYPRE HINTS ${HYPRE_ROOT} ENV HYPRE_ROOT PATH_SUFFIXES lib lib64)
if(NOT MPI_CXX_FOUND OR NOT HYPRE_INCLUDE_DIR OR NOT HYPRE_LIBRARY)
  message(STATUS "Tenon: without MPI and hypre, so `placement: distribute` will not work")
  return()
endif()

file(STRINGS ${HYPRE_INCLUDE_DIR}/HYPRE_config.h hypre_config REGEX "^#define HYPRE_")
string(REGEX MATCH "RELEASE_VERSION \"([0-9.]+)" hypre_version "${hypre_config}")
set(hypre_version ${CMAKE_MATCH_1})
if(hypre_version VERSION_LESS 2.26 OR hypre_config MATCHES "HYPRE_(SEQUENTIAL|SINGLE|LONG_DOUBLE|COMPLEX) "
   OR NOT HYPRE_LIBRARY MATCHES "[.]so")
  message(WARNING "`placement: distribute` needs a shared hypre from 2.26 on, for MPI and real double precision")
  return()
endif()

# Open MPI's handles are pointers and MPICH's are integers, so a library that was built for one crashes on the other.
include(CheckSymbolExists)
include(CMakePushCheckState)
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
set(CMAKE_REQUIRED_QUIET ON)
check_symbol_exists(OPEN_MPI mpi.h TENON_MPI_IS_OPEN_MPI)
cmake_pop_check_state()
file(STRINGS ${HYPRE_LIBRARY} hypre_calls_open_mpi REGEX "^ompi_mpi_" LIMIT_COUNT 1)
if((TENON_MPI_IS_OPEN_MPI AND NOT hypre_calls_open_mpi) OR (hypre_calls_open_mpi AND NOT TENON_MPI_IS_OPEN_MPI))
  message(WARNING "${HYPRE_LIBRARY} was built for another MPI than that of ${MPI_C_COMPILER}, so Tenon will only "
                  "gather systems over ranks. Name a hypre for this MPI as -DHYPRE_ROOT")
  unset(HYPRE_INCLUDE_DIR CACHE) # so that HYPRE_ROOT is heeded next time
  unset(HYPRE_LIBRARY CACHE)
  return()
endif()

set(TENON_HYPRE_DEVICES cpu)
add_library(tenon_hypre INTERFACE IMPORTED)
target_include_directories(tenon_hypre INTERFACE ${HYPRE_INCLUDE_DIR})
target_link_libraries(tenon_hypre INTERFACE ${HYPRE_LIBRARY} MPI::MPI_CXX)
if(TENON_HAVE_CUDA AND hypre_config MATCHES "HYPRE_USING_CUDA ")
  list(APPEND TENON_HYPRE_DEVICES cuda)
  target_include_directories(tenon_hypre INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
endif()
message(STATUS "Tenon: hypre ${hypre_version} for ${TENON_HYPRE_DEVICES}")
