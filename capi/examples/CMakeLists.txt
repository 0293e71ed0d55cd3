add_executable(heat_c heat.c)
target_link_libraries(heat_c PRIVATE tenon m)
add_dependencies(tenon_demo heat_c)

add_executable(plate plate.c)
target_link_libraries(plate PRIVATE tenon m)

add_library(ssor MODULE plugin/ssor.c)
set_target_properties(ssor PROPERTIES PREFIX "" INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/capi/include
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugin)
