// An Instance is one component, analysed for one matrix.
#pragma once

#include <list>
#include <memory>
#include <span>

#include "core/matrix/coordinates.hpp"
#include "core/matrix/fields.hpp"
#include "core/plugins/component_spec.hpp"
#include "core/plugins/part.hpp"
#include "core/plugins/shared_analysis.hpp"

namespace tenon::core {

class Products;
class Solver;

class Instance final : public Part {
 public:
  /// Runs the analysis. A product has no `solver`. `key` is where the component stands in YAML and in the
  /// report.
  Instance(Products &products, Solver *solver, ComponentSpec spec, std::string key,
           const tenon_matrix &matrix);
  ~Instance() override;

  const ComponentSpec &spec() const { return spec_; }

  /// Lets it do the part of its analysis that depends on the values, unless a set-up has done so.
  void analyse_values();
  bool needs_setup() const;
  /// Does nothing, or fails in the same way again, if these values have been set up before.
  void setup() override;
  /// Lets its last set-up stand for the present values. Returns false if there is none that succeeded.
  bool keep();
  void expire() override;
  bool keeps_choices() const override;
  void forget() override;
  bool has_stale_subsystem() const override;

  /// Throws if its solves would find the matrix singular.
  void probe();
  /// Makes its later solves those with op(A). Returns false if it cannot.
  bool transpose(tenon_operation operation);
  /// Returns how many applications cost as much as a set-up, or 0 if it does not say.
  double setup_cost() const { return component_.table.setup_cost ? component_.table.setup_cost(state_) : 0; }

  void apply(const tenon_operands &operands) override;
  /// Returns whether apply_each() can take the two products together.
  bool applies_with(const Instance &other) const {
    return this == &other ||
           (component_.table.apply_each && component_.table.apply_each == other.component_.table.apply_each);
  }
  static void apply_each(std::span<Instance *const> products, std::span<const tenon_operands> operands);
  void solve(tenon_solve_task &task);
  bool solves_batches() const { return component_.table.solve_batch != nullptr; }
  bool solves_many() const { return component_.table.solve_many != nullptr; }
  // These two return false if the systems must be solved in turn.
  bool solve_batch(const tenon_batch &batch);
  bool solve_many(Index count, const void *b, void *x);
  Count most_together() const {
    const tenon_component &table = component_.table;
    return table.most_together && table.solve_together ? table.most_together(state_) : 1;
  }
  void solve_together(std::span<tenon_solve_task *const> tasks, int *statuses, const char **messages);
  void advise(tenon_advice &advice);
  bool observes() const { return component_.table.observe != nullptr; }
  void observe(const tenon_attempt &attempt) { component_.table.observe(state_, &attempt); }
  const void *view(const char *name) const override;
  /// Calls tenon_component.lend, or returns null if the component has none.
  void *lend(std::size_t bytes);
  /// Rebuilds the memory that was lent, after the values that were staged there have been refused.
  void restore();

  unsigned flags() const override;
  Count revision() const override;
  void add_to(Report &report) const override;

  // The host's table offers the rest to the component itself.
  Options options() const { return {spec_, component_}; }
  Instance &create_nested(std::string_view option, const tenon_matrix &matrix);
  Part &create_subsystem(const tenon_subsystem &given);
  void destroy(const Part &part) noexcept;
  Instance &use_product(int operation) override;
  const tenon_factors &use_factors();
  const tenon_coordinates *use_coordinates();
  const Index *use_fields();
  const void *share(const tenon_matrix &matrix, const tenon_shared &part);
  void agree() const;
  void revise() { ++revisions_; }
  template <class Value>
  void report(std::string_view key, Value value) {
    facts_.set(key, value);
  }

 private:
  void check_shape(const tenon_matrix &matrix) const;
  template <class Step>
  int take(Step step);
  void check(int status) const;
  template <class Kind>
  Kind &adopt(std::unique_ptr<Kind> part);

  Products &products_;
  Solver *solver_;
  ComponentSpec spec_;
  std::string key_;
  const Component &component_;
  Report facts_;
  std::list<SharedUse> shared_;
  std::shared_ptr<const Coordinates> coordinates_;
  std::shared_ptr<const Fields> fields_;
  bool uses_factors_ = false;
  std::vector<std::unique_ptr<Part>> owned_;
  // It uses the owned parts, the products and perhaps a shared preconditioner.
  std::vector<const Part *> used_;
  void *state_ = nullptr;
  Count revisions_ = 0;
  static constexpr Count no_values = -1;
  Count values_version_ = no_values;
  int setup_status_ = TENON_OK;
  std::string setup_failure_;
};

}  // namespace tenon::core
