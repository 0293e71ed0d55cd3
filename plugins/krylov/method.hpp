// Each Krylov method is written once, against the vector operations of a "space". The same source then solves
// one system on a whole device, or each system of a batch within one group of threads.
//
// A method is a struct of pointers that derives from Method, and has these members:
//
//   Coefficients      holds its scalars, derives from Progress, and lives in device memory
//   start(space, b)   sets up the iteration from x = 0, and judges that x; b may be the method's vector r
//   iterate(space)    takes one step, by the same calls each time; they do nothing once it has stopped
//   finish(space)     adds whatever x still lacks after the last step
//
// A space has these operations, where each finish(coefficients, sum) runs on one thread:
//
//   for_each(n, body)                      calls body(i) for each i < n
//   reduce<Sum>(n, term, finish)           sums term(i)
//   multiply<Sum>(in, out, term, finish)   sets out = A·in, and sums term(i, out[i])
//   precondition(in, out, update)          sets in[i] = update(i), and then out = M⁻¹·in
//   precondition<First, Second>(in, out, update, finish, term, finish)
//                                          does the same with two sums: update(i) also gives a term of the
//                                          first, and term(in[i], out[i]) one of the second
//   project(r)                             keeps r out of the null space, if there is one
//
// With a diagonal M each operation but project() is one kernel.
#pragma once

#include "kit/backend/backend.hpp"
#include "plugins/krylov/progress.hpp"

#ifdef __CUDACC__
// A method's steps run on the host for a whole device, and on the device for a group. nvcc would check each
// for the side where it never runs.
#pragma nv_diag_suppress 20011, 20014
#endif

namespace tenon::krylov {

/// Pairs a new element of a vector with its term of a sum.
template <class Scalar, class Sum>
struct Updated {
  Scalar value;
  Sum term;
};

/// Hands out a method's memory. If `memory` is null, it only counts the bytes that the method would take.
template <class Scalar>
struct Workspace {
  Index rows, cols;
  std::byte *memory = nullptr;
  Count bytes = 0;

  template <class T>
  TENON_ANYWHERE T *take(Count count) {
    constexpr Count alignment = 256;
    T *const taken = memory ? reinterpret_cast<T *>(memory + bytes) : nullptr;
    bytes += divide_up(count * Count{sizeof(T)}, alignment) * alignment;
    return taken;
  }
  TENON_ANYWHERE Scalar *vector() { return take<Scalar>(rows); }
};

template <class Method, class Options, class Scalar>
TENON_ANYWHERE Method placed(const Options &options, Workspace<Scalar> room) {
  return Method(options, room);
}

template <class Method, class Options>
Count bytes_for(const Options &options, Index rows, Index cols) {
  Workspace<typename Method::Scalar> counted{rows, cols};
  [[maybe_unused]] const Method method(options, counted);
  return counted.bytes;
}

struct NoOptions {
  explicit NoOptions(const Host &) {}
};

template <class ScalarType, class CoefficientsType>
struct Method {
  using Scalar = ScalarType;
  using Coefficients = CoefficientsType;
  using Options = NoOptions;

  /// Fixed (Dirichlet) rows are satisfied first, since they could spoil the matrix's symmetry or
  /// definiteness.
  static constexpr bool spares_fixed_rows = true;
  /// It notes in its Progress if A or M shows itself to be indefinite.
  static constexpr bool tests_definiteness = false;
  /// It then keeps few vectors, needs no finish(), and so can take several right-hand sides together.
  static constexpr bool has_short_recurrence = true;

  Index n;
  Coefficients *c;
  Scalar *x = nullptr;

  TENON_ANYWHERE explicit Method(Workspace<Scalar> &room)
      : n(room.rows), c(room.template take<Coefficients>(1)) {}

  template <class Space>
  TENON_ANYWHERE void finish(Space &) const {}
};

/// Multiplies in double precision, since a coefficient may be beyond the range of the vector's own.
template <class Scalar>
TENON_KERNEL Scalar times(double factor, Scalar value) {
  return Scalar(factor * widen(value));
}

/// Returns factor / norm, or 0 for a norm of 0, whose vector is zero anyway.
TENON_KERNEL inline double ratio(double factor, double norm) { return norm == 0 ? 0 : factor / norm; }

}  // namespace tenon::krylov
