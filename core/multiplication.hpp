// One system's part in one product call: from the caller's vectors to the component's operands, and back.
#pragma once

#include <span>

#include "core/stage.hpp"

namespace tenon::core {

/// α or β.
struct Factor {
  Number value;
  Array on_gpu{};  // takes its place unless null

  /// `absent` stands for a null array.
  static Factor from(const Array &given, Number absent);
};

/// The caller's x or y.
struct Operand : Array {
  explicit Operand(const Array &array);

  bool is_on_host() const { return data != nullptr && location == Runtime::host_memory; }

  int location;
};

struct ProductCall {
  int operation;
  Count count;
  Factor alpha, beta;
  Operand x, y;
};

class Multiplication {
 public:
  /// Analyses, sets up and allocates, and waits for that. The call must have been checked, and outlive this.
  Multiplication(Stage &stage, const ProductCall &call);

  Device &device() const { return stage_.device(); }
  /// Throws unless the product may be captured, and keeps it up to date from then on.
  void allow_replays();

  // The steps. With all of the call on the device, only check_finite() waits or allocates.

  void fetch();
  void check_finite();
  void apply();
  /// With as few launches as their components allow, on the stream of each launch's first system.
  static void apply_together(std::span<Multiplication> all);
  void deliver();

 private:
  /// A number in any of the types, on the host. A real one is the start of a complex one.
  struct HostScalar {
    Number wide;
    kit::Complex<float> single{wide};
  };

  Array place(const Operand &given, Count length, bool is_overwritten, Stage::Room room);
  Array place(const Factor &factor, Stage::Room room);
  void copy(const Array &to, const Array &from, Count length) const;
  void check_finite(const Array &vectors, Count length, const char *name) const;
  tenon_operands operands() const;

  Stage &stage_;
  const ProductCall &call_;
  tenon_operation operation_;
  Instance &product_;
  Count x_length_, y_length_;
  HostScalar alpha_, beta_;
  Array x_, y_, device_alpha_, device_beta_;  // the caller's, or copies in the stage's type and memory
};

}  // namespace tenon::core
