find_package(GTest REQUIRED)

add_library(tenon_test_support STATIC support/coupled.cpp support/grids.cpp support/main.cpp support/products.cpp)
tenon_add_unified(tenon_test_support support/hidden_errors.cpp support/support.cpp support/typed.cpp)
target_link_libraries(tenon_test_support PUBLIC tenon tenon_io GTest::gtest nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
target_compile_definitions(tenon_test_support PUBLIC
  TENON_COMMAND="$<TARGET_FILE:tenon_command>" TENON_LIBRARY="$<TARGET_FILE:tenon>"
  TENON_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TENON_TEST_PLUGINS="${CMAKE_CURRENT_BINARY_DIR}/plugins")
# The tests are quicker to compile than to optimise. The sanitizers are for the product, which they watch on the tests'
# arrays too.
target_compile_options(tenon_test_support PUBLIC -O0 $<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=all>)
# But these sum millions of entries.
set_source_files_properties(support/grids.cpp support/products.cpp PROPERTIES COMPILE_OPTIONS -O2)

# Only a GPU plugin has this code, which needs no GPU.
add_library(tenon_test_ordering OBJECT ../plugins/direct/cusolver/dissection.cpp ../plugins/direct/cusolver/ordering.cpp)
target_link_libraries(tenon_test_ordering PRIVATE tenon_kit)

add_executable(tenon_tests)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  target_compile_options(tenon_command PRIVATE -O0) # Optimising its instrumented parsers would take minutes.
endif()

if(TENON_HAVE_CUDA)
  set(gpu_tests core/device/contexts_test.cpp core/device/gpu_test.cpp core/device/gpu_arrays_test.cpp
    core/device/gpu_faults_test.cpp core/device/graphs_test.cpp core/device/late_arrays_test.cpp
    core/device/streams_test.cpp plugins/direct/gpu_direct_test.cpp)
endif()
tenon_add_unified(tenon_tests ${gpu_tests}
  capi/async_test.cpp capi/calling_test.cpp capi/endurance_test.cpp capi/guest_test.cpp capi/known_faults_test.cpp
  capi/lifecycle_test.cpp capi/limits_test.cpp
  cli/bench_test.cpp cli/command_test.cpp cli/outputs_test.cpp cli/page_test.cpp cli/progress_test.cpp
  cli/tune_test.cpp
  core/config/config_test.cpp core/config/stopping_test.cpp
  core/device/launch_test.cpp core/device/memory_limit_test.cpp
  core/explain/dump_test.cpp
  core/guard/accuracy_property_test.cpp core/guard/accuracy_test.cpp
  core/matrix/coordinates_test.cpp core/matrix/input_test.cpp core/matrix/layouts_test.cpp core/matrix/types_test.cpp
  core/plugins/composition_test.cpp core/plugins/plugin_loading_test.cpp
  core/solve/fallback_test.cpp core/solve/joint_solve_test.cpp
  core/solve/past_solutions_test.cpp core/solve/precondition_test.cpp core/solve/prepare_test.cpp
  core/solve/reuse_test.cpp core/solve/transposed_test.cpp
  core/system/batch_arguments_test.cpp core/system/batch_failures_test.cpp core/system/batch_test.cpp
  core/system/many_products_test.cpp
  frontends/pardiso_choice_test.cpp frontends/pardiso_test.cpp
  io/files_test.cpp io/other_libraries_test.cpp
  plugins/amg/multigrid_options_test.cpp plugins/amg/multigrid_parts_test.cpp plugins/amg/multigrid_reuse_test.cpp
  plugins/amg/multigrid_field_test.cpp plugins/amg/multigrid_structures_test.cpp plugins/amg/multigrid_test.cpp
  plugins/auto/auto_test.cpp plugins/auto/controller_test.cpp plugins/auto/factors_test.cpp
  plugins/conformance_test.cpp plugins/legacy_matrices_test.cpp plugins/methods_test.cpp
  plugins/public_matrices_test.cpp
  plugins/direct/direct_test.cpp plugins/direct/inertia_test.cpp plugins/direct/old_factors_test.cpp
  plugins/direct/ordering_test.cpp plugins/direct/qr_test.cpp
  plugins/ilu/block_ilu_test.cpp plugins/ilu/factors_test.cpp plugins/ilu/ilu_test.cpp
  plugins/ilu/pivots_test.cpp plugins/ilu/robust_ilu_test.cpp plugins/ilu/triangular_test.cpp
  plugins/krylov/krylov_test.cpp plugins/krylov/single_methods_test.cpp
  plugins/products/product_conformance_test.cpp
  plugins/split/cpr_test.cpp plugins/split/split_test.cpp)
target_link_libraries(tenon_tests PRIVATE tenon_test_support tenon_test_ordering tenon_pardiso ${CMAKE_DL_LIBS})
target_compile_definitions(tenon_tests PRIVATE
  TENON_PARDISO="$<TARGET_FILE:tenon_pardiso>" TENON_PARDISO_PANUA="$<TARGET_FILE:tenon_pardiso_panua>")
add_dependencies(tenon_tests tenon_pardiso_panua)
if(TENON_HAVE_CUDA)
  target_sources(tenon_tests PRIVATE support/failing_kernel.cu)
  target_link_libraries(tenon_tests PRIVATE CUDA::cudart_static)
  target_compile_definitions(tenon_test_support PUBLIC TENON_HAVE_CUDA)
endif()

add_executable(tenon_allocation_tests support/failing_heap.cpp)
tenon_add_unified(tenon_allocation_tests capi/allocation_test.cpp capi/no_memory_test.cpp)
set_property(SOURCE support/failing_heap.cpp PROPERTY COMPILE_DEFINITIONS
  TENON_SUITESPARSE_PLUGIN="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tenon/suitesparse_cpu.so")
set_target_properties(tenon_allocation_tests PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(tenon_allocation_tests PRIVATE tenon_test_support ${CMAKE_DL_LIBS})

add_executable(bits EXCLUDE_FROM_ALL bits.cpp)
target_link_libraries(bits PRIVATE tenon tenon_io)

add_library(outsider MODULE core/plugins/outsider.c)
add_library(too_new MODULE core/plugins/outsider.c)
add_library(unresolved MODULE core/plugins/unresolved.c)
target_compile_definitions(too_new PRIVATE ABI_VERSION=99)
set_target_properties(outsider too_new unresolved PROPERTIES PREFIX ""
  INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/capi/include LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins)

function(add_labelled_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 900 PROCESSORS 2)
  # Under `ctest -j`, threads that spin on every core would starve each other. Ranks share out the cores themselves.
  if(NOT label STREQUAL "mpi")
    set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "OMP_NUM_THREADS=set:2;GOMP_SPINCOUNT=set:1000")
  endif()
endfunction()

foreach(device cpu cuda)
  foreach(suite Conformance KnownFaults Methods Input Lifecycle Guest Outsiders PublicMatrices
                Layouts Types Stopping LegacyMatrices Calling Dump ProductConformance ManyVectors ManyMatrices Async
                Krylov Ilu Factors Triangular Precondition Reuse Batch Coordinates Multigrid MultigridReuse
                Auto Fallback Direct Qr MemoryLimit Stress Endurance Accuracy RandomSystems
                MultigridParts MultigridField MultigridStructures Composition BlockIlu RobustIlu Cpr Split
                Controller PastSolutions JointSolve BatchArguments BatchFailures IluPivots SingleMethods
                Prepare Transposed Inertia OldFactors AutoFactors PardisoChoice)
    add_labelled_test(${suite}.${device} ${device} tenon_tests --gtest_filter=On/${suite}.*/${device})
  endforeach()
  foreach(suite Allocation NoMemory)
    add_labelled_test(${suite}.${device} ${device} tenon_allocation_tests --gtest_filter=On/${suite}.*/${device})
  endforeach()
endforeach()
add_library(composition MODULE core/plugins/composition.c)
set_target_properties(composition PROPERTIES PREFIX "" INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/capi/include
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/composition)
set_tests_properties(Composition.cpu Composition.cuda PROPERTIES
  ENVIRONMENT TENON_PLUGIN_PATH=${CMAKE_CURRENT_BINARY_DIR}/composition)
set_tests_properties(Endurance.cuda PROPERTIES RUN_SERIAL ON) # it watches the whole card
set_tests_properties(NoMemory.cuda PROPERTIES RUN_SERIAL ON) # on a shared card, its waits take 30 times as long
add_labelled_test(Factorisations.cpu cpu tenon_tests --gtest_filter=Factorisations.*)
if(TENON_HAVE_CUDA)
  add_labelled_test(Gpu.cuda cuda tenon_tests --gtest_filter=Gpu.*:LaunchOnGpu.*)
  add_labelled_test(Contexts.cuda cuda tenon_tests --gtest_filter=Contexts.*)
  add_labelled_test(GpuArrays.cuda cuda tenon_tests --gtest_filter=GpuArrays.*)
  add_labelled_test(Graphs.cuda cuda tenon_tests --gtest_filter=Graphs.*)
  add_labelled_test(Streams.cuda cuda tenon_tests --gtest_filter=Streams.*:LateArrays.*)
  add_labelled_test(GpuDirect.cuda cuda tenon_tests --gtest_filter=GpuDirect.*)
  add_labelled_test(GpuFaults.cuda cuda tenon_tests --gtest_filter=GpuFaults.*)
  add_labelled_test(NoGpu general tenon_tests --gtest_filter=NoGpu.*)
  add_labelled_test(FullGpu.cuda cuda tenon_tests --gtest_filter=FullGpu.*)
  set_tests_properties(FullGpu.cuda PROPERTIES RUN_SERIAL ON)
endif()
if(TARGET tenon_cudss_cuda)
  target_compile_definitions(tenon_test_support PUBLIC TENON_HAVE_CUDSS)
  add_labelled_test(Cudss.cuda cuda tenon_tests --gtest_filter=Cudss.*)
  # A folder on the plugin path comes first, so there the plugin qr has `direct`.
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/without_cudss)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tenon/qr_cuda.so ${folder}/qr_cuda.so SYMBOLIC)
  add_labelled_test(WithoutCudss.cuda cuda tenon_tests
    --gtest_filter=GpuDirect.*:On/Direct.*/cuda:On/Transposed.*/cuda:On/Auto.*/cuda:On/PublicMatrices.*/cuda)
  set_tests_properties(WithoutCudss.cuda PROPERTIES ENVIRONMENT TENON_PLUGIN_PATH=${folder})
