// Sparse QR by cuSOLVER's phased csrqr. That takes no ordering, so it is given the matrix already permuted.
#include <cusolverSp.h>
#include <cusolverSp_LOWLEVEL_PREVIEW.h>

#include <numeric>

#include "factoring/room.hpp"
#include "kit/cuda/cusparse.hpp"
#include "qr/ordering.hpp"
#include "qr/qr.hpp"

namespace tenon::qr {
namespace {

using namespace kit;

void check_cusolver(cusolverStatus_t status, const char *action) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) {
    throw Error(TENON_OUT_OF_MEMORY, "cuSOLVER had no memory to ", action, "; use an iterative method");
  }
  throw Error(TENON_DEVICE_ERROR, "cuSOLVER could not ", action, ": status ", static_cast<int>(status));
}

template <class Scalar>
struct Routines {
  static constexpr auto buffer_info =
      for_scalar<Scalar>(cusolverSpDcsrqrBufferInfo, nullptr, cusolverSpZcsrqrBufferInfo, nullptr);
  static constexpr auto setup =
      for_scalar<Scalar>(cusolverSpDcsrqrSetup, nullptr, cusolverSpZcsrqrSetup, nullptr);
  static constexpr auto factor =
      for_scalar<Scalar>(cusolverSpDcsrqrFactor, nullptr, cusolverSpZcsrqrFactor, nullptr);
  static constexpr auto zero_pivot =
      for_scalar<Scalar>(cusolverSpDcsrqrZeroPivot, nullptr, cusolverSpZcsrqrZeroPivot, nullptr);
  static constexpr auto solve =
      for_scalar<Scalar>(cusolverSpDcsrqrSolve, nullptr, cusolverSpZcsrqrSolve, nullptr);
};

template <class Scalar>
void gather(Backend &backend, const Buffer<Index> &sources, const Scalar *from, Scalar *to) {
  backend.for_each(sources.size(),
                   [=, source = sources.data()] TENON_KERNEL(Index i) { to[i] = from[source[i]]; });
}

template <class Scalar>
class CusolverQr {
 public:
  static constexpr bool solves_adjoint = false, solves_blocks = false;
  static constexpr bool watches_solutions = false;  // each look would wait for the GPU

  CusolverQr(Backend &backend, const Csr<Scalar> &a, Ordering ordering)
      : backend_(backend), a_(a), values_(backend, a.entries), b_(backend, a.rows), x_(backend, a.cols) {
    if (a.entries == 0) return;  // which cuSOLVER refuses; factor() has the answer
    const HostPattern pattern = HostPattern::of(backend, a), transposed = transpose(pattern);
    const Permutation columns = order_columns(pattern, transposed, ordering);
    const Permutation rows = pivot_rows(transposed, columns);
    const HostPattern permuted = permute(pattern, rows, columns);
    row_order_ = Buffer<Index>(backend, rows);
    column_order_ = Buffer<Index>(backend, columns);
    row_start_ = Buffer<Index>(backend, permuted.row_start);
    columns_ = Buffer<Index>(backend, permuted.columns);
    sources_ = Buffer<Index>(backend, permuted.sources);

    check(cudaStreamSynchronize(backend.stream()), "finish its work");  // the analysis heeds no stream
    check_cusolver(cusolverSpCreateCsrqrInfo(out(info_)), "describe a factorisation");
    check_cusolver(cusolverSpXcsrqrAnalysis(handle(), a.rows, a.cols, a.entries, kind_.get(),
                                            row_start_.data(), columns_.data(), info_.get()),
                   "analyse the matrix");
    std::size_t factor_bytes = 0, work_bytes = 0;
    check_cusolver(call(Routines<Scalar>::buffer_info, info_.get(), &factor_bytes, &work_bytes),
                   "size the factor");
    work_ = Buffer<std::byte>(backend, static_cast<Count>(work_bytes));
    bytes_ = static_cast<Count>(factor_bytes);
  }

  Count bytes() const { return bytes_; }

