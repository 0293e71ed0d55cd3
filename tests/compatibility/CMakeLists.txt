# What users made with version 1, against this build. Nothing in v1/ may change; .ci/abi checks the rest.
set(v1 ${CMAKE_CURRENT_SOURCE_DIR}/v1)

# By the library's file, since its target would bring today's headers.
function(link_built target)
  foreach(library IN LISTS ARGN)
    target_link_libraries(${target} PRIVATE $<TARGET_LINKER_FILE:${library}>)
    add_dependencies(${target} ${library})
  endforeach()
  set_target_properties(${target} PROPERTIES BUILD_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
endfunction()

add_library(v1_plugin MODULE v1/plugin.c)
add_executable(v1_caller v1/caller.c)
set_target_properties(v1_plugin v1_caller PROPERTIES INCLUDE_DIRECTORIES ${v1}/include
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins)
link_built(v1_caller tenon)
add_program_test(Version1C v1_caller ${v1}/solvers.yaml)
add_labelled_test(Version1Command general ${v1}/command.sh $<TARGET_FILE:tenon_command> $<TARGET_FILE_DIR:v1_plugin>)

if(NOT TENON_HAVE_FORTRAN)
  return()
endif()
# One caller is linked with the module that it compiled itself, and one with this build's.
add_library(v1_module OBJECT v1/include/tenon.f90)
add_library(v1_fortran_caller OBJECT v1/caller.f90)
add_dependencies(v1_fortran_caller v1_module)
set_target_properties(v1_module v1_fortran_caller PROPERTIES Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modules
  COMPILE_OPTIONS -O0)
target_link_libraries(v1_fortran_caller PRIVATE v1_module)
add_executable(v1_own_module $<TARGET_OBJECTS:v1_fortran_caller> $<TARGET_OBJECTS:v1_module>)
add_executable(v1_built_module $<TARGET_OBJECTS:v1_fortran_caller>)
add_executable(v1_fixed_form v1/caller.f)
set_target_properties(v1_own_module v1_built_module PROPERTIES LINKER_LANGUAGE Fortran)
link_built(v1_own_module tenon)
link_built(v1_built_module tenon_fortran tenon)
link_built(v1_fixed_form tenon)
add_program_test(Version1OwnModule v1_own_module ${v1}/solvers.yaml)
add_program_test(Version1BuiltModule v1_built_module ${v1}/solvers.yaml)
add_program_test(Version1FixedForm v1_fixed_form)
