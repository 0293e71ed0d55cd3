#include "frontends/pardiso/factor.hpp"

#include <cstdlib>
#include <random>
#include <vector>

namespace tenon::pardiso {
namespace {

template <class Real>
int solve_for_random_b(tenon_system *system, const Call &call) {
  std::vector<Real> vector(call.reals_in_vector());
  std::minstd_rand generator;  // NOLINT(bugprone-random-generator-seed): every run is to give the same bits
  for (Real &element : vector) element = static_cast<Real>(static_cast<int>(generator() >> 8) - (1 << 22));
  const tenon_array both = array_of(vector.data(), call.scalar(), call.n);
  return tenon_solve_arrays(system, 1, &both, &both, TENON_BLOCKING);
}

}  // namespace

std::string Factor::description() const {
  return std::string(report_.word("method")).append(" on ").append(report_.word("device"));
}

const char *Factor::tolerance() const {
  return outline_.scalar == TENON_SCALAR_DOUBLE || outline_.scalar == TENON_SCALAR_COMPLEX_DOUBLE ? "1e-13"
                                                                                                  : "1e-6";
}

/// Takes the solver `pardiso` of $TENON_CONFIG, or else its `default`. Returns false if the file has neither.
bool Factor::start_as_configured() {
  if (outline_.configuration.empty()) return false;
  require(tenon_check_config(outline_.configuration.c_str()));
  for (const char *name : {"pardiso", "default"}) {
    tenon_system *made = nullptr;
    if (tenon_create(&made, outline_.configuration.c_str(), name) != TENON_OK) continue;
    system_.reset(made);
    return true;
  }
  return false;
}

void Factor::start(Choice choice) {
  system_.reset();
  if (choice == Choice::configured && !start_as_configured()) choice = Choice::factors_or_multigrid;
  if (!system_) {
    tenon_system *made = nullptr;
    require(tenon_create_from_text(&made, "{version: 1, solvers: {pardiso: {method: auto}}}", "pardiso"));
    system_.reset(made);
  }
  choice_ = choice;
  report_ = Report(system_.get());

  const auto set = [&](const char *key, const char *value) {
    require(tenon_set_option(system_.get(), key, value));
  };
  const bool may_iterate =
      choice < Choice::factors && !outline_.wants_inertia && outline_.scalar == TENON_SCALAR_DOUBLE;
  if (report_.word("method") == "auto")
    set("method.among", may_iterate ? "factors_and_multigrid" : "factors");
  if (choice == Choice::factors_on_cpu) set("device", "cpu");
  set("start", "zero");
  set("stop.rtol", tolerance());
}

void Factor::take_pattern(const Call &call) {
  const tenon_array row_start = array_of(call.ia, call.index_type),
                    columns = array_of(call.ja, call.index_type);
  require(tenon_set_pattern_arrays(system_.get(), TENON_LAYOUT_CSR, call.n, call.n, 0, &row_start, &columns,
                                   call.pattern_flags()));
}

void Factor::analyse(const Call &call, bool wants_inertia) {
  forget_values();
  if (call.n > INT32_MAX) throw Failure(overflow, "n is beyond the limit of 2^31 - 1");
  if (call.ia == nullptr) throw Failure(bad_input, "ia is null");
  const char *const file = secure_getenv("TENON_CONFIG");
  const Outline now{call.n, call.entries(), call.mtype, call.scalar(), wants_inertia, file ? file : ""};
  if (now != outline_) {
    outline_ = now;
    try {
      start(Choice::configured);
    } catch (...) {
      outline_ = {};
      throw;
    }
  }
  take_pattern(call);
  require(tenon_analyse(system_.get()));
}

/// Returns TENON_OK or TENON_SINGULAR.
int Factor::set_up(const Call &call) {
  const tenon_array values = array_of(call.a, call.scalar());
  require(tenon_set_values_arrays(system_.get(), nullptr, &values, nullptr));
  const int status = tenon_set_up(system_.get());
  if (status != TENON_SINGULAR) require(status);
  report_ = Report(system_.get());
  return status;
}

Factor::Inertia Factor::reported_inertia() const {
  const auto count = [&](const char *key) { return report_.figure(key).value_or(-1); };
  return {count("method.positive_eigenvalues"), count("method.negative_eigenvalues"),
          count("method.zero_eigenvalues")};
}

/// If all coefficients of CG are positive, so are all roots of its residual polynomial, which then cannot
/// reduce a component of b along an eigenvalue that is zero or negative. A random b has one along every
/// eigenvalue. So if CG solves for it, A is positive definite but for a chance of about the tolerance times
/// √n.
bool Factor::proves_definite(const Call &call) {
  if (outline_.wants_inertia || report_.word("method") != "cg" || call.first_row_not_positive() != 0)
    return false;
  require(tenon_set_option(system_.get(), "stop.rtol", call.is_single() ? tolerance() : "1e-8"));
  const int status =
      (call.is_single() ? solve_for_random_b<float> : solve_for_random_b<double>)(system_.get(), call);
  report_ = Report(system_.get());
  require(tenon_set_option(system_.get(), "stop.rtol", tolerance()));
  return status == TENON_OK && report_.figure("method.indefinite") == 0;
}

/// Moves on to surer solvers until one shows the inertia, and updates the status of the set-up.
Factor::Inertia Factor::find_inertia(const Call &call, int &status) {
  for (;;) {
    const bool has_factors = report_.word("method") == "direct";
    if (!has_factors && status == TENON_OK && proves_definite(call)) return {call.n, 0, 0};
    const Inertia inertia = reported_inertia();
    // A fallback's factors count too, if they have solved for the random b.
    const bool is_settled = has_factors ? inertia.is_known() || status != TENON_OK
                                        : inertia.is_known() && report_.word("status") == "ok";
    if (is_settled || choice_ == Choice::factors_on_cpu) return inertia;
    start(choice_ == Choice::factors || has_factors ? Choice::factors_on_cpu : Choice::factors);
    take_pattern(call);
    status = set_up(call);
  }
}

void Factor::report_costs(Call &call) const {
  call.iparm(15) = call.iparm(16) = 0;
  call.iparm(17) = report_.figure("peak_memory_bytes").value_or(0) / 1024;
  if (call.iparm(18) != 0)
    call.iparm(18) = report_.figure("method.factor_entries").value_or(outline_.entries);
  if (call.iparm(19) != 0) call.iparm(19) = report_.figure("method.flops").value_or(0) / 1'000'000;
}

void Factor::factor(Call &call) {
  forget_values();
  int status = set_up(call);
  const Inertia inertia = call.is_hermitian() ? find_inertia(call, status) : Inertia{-1, -1, -1};
  const std::string singularity = status == TENON_OK ? "" : tenon_last_error();
  report_costs(call);
  call.iparm(14) = std::max<Count>(inertia.zero, 0);
  if (call.mtype < 0) {
    call.iparm(22) = inertia.positive;
    call.iparm(23) = inertia.negative;
  }
  if (status == TENON_OK && !inertia.is_known() && outline_.wants_inertia)
    throw Failure(internal_error, "the inertia needs a real diagonal, and a Tenon that was built with MUMPS");

  const bool must_be_definite = call.is_hermitian() && call.mtype > 0;
  if (must_be_definite && (status != TENON_OK || inertia.positive < call.n)) {
    Count row = call.first_row_not_positive();
    if (row == 0)
      row = std::max<Count>(report_.figure("method.indefinite_row").value_or(-1) + 1 - call.base(), 0);
    if (call.dialect.row_of_bad_pivot != 0) call.iparm(call.dialect.row_of_bad_pivot) = row;
    throw Failure(bad_pivot, "the matrix is not positive definite, as its mtype says");
  }
  may_solve_ = true;
  is_singular_ = status != TENON_OK;
  if (is_singular_) throw Failure(bad_pivot, singularity);
}

void Factor::solve(Call &call) {
  if (call.n != outline_.rows || call.mtype != outline_.mtype || call.scalar() != outline_.scalar)
    throw Failure(bad_input, "n, mtype or the precision has changed since the factorisation");
  call.iparm(7) = 0;
  // A refused solve would overwrite a b that is x.
  std::vector<std::byte> kept_b;
  Call own = call;
  if (call.x == call.b && call.b != nullptr) {
    const auto *const given = static_cast<const std::byte *>(call.b);
    kept_b.assign(given, given + call.nrhs * call.bytes_of_vector());
    own.b = kept_b.data();
  }
  if (!is_singular_) {
    const tenon_array b = array_of(own.b, call.scalar(), call.n), x = array_of(call.x, call.scalar(), call.n);
    const int status = tenon_solve_transposed_arrays(system_.get(), call.operation(), call.nrhs, &b, &x);
    if (status != TENON_SINGULAR) {
      require(status);
      return require(tenon_get_int(system_.get(), "refinements", &call.iparm(7)));
    }
  }
  is_singular_ = true;
  if (!singular_) singular_ = std::make_unique<SingularSolver>(system_.get());
  singular_->solve(own);
}

}  // namespace tenon::pardiso
