# libFuzzer's targets. .ci/fuzz builds them through the preset `fuzz`, and runs them.
find_package(ZLIB REQUIRED)

add_custom_target(tenon_fuzzers)

# Other builds only list the sources, for .ci/lint.
function(add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(TENON_FUZZ)
    add_executable(fuzz_${name} ${arg_SOURCES})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(tenon_fuzzers fuzz_${name})
  else()
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${arg_SOURCES})
  endif()
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(fuzz_${name} PRIVATE ${arg_LIBRARIES})
endfunction()

add_library(fuzz_check_file OBJECT EXCLUDE_FROM_ALL check_file.cpp)
target_link_libraries(fuzz_check_file PUBLIC tenon_io ZLIB::ZLIB)
foreach(reader readers amgx hypre petsc)
  add_fuzzer(${reader} SOURCES ${reader}.cpp LIBRARIES fuzz_check_file)
endforeach()
add_fuzzer(configuration SOURCES configuration.cpp LIBRARIES tenon)
add_fuzzer(intake SOURCES arguments.cpp intake.cpp reference.cpp LIBRARIES tenon)

if(NOT TENON_FUZZ)
  return()
endif()

# Clang links the sanitizers into programs only, so a shared object leaves their symbols undefined.
foreach(target tenon tenon_spmv_cpu)
  target_link_options(${target} PRIVATE LINKER:-z,undefs)
endforeach()
target_compile_options(tenon_kit_cpu PRIVATE -Wno-pass-failed)
target_compile_options(tenon_spmv_cpu PRIVATE -Wno-pass-failed) # loops with checks in them do not vectorise
add_dependencies(tenon_fuzzers tenon_spmv_cpu)

# Clang warns of what GCC 12's own stable_sort uses.
foreach(target tenon_io fuzz_intake)
  target_compile_options(${target} PRIVATE -Wno-deprecated-declarations)
endforeach()

# Coverage of the oracles and of the report would only slow the search, and lead it astray.
set_property(SOURCE arguments.cpp reference.cpp PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
set(core ${PROJECT_SOURCE_DIR}/core)
set_property(SOURCE ${core}/explain/json.cpp ${core}/support/report.cpp DIRECTORY ${core}
  PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
# So would the comparisons of the spelling suggestions.
set_property(SOURCE ${core}/support/words.cpp DIRECTORY ${core} PROPERTY COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
