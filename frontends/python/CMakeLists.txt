# pyproject.toml puts the package into a wheel. These links lay it out in the same way in the build tree, so that
# PYTHONPATH=build/python serves without an installation.
set(package ${PROJECT_BINARY_DIR}/python/tenon)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tenon tenon/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tenon/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ../../${CMAKE_INSTALL_BINDIR} ${package}/bin SYMBOLIC)
file(CREATE_LINK ../../${CMAKE_INSTALL_LIBDIR} ${package}/lib SYMBOLIC)