  FirstIndex factor(double tolerance) {
    if (a_.entries == 0) return {0};
    gather(backend_, sources_, a_.values, values_.data());
    const cusolverStatus_t held = call(Routines<Scalar>::setup, VendorScalar<Scalar>{}, info_.get());
    if (held == CUSOLVER_STATUS_ALLOC_FAILED)
      throw factoring::no_room("QR", static_cast<double>(bytes_), "the GPU does not have that free");
    check_cusolver(held, "hold the factor");
    check_cusolver(Routines<Scalar>::factor(handle(), a_.rows, a_.cols, a_.entries, nullptr, nullptr,
                                            info_.get(), work_.data()),
                   "factor");
    int position = -1;
    check_cusolver(Routines<Scalar>::zero_pivot(handle(), info_.get(), tolerance, &position),
                   "test the rank");
    return position < 0 ? FirstIndex{} : FirstIndex{backend_.read(column_order_.data() + position)};
  }

  void solve(Scalar *b, Scalar *x) {
    gather<Scalar>(backend_, row_order_, b, b_.data());
    check_cusolver(Routines<Scalar>::solve(handle(), a_.rows, a_.cols, for_vendor(b_.data()),
                                           for_vendor(x_.data()), info_.get(), work_.data()),
                   "solve");
    backend_.for_each(a_.cols, [x, order = column_order_.data(), permuted = x_.data()]
                      TENON_KERNEL(Index j) { x[order[j]] = permuted[j]; });
  }

 private:
  cusolverSpHandle_t handle() const {
    return library_handle<cusolverSpHandle_t, cusolverSpCreate, cusolverSpDestroy, cusolverSpSetStream>(
        backend_, "cusolver_sp");
  }

  template <class Function, class... Rest>
  cusolverStatus_t call(Function function, Rest... rest) {
    return function(handle(), a_.rows, a_.cols, a_.entries, kind_.get(), for_vendor(values_.data()),
                    row_start_.data(), columns_.data(), rest...);
  }

  Permutation order_columns(const HostPattern &a, const HostPattern &transposed, Ordering ordering) const {
    Permutation order(a.cols);
    std::iota(order.begin(), order.end(), 0);
    if (ordering == Ordering::natural) return order;
    const HostPattern graph = column_graph(a, transposed);
    if (graph.entries() == graph.cols) return order;  // no edges, so nothing can fill
    const auto call_on_graph = [&, solver = handle()](auto function, auto... rest) {
      return function(solver, graph.cols, graph.entries(), kind_.get(), graph.row_start.data(),
                      graph.columns.data(), rest...);
    };
    const auto by_metis = [&] { return call_on_graph(cusolverSpXcsrmetisndHost, nullptr, order.data()); };
    check_cusolver(ordering == Ordering::metis ? backend_.sheltered(by_metis)
                                               : call_on_graph(cusolverSpXcsrsymamdHost, order.data()),
                   "order the columns");
    return deepest_chains_first(transposed, order);
  }

  Backend &backend_;
  Csr<Scalar> a_;
  Buffer<Index> row_order_, column_order_, row_start_, columns_, sources_;
  Buffer<Scalar> values_, b_, x_;
  Buffer<std::byte> work_;
  Count bytes_ = 0;
  MatrixKind kind_ = general_matrix();
  Owned<csrqrInfo_t, cusolverSpDestroyCsrqrInfo> info_;
};

template <class Scalar>
using Method = Qr<Scalar, CusolverQr>;

/// `direct` takes the CPU's options, so that one configuration runs anywhere.
template <class Scalar>
class AsDirect : public Method<Scalar> {
 public:
  AsDirect(const Host &host, const tenon_matrix &matrix)
      : Method<Scalar>(host, matrix, Settings::of_direct(host)) {
    host.report("factorisation", "qr");
  }
};

const Registration<Method> qr(description("Sparse QR by cuSOLVER, for systems of any shape and rank.", 0));

const Registration<AsDirect> direct({
    .name = "direct",
    .role = TENON_ROLE_SOLVER,
    .flags = TENON_DIRECT,
    .help = "Sparse QR by cuSOLVER, for square systems, whatever the factorisation named.",
    .options = factoring::direct_options,
});

}  // namespace
}  // namespace tenon::qr