endif()

foreach(suite Command Config Elasticity Files Fork Handles Launch Limits Loading Ordering OtherLibraries Outputs Page
              Pardiso Placement Progress PublicDumps PublicFiles Tune)
  add_labelled_test(${suite} general tenon_tests --gtest_filter=${suite}.*)
endforeach()

foreach(mock mock_amgx partial_amgx)
  add_library(${mock} MODULE cli/mock_amgx.cpp)
  target_link_libraries(${mock} PRIVATE nlohmann_json::nlohmann_json)
  target_compile_options(${mock} PRIVATE -O0)
  add_dependencies(tenon_tests ${mock})
endforeach()
target_compile_definitions(partial_amgx PRIVATE LACKS_RESETUP)
target_compile_definitions(tenon_test_support PUBLIC
  TENON_MOCK_AMGX="$<TARGET_FILE:mock_amgx>" TENON_PARTIAL_AMGX="$<TARGET_FILE:partial_amgx>")
add_library(namesakes MODULE core/plugins/namesakes.c)
add_library(old_versions MODULE core/plugins/versions.c)
target_compile_definitions(tenon_test_support PUBLIC TENON_EXAMPLE_PLUGIN="$<TARGET_FILE_DIR:ssor>"
  TENON_NAMESAKES="$<TARGET_FILE:namesakes>" TENON_OLD_VERSIONS="$<TARGET_FILE:old_versions>")
