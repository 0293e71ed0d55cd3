// Wraps the host's C table for C++: memory that frees itself, options, and calls to other components.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "kit/abi/loop_body.hpp"
#include "kit/support/error.hpp"
#include "kit/support/scalar.hpp"
#include "tenon_plugin.h"

namespace tenon::kit {

class Host {
 public:
  Host() = default;
  Host(const tenon_host &table, tenon_context *context) : table_(&table), context_(context) {}

  const tenon_host &table() const { return *table_; }
  tenon_context *context() const { return context_; }

  void check(int status) const {
    if (status != TENON_OK) throw Error(status, table_->last_failure());
  }

  template <class T>
  void copy(T *to, const T *from, Count count) const {
    check(table_->copy(context_, to, from, static_cast<std::size_t>(count) * sizeof(T)));
  }

  /// Returns one element of device memory, after waiting for the work that is already enqueued.
  template <class T>
  T read(const T *element) const {
    T value{};
    copy(&value, element, 1);
    return value;
  }

  template <class T>
  std::vector<T> download(const T *elements, Count count) const {
    std::vector<T> values(static_cast<std::size_t>(count));
    copy(values.data(), elements, count);
    return values;
  }

  Count int_option(const char *name) const { return ask(table_->option_int, name); }
  double real_option(const char *name) const { return ask(table_->option_real, name); }
  const char *text_option(const char *name) const { return ask(table_->option_text, name); }
  bool option_is(const char *name, std::string_view choice) const { return text_option(name) == choice; }

  void report(const char *key, Count value) const { check(table_->report_int(context_, key, value)); }
  void report(const char *key, double value) const { check(table_->report_real(context_, key, value)); }
  void report(const char *key, const char *value) const { check(table_->report_text(context_, key, value)); }

  Count solver_count(const char *option) const { return ask(table_->solver_count, option); }

  double memory_left() const { return static_cast<double>(table_->memory_left(context_)); }

  /// Returns null if the caller has given no coordinates.
  const tenon_coordinates *coordinates() const {
    const tenon_coordinates *given = nullptr;
    check(table_->coordinates(context_, &given));
    return given;
  }

  /// Returns null if the caller has given no fields. The array is in the host's memory.
  const Index *fields() const {
    const Index *given = nullptr;
    check(table_->fields(context_, &given));
    return given;
  }

  /// Makes a `call` to a C library under tenon_host.shelter, and returns its result.
  template <class Call>
  auto sheltered(Call call) const {
    decltype(call()) result{};
    auto keep_result = [&] { result = call(); };
    table_->shelter([](void *work) { (*static_cast<decltype(keep_result) *>(work))(); }, &keep_result);
    return result;
  }

  /// Calls a host function that answers through its last argument.
  template <class Question, class Answer>
  Answer ask(int (*function)(tenon_context *, Question, Answer *),
             std::type_identity_t<Question> question) const {
    Answer answer{};
    check(function(context_, question, &answer));
    return answer;
  }

 private:
  const tenon_host *table_ = nullptr;
  tenon_context *context_ = nullptr;
};

/// Owns an array in the device's memory, which is uninitialised unless elements are given.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Host &host, Count count)
      : host_(host),
        data_(static_cast<T *>(host.ask(host.table().allocate, static_cast<std::size_t>(count) * sizeof(T)))),
        count_(count) {}
  Buffer(const Host &host, const T *elements, Count count) : Buffer(host, count) {
    host.copy(data_, elements, count);
  }
  Buffer(const Host &host, const std::vector<T> &elements)
      : Buffer(host, elements.data(), static_cast<Count>(elements.size())) {}

  Buffer(Buffer &&other) noexcept { *this = std::move(other); }
  Buffer &operator=(Buffer &&other) noexcept {
    std::swap(host_, other.host_);
    std::swap(data_, other.data_);
    std::swap(count_, other.count_);
    return *this;
  }
  ~Buffer() {
    if (data_ && host_.context()) host_.table().release(host_.context(), data_);
  }

