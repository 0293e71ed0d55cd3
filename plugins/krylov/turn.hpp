// Several right-hand sides can take a step of a method together. The applications of A and M divide that step
// into turns. In each turn every right-hand side does its own vector operations, and then one application
// serves them all. A method needs no code for this: its step is called once for each turn, and the space
// carries out only the operations that belong to that turn.
#pragma once

#include "kit/abi/host.hpp"

namespace tenon::krylov {

using namespace kit;

class Turn {
 public:
  /// Names the application that ends a turn. The last turn has none.
  struct Application {
    const Operator *of = nullptr;
    const void *in = nullptr;
    void *out = nullptr;
  };

  /// Stands for the whole step of a right-hand side that is solved alone.
  Turn() = default;
  explicit Turn(int number) : number_(number) {}

  bool is_alone() const { return number_ < 0; }
  /// Returns whether the step has got to this turn, and not beyond.
  bool is_due() const { return is_alone() || passed_ == number_; }

  void apply(const Operator &applied, const void *in, void *out, LoopState loop) {
    if (is_alone()) return applied.apply(in, out, loop);
    if (passed_++ == number_) end_ = {&applied, in, out};
  }
  const Application &end() const { return end_; }

 private:
  int number_ = -1, passed_ = 0;
  Application end_;
};

}  // namespace tenon::krylov
