// Tests batches, preconditioners and several right-hand sides with the caller's arrays on the GPU.
#include <limits>

#include "tests/support/gpu_array.hpp"
#include "tests/support/grids.hpp"
#include "tests/support/products.hpp"

namespace tenon::test {
namespace {

using GpuArrays = NeedsGpu;

constexpr double untouched = 77;

/// Returns where an array lies. `mix` has one bit for each array, which is set for the device.
Memory memory_of(int mix, int array) { return (mix >> array & 1) != 0 ? Memory::device : Memory::host; }

/// Member m is tridiagonal(4 + m) with the solution (1, 2, 3), but one has a NaN in b and keeps its guess.
template <class T>
struct Members {
  static constexpr int count = 7, bad = 3;

  explicit Members(int gap) : values_leading(7 + gap), b_leading(3 + 2 * gap), x_leading(3 + 3 * gap) {
    const auto append = [](std::vector<T> &to, Vector part, int length, double filling) {
      part.resize(length, filling);
      for (const double element : part) to.push_back(narrowed<T>(element));
    };
    for (int m = 0; m < count; ++m) {
      const Csr a = tridiagonal(4 + m);
      append(values, a.values, values_leading, nan);
      append(b, m == bad ? Vector{1, nan, 1} : a.times({1, 2, 3}), b_leading, nan);
      append(guess, {1, 1, 1}, x_leading, untouched);
      append(expected, m == bad ? Vector{1, 1, 1} : Vector{1, 2, 3}, x_leading, untouched);
    }
  }

