// The GPU as a caller without Tenon would use it. A module implements this, so that the command needs no
// CUDA.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tenon::cli {

/// A square system in the GPU's memory.
struct GpuSystem {
  std::int32_t rows, entries;
  const std::int32_t *row_start, *columns;
  const double *values, *b;
  double *x;
};

/// Y = op(A) X, where the vectors follow each other without a gap. A complex number is two doubles.
struct GpuProduct {
  std::int32_t rows, cols, entries;
  const std::int32_t *row_start, *columns;
  const double *values, *x;
  double *y;
  std::int32_t vectors;
  bool is_complex, transposed;
};

class VendorProducts {
 public:
  /// Calls that each enqueue the same work in another way. None if the format does not suit.
  using Variants = std::vector<std::function<void()>>;

  virtual ~VendorProducts() = default;

  virtual void *stream() = 0;
  virtual void synchronise() = 0;

  virtual Variants csr(const GpuProduct &product) = 0;
  virtual Variants sliced_ell(const GpuProduct &product) = 0;
  virtual Variants dense(const GpuProduct &product) = 0;
  /// The default algorithm comes first.
  virtual Variants many_vectors(const GpuProduct &product) = 0;
  /// cusparseSpMV for each, on one stream and on eight.
  virtual Variants loop_over(std::span<const GpuProduct> products) = 0;
  virtual std::function<void()> device_copy(std::size_t bytes) = 0;
};

enum class Scalars { on_host, on_device };

/// CG with the vendor's ILU(0).
class VendorIluCg {
 public:
  virtual ~VendorIluCg() = default;

  virtual void forget_analyses() = 0;
  /// Returns the milliseconds that the analyses took.
  virtual double analyse_and_factor() = 0;
  /// From x = 0; returns its iterations.
  virtual int solve() = 0;
};

/// cuDSS on an analysed matrix. It has a module of its own.
class VendorCholesky {
 public:
  virtual ~VendorCholesky() = default;

  virtual void factor_and_solve() = 0;
};
using MakeVendorCholesky = VendorCholesky *(const GpuSystem &system);

class Vendor {
 public:
  virtual ~Vendor() = default;

  virtual std::string gpu_name() = 0;
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  /// cudaMemcpy, and a wait for it.
  virtual void copy(void *to, const void *from, std::size_t bytes) = 0;

  virtual VendorProducts &products() = 0;

  // These prepare handles, buffers and analyses, and return the work that is timed.

  /// From x = 0; the result returns its iterations.
  virtual std::function<int()> jacobi_cg(const GpuSystem &system, double rtol, Scalars scalars) = 0;
  virtual std::unique_ptr<VendorIluCg> ilu_cg(const GpuSystem &system, double rtol) = 0;
  /// cusolverSpDcsrlsvqr, with its `reorder` argument.
  virtual std::function<void(int)> one_shot_qr(const GpuSystem &system) = 0;
};

}  // namespace tenon::cli
