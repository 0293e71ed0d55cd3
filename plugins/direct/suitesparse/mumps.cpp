#include "plugins/direct/suitesparse/mumps.hpp"

#include <dmumps_c.h>

#include <mutex>

#include "plugins/direct/common/room.hpp"
#include "plugins/direct/suitesparse/host_memory.hpp"
#include "plugins/direct/suitesparse/one_thread.hpp"
#include "plugins/direct/suitesparse/pairs.hpp"

namespace tenon::suitesparse {
namespace {

std::mutex in_mumps;  // MUMPS keeps state in Fortran modules, so only one thread may be in it.

/// Owns an instance of MUMPS. Its arrays of controls and results count from 1, as in its manual.
class Mumps : public DMUMPS_STRUC_C {
 public:
  enum Job { start = -1, end = -2, analyse = 1, factor = 2, solve = 3 };

  Mumps() : DMUMPS_STRUC_C{} {
    constexpr int symmetric = 2, world = -987654;
    sym = symmetric;
    par = 1;
    comm_fortran = world;
    check(run(start), "start");
    control(1) = control(2) = control(3) = control(4) = 0;  // It prints nothing.
    control(6) = control(8) = 0;                            // The matrix is scaled already,
    control(7) = control(12) = 1;                           // and its order is given.
    control(13) = 1;                                        // The last front needs no ScaLAPACK.
    control(24) = 1;                                        // It lists the zero pivots, and goes on.
    cntl[2] = -1e-30;                                       // A pivot counts as zero below this size.
  }
  Mumps(const Mumps &) = delete;
  Mumps &operator=(const Mumps &) = delete;
  ~Mumps() { run(end); }

  MUMPS_INT &control(int number) { return icntl[number - 1]; }
  /// Large counts are given as negative millions.
  double result(int number) const {
    return infog[number - 1] < 0 ? -1e6 * infog[number - 1] : infog[number - 1];
  }

  int run(Job next) {
    const std::lock_guard lock(in_mumps);
    const OneThread one_thread;
    job = next;
    dmumps_c(this);
    return infog[0];
  }

  static void check(int status, const char *action) {
    if (status >= 0) return;
    if (status == -5 || status == -7 || status == -13)
      throw kit::Error(TENON_OUT_OF_MEMORY, "MUMPS had no memory to ", action, "; use an iterative method");
    throw kit::Error(TENON_DEVICE_ERROR, "MUMPS could not ", action, ": status ", status);
  }
};

template <class Scalar>
class PivotedLdlt final : public direct::Factors<Scalar> {
  static constexpr int parts = kit::is_complex<Scalar> ? 2 : 1;

 public:
  PivotedLdlt(const kit::Host &host, const kit::Csr<Scalar> &a, const Order &order)
      : host_(host), a_(a), facts_(order.facts()) {
    if (a.rows > kit::max_index / parts)
      throw kit::Error(TENON_TOO_LARGE,
                       "LDL' takes a Hermitian matrix of up to 2^30 rows; use factorisation: lu");
    places_.resize(parts * a.rows);
    int place = 0;
    for (const Index row : order_in_pairs(host, a, order)) {
      for (int part = 0; part < parts; ++part) places_[parts * row + part] = ++place;
    }
    for_each_entry([&](Index row, Index column, double value) {
      rows_.push_back(row + 1);
      columns_.push_back(column + 1);
      values_.push_back(value);
    });
  }

  void analyse() override {
    if (mumps_) return;
    auto fresh = std::make_unique<Mumps>();
    fresh->n = parts * a_.rows;
    fresh->nnz = std::ssize(values_);
    fresh->irn = rows_.data();
    fresh->jcn = columns_.data();
    fresh->a = values_.data();
    fresh->perm_in = places_.data();
    Mumps::check(fresh->run(Mumps::analyse), "analyse the matrix");
    bytes_expected_ = 1e6 * fresh->result(17) / (1 + fresh->control(spare_percent) / 100.0);
    mumps_ = std::move(fresh);
  }