  int values_leading, b_leading, x_leading;
  std::vector<T> values{}, b{}, guess{}, expected{};
};

template <class T>
void expect_batch(const System &system, int mix, int gap) {
  SCOPED_TRACE(testing::Message() << "mix " << mix << ", gap " << gap);
  constexpr auto solve =
      Calls<T>::pick(tenon_solve_batch, tenon_solve_batch_s, tenon_solve_batch_z, tenon_solve_batch_c);
  constexpr int count = Members<T>::count, bad = Members<T>::bad;
  const Members<T> members(gap);
  const Array values(memory_of(mix, 0), members.values), b(memory_of(mix, 1), members.b),
      x(memory_of(mix, 2), members.guess);
  const Array statuses(memory_of(mix, 3), Indices(count + 1, -1)),
      iterations(memory_of(mix, 4), Indices(count, -1));
  const Array residuals(memory_of(mix, 5), Vector(count, -1));
  ASSERT_TRUE(fails(solve(system, count, values.data(), members.values_leading, b.data(), members.b_leading,
                          x.data(), members.x_leading, statuses.data(), iterations.data(), residuals.data()),
                    TENON_NOT_FINITE, {"1 of 7", "number 3"}));

  const std::vector<T> found = x.contents();
  for (std::size_t i = 0; i < found.size(); ++i)
    EXPECT_LE(std::abs(found[i] - members.expected[i]), 20 * Calls<T>::default_rtol) << "element " << i;
  EXPECT_EQ(statuses.contents(), (Indices{0, 0, 0, TENON_NOT_FINITE, 0, 0, 0, -1}));
  const Indices taken = iterations.contents();
  const Vector left = residuals.contents();
  for (int m = 0; m < count; ++m) {
    EXPECT_EQ(taken[m] > 0, m != bad) << "member " << m;
    EXPECT_EQ(left[m] >= 0 && left[m] <= Calls<T>::default_rtol, m != bad) << "member " << m;
  }
  EXPECT_TRUE(identical(values.contents(), members.values));
  EXPECT_TRUE(identical(b.contents(), members.b));
}

/// Calls test(system) on each device, with a solver that solves a batch at once and with one that does not.
template <class Test>
void for_each_solver(Test test) {
  for (const char *device : {"cuda", "cpu"}) {
    for (const char *preset : {"jacobi-cg", "ilu-cg"}) {
      SCOPED_TRACE(testing::Message() << device << ", " << preset);
      const System system({{"device", device}, {"preset", preset}});
      ASSERT_TRUE(succeeds(system.set_pattern(tridiagonal())));
      test(system);
    }
  }
}

TEST_F(GpuArrays, ABatchTakesEveryMixOfPointers) {
  for_each_solver([](const System &system) {
    for (int mix = 0; mix < 64; ++mix) {
      for (const int gap : {0, 1}) expect_batch<double>(system, mix, gap);
    }
    EXPECT_EQ(system.integer("batch_in_turn"), system.text("preconditioner") == "jacobi" ? 1 : 7);
  });
}

TEST_F(GpuArrays, ABatchOnTheDeviceMayHaveAnyType) {
  for_each_solver([](const System &system) {
    for_each_type([&]<class T>(T) {
      for (const int gap : {0, 1}) expect_batch<T>(system, 63, gap);
    });
  });
}

TEST_F(GpuArrays, ABatchSolvesInPlaceInEachKindOfMemory) {
  for_each_solver([](const System &system) {
    for (const Memory memory : {Memory::pinned, Memory::device, Memory::managed}) {
      const Array values(memory, Vector{4, 1, 1, 4, 1, 1, 4, 5, 1, 1, 5, 1, 1, 5});
      const Array both(memory, Vector{6, 12, 14, untouched, 7, 14, 17});
      ASSERT_TRUE(succeeds(tenon_solve_batch(system, 2, values.data(), 7, both.data(), 4, both.data(), 4,
                                             nullptr, nullptr, nullptr)));
      EXPECT_TRUE(near(both.contents(), {1, 2, 3, untouched, 1, 2, 3}, 1e-7));
    }
  });
}

tenon_array described(const Array<double> &array, std::int64_t leading) {
  return {sizeof(tenon_array), array.data(), -1, leading, TENON_SCALAR_DOUBLE};
}

TEST_F(GpuArrays, ABatchTakesSplitValuesFromAnywhere) {
  for_each_solver([](const System &system) {
    ASSERT_TRUE(succeeds(tenon_set_option(system, "method", "gmres")));
    ASSERT_TRUE(succeeds(tenon_set_ldu(system, 3, 2, Indices{0, 1}.data(), Indices{1, 2}.data(), 0)));
    for (int mix = 0; mix < 16; ++mix) {
      const Array diagonal(memory_of(mix, 0), Vector{4, 4, 4, nan, 5, 5, 5}),
          upper(memory_of(mix, 1), Vector{1, 1, 2, 2}),
          lower(memory_of(mix, 2), Vector{2, 2, nan, nan, 1, 1}),
          rhs(memory_of(mix, 3), Vector{6, 13, 16, 9, 17, 17}), solution(Memory::device, Vector(6));
      const tenon_array d = described(diagonal, 4), u = described(upper, 2), l = described(lower, 4),
                        b = described(rhs, 3), x = described(solution, 3);
      ASSERT_TRUE(
          succeeds(tenon_solve_batch_arrays(system, 2, &d, &u, &l, &b, &x, nullptr, nullptr, nullptr)));
      EXPECT_TRUE(near(solution.contents(), {1, 2, 3, 1, 2, 3}, 1e-7)) << "mix " << mix;
    }
  });
}

template <class T>
void expect_preconditioned(const System &system, const Numbers &expected, Memory from, Memory to) {
  SCOPED_TRACE(testing::Message() << "memory " << static_cast<int>(from) << " and " << static_cast<int>(to));
  const std::vector<T> given = narrowed<T>({6, 12, 14, untouched}),
                       blank = narrowed<T>(Numbers(4, untouched));
  const Array r(from, given), z(to, blank), poisoned(from, narrowed<T>({6, nan, 14}));
  EXPECT_TRUE(fails(Calls<T>::precondition(system, poisoned.data(), z.data()), TENON_INVALID_ARGUMENT));
  EXPECT_EQ(z.contents(), blank);
  ASSERT_TRUE(succeeds(Calls<T>::precondition(system, r.data(), z.data())));
  EXPECT_TRUE(close(widened(z.contents()), expected, Calls<T>::rounding));
  EXPECT_EQ(r.contents(), given);
  ASSERT_TRUE(succeeds(Calls<T>::precondition(system, r.data(), r.data())));
  EXPECT_EQ(r.contents(), z.contents());
}

TEST_F(GpuArrays, PreconditionTakesEveryMixOfPointers) {
  const auto all = {Memory::host, Memory::pinned, Memory::device, Memory::managed};
  for_each_solver([&](const System &system) {
    const Numbers expected = system.text("preconditioner") == "jacobi" ? Numbers{1.5, 3, 3.5, untouched}
                                                                       : Numbers{1, 2, 3, untouched};
    for_each_type([&]<class T>(T) {
      ASSERT_TRUE(succeeds(Calls<T>::set_values(system, narrowed<T>(widened(tridiagonal().values)).data())));
      for (const Memory from : all) {
        for (const Memory to : all) expect_preconditioned<T>(system, expected, from, to);
      }
    });
  });
}

// With an odd n, every other vector lacks the alignment of a wide load.
TEST_F(GpuArrays, GmresTakesTwoRightHandSidesOfOddLength) {
  for (const char *preconditioner : {"none", "jacobi", "ilu0"}) {
    SCOPED_TRACE(preconditioner);
    for_each_type([&]<class T>(T) {
      const Csr a = dense({{4, 1, 0}, {2, 4, 1}, {0, 2, 4}});
      const System system({{"device", "cuda"}, {"method", "gmres"}, {"preconditioner", preconditioner}});
      ASSERT_TRUE(succeeds(system.set_pattern(a)));
      ASSERT_TRUE(succeeds(Calls<T>::set_values(system, narrowed<T>(widened(a.values)).data())));
      const Array b(Memory::device, narrowed<T>({6, 13, 16, 14, 15, 8})),
          x(Memory::device, std::vector<T>(6));
      for (const Array<T> *out : {&x, &b}) {
        ASSERT_TRUE(succeeds(Calls<T>::solve_many(system, 2, b.data(), 3, out->data(), 3)));
        EXPECT_TRUE(close(widened(out->contents()), {1, 2, 3, 3, 2, 1}, 10 * Calls<T>::default_rtol));
      }
    });
  }
}

// Vectors of this size are uploaded by other threads during the set-up, unless they are on the GPU already.
TEST_F(GpuArrays, LargeHostVectorsGiveTheSameStepsAsThoseOnTheGpu) {
  const Csr a = make_problem("poisson2d:601");
  const auto run = [&](Memory of_b, Memory of_x) {
    const System system({{"device", "cuda"}, {"preset", "amg-cg"}, {"reuse.refresh", "always"}});
    system.load(a);
    const Array b(of_b, Vector(a.rows)), x(of_x, Vector(a.rows));
    Vector exact = random_vector(a.rows, 1);
    for (int step = 1; step <= 4; ++step) {
      const Csr next = scaled(a, step);
      for (int i = 0; i < a.rows; i += step) exact[i] *= 1.01;
      EXPECT_EQ(tenon_set_values(system, next.values.data()), TENON_OK);
      if (step == 3) {
        b.assign(Vector(a.rows, nan));
        EXPECT_TRUE(
            fails(tenon_solve(system, b.data(), x.data()), TENON_INVALID_ARGUMENT, {"element 0 of b"}));
      }
      b.assign(next.times(exact));
      EXPECT_EQ(tenon_solve(system, b.data(), x.data()), TENON_OK) << tenon_last_error();
      EXPECT_TRUE(near(x.contents(), exact, 1e-5)) << "step " << step;
    }
    EXPECT_EQ(system.integer("setups"), 4);
    return x.contents();
  };
  const Vector expected = run(Memory::device, Memory::device);
  EXPECT_TRUE(same_bits(run(Memory::host, Memory::host), expected));
  EXPECT_TRUE(same_bits(run(Memory::pinned, Memory::device), expected));
  EXPECT_TRUE(same_bits(run(Memory::device, Memory::host), expected));
}

}  // namespace
}  // namespace tenon::test
