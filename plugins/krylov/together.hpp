// Runs a Krylov method on several right-hand sides, which share each application of A and of M:
//
//   start each right-hand side
//   while more than a few have not stopped:  take a step of all, in the turns of turn.hpp
//   let each of those few go on alone
//
// Each has its own vectors and coefficients, so it takes the iterations that it would take alone.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plugins/krylov/device_space.hpp"
#include "plugins/krylov/packed_product.hpp"

namespace tenon::krylov {

inline constexpr Index most_right_hand_sides = 8;

/// Progress::stopped has this value in a right-hand side that is to go on alone.
inline constexpr int left_behind = 2;

/// Sets *ended once at most `few` of the right-hand sides go on, and leaves those behind. Their
/// states lie `distance` bytes apart.
inline void end_if_few_are_left(Backend &backend, Progress *first, Count distance, Index count, Index few,
                                int *ended) {
  backend.for_each(1, [=] TENON_KERNEL(Index) {
    const auto stopped = [&](Index j) -> int & {
      return reinterpret_cast<Progress *>(reinterpret_cast<std::byte *>(first) + j * distance)->stopped;
    };
    Index left = 0;
    for (Index j = 0; j < count; ++j) left += stopped(j) == 0 ? 1 : 0;
    *ended = left <= few ? 1 : 0;
    for (Index j = 0; j < count && left <= few; ++j) {
      if (stopped(j) == 0) stopped(j) = left_behind;
    }
  });
}

template <class Method>
class Together {
  using Scalar = typename Method::Scalar;
  using Space = DeviceSpace<Scalar, typename Method::Coefficients>;

 public:
  Together(Space &space, const typename Method::Options &options, Index rows, Index width)
      : space_(space),
        bytes_each_(bytes_for<Method>(options, rows, rows)),
        memory_(space.backend, width * bytes_each_),
        ended_(space.backend, 1) {
    for (Index j = 0; j < width; ++j)
      methods_.push_back(
          placed<Method>(options, Workspace<Scalar>{rows, rows, memory_.data() + j * bytes_each_}));
    if constexpr (std::is_same_v<Scalar, double>) {
      const auto *const layout = space.a.template view<Layout<double>>();
      if (layout && PackedProduct::suits(*layout, width)) packed_.emplace(space.backend, *layout, width);
    }
  }

  Count width() const { return std::ssize(methods_); }

  /// Implements tenon_component.solve_together. prepare(task, r) returns the b to start from, which may be r.
  template <class Prepare>
  void solve(std::span<tenon_solve_task *const> tasks, Prepare prepare, int *statuses,
             const char **messages) {
    const auto count = static_cast<Index>(tasks.size());
    std::array<const Scalar *, most_right_hand_sides> b{};
    bool has_changed = std::exchange(revision_, space_.revision()) != space_.revision();
    for (Index j = 0; j < count; ++j) {
      Method &method = methods_[j];
      has_changed |= std::exchange(method.x, static_cast<Scalar *>(tasks[j]->x)) != tasks[j]->x;
      b[j] = prepare(*tasks[j], method.r);
      fill(space_.backend, method.c, 1, {{*tasks[j], epsilon<Scalar>, method.n}});
    }
    if (has_changed) forget_loops();

    in_turns(count, [&](Index j) { methods_[j].start(space_, b[j]); });
    count_those_left(count);
    made(shared_loops_[count - 1]).repeat_until(ended_.data(), [&] {
      in_turns(count, [&](Index j) {
        const InLoop own(space_.backend, {&methods_[j].c->stopped, space_.backend.loop().recording});
        methods_[j].iterate(space_);
      });
      count_those_left(count);
    });

    for (Index j = 0; j < count; ++j) {
      const Progress progress = finish_alone(j);
      progress.hand_over(*tasks[j]);
      statuses[j] = progress.status;
      messages[j] = (messages_[j] = progress.failure(Method::needs)).c_str();
    }
  }

 private:
  using Loops = std::array<std::optional<Loop>, most_right_hand_sides>;

  template <class Step>
  void in_turns(Index count, Step step) {
    for (int turn = 0;; ++turn) {
      for (Index j = count - 1; j >= 0; --j) {
        space_.serve(methods_[j].c, Turn(turn));
        step(j);
      }
      const auto [applied, in, out] = space_.turn().end();
      if (applied == nullptr) return;
      const Count leading = bytes_each_ / Count{sizeof(Scalar)};
      if (packed_ && applied == &space_.a) {
        packed_->apply(space_.backend, static_cast<const double *>(in), static_cast<double *>(out), count,
                       leading);
      } else {
        applied->apply(in, out, space_.backend.loop(), count, leading);
      }
    }
  }

  /// A shared application costs as much for those that have stopped, so it no longer pays for a quarter.
  void count_those_left(Index count) {
    end_if_few_are_left(space_.backend, methods_[0].c, bytes_each_, count, std::max(count / 4, 1),
                        ended_.data());
  }

  Progress finish_alone(Index j) {
    const Method &method = methods_[j];
    const auto progress = space_.backend.template read<Progress>(method.c);
    if (progress.stopped != left_behind) return progress;
    space_.serve(method.c);
    fill(space_.backend, &method.c->stopped, 1, 0);
    made(own_loops_[j]).repeat_until(&method.c->stopped, [&] { method.iterate(space_); });
    return space_.backend.template read<Progress>(method.c);
  }

  Loop &made(std::optional<Loop> &loop) {
    return loop ? *loop : loop.emplace(space_.backend, loop_body(space_.flags()));
  }
  void forget_loops() {
    for (Loops *loops : {&shared_loops_, &own_loops_}) {
      for (std::optional<Loop> &loop : *loops) loop.reset();
    }
  }

  Space &space_;
  Count bytes_each_;
  Buffer<std::byte> memory_;
  Buffer<int> ended_;
  std::vector<Method> methods_;
  std::optional<PackedProduct> packed_;
  // There is a shared loop for each number of right-hand sides, and a loop of its own for each of them.
  Loops shared_loops_, own_loops_;
  Count revision_ = 0;
  std::array<std::string, most_right_hand_sides> messages_;
};

}  // namespace tenon::krylov
