# These tests call Tenon from Fortran: through the examples, the module and the fixed-form calls.
if(NOT TENON_HAVE_FORTRAN)
  return()
endif()
set(fortran_examples ${PROJECT_SOURCE_DIR}/fortran/examples)

add_program_test(ExampleFortran heat_fortran ${c_examples}/solvers.yaml)
add_program_test(ExampleCavity cavity ${fortran_examples}/cavity.yaml)
add_program_test(ExampleGroundwater groundwater)
set_tests_properties(ExampleGroundwater.cpu ExampleGroundwater.cuda PROPERTIES
  ENVIRONMENT TENON_CONFIG=${fortran_examples}/groundwater.yaml)

# The remaining tests need flags that differ between compilers.
if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  set(traps -ffpe-trap=invalid,zero,overflow)
  set(integer_8 -fdefault-integer-8 -Wno-conversion) # it warns of every whole number that becomes a REAL
  set(optimised -O3 -Wno-function-elimination)
  set(shared_data -std=gnu -Wno-unused-parameter) # COMMON is obsolescent, and no routine uses all of fixed_form.inc
elseif(CMAKE_Fortran_COMPILER_ID STREQUAL "LLVMFlang")
  set(integer_8 -fdefault-integer-8)
  set(optimised -O3)
else()
  return()
endif()

# add_fortran_test(<name> SOURCES <file>... LIBRARIES <library>... [FLAGS <flag>...])
function(add_fortran_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;FLAGS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  target_compile_options(${name} PRIVATE -O0 ${traps} ${arg_FLAGS})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  set_target_properties(${name} PROPERTIES Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modules/${name})
  add_program_test(${name} ${name})
endfunction()

# Each test is built with 4-byte and with 8-byte default integers, against the same compiled module.
function(add_module_test name source)
  add_fortran_test(${name} SOURCES checks.f90 ${source} LIBRARIES tenon_fortran)
  add_fortran_test(${name}Integer8 SOURCES checks.f90 ${source} LIBRARIES tenon_fortran FLAGS ${integer_8})
endfunction()
add_module_test(FortranModule module_test.f90)
add_module_test(FortranLayouts module_layouts_test.f90)
add_module_test(FortranKinds module_kinds_test.f90)
add_module_test(FortranProducts module_products_test.f90)
add_module_test(FortranFactors module_factors_test.f90)
add_module_test(FortranCoordinates module_coordinates_test.f90)
add_module_test(FortranBatch module_batch_test.f90)
add_module_test(FortranAsync module_async_test.f90)
add_fortran_test(FortranDirect SOURCES checks.f90 module_direct_test.f90 LIBRARIES tenon_fortran tenon_pardiso)
# An optimiser must not keep a vector in registers across the wait.
add_fortran_test(FortranAsyncOptimised SOURCES checks.f90 module_async_test.f90 LIBRARIES tenon_fortran FLAGS ${optimised})
add_labelled_test(FortranStop general sh -c [[! said=$("$0" stop 2>&1) && echo "$said" | grep 'tenon: invalid_argument']]
  $<TARGET_FILE:FortranModule>)
add_labelled_test(FortranWaitStop general sh -c [[! said=$("$0" stop 2>&1) && echo "$said" | grep 'tenon: not_converged']]
  $<TARGET_FILE:FortranAsync>)
add_labelled_test(FortranBatchStop general sh -c [[! said=$("$0" stop 2>&1) && echo "$said" | grep 'tenon: not_finite']]
  $<TARGET_FILE:FortranBatch>)

find_package(OpenMP REQUIRED COMPONENTS Fortran)
add_fortran_test(FortranOpenMP SOURCES openmp_test.f90 LIBRARIES tenon_fortran OpenMP::OpenMP_Fortran)

set(fixed_form fixed_form_test.f fixed_form_types.f fixed_form_products.f fixed_form_factors.f
  fixed_form_batch.f fixed_form_coordinates.f fixed_form_direct.f fixed_form_checks.f)
foreach(source IN LISTS fixed_form)
  file(READ ${source} text)
  string(REGEX REPLACE "CALL (TENON_[A-Z_]+)" "CALL \\1_I64" text "${text}")
  file(CONFIGURE OUTPUT i64_${source} CONTENT "${text}" @ONLY)
  list(APPEND fixed_form_i64 ${CMAKE_CURRENT_BINARY_DIR}/i64_${source})
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fixed_form})
add_fortran_test(FixedForm SOURCES ${fixed_form} LIBRARIES tenon FLAGS ${shared_data})
add_fortran_test(FixedFormInteger8 SOURCES ${fixed_form_i64} LIBRARIES tenon
  FLAGS ${shared_data} ${integer_8} -ffixed-line-length-none)
set_target_properties(FixedFormInteger8 PROPERTIES Fortran_PREPROCESS OFF) # flang's would wrap the long lines

if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  add_fortran_test(FixedFormF2c SOURCES ${fixed_form} LIBRARIES tenon FLAGS ${shared_data} -ff2c)
  add_labelled_test(FortranTemporaries general ${CMAKE_CURRENT_SOURCE_DIR}/temporaries_test.sh ${CMAKE_Fortran_COMPILER}
    $<TARGET_PROPERTY:tenon_fortran,Fortran_MODULE_DIRECTORY>)
endif()
