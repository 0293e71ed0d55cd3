// Turns a class template into the C tables of a component.
//
// The class is generic over its scalar type, and its constructor (const Host &, const tenon_matrix &) does
// the analysis. It must have setup() and one of apply(Operands<Scalar>), solve(tenon_solve_task &) and
// advise(tenon_advice &). It may also have view(name), lend(bytes), solve_batch(batch), forget(),
// observe(attempt), solve_many(count, b, x), most_together() with solve_together(tasks, statuses, messages),
// analyse_values(), probe(), transpose(operation), setup_cost()
// and, if it declares `applies_to_each`, apply_each(count, component(i), operands(i)). It reports a failure
// by throwing an Error.
#pragma once

#include <array>
#include <span>

#include "kit/abi/host.hpp"

namespace tenon::kit {

// Both are defined in plugin.cpp, which is part of every plugin.
const tenon_host &host_table();
void enlist(const tenon_component &component) noexcept;

constexpr tenon_option real_option(const char *name, const char *default_value, double minimum,
                                   double maximum, const char *help) {
  return {sizeof(tenon_option), name, TENON_OPTION_REAL, default_value, minimum, maximum, nullptr, help};
}

constexpr tenon_option int_option(const char *name, const char *default_value, double minimum, double maximum,
                                  const char *help) {
  return {sizeof(tenon_option), name, TENON_OPTION_INT, default_value, minimum, maximum, nullptr, help};
}

constexpr tenon_option choice_option(const char *name, const char *default_value, const char *choices,
                                     const char *help) {
  return {sizeof(tenon_option), name, TENON_OPTION_CHOICE, default_value, 0, 0, choices, help};
}

constexpr tenon_option preconditioner_option(const char *name, const char *default_value, const char *help) {
  return {sizeof(tenon_option), name, TENON_OPTION_PRECONDITIONER, default_value, 0, 0, nullptr, help};
}

/// `choices` lists the words that the component handles by itself, and may be null.
constexpr tenon_option solver_option(const char *name, const char *default_value, const char *choices,
                                     const char *help) {
  return {sizeof(tenon_option), name, TENON_OPTION_SOLVER, default_value, 0, 0, choices, help};
}

constexpr tenon_option solver_list_option(const char *name, const char *help) {
  return {sizeof(tenon_option), name, TENON_OPTION_SOLVER_LIST, "[]", 0, 0, nullptr, help};
}

/// A component has these flags if its `apply` uses only the kit's primitives, and does so under
/// InLoop(backend, operands.loop).
inline constexpr unsigned made_of_primitives = TENON_REPEATABLE | TENON_CAPTURABLE | TENON_RECORDABLE;

struct Description {
  const char *name;
  tenon_role role;
  unsigned flags;
  const char *help;
  std::span<const tenon_option> options{};
};

template <class Component, class Scalar>
struct Steps {
  static Component &self(void *state) { return *static_cast<Component *>(state); }

  template <class Work>
  static int guarded(Work work) {
    return status_of(work, host_table().fail);
  }

