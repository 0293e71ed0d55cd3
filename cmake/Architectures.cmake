# The default for CMAKE_CUDA_ARCHITECTURES. The PTX of the last one serves the GPUs that came after it.
if(TENON_CUDA_NATIVE)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE architectures RESULT_VARIABLE no_gpu ERROR_QUIET)
  string(REPLACE "." "" architectures "${architectures}")
  string(REGEX MATCHALL "[0-9]+" architectures "${architectures}")
  list(REMOVE_DUPLICATES architectures)
  if(no_gpu OR NOT architectures)
    set(architectures 90)
  endif()
elseif(CUDAToolkit_VERSION VERSION_LESS 12.8)
  set(architectures 75-real 80-real 90) # code for 8.0 also runs on 8.6 and 8.9
else()
  set(architectures 75-real 80-real 90-real 100-real 120)
endif()
set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "GPU architectures to build for")
