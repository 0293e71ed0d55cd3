// Turns cuSOLVER's statuses into errors, and offers its dense LU.
#pragma once

#include <cusolverDn.h>

#include "kit/sparse/cusparse.hpp"
#include "plugins/direct/common/cuda/room.hpp"
#include "plugins/direct/common/dense_lu.hpp"

namespace tenon::direct {

inline void check(cusolverStatus_t status, const char *action) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  if (status == CUSOLVER_STATUS_ALLOC_FAILED)
    throw kit::Error(TENON_OUT_OF_MEMORY, "cuSOLVER had no memory to ", action, "; use an iterative method");
  throw kit::Error(TENON_DEVICE_ERROR, "cuSOLVER could not ", action, ": status ", static_cast<int>(status));
}

/// Tells whether to try dense LU first. It finishes a small matrix before a sparse analysis has begun.
constexpr bool is_for_dense_lu(kit::Index rows, kit::Index entries) {
  return rows <= 200 || is_nearly_full(rows, entries);
}

/// Gives cuSOLVER the interface that DenseLu asks of a Lapack.
template <class Scalar>
class CusolverLapack {
 public:
  CusolverLapack(kit::Backend &backend, kit::Index rows)
      : backend_(backend), n_(rows), pivot_rows_(backend, rows), info_(backend, 1) {
    check(cusolverDnCreateParams(kit::out(parameters_)), "start");
  }

  kit::Buffer<Scalar> allocate(double bytes) {
    kit::Buffer<Scalar> elements = room_for<Scalar>(backend_, "dense LU", bytes);
    std::size_t on_gpu = 0, on_host = 0;
    check(cusolverDnXgetrf_bufferSize(handle(), parameters_.get(), n_, n_, type, elements.data(), n_, type,
                                      &on_gpu, &on_host),
          "size its work");
    work_ = {backend_, static_cast<kit::Count>(on_gpu)};
    host_work_.resize(on_host);
    return elements;
  }

  kit::FirstIndex factor(Scalar *elements) {
    check(cusolverDnXgetrf(handle(), parameters_.get(), n_, n_, type, elements, n_, pivot_rows_.data(), type,
                           work_.data(), work_.bytes(), host_work_.data(), host_work_.size(), info_.data()),
          "factor");
    const int zero_pivot = backend_.read(info_.data());  // cuSOLVER counts from 1.
    return kit::FirstIndex::where(zero_pivot > 0, zero_pivot - 1);
  }

  void solve(const Scalar *elements, bool adjoint, kit::Index count, Scalar *x) {
    constexpr cublasOperation_t transposed = kit::is_complex<Scalar> ? CUBLAS_OP_C : CUBLAS_OP_T;
    check(cusolverDnXgetrs(handle(), parameters_.get(), adjoint ? transposed : CUBLAS_OP_N, n_, count, type,
                           elements, n_, pivot_rows_.data(), type, x, n_, info_.data()),
          "solve");
  }

 private:
  static constexpr cudaDataType type = kit::cuda_type<Scalar>;

  cusolverDnHandle_t handle() const {
    return kit::library_handle<cusolverDnHandle_t, cusolverDnCreate, cusolverDnDestroy, cusolverDnSetStream>(
        backend_, "cusolver_dn");
  }

  kit::Backend &backend_;
  kit::Index n_;
  kit::Owned<cusolverDnParams_t, cusolverDnDestroyParams> parameters_;
  kit::Buffer<std::int64_t> pivot_rows_;
  kit::Buffer<int> info_;
  kit::Buffer<std::byte> work_;
  std::vector<std::byte> host_work_;
};

template <class Scalar>
using CusolverLu = DenseLu<Scalar, CusolverLapack<Scalar>>;

}  // namespace tenon::direct