  static int analyse(tenon_context *context, const tenon_matrix *matrix, void **state) {
    return guarded([&] { *state = new Component(Host(host_table(), context), *matrix); });
  }
  static int setup(void *state) {
    return guarded([&] { self(state).setup(); });
  }
  static int apply(void *state, const tenon_operands *operands) {
    return guarded([&] { self(state).apply(Operands<Scalar>::of(*operands)); });
  }
  static int apply_each(std::size_t count, void *const *states, const tenon_operands *const *operands) {
    return guarded([&] {
      Component::apply_each(
          count, [=](std::size_t i) -> Component & { return self(states[i]); },
          [=](std::size_t i) { return Operands<Scalar>::of(*operands[i]); });
    });
  }
  static int solve(void *state, tenon_solve_task *task) {
    return guarded([&] { self(state).solve(*task); });
  }
  static int solve_batch(void *state, const tenon_batch *batch) {
    return guarded([&] { self(state).solve_batch(*batch); });
  }
  static int solve_many(void *state, Index count, const void *b, void *x) {
    return guarded(
        [&] { self(state).solve_many(count, static_cast<const Scalar *>(b), static_cast<Scalar *>(x)); });
  }
  static Index most_together(void *state) { return self(state).most_together(); }
  static int solve_together(void *state, Index count, tenon_solve_task *const *tasks, int *statuses,
                            const char **messages) {
    return guarded([&] { self(state).solve_together(std::span(tasks, count), statuses, messages); });
  }
  static int advise(void *state, tenon_advice *advice) {
    return guarded([&] { self(state).advise(*advice); });
  }
  static int analyse_values(void *state) {
    return guarded([&] { self(state).analyse_values(); });
  }
  static int probe(void *state) {
    return guarded([&] { self(state).probe(); });
  }
  static int transpose(void *state, int operation) {
    return guarded([&] { self(state).transpose(static_cast<tenon_operation>(operation)); });
  }
  static double setup_cost(void *state) { return self(state).setup_cost(); }
  static void destroy(void *state) { delete &self(state); }
  static void observe(void *state, const tenon_attempt *attempt) { self(state).observe(*attempt); }
  static void forget(void *state) { self(state).forget(); }
  static const void *view(void *state, const char *name) { return self(state).view(name); }
  static void *lend(void *state, std::size_t bytes) { return self(state).lend(bytes); }
};

template <template <class> class Generic, class Scalar>
tenon_component component_table(const Description &description) noexcept {
  using Component = Generic<Scalar>;
  using Step = Steps<Component, Scalar>;
  tenon_component table{};
  table.size = sizeof table;
  table.name = description.name;
  table.help = description.help;
  table.role = description.role;
  table.device = TENON_PLUGIN_DEVICE;
  table.matrix_scalar = table.vector_scalar = ScalarTraits<Scalar>::id;
  table.flags = description.flags;
  table.option_count = description.options.size();
  table.options = description.options.data();
  table.analyse = Step::analyse;
  table.setup = Step::setup;
  table.destroy = Step::destroy;
  if constexpr (requires { &Component::apply; }) table.apply = Step::apply;
  if constexpr (requires { &Component::solve; }) table.solve = Step::solve;
  if constexpr (requires { &Component::view; }) table.view = Step::view;
  if constexpr (requires { &Component::lend; }) table.lend = Step::lend;
  if constexpr (requires { Component::applies_to_each; }) table.apply_each = Step::apply_each;
  if constexpr (requires { &Component::solve_batch; }) table.solve_batch = Step::solve_batch;
  if constexpr (requires { &Component::forget; }) table.forget = Step::forget;
  if constexpr (requires { &Component::solve_many; }) table.solve_many = Step::solve_many;
  if constexpr (requires { &Component::advise; }) table.advise = Step::advise;
  if constexpr (requires { &Component::observe; }) table.observe = Step::observe;
  if constexpr (requires { &Component::analyse_values; }) table.analyse_values = Step::analyse_values;
  if constexpr (requires { &Component::probe; }) table.probe = Step::probe;
  if constexpr (requires { &Component::transpose; }) table.transpose = Step::transpose;
  if constexpr (requires { &Component::setup_cost; }) table.setup_cost = Step::setup_cost;
  if constexpr (requires { &Component::solve_together; }) {
    table.most_together = Step::most_together;
    table.solve_together = Step::solve_together;
  }
  return table;
}

/// A static object of this type adds the component to its plugin, for each of those scalar types.
template <template <class> class Component, class... Scalars>
class RegistrationFor {
 public:
  explicit RegistrationFor(const Description &description) noexcept
      : tables_{component_table<Component, Scalars>(description)...} {
    for (const tenon_component &table : tables_) enlist(table);
  }

 private:
  std::array<tenon_component, sizeof...(Scalars)> tables_;
};

#ifdef __clang_analyzer__  // Two types reach every branch of a component, and halve the time of clang-tidy.
template <template <class> class Component>
using RegistrationForAll = RegistrationFor<Component, double, Complex<float>>;
#else
template <template <class> class Component>
using RegistrationForAll = RegistrationFor<Component, double, float, Complex<double>, Complex<float>>;
#endif

template <template <class> class Component>
struct Registration : RegistrationForAll<Component> {
  explicit Registration(const Description &description) noexcept
      : Registration::RegistrationFor(description) {}
};

}  // namespace tenon::kit
