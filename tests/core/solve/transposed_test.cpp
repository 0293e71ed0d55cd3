// Tests solves with the transpose and the conjugate transpose.
#include "tests/support/factoring.hpp"

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(Transposed);

constexpr std::array all_operations{TENON_TRANSPOSE, TENON_NO_TRANSPOSE, TENON_CONJUGATE_TRANSPOSE};

/// Solves op(A)x = b for three known x at once, and for one alone.
template <class T>
void expect_each_operation(const System &system, const Csr &pattern, const Numbers &values,
                           double tolerance) {
  std::mt19937 random(2);
  const int n = pattern.rows;
  const DenseMatrix a(pattern, values);
  ASSERT_EQ(Calls<T>::set_values(system, narrowed<T>(values).data()), TENON_OK);
  for (const int operation : all_operations) {
    for (const int count : {3, 1}) {
      const Numbers x = random_numbers(count * n, random, Calls<T>::is_complex);
      Numbers b;
      for (auto first = x.begin(); first != x.end(); first += n)
        std::ranges::copy(a.times({first, first + n}, operation), std::back_inserter(b));
      std::vector<T> found(x.size());
      ASSERT_EQ(
          Calls<T>::solve_transposed(system, operation, count, narrowed<T>(b).data(), n, found.data(), n),
          TENON_OK)
          << tenon_last_error();
      EXPECT_TRUE(close(widened(found), x, tolerance)) << "operation " << operation << ", " << count;
    }
  }
}

/// The rows and the columns get different scales, so that a mix-up of the two would show.
Numbers unsymmetric_values(const Csr &a, bool complex) {
  Numbers values = hermitian_values(a, complex);
  for (int i = 0; i < a.rows; ++i) {
    for (int k = a.row_start[i]; k < a.row_start[i + 1]; ++k)
      values[k] *= (a.columns[k] > i ? 0.5 : 1) * (1 << (i % 3)) / (1 << (a.columns[k] % 2));
  }
  return values;
}

TEST_P(Transposed, EachFactorisationServesEveryOperation) {
  const Csr pattern = make_problem("stencil27:7");
  for_each_type([&]<class T>(T) {
    for (const std::string kind : {"cholesky", "ldlt", "dense", "lu"}) {
      SCOPED_TRACE(kind);
      const bool is_hermitian = kind == "cholesky" || kind == "ldlt";
      const System system = system_for(pattern, {{"method", "direct"}, {"method.factorisation", kind}});
      expect_each_operation<T>(
          system, pattern,
          (is_hermitian ? hermitian_values : unsymmetric_values)(pattern, Calls<T>::is_complex),
          100 * Calls<T>::rounding);
      if (device() == "cpu" || kind != "lu") {  // Older versions of cuDSS factor again for LU's transpose.
        EXPECT_EQ(system.integer("setups"), 1);
      }
    }
  });
}

TEST_P(Transposed, OtherMethodsFollowNewValues) {
  const Csr pattern = make_problem("poisson2d:16");
  for (const char *preset : {"ilu-gmres", "amg-bicgstab", "qr", "default"}) {
    SCOPED_TRACE(preset);
    const System system = system_for(pattern, {{"preset", preset}, {"stop.rtol", "1e-11"}});
    expect_each_operation<double>(system, pattern, unsymmetric_values(pattern, false), 1e-7);
    expect_each_operation<double>(system, pattern, hermitian_values(pattern, false), 1e-7);
    expect_each_operation<Number>(system, pattern, unsymmetric_values(pattern, true), 1e-7);
  }
}

TEST_P(Transposed, TheTransposeOfAWideMatrixGetsALeastSquaresFit) {
  const System system = system_for(dense({{1, 1, 1}, {0, 1, 2}}), {});
  const Vector b{1, 2, 6};
  Vector x(2);
  ASSERT_EQ(tenon_solve_transposed(system, TENON_TRANSPOSE, 1, b.data(), 3, x.data(), 2), TENON_OK)
      << tenon_last_error();
  EXPECT_TRUE(near(x, {0.5, 2.5}, 1e-10));
}

TEST_P(Transposed, RefusesWhatItCannotDo) {
  const Csr a = basin({3, 3, 1});
  const Vector b(a.rows);
  Vector x(a.rows, 7);
  const auto solve = [&](const System &system, int operation) {
    return tenon_solve_transposed(system, operation, 1, b.data(), a.rows, x.data(), a.rows);
  };
  EXPECT_TRUE(fails(solve(system_for(a, {}), 3), TENON_INVALID_ARGUMENT, {"unknown operation"}));
  EXPECT_TRUE(fails(solve(system_for(a, {{"null_space", "constant"}}), TENON_TRANSPOSE), TENON_UNSUPPORTED,
                    {"null space"}));
  EXPECT_EQ(x, Vector(a.rows, 7));
}

}  // namespace
}  // namespace tenon::test
