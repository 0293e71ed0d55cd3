find_package(CLI11 REQUIRED)
find_package(yaml-cpp REQUIRED)

# AMGX's recorded times become a string in bench/bench.cpp.
set(amgx_record_file ${PROJECT_SOURCE_DIR}/bench/recorded/amgx.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${amgx_record_file})
file(READ ${amgx_record_file} amgx_record)
file(CONFIGURE OUTPUT amgx_record.inc CONTENT "R\"json(@amgx_record@)json\"\n" @ONLY)

add_executable(tenon_command)
tenon_add_unified(tenon_command
  info.cpp main.cpp plugins.cpp replay.cpp solve.cpp bench/amg_cases.cpp bench/amgx.cpp bench/amgx_baseline.cpp
  bench/bench.cpp bench/direct_cases.cpp bench/ilu_cases.cpp bench/intake_cases.cpp bench/mpi_cases.cpp
  bench/product_cases.cpp bench/solve_cases.cpp bench/step_cases.cpp bench/textbook_cases.cpp common/child_process.cpp
  common/file_clashes.cpp common/output.cpp common/problem.cpp common/progress.cpp common/report.cpp common/run.cpp
  common/solver_file.cpp common/summary.cpp page/convergence.cpp page/html.cpp page/page.cpp page/run_page.cpp
  page/sparsity.cpp tune/candidates.cpp tune/entry_text.cpp tune/installation.cpp tune/merge.cpp tune/ranking_json.cpp
  tune/ranking_table.cpp tune/search.cpp tune/traits.cpp tune/trial.cpp tune/tune.cpp tune/workload.cpp
  tune/judge/correction.cpp tune/judge/error_bound.cpp tune/judge/judge.cpp tune/judge/part_sizes.cpp)
set_target_properties(tenon_command PROPERTIES OUTPUT_NAME tenon EXPORT_NAME command)
add_executable(Tenon::command ALIAS tenon_command)
target_include_directories(tenon_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tenon_command PRIVATE tenon tenon_io CLI11::CLI11 nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX
  Threads::Threads ${CMAKE_DL_LIBS} $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
add_dependencies(tenon_demo tenon_command)
install(TARGETS tenon_command EXPORT Tenon)

if(TENON_HAVE_CUDA)
  tenon_add_module(tenon_bench_vendor FILE bench/vendor DEVICE cuda SOURCES bench/vendor.cu bench/vendor_products.cu)
  target_link_libraries(tenon_bench_vendor PRIVATE CUDA::cublas CUDA::cusolver CUDA::cusparse)
  target_compile_definitions(tenon_bench_vendor PRIVATE
    $<$<NOT:$<BOOL:${TENON_HAVE_CUSPARSE_ILU}>>:LACKS_CUSPARSE_ILU> $<$<NOT:$<BOOL:${TENON_HAVE_CUSOLVER_QR}>>:LACKS_CUSOLVER_QR>)
endif()
if(TARGET tenon_cudss_cuda)
  tenon_add_module(tenon_bench_cudss FILE bench/cudss DEVICE cuda SOURCES bench/vendor_cudss.cu)
  target_link_libraries(tenon_bench_cudss PRIVATE tenon_kit_cudss)
endif()
if(TARGET tenon_hypre)
  add_executable(tenon_bench_ranks bench/on_ranks.cpp)
  target_link_libraries(tenon_bench_ranks PRIVATE tenon tenon_io tenon_hypre nlohmann_json::nlohmann_json)
  set_target_properties(tenon_bench_ranks PROPERTIES OUTPUT_NAME ranks INSTALL_RPATH $ORIGIN/../..
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tenon/bench)
  add_dependencies(tenon_demo tenon_bench_ranks)
  install(TARGETS tenon_bench_ranks DESTINATION ${CMAKE_INSTALL_LIBDIR}/tenon/bench)
endif()
