# Two stand-ins for PARDISO. They cannot be one library, since MKL and Panua give the same names other arguments.
add_library(tenon_pardiso_common OBJECT)
tenon_add_unified(tenon_pardiso_common call.cpp factor.cpp phases.cpp singular.cpp)
target_include_directories(tenon_pardiso_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tenon_pardiso_common PUBLIC tenon Threads::Threads)

add_library(tenon_pardiso SHARED mkl.cpp)
add_library(tenon_pardiso_panua SHARED panua.cpp)
foreach(library pardiso pardiso_panua)
  add_library(Tenon::${library} ALIAS tenon_${library})
  target_link_libraries(tenon_${library} PRIVATE tenon_pardiso_common ${CMAKE_DL_LIBS})
  # nodelete: the library keeps the last pattern.
  target_link_options(tenon_${library} PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(tenon_${library} PROPERTIES EXPORT_NAME ${library} INSTALL_RPATH $ORIGIN
                        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  add_dependencies(tenon_demo tenon_${library})
endforeach()

# The headers have MKL's names, so they get a folder of their own, which only a program without MKL includes.
target_include_directories(tenon_pardiso PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
install(TARGETS tenon_pardiso EXPORT Tenon INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tenon_pardiso)
install(TARGETS tenon_pardiso_panua EXPORT Tenon)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tenon_pardiso)
