// Calls PARDISO as a simulation code does.
#pragma once

#include <mkl_pardiso.h>

#include <algorithm>

#include "tests/support/factoring.hpp"

namespace tenon::test {

/// Holds a handle and its arrays. The integers of `pardiso_64` are long long.
template <class T = double, class Integer = int>
struct Caller {
  std::array<void *, 64> pt{};
  std::array<Integer, 64> settings{};
  Integer mtype, n = 0, maxfct = 1, mnum = 1, msglvl = 0;
  std::vector<Integer> ia, ja;
  std::vector<T> a, b, x;

  explicit Caller(int type) : mtype(type) {
    std::array<int, 64> defaults{};
    pardisoinit(pt.data(), &type, defaults.data());
    std::ranges::copy(defaults, settings.begin());
    iparm(28) = Calls<T>::is_single ? 1 : 0;
  }
  Caller(int type, const Csr &matrix) : Caller(type) { take(matrix); }
  Caller(const Caller &) = delete;
  Caller &operator=(const Caller &) = delete;
  ~Caller() { call(-1); }

  Integer &iparm(int number) { return settings[number - 1]; }

  /// A symmetric type takes the upper triangle.
  void take(const Csr &pattern, const Numbers &values) {
    const bool is_half = std::abs(mtype) == 2 || std::abs(mtype) == 4 || mtype == 6;
    const int base = iparm(35) == 0 ? 1 : 0;
    n = pattern.rows;
    ia = {base};
    ja.clear();
    a.clear();
    for (int i = 0; i < n; ++i) {
      for (int k = pattern.row_start[i]; k < pattern.row_start[i + 1]; ++k) {
        if (is_half && pattern.columns[k] < i) continue;
        ja.push_back(pattern.columns[k] + base);
        a.push_back(narrowed<T>(values[k]));
      }
      ia.push_back(static_cast<Integer>(ja.size()) + base);
    }
  }
  void take(const Csr &matrix) { take(matrix, widened(matrix.values)); }

  /// Returns `error`.
  Integer call(Integer phase) {
    const Integer nrhs = n > 0 ? static_cast<Integer>(b.size()) / n : 0;
    Integer error = 99;
    x.assign(b.size(), T{7});
    const auto entry = std::get < sizeof(Integer) == 4 ? 0 : 1 > (std::tuple(&pardiso, &pardiso_64));
    entry(pt.data(), &maxfct, &mnum, &mtype, &phase, &n, a.data(), ia.data(), ja.data(), nullptr, &nrhs,
          settings.data(), &msglvl, b.data(), x.data(), &error);
    return error;
  }

  bool has_only_nan() const {
    return !x.empty() && std::ranges::all_of(x, [](T element) { return std::isnan(std::real(element)); });
  }
};

/// Checks that the phase finds a known x of a real matrix.
inline testing::AssertionResult finds_x(Caller<> &caller, int phase, const Csr &a, double tolerance = 1e-11) {
  const Vector x = random_vector(a.cols, 3);
  caller.b = a.times(x);
  if (const int error = caller.call(phase); error != 0)
    return testing::AssertionFailure() << "error " << error << ": " << tenon_last_error();
  return near(caller.x, x, tolerance);
}

}  // namespace tenon::test
