// The preconditioner `direct` is M = A, through the factors of the method `direct`. The reuse policy keeps it
// for later values while the extra iterations cost less than a new factorisation.
#pragma once

#include "plugins/direct/common/direct.hpp"

namespace tenon::direct {

template <class Scalar, template <class> class Library>
class Preconditioner {
 public:
  Preconditioner(const kit::Host &host, const tenon_matrix &matrix)
      : host_(host), direct_(host, matrix, TENON_ROLE_PRECONDITIONER) {}

  void analyse_values() { direct_.analyse_values(); }
  void setup() { direct_.setup(); }

  void apply(const kit::Operands<Scalar> &operands) {
    const int *const stopped = operands.loop.stop_flag;
    if (stopped == nullptr || host_.read(stopped) == 0) direct_.substitute(1, operands.in, operands.out);
  }

  /// A solve is bound by reading the factor, and a factorisation by its operations, once it has made a few
  /// passes over the factor itself.
  double setup_cost() const {
    constexpr double passes = 6, flops_per_entry_read = kit::team_size > 1 ? 200 : 80;
    const FactorFacts facts = direct_.facts();
    return passes + facts.flops / (flops_per_entry_read * std::max(facts.entries, 1.0));
  }

 private:
  kit::Host host_;
  Direct<Scalar, Library> direct_;
};

constexpr kit::Description preconditioner_description(unsigned more_flags) {
  return {"direct", TENON_ROLE_PRECONDITIONER, more_flags | TENON_DIRECT,
          "The factors of the method direct, which go on to serve later values.", direct_options};
}

}  // namespace tenon::direct
