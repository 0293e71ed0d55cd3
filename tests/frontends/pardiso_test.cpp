// Tests the calls of the two stand-ins for PARDISO.
#include <dlfcn.h>

#include "tests/frontends/pardiso_caller.hpp"

namespace tenon::test {
namespace {

/// Returns values of that type, which every precision holds exactly.
Numbers values_of_type(const Csr &a, int mtype, bool complex) {
  Numbers values = hermitian_values(a, complex);
  for (int i = 0; i < a.rows; ++i) {
    for (int k = a.row_start[i]; k < a.row_start[i + 1]; ++k) {
      const int j = a.columns[k];
      if (mtype < 0 && i == j && i % 3 == 0) values[k] = -values[k];
      if (mtype == 6 && j < i) values[k] = std::conj(values[k]);
      if (mtype % 2 == 1 && j > i) values[k] /= 2;
    }
  }
  return values;
}

template <class T, class Integer>
void expect_type(int mtype, int from_zero) {
  SCOPED_TRACE("mtype " + std::to_string(mtype));
  const Csr pattern = make_problem("stencil27:5");
  const int n = pattern.rows;
  const Numbers values = values_of_type(pattern, mtype, Calls<T>::is_complex);
  const DenseMatrix a(pattern, values);
  Caller<T, Integer> caller(mtype);
  caller.iparm(35) = from_zero;
  caller.take(pattern, values);
  ASSERT_EQ(caller.call(11), 0) << tenon_last_error();
  ASSERT_EQ(caller.call(22), 0) << tenon_last_error();
  EXPECT_GE(caller.iparm(18), std::ssize(caller.ja));
  if (mtype < 0) {
    EXPECT_EQ(caller.iparm(23), (n + 2) / 3);
    EXPECT_EQ(caller.iparm(22), n - (n + 2) / 3);
  }

  std::mt19937 random(1);
  const Numbers x = random_numbers(2 * n, random, Calls<T>::is_complex);
  for (const int operation : {TENON_NO_TRANSPOSE, TENON_CONJUGATE_TRANSPOSE, TENON_TRANSPOSE}) {
    Numbers b = a.times({x.begin(), x.begin() + n}, operation);
    std::ranges::copy(a.times({x.begin() + n, x.end()}, operation), std::back_inserter(b));
    caller.b = narrowed<T>(b);
    caller.iparm(6) = operation == TENON_TRANSPOSE ? 1 : 0;
    ASSERT_EQ(caller.call(33), 0) << tenon_last_error();
    EXPECT_TRUE(close(widened(caller.x), x, Calls<T>::rounding)) << "iparm(12) = " << caller.iparm(12);
    EXPECT_EQ(caller.b, caller.iparm(6) == 1 ? caller.x : narrowed<T>(b));
    ++caller.iparm(12);
  }
}

TEST(Pardiso, SolvesEveryTypeInEachPrecisionWidthAndBase) {
  for_each_type([]<class T>(T) {
    for (const int mtype : Calls<T>::is_complex ? std::vector{3, 4, -4, 6, 13} : std::vector{1, 2, -2, 11}) {
      expect_type<T, int>(mtype, 0);
      expect_type<T, long long>(mtype, 1);
    }
  });
}

TEST(Pardiso, ThePhasesCombineAndALiveHandleTakesANewMatrix) {
  const Csr a = skewed(make_problem("poisson2d:9")), other = make_problem("poisson2d:7");
  Caller caller(11, a);
  EXPECT_TRUE(finds_x(caller, 13, a));
  caller.take(shifted(a, 1));
  EXPECT_TRUE(finds_x(caller, 33, a));  // The factors stay those of the last phase 22.
  EXPECT_TRUE(finds_x(caller, 23, shifted(a, 1)));
  caller.take(shifted(a, 2));
  caller.iparm(4) = 61;
  EXPECT_TRUE(finds_x(caller, 33, shifted(a, 2)));
  caller.iparm(4) = 0;
  caller.take(other);
  ASSERT_EQ(caller.call(12), 0);
  EXPECT_TRUE(finds_x(caller, 33, other));

  ASSERT_EQ(caller.call(0), 0);
  EXPECT_EQ(caller.call(33), -1);
  EXPECT_TRUE(finds_x(caller, 23, other));
  const int release = -1;
  int error = 1;
  pardiso(caller.pt.data(), nullptr, nullptr, nullptr, &release, nullptr, nullptr, nullptr, nullptr, nullptr,
          nullptr, nullptr, nullptr, nullptr, nullptr, &error);
  EXPECT_EQ(error, 0);
  EXPECT_EQ(caller.pt, decltype(caller.pt){});
  EXPECT_EQ(caller.call(22), -1);
}

TEST(Pardiso, AHandleHoldsSeveralFactors) {
  const Csr a = make_problem("poisson2d:8");
  Caller caller(2, a);
  caller.maxfct = 3;
  ASSERT_EQ(caller.call(11), 0);
  for (caller.mnum = 1; caller.mnum <= 3; ++caller.mnum) {
    caller.take(shifted(a, -caller.mnum));
    ASSERT_EQ(caller.call(22), 0);
  }
  EXPECT_EQ(caller.call(22), -1);
  caller.mnum = 2;
  ASSERT_EQ(caller.call(0), 0);
  for (const int mnum : {3, 1}) {
    caller.mnum = mnum;
    EXPECT_TRUE(finds_x(caller, 33, shifted(a, -mnum)));
  }
}

TEST(Pardiso, AZeroInTheFirstParameterSetsAllToTheirDefaults) {
  const Csr a = skewed(tridiagonal());
  Caller caller(11, a);
  caller.settings = {};
  caller.iparm(6) = caller.iparm(12) = caller.iparm(35) = 1;
  EXPECT_TRUE(finds_x(caller, 13, a));
  EXPECT_NE(caller.b, caller.x);
  for (const auto &[number, value] :
       {std::pair{1, 1}, {2, 3}, {6, 0}, {8, 2}, {10, 13}, {11, 1}, {12, 0}, {13, 1}})
    EXPECT_EQ(caller.iparm(number), value) << number;
}

TEST(Pardiso, WhatCannotBeHonouredIsAnErrorAndLeavesNoPlausibleX) {
  const auto expect_refusal = [](const char *cause, int phase, const std::function<void(Caller<> &)> &spoil) {
    Caller caller(-2, tridiagonal());
    caller.b = tridiagonal_b;
    spoil(caller);
    EXPECT_EQ(caller.call(phase), -1) << cause;
    EXPECT_TRUE(contains(tenon_last_error(), cause));
    EXPECT_TRUE(phase == 44 || caller.has_only_nan()) << cause;
  };
  for (const auto &[number, value] : {std::pair{5, 2}, {12, 3}, {31, 1}, {36, -1}, {37, 3}, {43, 1}}) {
    expect_refusal(("iparm(" + std::to_string(number)).c_str(), 13,
                   [at = number, to = value](Caller<> &caller) { caller.iparm(at) = to; });
  }
  expect_refusal("phase is 44", 44, [](Caller<> &) {});
  expect_refusal("partial solves", 331, [](Caller<> &) {});
  expect_refusal("phase 11", 33, [](Caller<> &) {});
  expect_refusal("not been factored", 33, [](Caller<> &caller) { caller.call(11); });
  expect_refusal("mtype is 5", 13, [](Caller<> &caller) { caller.mtype = 5; });
  expect_refusal("column", 13, [](Caller<> &caller) { caller.ja.back() = 4; });
  expect_refusal("NaN", 13, [](Caller<> &caller) { caller.a[1] = nan; });
  expect_refusal("NaN", 13, [](Caller<> &caller) { caller.b[1] = nan; });
  expect_refusal("not been factored", 33, [](Caller<> &caller) {
    caller.call(12);
    caller.a[1] = nan;
    caller.call(22);
  });
}

TEST(Pardiso, ADefiniteTypeNamesTheRowWhereTheMatrixIsNot) {
  for (const auto &[a, rows] : {std::pair{dense({{4, 1, 0}, {1, -4, 1}, {0, 1, 4}}), Indices{2}},
                                {dense({{4, 0, 0}, {0, 1, 3}, {0, 3, 1}}), {2, 3}},
                                {scaled(tridiagonal(), -1), {1}}}) {
    Caller caller(2, a);
    caller.b = tridiagonal_b;
    EXPECT_EQ(caller.call(13), -4);
    EXPECT_EQ(std::ranges::count(rows, caller.iparm(30)), 1) << caller.iparm(30);
    EXPECT_TRUE(caller.has_only_nan());
  }
}

TEST(Pardiso, ASingularMatrixHasASolutionOnlyForAConsistentB) {
  const Csr a = dense({{1, 2, 0}, {2, 4, 0}, {0, 0, -1}});
  Caller caller(-2, a);
  EXPECT_EQ(caller.call(12), -4);
  EXPECT_EQ((std::array{caller.iparm(22), caller.iparm(23), caller.iparm(14)}), (std::array{1, 1, 1}));
  caller.b = {5, 10, 3};
  ASSERT_EQ(caller.call(33), 0) << tenon_last_error();
  EXPECT_TRUE(near(a.times(caller.x), caller.b));
  caller.b = {5, 11, 3};
  caller.iparm(6) = 1;
  EXPECT_EQ(caller.call(33), -4);
  EXPECT_TRUE(caller.has_only_nan());
  EXPECT_TRUE(std::isnan(caller.b[2]));
}

TEST(Pardiso, InverseIterationOnAFreeBodyGetsItsHugeXBesideTheError) {
  const auto spring = [](int i, int j) { return 1 + std::sin(i + j) / 3; };
  Csr a = mapped(basin({12, 12, 1}), [&](int i, int j, double) { return i == j ? 0 : -spring(i, j); });
  const Vector sums = a.times(Vector(a.cols, -1));
  a = mapped(a, [&](int i, int j, double value) { return i == j ? sums[i] : value; });
  for (const int mtype : {-2, 11}) {
    Caller caller(mtype, a);
    caller.b = a.times(random_vector(a.cols, 1));
    ASSERT_EQ(caller.call(13), 0) << tenon_last_error();
    EXPECT_LE(a.relative_residual(caller.b, caller.x), 1e-12);

    caller.b.assign(a.rows, 1);
    EXPECT_EQ(caller.call(33), -4);
    if (mtype == 11) {
      EXPECT_TRUE(caller.has_only_nan());
      continue;
    }
    EXPECT_GT(std::abs(caller.x[0]), 1e12);
    EXPECT_TRUE(near(caller.x, Vector(a.cols, caller.x[0]), 1e-10));  // It is the rigid-body mode.
  }
}

TEST(Pardiso, AnUnknownThatNothingUsesDoesNoHarmWhileItsLoadIsZero) {
  for (const int mtype : {-2, 11}) {
    const Csr a = mapped(make_problem("poisson2d:9"),
                         [](int i, int j, double value) { return i == 5 || j == 5 ? 0 : value; });
    Vector x = random_vector(a.cols, 1);
    x[5] = 0;
    Caller caller(mtype, a);
    caller.b = a.times(x);
    ASSERT_EQ(caller.call(13), 0) << tenon_last_error();
    EXPECT_TRUE(near(caller.x, x, 1e-9));
    caller.b[5] = 1e-3;
    EXPECT_EQ(caller.call(33), -4);
    EXPECT_TRUE(caller.has_only_nan());
  }
}

TEST(Pardiso, EachNameHasItsFourSpellings) {
  for (const char *file : {TENON_PARDISO, TENON_PARDISO_PANUA}) {
    void *const library = dlopen(file, RTLD_NOW);
    ASSERT_NE(library, nullptr);
    for (const auto &[lower, upper] : {std::pair<std::string, std::string>{"pardiso", "PARDISO"},
                                       {"pardisoinit", "PARDISOINIT"},
                                       {"pardiso_64", "PARDISO_64"}}) {
      void *const entry = dlsym(library, lower.c_str());
      EXPECT_EQ(entry == nullptr, lower == "pardiso_64" && file == std::string(TENON_PARDISO_PANUA));
      for (const std::string &other : {lower + "_", upper, upper + "_"})
        EXPECT_EQ(dlsym(library, other.c_str()), entry) << other;
    }
  }
}

TEST(Pardiso, PanuasLibraryServesAnInteriorPointCode) {
  void *const library = dlopen(TENON_PARDISO_PANUA, RTLD_NOW);
  ASSERT_NE(dlsym(library, "pardiso_ipopt_newinterface"), nullptr);
  const auto init =
      reinterpret_cast<void (*)(void *, int *, int *, int *, double *, int *)>(dlsym(library, "pardisoinit"));
  const auto entry =
      reinterpret_cast<void (*)(void *, int *, int *, int *, int *, int *, void *, int *, int *, int *, int *,
                                int *, int *, void *, void *, int *, double *)>(dlsym(library, "pardiso"));
  std::array<void *, 64> pt{};
  std::array<int, 64> iparm{};
  std::array<double, 64> dparm{};
  int mtype = -2, one = 1, zero = 0, n = 3, error = 1;
  init(pt.data(), &mtype, &zero, iparm.data(), dparm.data(), &error);
  ASSERT_EQ(error, 0);
  iparm[5] = iparm[27] = iparm[28] = 1;  // The solution goes to b, and entry 29 asks for single precision.
  iparm[29] = 80;

  Indices ia{1, 3, 5, 6}, ja{1, 3, 2, 3, 3};
  std::vector<float> a{2, 1, 2, 1, 0}, b{5, 7, 3}, x(3);
  const auto call = [&](int phase) {
    entry(pt.data(), &one, &one, &mtype, &phase, &n, a.data(), ia.data(), ja.data(), nullptr, &one,
          iparm.data(), &zero, b.data(), x.data(), &error, dparm.data());
    return error;
  };
  for (const int phase : {11, 22, 33}) ASSERT_EQ(call(phase), 0) << tenon_last_error();
  EXPECT_TRUE(near({b.begin(), b.end()}, {1, 2, 3}, 1e-6));
  EXPECT_EQ((std::array{iparm[21], iparm[22], iparm[13], iparm[29]}), (std::array{2, 1, 0, 80}));
  iparm[32] = 1;
  EXPECT_EQ(call(22), -1);
  EXPECT_EQ(call(-1), 0);
}

}  // namespace
}  // namespace tenon::test
