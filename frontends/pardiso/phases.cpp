#include "frontends/pardiso/phases.hpp"

#include <cfenv>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <set>
#include <utility>

#include "frontends/pardiso/factor.hpp"

namespace tenon::pardiso {
namespace {

/// The caller's pt holds a number for this. Each handle is used by one thread at a time.
struct Handle {
  bool wants_inertia = false;
  std::map<Count, std::unique_ptr<Factor>> factors;  // The key is mnum.
  std::set<Count> have_pattern;                      // These have had the pattern of the last analysis.
};

class Handles {
 public:
  /// It is never destroyed, since callers free their handles in destructors and exit handlers too.
  static Handles &all() {
    static Handles &handles = *new Handles;
    return handles;
  }

  /// Returns null unless pt has been through an analysis.
  Handle *find(void *const *pt) {
    const std::lock_guard lock(mutex_);
    const auto found = live_.find(number_in(pt));
    return found == live_.end() ? nullptr : &found->second;
  }

  Handle &make(void **pt) {
    const std::lock_guard lock(mutex_);
    Handle &made = live_[++last_number_];
    std::memcpy(static_cast<void *>(pt), &last_number_, sizeof last_number_);
    return made;
  }

  void erase(void *const *pt) {
    const std::lock_guard lock(mutex_);
    live_.erase(number_in(pt));
  }

  /// Keeps a freed factor for its analysis, since some callers free and analyse in every solve. It still
  /// holds its memory, so a large one is kept only once the caller has come back with a matrix of the same
  /// size.
  void retire(std::unique_ptr<Factor> factor) {
    constexpr Count small = Count{256} << 20;
    const bool is_small = factor->bytes() <= small;
    factor->forget_values();
    const std::lock_guard lock(mutex_);
    const bool has_come_back = std::exchange(last_freed_, factor->outline()) == factor->outline();
    if (is_small || has_come_back) spare_.swap(factor);
  }

  std::unique_ptr<Factor> spare_or_new() {
    const std::lock_guard lock(mutex_);
    return spare_ ? std::move(spare_) : std::make_unique<Factor>();
  }

 private:
  static std::uint64_t number_in(void *const *pt) {
    std::uint64_t number = 0;
    std::memcpy(&number, static_cast<const void *>(pt), sizeof number);
    return number;
  }

  std::mutex mutex_;
  std::map<std::uint64_t, Handle> live_;
  // An uninitialised pt is unlikely to hold such a number.
  std::uint64_t last_number_ = 0x7e9e'0000'0000'0000;
  std::unique_ptr<Factor> spare_;
  Factor::Outline last_freed_;
};

void release(const Call &call) {
  Handles &handles = Handles::all();
  if (Handle *const handle = handles.find(call.pt)) {
    for (auto &[mnum, factor] : handle->factors) {
      if (factor && (call.phase < 0 || mnum == call.mnum)) handles.retire(std::move(factor));
    }
  }
  if (call.phase == 0) return;
  handles.erase(call.pt);
  std::fill_n(call.pt, Parameters::count, nullptr);
}

std::size_t bytes_of_solutions(const Call &call) { return call.nrhs * call.bytes_of_vector(); }

void copy_solutions_to_b(const Call &call) {
  if (call.iparm(6) != 0 && call.nrhs > 0) std::memmove(call.b, call.x, bytes_of_solutions(call));
}

void work(Call &call, bool has_own_parameters) {
  call.check();
  Handle *handle = Handles::all().find(call.pt);
  if (call.analyses()) {
    if (handle == nullptr) handle = &Handles::all().make(call.pt);
    // No entry of iparm asks for the inertia. A caller that leaves them all at their defaults hardly reads
    // it.
    handle->wants_inertia = call.mtype < 0 && has_own_parameters;
    handle->have_pattern.clear();
  }
  if (handle == nullptr) throw Failure(bad_input, "pt has not been through phase 11");

  // With iparm(4), a solve takes new values too, for which PARDISO would iterate with the old factors.
  const bool takes_values = call.factors() || (call.solves() && call.iparm(4) != 0);
  std::unique_ptr<Factor> &factor = handle->factors[call.mnum];
  if (call.analyses() || (takes_values && !(factor && handle->have_pattern.contains(call.mnum)))) {
    if (!factor) factor = Handles::all().spare_or_new();
    factor->analyse(call, handle->wants_inertia);
    handle->have_pattern.insert(call.mnum);
  }
  try {
    if (takes_values) factor->factor(call);
  } catch (const Failure &) {
    if (!call.solves() || !factor->may_solve()) throw;  // Otherwise b decides whether there is a solution.
  }
  if (call.solves()) {
    if (!factor || !factor->may_solve()) throw Failure(bad_input, "the matrix mnum has not been factored");
    if (call.iparm(6) != 0 && call.x == nullptr) call.x = call.b;
    factor->solve(call);
    copy_solutions_to_b(call);
  }
  if (call.msglvl > 0)
    std::printf("Tenon: phase %d for %lld rows, by %s\n", static_cast<int>(call.phase),
                static_cast<long long>(call.n), factor->description().c_str());
}

/// Some callers never read `error`, so no failure may leave numbers that could pass for a solution. With all
/// bits set, a number of either precision is a quiet NaN.
void spoil_solutions(const Call &call) {
  if (!call.solves() || call.n < 1 || call.n > INT32_MAX || call.nrhs < 1) return;
  for (void *const solutions : {call.x, call.iparm(6) != 0 ? call.b : nullptr}) {
    if (solutions) std::memset(solutions, 0xff, bytes_of_solutions(call));
  }
}

Code fail(const Call &call, Code code, const char *message, bool has_huge_x = false) {
  has_huge_x ? copy_solutions_to_b(call) : spoil_solutions(call);
  tenon_reject_argument(message);  // That logs it, and makes it tenon_last_error().
  if (call.msglvl > 0)
    std::printf("Tenon: error %d in phase %d: %s\n", code, static_cast<int>(call.phase), message);
  return code;
}

Code run(Call &call) noexcept {
  try {
    const bool has_own_parameters = call.iparm(1) != 0;
    if (!has_own_parameters) call.dialect.set_defaults(call.mtype, call.iparm);
    if (call.pt == nullptr) throw Failure(bad_input, "pt is null");
    call.phase == 0 || call.phase == -1 ? release(call) : work(call, has_own_parameters);
    return no_error;
  } catch (const Failure &failure) {
    return fail(call, failure.code, failure.what(), failure.has_huge_x);
  } catch (const std::bad_alloc &) {
    return fail(call, no_memory, "the host is out of memory");
  } catch (const std::exception &error) {
    return fail(call, internal_error, error.what());
  }
}

}  // namespace

Code run_phases(Call &call) noexcept {
  std::fenv_t callers;
  std::feholdexcept(&callers);
  const Code code = run(call);
  std::fesetenv(&callers);
  return code;
}

}  // namespace tenon::pardiso
