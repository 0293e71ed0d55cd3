// Tests calls with arrays in the host's memory that a GPU is still writing.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <functional>
#include <optional>

#include "tests/core/device/held_solve.hpp"

namespace tenon::test {
namespace {

using LateArrays = NeedsGpu;

enum class Sharing { pinned, mapped, registered, managed };

/// Owns host memory that a GPU can write too. It is zero until feed() enqueues its contents in the default
/// stream.
template <class T>
class Late {
 public:
  Late(Sharing sharing, const std::vector<T> &elements)
      : sharing_(sharing), count_(elements.size()), next_(Memory::device, elements) {
    if (sharing == Sharing::pinned) must(cudaMallocHost(&start_, page));
    if (sharing == Sharing::mapped) must(cudaHostAlloc(&start_, page, cudaHostAllocMapped));
    if (sharing == Sharing::managed) must(cudaMallocManaged(&start_, page));
    if (sharing == Sharing::registered) {
      start_ = std::aligned_alloc(page, page);
      must(cudaHostRegister(start_, page, cudaHostRegisterDefault));
    }
    clear();
  }
  Late(const Late &) = delete;
  Late &operator=(const Late &) = delete;
  ~Late() {
    if (sharing_ == Sharing::registered) {
      cudaHostUnregister(start_);
      std::free(start_);
    } else {
      sharing_ == Sharing::managed ? cudaFree(start_) : cudaFreeHost(start_);
    }
  }

  T *data() const { return static_cast<T *>(start_); }
  void clear() const { std::fill_n(data(), count_, T{}); }
  void feed() const {
    must(cudaMemcpyAsync(data(), next_.data(), count_ * sizeof(T), cudaMemcpyDefault, nullptr));
  }

 private:
  static constexpr std::size_t page = 4096;

  Sharing sharing_;
  std::size_t count_;
  Array<T> next_;
  void *start_ = nullptr;
};

/// Calls test(system, sharing) for each kind of memory and each device. The system holds the tridiagonal
/// matrix and has no stream.
void for_each_sharing(const std::function<void(const System &, Sharing)> &test) {
  for (const char *device : {"cuda", "cpu"}) {
    for (const Sharing sharing : {Sharing::pinned, Sharing::mapped, Sharing::registered, Sharing::managed}) {
      SCOPED_TRACE(testing::Message() << device << ", memory of kind " << static_cast<int>(sharing));
      const System system({{"device", device}, {"preset", "jacobi-cg"}});
      system.load(tridiagonal());
      test(system, sharing);
    }
  }
}

/// Makes the call while the array's contents are held up in the default stream. A warm-up call comes first,
/// since CUDA's own waits would hide a missing wait in Tenon. `undo` reverses the effect of that warm-up.
template <class T>
void call_early(const Late<T> &array, const std::function<int()> &call, const std::function<void()> &undo) {
  array.feed();
  must(cudaDeviceSynchronize());
  EXPECT_TRUE(succeeds(call()));
  undo();
  array.clear();
  const Hold hold(nullptr, Gate::brief);
  array.feed();
  EXPECT_TRUE(succeeds(call()));
}

int then_wait(const System &system, int status) { return status == TENON_OK ? tenon_wait(system) : status; }

/// Calls use(in, out) with an `in` that arrives late and an `out` in ordinary host memory, and checks `out`.
void expect_from_late(Sharing sharing, const Vector &in, const Vector &expected,
                      const std::function<int(const double *, double *)> &use) {
  const Late late(sharing, in);
  Vector out(expected.size());
  call_early(late, [&] { return use(late.data(), out.data()); }, [&] { std::ranges::fill(out, 0); });
  EXPECT_TRUE(near(out, expected, 1e-7));
}

TEST_F(LateArrays, ThePatternAndTheValuesMayStillBeOnTheirWayToTheHost) {
  for_each_sharing([](const System &system, Sharing sharing) {
    const Csr a = tridiagonal();
    const Late columns(sharing, a.columns);
    const Late values(sharing, a.values);
    call_early(
        columns, [&] { return tenon_set_csr(system, 3, 3, a.row_start.data(), columns.data(), TENON_BASE0); },
        [] {});
    call_early(
        values, [&] { return tenon_set_values(system, values.data()); },
        [&] { system.load(tridiagonal(9)); });
    Vector x(3);
    EXPECT_TRUE(succeeds(system.solve({6, 12, 14}, x)));
    EXPECT_TRUE(near(x, {1, 2, 3}, 1e-7));
  });
}

TEST_F(LateArrays, ARightHandSideMayStillBeOnItsWayToTheHost) {
  for_each_sharing([](const System &system, Sharing sharing) {
    const auto expect = [&](const Vector &x, const std::function<int(const double *, double *)> &solve) {
      expect_from_late(sharing, {6, 12, 14}, x, solve);
    };
    expect({1, 2, 3}, [&](auto b, auto x) { return tenon_solve(system, b, x); });
    expect({1, 2, 3}, [&](auto b, auto x) { return then_wait(system, tenon_solve_async(system, b, x)); });
    expect({1.5, 3, 3.5}, [&](auto r, auto z) { return tenon_precondition(system, r, z); });
    const Vector values = tridiagonal().values;
    expect({1, 2, 3}, [&](auto b, auto x) {
      return tenon_solve_batch(system, 1, values.data(), 7, b, 3, x, 3, nullptr, nullptr, nullptr);
    });
  });
}

TEST_F(LateArrays, AGuessOnItsWayToTheHostDoesNotOverwriteTheSolution) {
  for_each_sharing([](const System &system, Sharing sharing) {
    const Vector b{6, 12, 14};
    const Late x(sharing, Vector{1, 1, 1});
    call_early(x, [&] { return tenon_solve(system, b.data(), x.data()); }, [] {});
    EXPECT_TRUE(near({x.data(), x.data() + 3}, {1, 2, 3}, 1e-7));
  });
}

TEST_F(LateArrays, TheVectorOfAProductMayStillBeOnItsWayToTheHost) {
  for_each_sharing([](const System &system, Sharing sharing) {
    const auto expect = [&](const std::function<int(const double *, double *)> &multiply) {
      expect_from_late(sharing, {1, 2, 3}, {6, 12, 14}, multiply);
    };
    tenon_system *const handle = system;
    expect([&](auto x, auto y) { return tenon_multiply(system, TENON_NO_TRANSPOSE, 1, x, 0, y); });
    expect([&](auto x, auto y) { return tenon_multiply_each(1, &handle, TENON_NO_TRANSPOSE, 1, &x, 0, &y); });
    expect([&](auto x, auto y) {
      return then_wait(system, tenon_multiply_async(system, TENON_NO_TRANSPOSE, nullptr, x, nullptr, y));
    });
  });
}

TEST_F(LateArrays, OnlyArraysThatAGpuCanReachWaitForTheDefaultStream) {
  const Solve pinned(Memory::pinned, "cpu"), ordinary(Memory::host, "cpu");
  Hold hold(nullptr);
  pinned.feed(nullptr);
  EXPECT_TRUE(succeeds(pinned.start()));
  EXPECT_TRUE(succeeds(tenon_solve(ordinary.system, ordinary.b.data(), ordinary.x.data())));
  linger();
  EXPECT_FALSE(is_done(pinned.system));
  EXPECT_TRUE(hold.release());
  EXPECT_TRUE(succeeds(tenon_wait(pinned.system)));
  EXPECT_TRUE(pinned.is_right());
}

}  // namespace
}  // namespace tenon::test
