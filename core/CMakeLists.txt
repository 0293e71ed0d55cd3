find_package(yaml-cpp REQUIRED)

# The files of config/, as the initialisers of core/config/presets.cpp.
file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/config/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
foreach(file IN LISTS preset_files)
  cmake_path(GET file STEM name)
  file(READ ${file} yaml)
  string(APPEND presets "{\"${name}\", R\"yaml(${yaml})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT presets.inc CONTENT "@presets@" @ONLY)

set(kernels guard/guard.cpp kernels/arithmetic.cpp kernels/intake.cpp)

# The part of the core that the build's own program needs too.
add_library(tenon_core_loading OBJECT
  plugins/manifest.cpp plugins/plugin.cpp
  support/messages.cpp support/shared_objects.cpp)
target_compile_definitions(tenon_core_loading PUBLIC TENON_VERSION="${PROJECT_VERSION}")
target_link_libraries(tenon_core_loading PUBLIC tenon_kit Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE nlohmann_json::nlohmann_json)

add_executable(tenon_write_manifest plugins/write_manifest.cpp)
target_link_libraries(tenon_write_manifest PRIVATE tenon_core_loading)
set_target_properties(tenon_write_manifest PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The kernels are large enough by themselves, and the fuzzers compile the other three with flags of their own.
add_library(tenon_core OBJECT ${kernels} explain/json.cpp support/report.cpp support/words.cpp)
tenon_add_unified(tenon_core
  config/advice.cpp config/arrangement.cpp config/checks.cpp config/components.cpp config/configuration.cpp config/keys.cpp
  config/placement.cpp config/presets.cpp config/setting.cpp config/solver_spec.cpp config/stopping.cpp
  config/yaml.cpp
  device/caller_stream.cpp device/cpu_runtime.cpp device/device.cpp device/gpu.cpp
  explain/diagnosis.cpp explain/dump.cpp explain/matching.cpp
  kernels/caller_pattern.cpp
  matrix/coordinates.cpp matrix/fields.cpp matrix/given_factors.cpp matrix/matrix.cpp matrix/matrix_norms.cpp
  matrix/matrix_store.cpp matrix/null_basis.cpp matrix/null_space.cpp matrix/null_space_range.cpp
  mpi/distribution.cpp mpi/gathered_array.cpp mpi/gathered_vectors.cpp mpi/global_csr.cpp mpi/group.cpp mpi/machine.cpp
  mpi/merged_rows.cpp mpi/mirrored_rows.cpp mpi/rank_peers.cpp mpi/ranks.cpp
  plugins/catalog.cpp plugins/component_spec.cpp plugins/host_table.cpp plugins/instance.cpp plugins/products.cpp
  plugins/shared_analysis.cpp plugins/solver.cpp plugins/subsystem.cpp
  plugins/loading/elf_object.cpp plugins/loading/linking.cpp plugins/loading/openblas.cpp
  solve/adviser.cpp solve/batch_refinement.cpp solve/chain.cpp solve/chain_advice.cpp solve/chain_prepare.cpp
  solve/chain_report.cpp solve/chain_solve.cpp solve/joint_solve.cpp solve/past_solutions.cpp
  solve/problem.cpp solve/product_cache.cpp solve/refinement.cpp solve/single_outcome.cpp solve/single_start.cpp
  solve/single_step.cpp solve/solve_vectors.cpp solve/stage.cpp solve/verification.cpp
  support/backlog.cpp support/json_text.cpp support/launcher_variables.cpp support/phase.cpp support/shelter.cpp
  support/thread_limit.cpp
  system/batch.cpp system/gathered_solve.cpp system/gathered_system.cpp
  system/multiplication.cpp system/system.cpp system/system_matrix.cpp system/system_multiply.cpp
  system/system_ranks.cpp system/system_ranks_vectors.cpp system/system_solve.cpp)
target_include_directories(tenon_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(tenon_core PUBLIC TENON_VERSION="${PROJECT_VERSION}")
target_link_libraries(tenon_core
  PUBLIC tenon_kit_cpu
  PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS}
          $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

if(TENON_HAVE_CUDA)
  # NVTX is headers only, so the library still needs nothing of CUDA's to load.
  target_compile_definitions(tenon_core PRIVATE TENON_HAVE_NVTX)
  target_include_directories(tenon_core SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

  tenon_add_module(tenon_core_cuda FILE core/cuda DEVICE cuda
                   SOURCES device/cuda_runtime.cu ${kernels}
                   HOST_SOURCES device/cuda_context.cpp device/cuda_staging.cpp support/launcher_variables.cpp)
  target_compile_definitions(tenon_core_cuda PRIVATE TENON_VERSION="${PROJECT_VERSION}")
  target_link_libraries(tenon_core_cuda PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
endif()

if(TENON_MPI AND MPI_CXX_FOUND)
  tenon_add_module(tenon_core_mpi FILE core/mpi DEVICE cpu SOURCES mpi/module.cpp)
  target_compile_definitions(tenon_core_mpi PRIVATE TENON_VERSION="${PROJECT_VERSION}")
  target_link_libraries(tenon_core_mpi PRIVATE MPI::MPI_CXX)
endif()
