# Every include in Tenon's C++ starts at the root of the tree, so that it shows the folder that it reaches into.
add_library(tenon_kit INTERFACE)
target_include_directories(tenon_kit INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/capi/include)
target_compile_definitions(tenon_kit INTERFACE ${TENON_ALLOW_DEPRECATED})

# What is no template is compiled once for each device.
set(sources backend/scan.cpp backend/sort.cpp sparse/assembly.cpp sparse/blocks.cpp sparse/colouring.cpp
            sparse/galerkin.cpp sparse/nodes.cpp sparse/transpose.cpp)
add_library(tenon_kit_cpu STATIC ${sources})
target_link_libraries(tenon_kit_cpu PUBLIC tenon_kit OpenMP::OpenMP_CXX)
if(TENON_HAVE_CUDA)
  add_library(tenon_kit_cuda STATIC backend/cuda/loop_condition.cu)
  tenon_compile_for(tenon_kit_cuda cuda ${sources})
  target_link_libraries(tenon_kit_cuda PUBLIC tenon_kit CUDA::cudart_static)

  # cuDSS is looked for at run time, also where CUDSS_ROOT pointed when the build was configured.
  set(CUDSS_ROOT "$ENV{CUDSS_ROOT}" CACHE PATH "One more folder in which to look for NVIDIA's cuDSS at run time")
  add_library(tenon_kit_cudss STATIC backend/cuda/cudss.cpp)
  target_compile_definitions(tenon_kit_cudss PRIVATE
    TENON_CUDSS_ROOT="${CUDSS_ROOT}" TENON_SYSTEM_LIBRARIES="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
  target_link_libraries(tenon_kit_cudss PUBLIC tenon_kit CUDA::toolkit ${CMAKE_DL_LIBS})
endif()