add_dependencies(tenon_tests namesakes old_versions ssor)
add_labelled_test(Bench general tenon_tests --gtest_filter=Bench.*)

# add_program_test(<name> <target> [<argument>...]) runs the program once on each device.
function(add_program_test name target)
  foreach(device cpu cuda)
    add_labelled_test(${name}.${device} ${device}
      ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support/on_device.sh $<TARGET_FILE:tenon_command> ${device} $<TARGET_FILE:${target}> ${ARGN})
  endforeach()
endfunction()

set(c_examples ${PROJECT_SOURCE_DIR}/capi/examples)
add_executable(at_exit capi/at_exit.c)
target_link_libraries(at_exit PRIVATE tenon m)
add_program_test(AtExit at_exit)
add_program_test(ExampleC heat_c ${c_examples}/solvers.yaml)
add_program_test(ExamplePlate plate ${c_examples}/plate.yaml)

find_package(Python3 3.9 COMPONENTS Interpreter QUIET)

# add_python_test(<name> <label> <script> [<argument>...])
function(add_python_test name label)
  if(Python3_Interpreter_FOUND)
    # The build may have been moved to a machine without that Python.
    add_labelled_test(${name} ${label} sh -c [[test -x "$0" || exit 77 && exec "$0" -B "$@"]]
      ${Python3_EXECUTABLE} ${ARGN})
  else()
    add_labelled_test(${name} ${label} sh -c "exit 77")
  endif()
endfunction()

foreach(device cpu cuda)
  add_python_test(Python.${device} ${device} ${CMAKE_CURRENT_SOURCE_DIR}/frontends/python_test.py ${device})
  set_tests_properties(Python.${device} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()
add_python_test(Layers general ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
add_labelled_test(Library general ${CMAKE_CURRENT_SOURCE_DIR}/capi/library_test.sh $<TARGET_FILE:tenon> ${PROJECT_SOURCE_DIR}/capi/include/tenon.h)
add_labelled_test(Install install ${CMAKE_CURRENT_SOURCE_DIR}/packages/install_test.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
  ${CMAKE_INSTALL_LIBDIR} ${CMAKE_C_COMPILER} $<$<BOOL:${TENON_HAVE_FORTRAN}>:${CMAKE_Fortran_COMPILER}>)

add_subdirectory(fortran)
add_subdirectory(compatibility)
add_subdirectory(manual)
if(TARGET tenon_hypre)
  target_compile_definitions(tenon_test_support PUBLIC TENON_HAVE_HYPRE)
  add_subdirectory(core/mpi)
endif()
