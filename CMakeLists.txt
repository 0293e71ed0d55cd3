cmake_minimum_required(VERSION 3.22)
file(STRINGS capi/include/tenon.h version REGEX "^#define TENON_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(Tenon VERSION ${version} DESCRIPTION "Sparse linear solvers on a GPU for C and Fortran codes" LANGUAGES C CXX)

include(CheckLanguage)
include(GNUInstallDirs)

option(TENON_CUDA "Build for NVIDIA GPUs if CUDA 12.4 or later is found" ON)
option(TENON_CUDA_NATIVE "Build only for the GPUs of this machine, which is several times quicker" OFF)
option(TENON_CUDSS "Build the plugin that uses NVIDIA's cuDSS if it finds that at run time" ON)
option(TENON_MPI "Build for systems over MPI ranks if MPI is found" ON)
option(TENON_FORTRAN "Build the Fortran module if a compiler is found" ON)
option(TENON_COMMAND "Build the command, which the tests need too" ${PROJECT_IS_TOP_LEVEL})
option(TENON_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(TENON_FUZZ "Link the fuzz targets; the preset `fuzz` has the compiler and the flags for them" OFF)
option(TENON_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/DeprecatedCalls.cmake)
include(cmake/Hypre.cmake)
include(cmake/Modules.cmake)
include(cmake/Unified.cmake)

if(TENON_TESTS)
  enable_testing()
endif()

add_custom_target(tenon_modules) # what the library loads
add_custom_target(tenon_demo) # what ./dev demo runs, and all that is installed
add_dependencies(tenon_demo tenon_modules)

add_subdirectory(kit)
add_subdirectory(plugins)
add_subdirectory(core)
add_subdirectory(capi)
if(TENON_COMMAND OR TENON_TESTS OR TENON_FUZZ)
  add_subdirectory(io)
  add_subdirectory(cli)
endif()
add_subdirectory(fortran)
add_subdirectory(frontends/pardiso)
add_subdirectory(frontends/python)
if(TENON_TESTS)
  add_subdirectory(tests)
endif()
if(TENON_TESTS OR TENON_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  add_dependencies(tenon tenon_modules) # so that building a caller alone gives one that runs
endif()

include(cmake/Packages.cmake)
