#include "plugins/direct/suitesparse/lu.hpp"

#include "plugins/direct/common/vectors.hpp"
#include "plugins/direct/suitesparse/host_memory.hpp"
#include "plugins/direct/suitesparse/one_thread.hpp"
#include "plugins/direct/suitesparse/order.hpp"

namespace tenon::suitesparse {
namespace {

using kit::is_complex;

void check(Long status, const char *action) {
  if (status >= UMFPACK_OK) return;
  // An ordering of a valid matrix can fail only for lack of memory.
  if (status == UMFPACK_ERROR_out_of_memory || status == UMFPACK_ERROR_ordering_failed)
    throw kit::Error(TENON_OUT_OF_MEMORY, "UMFPACK had no memory to ", action, "; use an iterative method");
  throw kit::Error(TENON_DEVICE_ERROR, "UMFPACK could not ", action, ": status ", status);
}

template <auto release>
void free_object(void *object) {
  release(&object);
}

int code_of(Ordering ordering) {
  constexpr std::array codes{UMFPACK_ORDERING_CHOLMOD, UMFPACK_ORDERING_METIS, UMFPACK_ORDERING_AMD,
                             UMFPACK_ORDERING_NONE};
  return codes[static_cast<std::size_t>(ordering)];
}

Ordering ordering_of(double code) {
  if (code == UMFPACK_ORDERING_METIS) return Ordering::metis;
  return code == UMFPACK_ORDERING_AMD ? Ordering::amd : Ordering::natural;
}

}  // namespace

template <class Scalar>
Lu<Scalar>::Lu(kit::Backend &backend, ByColumn<Scalar> &a, Ordering ordering)
    : backend_(backend),
      a_(a),
      n_(a.by_row().rows),
      symbolic_(nullptr,
                free_object < is_complex<Scalar> ? umfpack_zl_free_symbolic : umfpack_dl_free_symbolic >),
      numeric_(nullptr,
               free_object < is_complex<Scalar> ? umfpack_zl_free_numeric : umfpack_dl_free_numeric >),
      index_work_(n_),
      work_(Count{is_complex<Scalar> ? 4 : 1} * n_),
      probe_b_(n_),
      probe_x_(n_) {
  umfpack_dl_defaults(control_.data());
  control_[UMFPACK_ORDERING] = code_of(ordering);
  control_[UMFPACK_SCALE] = UMFPACK_SCALE_NONE;
  control_[UMFPACK_IRSTEP] = 0;  // The host does the iterative refinement.

  a.update();
  Info info{};
  void *made = nullptr;
  const Long status = backend.sheltered([&] {
    if constexpr (is_complex<Scalar>) {
      return umfpack_zl_symbolic(n_, n_, a.column_start(), a.rows(), a.values(), nullptr, &made,
                                 control_.data(), info.data());
    } else {
      return umfpack_dl_symbolic(n_, n_, a.column_start(), a.rows(), a.values(), &made, control_.data(),
                                 info.data());
    }
  });
  symbolic_.reset(made);
  check(status, "analyse the matrix");
  facts_.ordering = ordering_of(info[UMFPACK_ORDERING_USED]);
  require_memory(backend, "LU", bytes_expected(info));
}

/// UMFPACK's bound on the memory holds for any pivots, and is often many times too high. If it does not fit,
/// the estimate assumes pivots on the diagonal instead.
template <class Scalar>
double Lu<Scalar>::bytes_expected(const Info &analysis) {
  constexpr double with_fronts = 1.5;
  const double bound = analysis[UMFPACK_PEAK_MEMORY_ESTIMATE] * analysis[UMFPACK_SIZE_OF_UNIT];
  if (fits_in_memory(backend_, bound)) return bound;
  double entries = analysis[UMFPACK_SYMMETRIC_LUNZ];
  if (analysis[UMFPACK_STRATEGY_USED] != UMFPACK_STRATEGY_SYMMETRIC || entries <= 0)
    entries = 2 * Order(backend_, a_.by_row(), Ordering::automatic).facts().entries;
  const double expected = std::min(bound, with_fronts * entries * sizeof(Scalar));
  // UMFPACK reads a negative value as a size, not as a fraction.
  control_[UMFPACK_ALLOC_INIT] = -expected / analysis[UMFPACK_SIZE_OF_UNIT];
  return expected;
}

// The usual thresholds favour sparsity, and now and then let the elements grow. Partial pivoting then takes
// over for good.
template <class Scalar>
Flaws Lu<Scalar>::factor() {
  a_.update();
  bool is_nonsingular = factor_once();
  if (is_nonsingular && control_[UMFPACK_PIVOT_TOLERANCE] < 1 && !is_stable()) {
    control_[UMFPACK_PIVOT_TOLERANCE] = control_[UMFPACK_SYM_PIVOT_TOLERANCE] = 1;
    is_nonsingular = factor_once();
  }
  backend_.report("pivot_threshold", control_[UMFPACK_PIVOT_TOLERANCE]);
  return is_nonsingular ? Flaws{} : Flaws{.bad_pivot = {zero_pivot_column()}};
}

template <class Scalar>
bool Lu<Scalar>::factor_once() {
  release();
  Info info{};
  void *made = nullptr;
  Long status = UMFPACK_OK;
  const OneThread one_thread;
  if constexpr (is_complex<Scalar>) {
    status = umfpack_zl_numeric(a_.column_start(), a_.rows(), a_.values(), nullptr, symbolic_.get(), &made,
                                control_.data(), info.data());
  } else {
    status = umfpack_dl_numeric(a_.column_start(), a_.rows(), a_.values(), symbolic_.get(), &made,
                                control_.data(), info.data());
  }
  Object numeric(made, numeric_.get_deleter());
  check(status, "factor");
  // The size is known only after pivoting. The next factorisation will need as much.
  counted_.set("LU", info[UMFPACK_PEAK_MEMORY] * info[UMFPACK_SIZE_OF_UNIT]);
  numeric_ = std::move(numeric);
  facts_.entries = info[UMFPACK_LNZ] + info[UMFPACK_UNZ] - n_;
  facts_.bytes = info[UMFPACK_NUMERIC_SIZE] * info[UMFPACK_SIZE_OF_UNIT];
  facts_.flops = info[UMFPACK_FLOPS];
  return status != UMFPACK_WARNING_singular_matrix;
}

template <class Scalar>
void Lu<Scalar>::release() {
  numeric_.reset();
  counted_.clear();
}

/// Tests the backward error of one solve. The entries of the scaled matrix are near 1, and so are those of b.
template <class Scalar>
bool Lu<Scalar>::is_stable() {
  constexpr double largest_backward_error = 1e-10;
  Scalar *const b = probe_b_.data(), *const x = probe_x_.data();
  direct::fill_with_probe(backend_, b, n_);
  solve(1, b, x);
  direct::residual<Scalar>(backend_, a_.by_row(), b, x, b);
  const double size = direct::max_norm(backend_, x, n_);
  return std::isfinite(size) && direct::max_norm(backend_, b, n_) <= largest_backward_error * (1 + size);
}

template <class Scalar>
Index Lu<Scalar>::zero_pivot_column() const {
  std::vector<Long> order(n_);
  std::vector<Scalar> pivots(n_);
  auto *const diagonal = reinterpret_cast<double *>(pivots.data());
  if constexpr (is_complex<Scalar>) {
    check(umfpack_zl_get_numeric(nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr,
                                 nullptr, order.data(), diagonal, nullptr, nullptr, nullptr, numeric_.get()),
          "find the zero pivot");
  } else {
    check(umfpack_dl_get_numeric(nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, order.data(),
                                 diagonal, nullptr, nullptr, numeric_.get()),
          "find the zero pivot");
  }
  const auto zero = std::find_if_not(pivots.begin(), pivots.end() - 1, kit::is_invertible<Scalar>);
  return static_cast<Index>(order[zero - pivots.begin()]);
}

template <class Scalar>
void Lu<Scalar>::substitute(int system, Index count, Scalar *b, Scalar *x) {
  for (Count k = 0; k < count; ++k) {
    auto *const from = reinterpret_cast<double *>(b + k * n_), *const to =
                                                                   reinterpret_cast<double *>(x + k * n_);
    if constexpr (is_complex<Scalar>) {
      check(umfpack_zl_wsolve(system, nullptr, nullptr, nullptr, nullptr, to, nullptr, from, nullptr,
                              numeric_.get(), control_.data(), nullptr, index_work_.data(), work_.data()),
            "solve");
    } else {
      check(umfpack_dl_wsolve(system, nullptr, nullptr, nullptr, to, from, numeric_.get(), control_.data(),
                              nullptr, index_work_.data(), work_.data()),
            "solve");
    }
  }
}

template class Lu<double>;
template class Lu<kit::Complex<double>>;

}  // namespace tenon::suitesparse
