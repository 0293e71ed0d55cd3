// Counts and fails allocations by replacing operator new, so it is a program of its own.
// Each block of device memory is entered in a table on the host, so this reaches those allocations too.
#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

#include "support/grids.hpp"

namespace {

std::atomic<long> live = 0, made = 0;
thread_local long fail_in = 0;  // the allocation that brings this to zero fails

/// NVIDIA's libraries are not under test.
bool is_ours(void *caller) {
  Dl_info object{};
  dladdr(caller, &object);
  const char *const name = object.dli_fname ? std::strrchr(object.dli_fname, '/') : nullptr;
  return name != nullptr && std::strncmp(name, "/libcu", 6) != 0 && std::strncmp(name, "/libnv", 6) != 0;
}

void *allocate(std::size_t bytes, std::size_t alignment, void *caller) {
  if (fail_in > 0 && is_ours(caller)) {
    if (--fail_in == 0) throw std::bad_alloc();
  }
  void *const memory = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  if (memory == nullptr) throw std::bad_alloc();
  ++live;
  ++made;
  return memory;
}

void release(void *memory) noexcept {
  if (memory) --live;
  std::free(memory);
}

}  // namespace

#pragma GCC visibility push(default)
void *operator new(std::size_t bytes) { return allocate(bytes, 16, __builtin_return_address(0)); }
void *operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment), __builtin_return_address(0));
}
void operator delete(void *memory) noexcept { release(memory); }
void operator delete(void *memory, std::size_t) noexcept { release(memory); }
void operator delete(void *memory, std::align_val_t) noexcept { release(memory); }
void operator delete(void *memory, std::size_t, std::align_val_t) noexcept { release(memory); }
#pragma GCC visibility pop

