// The baseline of `direct-step` is cuDSS with its defaults. Unlike Tenon, it does not check its residual.
#include <dlfcn.h>

#include "cli/bench/vendor_kit.cuh"
#include "kit/backend/cuda/cudss.hpp"

namespace tenon::cli {
namespace {

using kit::Cudss;

void *load(const std::string &file) {
  if (void *const library = dlopen(file.c_str(), RTLD_NOW)) return library;
  throw kit::Error(TENON_UNAVAILABLE, dlerror());
}

class CudssCholesky final : public VendorCholesky {
 public:
  explicit CudssCholesky(const GpuSystem &s) {
    const Cudss::Matrix a{s.rows, s.entries, s.row_start, s.columns, s.values, false};
    expect_success(cudss_.make_handle(handle_), "cudssCreate");
    expect_success(cudss_.make_configuration(config_), "cudssConfigCreate");
    expect_success(cudss_.describe_matrix(a, Cudss::symmetric_definite, a_), "cudssMatrixCreateCsr");
    expect_success(cudss_.describe_vectors(a, 1, s.b, b_), "cudssMatrixCreateDn");
    expect_success(cudss_.describe_vectors(a, 1, s.x, x_), "cudssMatrixCreateDn");
    expect_success(cudss_.make_data(handle_.get(), data_), "cudssDataCreate");
    execute(Cudss::analysis);
  }

  void factor_and_solve() override {
    execute(Cudss::factorisation);
    execute(Cudss::solve);
    check(cudaDeviceSynchronize(), "finish");
  }

 private:
  void execute(Cudss::Phase phase) {
    expect_success(
        cudss_.execute(handle_.get(), phase, config_.get(), data_.get(), a_.get(), x_.get(), b_.get()),
        "cudssExecute");
  }

  Cudss cudss_{load};
  Cudss::Owned handle_, config_, a_, b_, x_, data_;
};

}  // namespace
}  // namespace tenon::cli

extern "C" TENON_API tenon::cli::VendorCholesky *tenon_bench_cudss(const tenon::cli::GpuSystem &system) {
  return new tenon::cli::CudssCholesky(system);
}
