// Provides a solve whose right-hand side arrives through a stream.
#pragma once

#include "tests/support/hold.hpp"
#include "tests/support/streams.hpp"

namespace tenon::test {

inline bool is_done(const System &system) {
  int done = -1;
  EXPECT_TRUE(succeeds(tenon_test(system, &done)));
  return done == 1;
}

/// Holds a warmed-up solve, whose b is zero until feed() is called.
struct Solve {
  explicit Solve(Memory memory = Memory::device, const char *device = "cuda")
      : b(memory, Vector(3)), x(memory, Vector(3)), system({{"device", device}, {"preset", "jacobi-cg"}}) {
    system.load(tridiagonal());
    EXPECT_TRUE(succeeds(tenon_solve_async(system, next_b.data(), x.data())));
    EXPECT_TRUE(succeeds(tenon_wait(system)));
    x.assign(Vector(3));
  }

  void feed(cudaStream_t stream) const { b.copy_from(next_b, stream); }
  int start() const { return tenon_solve_async(system, b.data(), x.data()); }
  testing::AssertionResult is_right() const { return near(x.contents(), {1, 2, 3}, 1e-7); }

  Array<double> next_b{Memory::device, Vector{6, 12, 14}}, b, x;
  System system;
};

}  // namespace tenon::test
