// Provides the variants of incomplete factors, and compares Tenon's with the textbook's.
#pragma once

#include <algorithm>
#include <cmath>

#include "tests/support/grids.hpp"
#include "tests/support/textbook_ilu.hpp"

namespace tenon::test {

inline constexpr std::array orderings{"natural", "multicolor"};
inline constexpr std::array factorisations{"ilu0", "ic0", "iluk", "sgs"};

// ---- Matrices ----

inline Matrix matrix_of(const Csr &a) {
  Matrix rows(a.rows);
  for (int i = 0; i < a.rows; ++i) {
    for (int k = a.row_start[i]; k < a.row_start[i + 1]; ++k) rows[i][a.columns[k]] = a.values[k];
  }
  return rows;
}

/// Returns a diagonally dominant matrix of random values that every type holds exactly. If it is Hermitian,
/// it is definite.
inline Matrix random_matrix(const Csr &pattern, bool complex, bool hermitian) {
  std::mt19937 random(1);
  Matrix a = matrix_of(pattern);
  for (int i = 0; i < size_of(a); ++i) {
    double sum = 0;
    for (auto &[j, value] : a[i]) {
      value = hermitian && j < i ? std::conj(a[j].at(i)) : random_number(random, complex);
      sum += std::abs(value);
    }
    const Number turn(i % 3 == 0 ? -1 : 1, complex ? 0.5 : 0);
    a[i][i] = std::ceil(sum + 0.5) * (hermitian ? 1 : turn);
  }
  return a;
}

/// Returns a tridiagonal pattern with one full row and column.
inline Csr arrow_with_hub(int n, int hub) {
  std::vector<Vector> rows(n, Vector(n));
  for (int i = 0; i < n; ++i) rows[i][i] = rows[i][hub] = rows[hub][i] = 1;
  for (int i = 1; i < n; ++i) rows[i][i - 1] = rows[i - 1][i] = 1;
  return dense(rows);
}

/// Returns an unsymmetric pattern whose rows range from empty to long.
inline Csr uneven_rows(int n, int longest) {
  std::vector<int> lengths;
  for (int i = 0; i < n; ++i) lengths.push_back(i % 37 == 20 ? longest * i / n : i % 5);
  return ragged(lengths, n, 2);
}

// ---- Variants ----

struct Variant {
  std::string type, ordering = "natural";
  int fill = 0;
  double relaxation = 1;
  int stride = 1;  // The multicolour ordering uses this stride.

  std::string yaml(const std::string &more = "") const {
    return "{type: " + type + ", ordering: " + ordering + more +
           (type == "iluk" ? ", fill: " + std::to_string(fill) : "") +
           (type == "sgs" ? ", relaxation: " + std::to_string(relaxation) : "") + "}";
  }

  /// Returns M⁻¹r. The fill is found in natural order, and is then coloured with the other entries.
  Numbers expected(const Matrix &given, const Numbers &r) const {
    const Matrix a = with_fill(given, fill);
    if (ordering == "natural") return solve(a, r);
    const std::vector<int> order = multicolor_order(a, stride);
    std::vector<int> place(a.size());
    for (int p = 0; p < size_of(a); ++p) place[order[p]] = p;
    Matrix permuted(a.size());
    Numbers v(r.size());
    for (int i = 0; i < size_of(a); ++i) {
      for (const auto &[j, value] : a[i]) permuted[place[i]][place[j]] = value;
      v[place[i]] = r[i];
    }
    const Numbers z = solve(permuted, v);
    for (int i = 0; i < size_of(a); ++i) v[i] = z[place[i]];
    return v;
  }

  Numbers solve(const Matrix &a, const Numbers &r) const {
    return type == "sgs" ? ssor_solve(a, r, relaxation) : ilu_solve(a, r);
  }
};

/// Lists each factorisation in each ordering.
inline std::vector<Variant> variants() {
  std::vector<Variant> all;
  for (const std::string type : factorisations) {
    for (const char *ordering : orderings) all.push_back({type, ordering, type == "iluk" ? 1 : 0});
  }
  return all;
}

// ---- The library's preconditioners ----

template <class T = double>
System system_with(const std::string &device, const std::string &preconditioner, const Matrix &a,
                   int base = 0) {
  Indices row_start{base}, columns;
  std::vector<T> values;
  for (const auto &row : a) {
    for (const auto &[j, value] : row) {
      columns.push_back(j + base);
      values.push_back(narrowed<T>(value));
    }
    row_start.push_back(static_cast<int>(columns.size()) + base);
  }
  System system({{"device", device}, {"method", "gmres"}, {"preconditioner", preconditioner}});
  EXPECT_EQ(tenon_set_csr(system, size_of(a), size_of(a), row_start.data(), columns.data(), base), TENON_OK);
  EXPECT_EQ(Calls<T>::set_values(system, values.data()), TENON_OK);
  return system;
}

template <class T = double>
Numbers applied(const System &system, const Numbers &r) {
  std::vector<T> z(r.size());
  EXPECT_TRUE(fails(Calls<T>::precondition(system, narrowed<T>(r).data(), z.data()), TENON_OK));
  return widened(z);
}

inline Numbers some_vector(int n, bool complex = false) {
  std::mt19937 random(3);
  return random_numbers(n, random, complex);
}

/// Compares element by element, so that one wrong row among many shows.
inline testing::AssertionResult agree(const Numbers &actual, const Numbers &expected, double tolerance) {
  const double typical = two_norm(expected) / std::sqrt(expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!(std::abs(actual[i] - expected[i]) <= tolerance * (typical + std::abs(expected[i]))))
      return testing::AssertionFailure() << "element " << i << " is " << actual[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

/// Compares Tenon's M⁻¹r with the textbook's in one type, with factors in working and in single precision.
template <class T>
void compare(const std::string &device, const Variant &variant, const Matrix &a) {
  SCOPED_TRACE(variant.yaml() + " on " + std::to_string(a.size()) + " rows");
  const Numbers r = some_vector(size_of(a), Calls<T>::is_complex), expected = variant.expected(a, r);
  const System system = system_with<T>(device, variant.yaml(), a);
  EXPECT_TRUE(agree(applied<T>(system, r), expected, Calls<T>::rounding));
  EXPECT_EQ(system.text("preconditioner.ordering"), variant.ordering);
  ASSERT_EQ(tenon_set_option(system, "preconditioner.precision", "single"), TENON_OK);
  EXPECT_TRUE(agree(applied<T>(system, r), expected, Calls<float>::rounding));
}

/// Runs the comparison with random values, in each type and ordering.
inline void compare_all(const std::string &device, Variant variant, const Csr &pattern) {
  for_each_type([&]<class T>(T) {
    const Matrix a = random_matrix(pattern, Calls<T>::is_complex, variant.type == "ic0");
    for (const char *ordering : orderings) {
      variant.ordering = ordering;
      compare<T>(device, variant, a);
    }
  });
}

/// Checks that the preconditioner is refused with these words, and that z is untouched.
inline testing::AssertionResult is_refused(const System &system, const std::string &words,
                                           int status = TENON_ZERO_PIVOT) {
  const Vector r(system.integer("rows"), 1), before(r.size(), 77);
  Vector z = before;
  testing::AssertionResult refused =
      fails(tenon_precondition(system, r.data(), z.data()), status, {words.c_str()});
  return refused ? same_bits(z, before) : refused;
}

}  // namespace tenon::test