namespace tenon::test {
namespace {

TENON_ON_EACH_DEVICE(Allocation);

const Csr unsorted{3, 3, {0, 3, 6, 8}, {0, 1, 0, 2, 1, 0, 1, 2}, {3, 1, 1, 1, 4, 1, 1, 4}};
const Vector t{6, 12, 14};

int load_and_solve(const System &system, Vector &x) {
  int status = system.set_pattern(unsorted);
  if (status == TENON_OK) status = tenon_set_values(system, unsorted.values.data());
  return status == TENON_OK ? system.solve(t, x) : status;
}

/// Whether the work got as far as its k-th allocation.
bool survives_failure_of(long k, const Options &options) {
  const System system(options);
  Vector x(3, 0.5);
  fail_in = k;
  const int status = load_and_solve(system, x);
  if (std::exchange(fail_in, 0) > 0) return false;
  EXPECT_EQ(status, TENON_OUT_OF_MEMORY) << "allocation " << k << ": " << tenon_last_error();
  EXPECT_EQ(x, Vector(3, 0.5));
  EXPECT_EQ(load_and_solve(system, x), TENON_OK) << "after allocation " << k << ": " << tenon_last_error();
  EXPECT_TRUE(near(x, {1, 2, 3}));
  return true;
}

TEST_P(Allocation, EachFailureGivesAStatusLeaksNothingAndLeavesTheSystemUsable) {
  for (const char *preset : {"jacobi-cg", "ilu-cg", "ic-cg", "ilu-bicgstab", "ilu-gmres", "qr", "direct"}) {
    SCOPED_TRACE(preset);
    const Options options{{"preset", preset}, {"device", device()}};
    system_for(unsorted, options).solved(t);  // makes what lasts for the whole process
    const long before = live;
    long k = 1;
    while (survives_failure_of(k, options) && !HasFailure()) {
      ASSERT_EQ(live, before) << "allocation " << k;
      ++k;
    }
    EXPECT_GT(k, 30);
  }
}

TEST_P(Allocation, ASteadyStepMakesNone) {
  Options choices{{"method", "auto"}, {"preconditioner", "jacobi"}};
  for (const char *preset : {"jacobi-cg", "ilu-cg", "ic-cg", "ilu-bicgstab", "ilu-gmres", "qr", "direct"})
    choices.emplace_back("preset", preset);
  for (const auto &choice : choices) {
    const System system = system_for(unsorted, {choice, {"start", "zero"}});
    Vector x = system.solved(t);
    const long before = made;
    for (int step = 0; step < 100; ++step) {
      ASSERT_EQ(tenon_set_values(system, unsorted.values.data()), TENON_OK);
      ASSERT_EQ(system.solve(t, x), TENON_OK);
    }
    EXPECT_EQ(made - before, 0) << choice.second;
  }
}

TEST_P(Allocation, NorDoesOneCallWithANullSpace) {
  tenon_system *system = nullptr;
  ASSERT_EQ(tenon_named(&system, "a name too long for a short string"), TENON_OK);
  for (const auto &[key, value] :
       Options{{"preset", "ic-cg"}, {"null_space", "constant"}, {"device", device()}}) {
    ASSERT_EQ(tenon_set_option(system, key.c_str(), value.c_str()), TENON_OK);
  }
  const Indices rows{1, 0, 1}, columns{1, 0, 0};
  Vector values(3), b{1, -1}, x(2);
  long before = 0;
  for (int step = 1; step <= 20; ++step) {
    values[2] = -(values[0] = values[1] = step);
    ASSERT_EQ(tenon_dcoosv("a name too long for a short string", 2, 3, rows.data(), columns.data(),
                           values.data(), b.data(), x.data(), TENON_SYMMETRIC),
              TENON_OK);
    if (step == 1) before = made;
  }
  EXPECT_EQ(made - before, 0);
  EXPECT_TRUE(near(x, {0.025, -0.025}));
  tenon_destroy(system);
}

/// Fails each allocation in turn of a solve that builds three levels or more, perhaps not for the first time.
void fail_each_in_multigrid(const Structure &given, const std::string &device, bool as_rebuild) {
  const Options options{{"preset", "amg-cg"},
                        {"preconditioner.coarse_rows", "6"},
                        {"reuse.rebuild", "always"},
                        {"device", device}};
  const Vector b = random_vector(given.a.rows, 1), zero(b.size());
  const auto prepared = [&] {
    System system(options);
    system.load(given.a);
    EXPECT_TRUE(given.xyz.empty() || given.give_coordinates(system) == TENON_OK);
    if (as_rebuild) system.solved(b);
    system.load(given.a);
    return system;
  };
  const Vector expected = prepared().solved(b);
  ASSERT_LE(given.a.relative_residual(b, expected), 1e-8);
  const long before = live;
  for (long k = 1; !testing::Test::HasFailure(); ++k) {
    ASSERT_EQ(live, before) << "allocation " << k - 1;
    const System system = prepared();
    Vector x = zero;
    fail_in = k;
    const int status = system.solve(b, x);
    if (std::exchange(fail_in, 0) > 0) {
      EXPECT_GE(system.integer("preconditioner.levels"), 3);
      EXPECT_GT(k, 100);
      return;
    }
    EXPECT_EQ(status, TENON_OUT_OF_MEMORY) << "allocation " << k << ": " << tenon_last_error();
    EXPECT_EQ(x, zero);
    EXPECT_EQ(system.solve(b, x), TENON_OK) << "after allocation " << k << ": " << tenon_last_error();
    EXPECT_TRUE(same_bits(x, expected)) << "after allocation " << k;
  }
}

TEST_P(Allocation, AHierarchyThatDoesNotFitLeaksNothingAndLeavesTheSystemUsable) {
  const Structure scalar{make_problem("poisson2d:12"), 0, {}};
  fail_each_in_multigrid(scalar, device(), false);
  fail_each_in_multigrid(scalar, device(), true);
  fail_each_in_multigrid(sheet(9, 6), device(), false);
}

TEST_P(Allocation, RefreshingAHierarchyMakesNone) {
  const Csr a = make_problem("poisson2d:50"), next = scaled(a, 3);
  const Vector b(a.rows, 1);
  const System system = system_for(a, {{"preset", "amg-cg"}, {"start", "zero"}});
  Vector x = system.solved(b);
  const long before = made;
  for (const Csr *step : {&next, &a, &next}) {
    ASSERT_EQ(tenon_set_values(system, step->values.data()), TENON_OK);
    ASSERT_EQ(system.solve(b, x), TENON_OK);
  }
  EXPECT_EQ(made - before, 0);
  EXPECT_EQ(system.integer("setups"), 4);
  EXPECT_GE(system.integer("preconditioner.levels"), 3);
}

}  // namespace
}  // namespace tenon::test
