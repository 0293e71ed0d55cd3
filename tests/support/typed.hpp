// Puts the calls of each scalar type under one name, and provides dense arithmetic to compare them with.
#pragma once

#include <complex>
#include <random>
#include <tuple>

#include "tests/support/support.hpp"

namespace tenon::test {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

template <class T>
struct Calls {
  static constexpr bool is_complex = !std::is_floating_point_v<T>;
  static constexpr bool is_single = sizeof(T) == (is_complex ? 8 : 4);
  static constexpr int index = (is_complex ? 2 : 0) + (is_single ? 1 : 0);
  static constexpr const char *name =
      std::array{"double", "single", "complex double", "complex single"}[index];
  static constexpr double default_rtol = is_single ? 1e-4 : 1e-8, rounding = is_single ? 2e-5 : 1e-13;

  template <class... Functions>
  static constexpr auto pick(Functions... functions) {
    return std::get<index>(std::tuple(functions...));
  }
  static constexpr auto set_values =
      pick(tenon_set_values, tenon_set_values_s, tenon_set_values_z, tenon_set_values_c);
  static constexpr auto set_split_values = pick(tenon_set_split_values, tenon_set_split_values_s,
                                                tenon_set_split_values_z, tenon_set_split_values_c);
  static constexpr auto set_null_space =
      pick(tenon_set_null_space, tenon_set_null_space_s, tenon_set_null_space_z, tenon_set_null_space_c);
  static constexpr auto solve = pick(tenon_solve, tenon_solve_s, tenon_solve_z, tenon_solve_c);
  static constexpr auto solve_many =
      pick(tenon_solve_many, tenon_solve_many_s, tenon_solve_many_z, tenon_solve_many_c);
  static constexpr auto solve_transposed = pick(tenon_solve_transposed, tenon_solve_transposed_s,
                                                tenon_solve_transposed_z, tenon_solve_transposed_c);
  static constexpr auto precondition =
      pick(tenon_precondition, tenon_precondition_s, tenon_precondition_z, tenon_precondition_c);
  static constexpr auto multiply = pick(tenon_multiply, tenon_multiply_s, tenon_multiply_z, tenon_multiply_c);
  static constexpr auto multiply_many =
      pick(tenon_multiply_many, tenon_multiply_many_s, tenon_multiply_many_z, tenon_multiply_many_c);
  static constexpr auto multiply_each =
      pick(tenon_multiply_each, tenon_multiply_each_s, tenon_multiply_each_z, tenon_multiply_each_c);
  static constexpr auto multiply_async =
      pick(tenon_multiply_async, tenon_multiply_async_s, tenon_multiply_async_z, tenon_multiply_async_c);
  static constexpr auto multiply_many_async = pick(tenon_multiply_many_async, tenon_multiply_many_async_s,
                                                   tenon_multiply_many_async_z, tenon_multiply_many_async_c);
  static constexpr auto multiply_each_async = pick(tenon_multiply_each_async, tenon_multiply_each_async_s,
                                                   tenon_multiply_each_async_z, tenon_multiply_each_async_c);
  static constexpr auto solve_async =
      pick(tenon_solve_async, tenon_solve_async_s, tenon_solve_async_z, tenon_solve_async_c);
  static constexpr auto solve_many_async = pick(tenon_solve_many_async, tenon_solve_many_async_s,
                                                tenon_solve_many_async_z, tenon_solve_many_async_c);
  static constexpr auto csrsv = pick(tenon_dcsrsv, tenon_scsrsv, tenon_zcsrsv, tenon_ccsrsv);
  static constexpr auto csrsv_i64 =
      pick(tenon_dcsrsv_i64, tenon_scsrsv_i64, tenon_zcsrsv_i64, tenon_ccsrsv_i64);
  static constexpr auto cscsv = pick(tenon_dcscsv, tenon_scscsv, tenon_zcscsv, tenon_ccscsv);
  static constexpr auto cscsv_i64 =
      pick(tenon_dcscsv_i64, tenon_scscsv_i64, tenon_zcscsv_i64, tenon_ccscsv_i64);
  static constexpr auto coosv = pick(tenon_dcoosv, tenon_scoosv, tenon_zcoosv, tenon_ccoosv);
  static constexpr auto coosv_i64 =
      pick(tenon_dcoosv_i64, tenon_scoosv_i64, tenon_zcoosv_i64, tenon_ccoosv_i64);
};

/// Calls test(T{}) for each of the four scalar types.
template <class Test>
void for_each_type(Test test) {
  const auto with = [&]<class T>(T zero) {
    SCOPED_TRACE(Calls<T>::name);
    test(zero);
  };
  std::apply([&](auto... zeros) { (with(zeros), ...); },
             std::tuple<double, float, std::complex<double>, std::complex<float>>());
}

template <class T>
T narrowed(Number number) {
  if constexpr (Calls<T>::is_complex) {
    return T(number);
  } else {
    return static_cast<T>(number.real());
  }
}

template <class T>
std::vector<T> narrowed(const Numbers &numbers) {
  std::vector<T> elements;
  for (const Number number : numbers) elements.push_back(narrowed<T>(number));
  return elements;
}

template <class T>
Numbers widened(const std::vector<T> &elements) {
  return {elements.begin(), elements.end()};
}

/// Returns a number whose parts are in [-1, 1], and have so few bits that sums of a few are exact in single
/// precision.
Number random_number(std::mt19937 &random, bool complex);
Numbers random_numbers(int count, std::mt19937 &random, bool complex);

class DenseMatrix {
 public:
  DenseMatrix(int row_count, int column_count)
      : rows(row_count), cols(column_count), elements_(std::size_t{1} * rows * cols) {}
  /// Puts `values` into the pattern of `a`.
  DenseMatrix(const Csr &a, const Numbers &values);

  Number &operator()(int i, int j) { return elements_[i * cols + j]; }
  Number operator()(int i, int j) const { return elements_[i * cols + j]; }
  Numbers times(const Numbers &x, int operation = TENON_NO_TRANSPOSE) const;
  Numbers residual(const Numbers &b, const Numbers &x) const;

  int rows, cols;

 private:
  Numbers elements_;
};

double two_norm(const Numbers &v);
/// Checks that ‖actual - expected‖ ≤ tolerance · (1 + ‖expected‖).
testing::AssertionResult close(const Numbers &actual, const Numbers &expected, double tolerance);

/// Returns values for a symmetric definite `a` that keep it Hermitian and definite, and that every type holds
/// exactly.
Numbers hermitian_values(const Csr &a, bool complex);

}  // namespace tenon::test
