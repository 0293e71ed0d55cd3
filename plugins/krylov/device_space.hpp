// Implements the space of method.hpp for one system on a whole device.
#pragma once

#include "kit/layout/diagonal_view.hpp"
#include "kit/layout/product.hpp"
#include "plugins/krylov/method.hpp"
#include "plugins/krylov/null_projection.hpp"
#include "plugins/krylov/turn.hpp"

namespace tenon::krylov {

/// Offers the operations that need no preconditioner.
template <class Scalar, class Coefficients>
class PlainSpace {
 public:
  PlainSpace(const Host &host, const tenon_matrix &matrix, Coefficients *c)
      : backend(host), a(host, matrix), n_(matrix.rows), c_(c) {}

  /// Makes the following operations those of the right-hand side with these coefficients.
  void serve(Coefficients *c, Turn turn = {}) {
    c_ = c;
    turn_ = turn;
  }
  const Turn &turn() const { return turn_; }

  template <class Body>
  void for_each(Count count, Body body, Count grain = Backend::default_grain) {
    if (turn_.is_due()) backend.for_each(count, body, grain);
  }

  template <class Sum, class Term, class Finish>
  void reduce(Count count, Term term, Finish finish) {
    if (turn_.is_due()) backend.reduce<Sum>(count, term, Conclusion<Sum, Finish>{c_, finish});
  }

  template <class Sum, class Term, class Finish>
  void multiply_by(const Product<Scalar> &product, const Scalar *in, Scalar *out, Term term, Finish finish) {
    if (turn_.is_alone() && product.fuses())
      return product.template apply_and_reduce<Sum>(backend, in, out, term,
                                                    Conclusion<Sum, Finish>{c_, finish});
    turn_.apply(product, in, out, backend.loop());
    reduce<Sum>(product.rows(), [=] TENON_KERNEL(Index row) -> Sum { return term(row, out[row]); }, finish);
  }

  template <class Sum, class Term, class Finish>
  void multiply(const Scalar *in, Scalar *out, Term term, Finish finish) {
    multiply_by<Sum>(a, in, out, term, finish);
  }

  template <class Sum, class Finish>
  struct Conclusion {
    Coefficients *c;
    Finish finish;

    TENON_KERNEL void operator()(Sum sum) const {
      // The copy issues all loads at once, since the whole device waits for this thread.
      Coefficients next = *c;
      finish(next, sum);
      *c = next;
    }
  };

  /// Returns the revision of all the components that the method uses.
  Count revision() const { return backend.table().revision(backend.context()); }

  Backend backend;
  Product<Scalar> a;

 protected:
  Index n_;
  Coefficients *c_;
  Turn turn_;
};

template <class Scalar, class Coefficients>
class DeviceSpace : public PlainSpace<Scalar, Coefficients> {
  using Plain = PlainSpace<Scalar, Coefficients>;
  using Plain::c_;
  using Plain::n_;
  using Plain::turn_;

 public:
  using Plain::backend;

  DeviceSpace(const Host &host, const tenon_matrix &matrix, Coefficients *c)
      : Plain(host, matrix, c),
        m(Operator::nested(host, "preconditioner", matrix)),
        diagonal_(m.view<DiagonalView<Scalar>>()),
        projection_(backend, matrix) {}

  template <class Update>
  void precondition(Scalar *in, Scalar *out, Update update) {
    if (diagonal_) {
      this->for_each(n_, [=, inverse = *diagonal_] TENON_KERNEL(Index i) {
        const Scalar mi = inverse[i];
        out[i] = mi * (in[i] = update(i));
      });
    } else {
      this->for_each(n_, [=] TENON_KERNEL(Index i) { in[i] = update(i); });
      turn_.apply(m, in, out, backend.loop());
    }
  }

  template <class First, class Second, class Update, class FinishFirst, class Term, class FinishSecond>
  void precondition(Scalar *in, Scalar *out, Update update, FinishFirst finish_first, Term term,
                    FinishSecond finish_second) {
    if (diagonal_) {
      using Sum = Both<First, Second>;
      const auto fused = [=, inverse = *diagonal_] TENON_KERNEL(Index i) -> Sum {
        const Scalar mi = inverse[i];
        const Updated<Scalar, First> updated = update(i);
        in[i] = updated.value;
        return {updated.term, term(updated.value, out[i] = mi * updated.value)};
      };
      return this->template reduce<Sum>(n_, fused, [=] TENON_KERNEL(Coefficients & c, Sum sum) {
        finish_first(c, sum.first);
        finish_second(c, sum.second);
      });
    }
    const auto store = [=] TENON_KERNEL(Index i) -> First {
      const Updated<Scalar, First> updated = update(i);
      in[i] = updated.value;
      return updated.term;
    };
    this->template reduce<First>(n_, store, finish_first);
    turn_.apply(m, in, out, backend.loop());
    this->template reduce<Second>(
        n_, [=] TENON_KERNEL(Index i) -> Second { return term(in[i], out[i]); }, finish_second);
  }

  void project(Scalar *r) {
    if (turn_.is_due()) projection_.apply(r, &c_->task);
  }

  bool has_diagonal_preconditioner() const { return diagonal_ != nullptr; }

  /// Returns the flags that all components in the loop have.
  unsigned flags() const { return this->a.flags() & (diagonal_ ? ~0U : m.flags()); }

  Operator m;

 private:
  const DiagonalView<Scalar> *diagonal_;
  NullProjection<Scalar> projection_;
};

}  // namespace tenon::krylov
