find_package(ZLIB REQUIRED)

# The command and the tests read and make their matrices with this.
add_library(tenon_io STATIC)
tenon_add_unified(tenon_io
  amgx.cpp boeing.cpp boeing_header.cpp foreign_formats.cpp fortran_block.cpp fortran_format.cpp hypre.cpp
  line_reader.cpp matrix_file.cpp matrix_market.cpp numbers.cpp output_file.cpp petsc.cpp size_checks.cpp sparse.cpp
  symmetry.cpp problems/elasticity.cpp problems/problems.cpp)
target_include_directories(tenon_io PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tenon_io PRIVATE ZLIB::ZLIB OpenMP::OpenMP_CXX)