  /// Refers to someone else's array, which must stay alive for as long as the result is used.
  static Buffer borrowed(const T *elements, Count count) {
    Buffer loan;
    loan.data_ = const_cast<T *>(elements);
    loan.count_ = count;
    return loan;
  }

  Buffer copy_to(const Host &host) const { return {host, data_, count_}; }

  T *data() const { return data_; }
  Count size() const { return count_; }
  std::size_t bytes() const { return static_cast<std::size_t>(count_) * sizeof(T); }

 private:
  Host host_;
  T *data_ = nullptr;
  Count count_ = 0;
};

/// Refers to another component that this one uses: the system's product, or a nested component.
class Operator {
 public:
  static Operator product(const Host &host, tenon_operation operation = TENON_NO_TRANSPOSE) {
    return {host, host.ask(host.table().product, operation)};
  }
  static Operator nested(const Host &host, const char *option, const tenon_matrix &matrix) {
    tenon_context *other = nullptr;
    host.check(host.table().create_nested(host.context(), option, &matrix, &other));
    return {host, other};
  }

  void setup() const { host_.check(host_.table().setup(other_)); }
  /// With TENON_MANY_VECTORS it takes `count` vectors, each `leading` elements after the one before.
  void apply(const void *in, void *out, LoopState loop = {}, Index count = 1, Count leading = 0) const {
    tenon_operands operands{};
    operands.size = sizeof operands;
    operands.in = in;
    operands.out = out;
    operands.more_vectors = count - 1;
    operands.in_leading = operands.out_leading = leading;
    operands.stop_flag = loop.stop_flag;
    operands.recording = loop.recording;
    host_.check(host_.table().apply(other_, &operands));
  }
  unsigned flags() const { return host_.table().flags(other_); }

  /// Returns the component's data in the form `View`, or null if it offers no such form.
  template <class View>
  const View *view() const {
    return static_cast<const View *>(host_.table().view(other_, View::name));
  }

 protected:
  Operator(const Host &host, tenon_context *other) : host_(host), other_(other) {}

  Host host_;
  tenon_context *other_;
};

TENON_ANYWHERE inline tenon_solve_task &task_of(const tenon_batch &batch, Count member) {
  return *reinterpret_cast<tenon_solve_task *>(reinterpret_cast<std::byte *>(batch.tasks) +
                                               member * batch.tasks->size);
}

/// Holds the α and β of the product out = αA·in + β·out.
template <class Scalar>
struct Coefficients {
  Scalar alpha, beta;
  const Scalar *device_alpha, *device_beta;  // Each replaces α or β unless it is null.

  bool are_one_and_zero() const {
    return !device_alpha && !device_beta && alpha == Scalar{1} && beta == Scalar{};
  }

  /// Sets an element of the result from the same element of A·in. If β = 0, `out` is not read.
  TENON_KERNEL void store(Scalar &out, WideOf<Scalar> product) const {
    const WideOf<Scalar> scaled = widen(device_alpha ? *device_alpha : alpha) * product;
    const Scalar kept = device_beta ? *device_beta : beta;
    out = Scalar(kept == Scalar{} ? scaled : scaled + widen(kept) * widen(out));
  }
};

/// Gives tenon_operands their scalar type and their defaults.
template <class Scalar>
struct Operands {
  const Scalar *in;
  Scalar *out;
  Coefficients<Scalar> coefficients;
  Index count;
  Count in_leading, out_leading;
  LoopState loop;

  static Operands of(const tenon_operands &given) {
    const auto typed = [](const void *scalars) { return static_cast<const Scalar *>(scalars); };
    return {typed(given.in),
            static_cast<Scalar *>(given.out),
            {given.alpha ? *typed(given.alpha) : Scalar{1}, given.beta ? *typed(given.beta) : Scalar{0},
             typed(given.device_alpha), typed(given.device_beta)},
            1 + given.more_vectors,
            given.in_leading,
            given.out_leading,
            {given.stop_flag, given.recording}};
  }
};

}  // namespace tenon::kit
