// Tests the order of work on the caller's streams.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <functional>
#include <optional>

#include "tests/core/device/held_solve.hpp"

namespace tenon::test {
namespace {

using Streams = NeedsGpu;

void expect_place_in_stream(const Product<> &p, cudaStream_t stream) {
  const Array seen(Memory::device, Vector(p.trial.y.size()));
  use(p.system, stream);
  p.warm_up(&p.trial.alpha, &p.trial.beta);
  const std::int64_t allocations = p.system.integer("allocations");
  Hold hold(stream);
  p.feed(stream);
  EXPECT_TRUE(succeeds(p.enqueue(&p.trial.alpha, &p.trial.beta)));
  seen.copy_from(p.y, stream);
  EXPECT_FALSE(is_done(p.system));
  EXPECT_TRUE(hold.release());
  must(cudaStreamSynchronize(stream));
  EXPECT_TRUE(identical(seen.contents(), p.trial.expected));
  EXPECT_TRUE(is_done(p.system));
  EXPECT_EQ(p.system.integer("allocations"), allocations);
}

TEST_F(Streams, AProductTakesItsPlaceLikeAKernel) {
  const Stream stream;
  for (const Component &product : components("product", "cuda")) {
    for (const Request<double> &request : {Request<double>{}, {TENON_TRANSPOSE, 2, -1, 5, 1, 2}}) {
      SCOPED_TRACE(testing::Message() << product.name << ", " << request.count << " vectors");
      expect_place_in_stream(Product<>(patchwork(), request, product.name), stream);
      if (HasFailure()) return;  // Each further case could wait for its hold to time out.
    }
  }
}

TEST_F(Streams, NullIsTheDefaultStream) { expect_place_in_stream(Product<>(patchwork()), nullptr); }

TEST_F(Streams, ASystemsOwnStreamComesAfterTheDefaultOne) {
  const Product<> p(patchwork());
  use(p.system, Stream());
  ASSERT_TRUE(succeeds(tenon_unset_stream(p.system)));
  p.warm_up();
  Hold hold(nullptr);
  p.feed(nullptr);
  EXPECT_TRUE(succeeds(p.enqueue()));
  linger();
  EXPECT_FALSE(is_done(p.system));
  EXPECT_TRUE(hold.release());
  EXPECT_TRUE(succeeds(tenon_wait(p.system)));
  EXPECT_TRUE(p.is_right());
}

TEST_F(Streams, AProductInPlaceOrInANarrowerTypeKeepsItsPlace) {
  const Stream stream;
  const Product<float> p(patchwork(), {.alpha = 3, .count = 3, .in_place = true});
  const Array alpha(Memory::device, std::vector{p.trial.alpha});
  const auto enqueue = [&] {
    return tenon_multiply_many_async_s(p.system, TENON_NO_TRANSPOSE, 3, alpha.data(), p.y.data(),
                                       p.trial.x_leading, nullptr, p.y.data(), p.trial.y_leading);
  };
  use(p.system, stream);
  for (const bool wider_values : {false, true}) {
    // The numbers are the same, but in double precision.
    if (wider_values) Sample<double>(patchwork()).give_values(p.system);
    EXPECT_TRUE(succeeds(enqueue()));
    Hold hold(stream);
    p.feed(stream);
    EXPECT_TRUE(succeeds(enqueue()));
    EXPECT_TRUE(hold.release());
    must(cudaStreamSynchronize(stream));
    EXPECT_TRUE(p.is_right()) << wider_values;
  }
}

TEST_F(Streams, ManyMatricesGoIntoTheFirstOnesStream) {
  const Stream stream;
  std::deque<Product<>> products;
  for (const char *product : {"adaptive", "cusparse", "adaptive", "bitmap"})
    products.emplace_back(patchwork(), Request<double>{}, product);
  use(products[0].system, stream);
  EXPECT_TRUE(succeeds(enqueue_each(products)));
  Hold hold(stream);
  for (const Product<> &each : products) each.feed(stream);
  EXPECT_TRUE(succeeds(enqueue_each(products)));
  for (const Product<> &each : products) EXPECT_FALSE(is_done(each.system));
  EXPECT_TRUE(hold.release());
  EXPECT_TRUE(succeeds(tenon_wait(products.back().system)));
  for (const Product<> &each : products) EXPECT_TRUE(each.is_right());
}

void expect_solve_after_stream(const Solve &s, cudaStream_t stream) {
  use(s.system, stream);
  Hold hold(stream);
  s.feed(stream);
  EXPECT_TRUE(succeeds(s.start()));
  linger();
  EXPECT_FALSE(is_done(s.system));
  EXPECT_TRUE(hold.release());
  EXPECT_TRUE(succeeds(tenon_wait(s.system)));
  EXPECT_TRUE(s.is_right());
}

TEST_F(Streams, ASolveStartsAfterTheStreamsEarlierWork) {
  const Stream stream;
  for (const char *device : {"cuda", "cpu"}) {
    SCOPED_TRACE(device);
    expect_solve_after_stream(Solve(Memory::device, device), stream);
    expect_solve_after_stream(Solve(Memory::pinned, device), stream);
    expect_solve_after_stream(Solve(Memory::device, device), nullptr);
  }
}

TEST_F(Streams, ASolveOnPinnedArraysStartsAfterTheDefaultStreamIfThatIsGiven) {
  expect_solve_after_stream(Solve(Memory::pinned), nullptr);
}

TEST_F(Streams, BlockingCallsWaitForTheGivenStream) {
  const Stream stream;
  const Solve s(Memory::pinned);
  const Product<> p(stencil());
  p.warm_up();
  use(s.system, stream);
  use(p.system, stream);
  const Hold first(stream, Gate::brief);
  s.feed(stream);
  EXPECT_TRUE(succeeds(tenon_solve(s.system, s.b.data(), s.x.data())));
  EXPECT_TRUE(s.is_right());
  const Hold second(stream, Gate::brief);
  p.feed(stream);
  EXPECT_TRUE(succeeds(tenon_multiply(p.system, TENON_NO_TRANSPOSE, 1, p.x.data(), 0, p.y.data())));
  EXPECT_TRUE(p.is_right());
}

enum class Place { nowhere, host, device };

/// Holds an α or a β. On the GPU it arrives by the stream, and on the host it is overwritten after the call.
template <class T>
struct Factor {
  Factor(Place where, T given, T absent) : place(where), value(where == Place::nowhere ? absent : given) {}

