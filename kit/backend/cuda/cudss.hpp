// Tenon finds NVIDIA's cuDSS at run time, so a build needs none of its files. This header declares the few
// calls and numbers that Tenon uses, and hides the differences between versions 0.7 to 1.x.
#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace tenon::kit {

struct Cudss {
  /// Returns the library's handle, or throws an Error.
  using Load = std::function<void *(const std::string &file)>;

  /// Loads the cuDSS in $CUDSS_ROOT, or else the first that it finds, and throws if none will do.
  explicit Cudss(const Load &load);

  using Object = void *;  // It stands for a handle, a configuration, a factorisation's data or a matrix.
  using Owned = std::unique_ptr<void, std::function<int(Object)>>;

  enum Status { success = 0, no_memory = 2, not_supported = 4 };
  enum Phase { analysis = 3, factorisation = 4, solve = 1008 };
  enum MatrixType { general, symmetric, hermitian, symmetric_definite, hermitian_definite };
  enum SolveMode { plain, transposed, conjugate_transposed };

  /// These settings have the numbers that version 0.7 gives them.
  enum Setting {
    use_matching = 3,
    matching = 4,
    solve_mode = 5,
    pivot_epsilon = 10,
    superpanels = 21,
    deterministic = 25
  };
  static constexpr int largest_diagonal_product = 5;  // It is a value of `matching`.

  /// These results have the numbers that version 0.8 gives them.
  enum Result { info, factor_entries, perturbed_pivots, inertia, order, memory_estimates = 13, flops = 26 };

  struct Allocator {
    void *context;
    int (*allocate)(void *context, void **memory, std::size_t bytes, cudaStream_t stream);
    int (*release)(void *context, void *memory, std::size_t bytes, cudaStream_t stream);
    char name[64];  // NOLINT(modernize-avoid-c-arrays): cuDSS's struct has one
  };

  /// Describes a square matrix in double precision, on the GPU. Of a symmetric one the lower triangle counts.
  struct Matrix {
    std::int32_t rows, entries;
    const std::int32_t *row_start, *columns;
    const void *values;
    bool is_complex;

    cudaDataType scalar() const { return is_complex ? CUDA_C_64F : CUDA_R_64F; }
  };

  // Each function returns a Status.

  int make_handle(Owned &handle) const;
  int make_configuration(Owned &configuration) const;
  int make_data(Object handle, Owned &data) const;
  int describe_matrix(const Matrix &a, MatrixType type, Owned &description) const;
  int describe_vectors(const Matrix &a, std::int32_t count, const void *elements, Owned &description) const;
  int set(Object configuration, Setting setting, const void *value, std::size_t bytes) const;
  int get(Object handle, Object data, Result result, void *value, std::size_t bytes) const;

  int (*execute)(Object handle, int phase, Object configuration, Object data, Object a, Object x, Object b);
  int (*set_data)(Object handle, Object data, int result, const void *value, std::size_t bytes);
  int (*set_values)(Object description, const void *values);
  int (*set_stream)(Object handle, cudaStream_t stream);
  int (*set_allocator)(Object handle, const Allocator *allocator);
  int (*set_threading_layer)(Object handle, const char *file);

  int major = -1, minor = -1;
  std::string threading_layer;  // This library lets cuDSS order with OpenMP's threads. It may be "".

  bool is_version_0_7() const { return major == 0 && minor == 7; }

 private:
  template <class... Arguments>
  int call(const char *name, Arguments... arguments) const;

  void *library_;
};

}  // namespace tenon::kit