  Flaws factor() override {
    if (values_.empty()) return {.bad_pivot = {0}, .has_searched = true};
    analyse();
    double *next = values_.data();
    for_each_entry([&](Index, Index, double value) { *next++ = value; });
    // Delayed pivots enlarge the fronts beyond what the analysis has foreseen.
    const auto lacks_room = [](int status) {
      return status == -8 || status == -9 || status == -17 || status == -20;
    };
    int status = 0;
    for (MUMPS_INT &spare = mumps_->control(spare_percent);; spare = 2 * spare + 50) {
      reserve(bytes_expected_ * (1 + spare / 100.0));
      status = mumps_->run(Mumps::factor);
      if (!lacks_room(status) || spare > kit::max_index / 4) break;
    }
    Mumps::check(status, "factor");
    facts_.entries = mumps_->result(29);
    facts_.bytes = facts_.entries * sizeof(double);
    facts_.flops = mumps_->rinfog[2];
    host_.report("delayed_pivots", static_cast<Count>(mumps_->result(13)) / parts);
    if (mumps_->result(28) == 0) return {};
    return {.bad_pivot = {(mumps_->pivnul_list[0] - 1) / parts}, .has_searched = true, .is_mended = true};
  }

  FactorFacts facts() const override { return facts_; }

  direct::Inertia inertia() override {
    if (values_.empty()) return {0, a_.rows};
    return {static_cast<Count>(mumps_->result(12)) / parts,
            (static_cast<Count>(mumps_->result(28)) + parts - 1) / parts};
  }

  void solve(Index count, Scalar *b, Scalar *x) override {
    std::copy_n(b, Count{count} * a_.rows, x);
    mumps_->rhs = reinterpret_cast<double *>(x);
    mumps_->nrhs = count;
    mumps_->lrhs = mumps_->n;
    Mumps::check(mumps_->run(Mumps::solve), "solve");
  }

  void release() override {
    mumps_.reset();
    counted_.clear();
    reserved_ = 0;
  }

 private:
  /// This control adds to the memory that the analysis has estimated.
  static constexpr int spare_percent = 14;

  /// Calls take(row, column, value) for the lower triangle of the real matrix.
  template <class Take>
  void for_each_entry(Take take) const {
    for (Index row = 0; row < a_.rows; ++row) {
      for (Index k = a_.row_start[row]; k < a_.row_start[row + 1] && a_.columns[k] <= row; ++k) {
        const Index i = parts * row, j = parts * a_.columns[k];
        take(i, j, kit::real_part(a_.values[k]));
        if constexpr (kit::is_complex<Scalar>) {
          take(i + 1, j + 1, a_.values[k].re);
          if (i == j) continue;
          take(i + 1, j, a_.values[k].im);
          take(i, j + 1, -a_.values[k].im);
        }
      }
    }
  }

  void reserve(double bytes) {
    if (bytes <= reserved_) return;
    counted_.clear();
    reserved_ = 0;
    require_memory(host_, "LDL'", bytes);
    counted_.set("LDL'", bytes);
    reserved_ = bytes;
  }

  kit::Host host_;
  kit::Csr<Scalar> a_;
  std::vector<MUMPS_INT> rows_, columns_, places_;
  std::vector<double> values_;
  std::unique_ptr<Mumps> mumps_;
  direct::CountedMemory counted_{host_};
  double bytes_expected_ = 0, reserved_ = 0;
  FactorFacts facts_;
};

}  // namespace

template <class Scalar>
std::unique_ptr<direct::Factors<Scalar>> pivoted_ldlt(const kit::Host &host, const kit::Csr<Scalar> &a,
                                                      const Order &order) {
  return std::make_unique<PivotedLdlt<Scalar>>(host, a, order);
}

template std::unique_ptr<direct::Factors<double>> pivoted_ldlt(const kit::Host &, const kit::Csr<double> &,
                                                               const Order &);
template std::unique_ptr<direct::Factors<kit::Complex<double>>> pivoted_ldlt(
    const kit::Host &, const kit::Csr<kit::Complex<double>> &, const Order &);

}  // namespace tenon::suitesparse
