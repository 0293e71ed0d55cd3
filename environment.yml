# What Tenon needs to build, from conda-forge and without root. ./dev uses it, and so can you:
#   micromamba create -f environment.yml && micromamba activate tenon
# CUDA comes from the machine. To use the machine's MPI too, take out the last two lines.
name: tenon
channels: [conda-forge]
dependencies:
  - gcc=13 # the newest that CUDA 12.4 takes
  - gxx=13
  - gfortran=13
  - sysroot_linux-64=2.28 # so that the result runs on RHEL 8
  - binutils
  - cmake
  - ninja
  - make
  - pkg-config
  - python
  - cli11
  - gtest
  - nlohmann_json
  - yaml-cpp
  - zlib
  - mumps-seq
  - suitesparse
  - libblas=*=*openblas
  - libopenblas=*=openmp* # which starts no threads when it is loaded
  - liblapack
  - openmpi
  - hypre