  const T *pointer() const {
    return place == Place::nowhere ? nullptr : place == Place::host ? &value : on_gpu.data();
  }

  Place place;
  T value;
  Array<T> next{Memory::device, {value}}, on_gpu{Memory::device, {T(9)}};
};

template <class T>
void expect_factors_read(Product<T> &p, cudaStream_t stream, Place of_alpha, Place of_beta, T beta_value) {
  SCOPED_TRACE(testing::Message() << "places " << static_cast<int>(of_alpha) << " and "
                                  << static_cast<int>(of_beta) << ", beta " << beta_value);
  Factor<T> alpha(of_alpha, factor<T>(-3), 1), beta(of_beta, beta_value, 0);
  p.trial.beta = beta.value;  // If β is 0, y starts as NaN.
  p.change(alpha.value);
  p.warm_up(alpha.pointer(), beta.pointer());
  Hold hold(stream);
  p.feed(stream);
  for (const Factor<T> *each : {&alpha, &beta}) each->on_gpu.copy_from(each->next, stream);
  EXPECT_TRUE(succeeds(p.enqueue(alpha.pointer(), beta.pointer())));
  alpha.value = beta.value = T(NAN);
  EXPECT_TRUE(hold.release());
  must(cudaStreamSynchronize(stream));
  EXPECT_TRUE(p.is_right());
}

TEST_F(Streams, AlphaAndBetaMayEachBeAnywhere) {
  const Stream stream;
  for (const char *product : {"adaptive", "cusparse"}) {
    SCOPED_TRACE(product);
    for_each_type([&]<class T>(T) {
      Product<T> p(stencil(), {}, product);
      use(p.system, stream);
      for (const Place alpha : {Place::nowhere, Place::host, Place::device}) {
        if (HasFailure()) return;
        for (const Place beta : {Place::nowhere, Place::host, Place::device})
          expect_factors_read(p, stream, alpha, beta, factor<T>(0.5));
        expect_factors_read(p, stream, alpha, Place::device, T{});
      }
    });
  }
}

TEST_F(Streams, ASystemOnTheCpuTakesGpuVectorsAndFactors) {
  const Stream stream;
  const Product<> p(patchwork(), {.alpha = 2, .beta = -1, .count = 2}, "adaptive", "cpu");
  const Factor<double> alpha(Place::device, 2, 1);
  const Array seen(Memory::device, Vector(p.trial.y.size()));
  use(p.system, stream);
  p.warm_up();
  const Hold hold(stream, Gate::brief);
  p.feed(stream);
  alpha.on_gpu.copy_from(alpha.next, stream);
  EXPECT_TRUE(succeeds(p.enqueue(alpha.pointer(), &p.trial.beta)));
  seen.copy_from(p.y, stream);
  must(cudaStreamSynchronize(stream));
  EXPECT_TRUE(identical(seen.contents(), p.trial.expected));
  EXPECT_EQ(p.system.text("device"), "cpu");
}

TEST_F(Streams, OneSystemFinishesWhileAnothersStreamIsHeld) {
  const Stream held, running;
  const Product<> slow_product(stencil()), product(stencil());
  const Solve slow_solve, solve;
  for (const System *system : {&slow_product.system, &slow_solve.system}) use(*system, held);
  for (const System *system : {&product.system, &solve.system}) use(*system, running);
  slow_product.warm_up();
  product.warm_up();
  Hold hold(held);
  EXPECT_TRUE(succeeds(slow_product.enqueue()));
  EXPECT_TRUE(succeeds(slow_solve.start()));
  product.feed(running);
  solve.feed(running);
  EXPECT_TRUE(succeeds(product.enqueue()));
  EXPECT_TRUE(succeeds(solve.start()));
  EXPECT_TRUE(succeeds(tenon_wait(product.system)));
  EXPECT_TRUE(succeeds(tenon_wait(solve.system)));
  EXPECT_TRUE(hold.release());
  EXPECT_TRUE(product.is_right());
  EXPECT_TRUE(solve.is_right());
}

TEST_F(Streams, SystemsThatSharedACallAreIndependentAfterIt) {
  const Stream stream;
  std::deque<Product<>> products;
  for (int i = 0; i < 2; ++i) products.emplace_back(stencil()).warm_up();
  use(products[0].system, stream);
  EXPECT_TRUE(succeeds(enqueue_each(products)));
  must(cudaStreamSynchronize(stream));
  const Hold hold(stream);
  EXPECT_TRUE(succeeds(products[0].enqueue()));
  EXPECT_TRUE(is_done(products[1].system));
}

/// Checks that two products keep their order when the stream changes between them. Only in that order do they
/// equal the trial's single product with α = 3 and β = 0.
void expect_order_across(const Product<> &p, cudaStream_t first, const std::function<void()> &change_stream) {
  const double one = 1, two = 2;
  use(p.system, first);
  p.warm_up();
  const Hold hold(first, Gate::brief);
  p.feed(first);
  EXPECT_TRUE(succeeds(p.enqueue()));
  change_stream();
  EXPECT_TRUE(succeeds(p.enqueue(&two, &one)));
  EXPECT_TRUE(succeeds(tenon_wait(p.system)));
  EXPECT_TRUE(p.is_right());
}

TEST_F(Streams, ProductsKeepTheirOrderWhenTheStreamChanges) {
  const Stream first, second;
  const Product<> p(stencil(), {.alpha = 3});
  expect_order_across(p, first, [&] { use(p.system, second); });
  expect_order_across(p, first, [&] { use(p.system, nullptr); });
  expect_order_across(p, first, [&] { EXPECT_TRUE(succeeds(tenon_unset_stream(p.system))); });
}

TEST_F(Streams, AQueuedSolveStillWaitsForItsStreamWhenThatChanges) {
  const Stream first, second;
  const Solve s;
  const Array other_x(Memory::device, Vector(3));
  const auto start_another = [&] { return tenon_solve_async(s.system, s.next_b.data(), other_x.data()); };
  use(s.system, first);
  Hold before_all(first);
  EXPECT_TRUE(succeeds(start_another()));
  linger();
  Hold before_b(first);
  s.feed(first);
  EXPECT_TRUE(succeeds(s.start()));
  use(s.system, second);
  EXPECT_TRUE(succeeds(start_another()));
  EXPECT_TRUE(before_all.release());
  linger();
  EXPECT_TRUE(before_b.release());
  EXPECT_TRUE(succeeds(tenon_wait(s.system)));
  EXPECT_TRUE(s.is_right());
}

TEST_F(Streams, NewValuesAndDestructionWaitForAnEnqueuedProduct) {
  const Stream stream;
  for (const bool destroys : {false, true}) {
    Product<> p(patchwork());
    p.a.renew(1);
    use(p.system, stream);
    p.warm_up();
    const Hold hold(stream, Gate::brief);
    p.feed(stream);
    EXPECT_TRUE(succeeds(p.enqueue()));
    // Without a stream, the next call has only the product to wait for.
    EXPECT_TRUE(succeeds(tenon_unset_stream(p.system)));
    EXPECT_TRUE(succeeds(destroys ? tenon_destroy(p.system) : tenon_set_values(p.system, p.a.values.data())));
    EXPECT_TRUE(hold.is_open()) << destroys;
    EXPECT_TRUE(p.is_right()) << destroys;
  }
}

TEST_F(Streams, AProductRightAfterRefusedValuesHasTheOldOnes) {
  const Stream stream;
  const Product<> p(make_problem("tridiag:1000000"));
  const Vector refused(p.a.values.size(), NAN);
  use(p.system, stream);
  p.feed(stream);
  p.warm_up();
  for (int round = 0; round < 5; ++round) {
    const int of_values = tenon_set_values(p.system, refused.data()), of_product = p.enqueue();
    EXPECT_EQ(of_values, TENON_INVALID_ARGUMENT);
    EXPECT_EQ(of_product, TENON_OK);
    EXPECT_TRUE(succeeds(tenon_wait(p.system)));
    ASSERT_TRUE(p.is_right());
  }
}

TEST_F(Streams, TheStreamMayBeDestroyedBeforeTheSystem) {
  std::optional<Stream> owner;
  cudaStream_t stream = owner.emplace();
  const Product<> p(patchwork(), {}, "cusparse");
  const Solve s;
  use(p.system, stream);
  use(s.system, stream);
  p.warm_up();
  const Hold hold(stream, Gate::brief);
  p.feed(stream);
  s.feed(stream);
  EXPECT_TRUE(succeeds(p.enqueue()));
  EXPECT_TRUE(succeeds(s.start()));
  owner.reset();
  EXPECT_TRUE(succeeds(tenon_destroy(p.system)));
  EXPECT_TRUE(succeeds(tenon_destroy(s.system)));
  EXPECT_TRUE(p.is_right());
  EXPECT_TRUE(s.is_right());
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

}  // namespace
}  // namespace tenon::test
