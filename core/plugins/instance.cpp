#include "core/plugins/instance.hpp"

#include <algorithm>
#include <optional>
#include <ranges>

#include "core/plugins/catalog.hpp"
#include "core/plugins/subsystem.hpp"
#include "core/support/messages.hpp"
#include "core/support/names.hpp"
#include "core/support/shelter.hpp"

namespace tenon::core {
namespace {

const Component &find_component(const ComponentSpec &spec, const Matrix &matrix) {
  Catalog &catalog = Catalog::get();
  const tenon_device device = matrix.device().kind();
  const tenon_scalar scalar = matrix.scalar();
  const bool distributed = matrix.ranks() != nullptr;
  if (const Component *found = catalog.find(spec.role, spec.type, device, scalar, distributed)) return *found;
  if (catalog.find(spec.role, spec.type, device, TENON_SCALAR_DOUBLE, distributed) != nullptr)
    throw Error(TENON_UNAVAILABLE, "the ", role_name(spec.role), " ", spec.type, " does not take ",
                scalar_name(scalar), " systems");
  throw Error(TENON_UNAVAILABLE, "no plugin has the ", role_name(spec.role), " ", spec.type,
              distributed ? " over MPI ranks" : "", " for the device ", device_name(device), " in ",
              scalar_name(scalar), "; `tenon plugins` lists what there is", catalog.failure_hint());
}

}  // namespace

/// Runs a step of the plugin and returns its status. Over ranks, all get the same status and message.
template <class Step>
int Instance::take(Step step) {
  set_plugin_failure(TENON_OK, "");
  Ranks *const ranks = products_.matrix().ranks();
  if (ranks == nullptr) return step();
  ranks->agree();
  const auto or_throw = [&] {
    if (const int status = step(); status != TENON_OK) throw Error(status, plugin_failure());
  };
  return kit::status_of([&] { ranks->together(or_throw); }, set_plugin_failure);
}

Instance::Instance(Products &products, Solver *solver, ComponentSpec spec, std::string key,
                   const tenon_matrix &matrix)
    : Part(products.matrix().device(), this),
      products_(products),
      solver_(solver),
      spec_(std::move(spec)),
      key_(std::move(key)),
      component_(find_component(spec_, products.matrix())) {
  check_shape(matrix);
  if (const std::string foreign = component_.is_distributed() ? options().first_foreign() : "";
      !foreign.empty())
    throw Error(TENON_UNSUPPORTED, "over MPI ranks, ", spec_.type, " cannot honour ", key_, ".", foreign);
  options().warn_of_foreign_choices();
  log(TENON_LOG_DEBUG, "analysis of ", key_, " ", spec_.type);
  const NoCaptures may_wait_for_gpu;
  int own_status = TENON_INTERNAL_ERROR;
  const int status = take([&] { return own_status = component_.table.analyse(context(), &matrix, &state_); });
  if (status != TENON_OK && own_status == TENON_OK)
    component_.table.destroy(state_);  // Another rank has failed.
  check(status);
}

Instance::~Instance() {
  const NoCaptures may_wait_for_gpu;
  component_.table.destroy(state_);
}

void Instance::check_shape(const tenon_matrix &matrix) const {
  const bool takes_tall = (component_.table.flags & TENON_LEAST_SQUARES) != 0;
  const bool takes_wide = (component_.table.flags & TENON_MINIMUM_NORM) != 0;
  if (spec_.role == TENON_ROLE_PRODUCT || matrix.rows == matrix.cols ||
      (matrix.rows > matrix.cols ? takes_tall : takes_wide))
    return;
  throw Error(TENON_UNSUPPORTED, spec_.type, " needs ",
              takes_tall   ? "at least as many rows as columns"
              : takes_wide ? "at least as many columns as rows"
                           : "a square matrix",
              ", and this one is ", matrix.rows, " by ", matrix.cols);
}

void Instance::agree() const {
  if (Ranks *const ranks = products_.matrix().ranks()) ranks->agree();
}

void Instance::check(int status) const {
  if (status == TENON_OK) return;
  const std::string_view message = plugin_failure();
  throw Error(status, spec_.type, ": ", message.empty() ? status_name(status) : message);
}

void Instance::analyse_values() {
  if (component_.table.analyse_values == nullptr || values_version_ != no_values) return;
  const NoCaptures may_wait_for_gpu;
  check(take([&] { return component_.table.analyse_values(state_); }));
}

/// A component that works on the caller's factors is expired when those change, and ignores the matrix's
/// values.
bool Instance::needs_setup() const {
  return uses_factors_ ? values_version_ == no_values : values_version_ != products_.matrix().version();
}

void Instance::setup() {
  if (needs_setup()) {
    log(TENON_LOG_DEBUG, "set-up of ", key_, " ", spec_.type);
    values_version_ = no_values;
    const NoCaptures may_wait_for_gpu;
    setup_status_ = take([&] { return component_.table.setup(state_); });
    // An error says nothing about these values, so the next call tries again.
    if (setup_status_ < 0) check(setup_status_);
    setup_failure_ = setup_status_ == TENON_OK ? "" : plugin_failure();
    values_version_ = products_.matrix().version();
  }
  check(set_plugin_failure(setup_status_, setup_failure_.c_str()));
}

bool Instance::keep() {
  if (values_version_ == no_values || setup_status_ != TENON_OK) return false;
  values_version_ = products_.matrix().version();
  return true;
}

void Instance::expire() {
  values_version_ = no_values;
  for (const auto &part : owned_) part->expire();
}

bool Instance::keeps_choices() const {
  return component_.table.forget != nullptr || std::ranges::any_of(owned_, &Part::keeps_choices);
}

void Instance::forget() {
  if (component_.table.forget) {
    const NoCaptures may_wait_for_gpu;
    component_.table.forget(state_);
  }
  for (const auto &part : owned_) part->forget();
}

bool Instance::has_stale_subsystem() const { return std::ranges::any_of(used_, &Part::has_stale_subsystem); }

void Instance::probe() {
  const NoCaptures may_wait_for_gpu;
  if (component_.table.probe) check(take([&] { return component_.table.probe(state_); }));
}

bool Instance::transpose(tenon_operation operation) {
  if (component_.table.transpose == nullptr) return operation == TENON_NO_TRANSPOSE;
  const NoCaptures may_wait_for_gpu;
  const int status = take([&] { return component_.table.transpose(state_, operation); });
  if (status != TENON_UNSUPPORTED) check(status);
  return status == TENON_OK;
}

void Instance::apply(const tenon_operands &operands) {
  std::optional<NoCaptures> may_wait_for_gpu;
  if ((component_.table.flags & TENON_DIRECT) != 0) may_wait_for_gpu.emplace();
  check(take([&] { return component_.table.apply(state_, &operands); }));
}

void Instance::apply_each(std::span<Instance *const> products, std::span<const tenon_operands> operands) {
  Instance &lead = *products[0];
  if (products.size() == 1) return lead.apply(operands[0]);
  std::vector<void *> states(products.size());
  std::vector<const tenon_operands *> addresses(products.size());
  for (std::size_t i = 0; i < products.size(); ++i) {
    states[i] = products[i]->state_;
    addresses[i] = &operands[i];
  }
  set_plugin_failure(TENON_OK, "");
  lead.check(lead.component_.table.apply_each(states.size(), states.data(), addresses.data()));
}

void Instance::solve(tenon_solve_task &task) {
  std::optional<NoCaptures> may_wait_for_gpu;
  if ((component_.table.flags & TENON_DIRECT) != 0) may_wait_for_gpu.emplace();
  check(take([&] { return component_.table.solve(state_, &task); }));
}

bool Instance::solve_batch(const tenon_batch &batch) {
  set_plugin_failure(TENON_OK, "");
  std::optional<NoCaptures> may_wait_for_gpu;
  if ((component_.table.flags & TENON_DIRECT) != 0) may_wait_for_gpu.emplace();
  const int status = component_.table.solve_batch(state_, &batch);
  if (status != TENON_UNSUPPORTED) check(status);
  return status == TENON_OK;
}

bool Instance::solve_many(Index count, const void *b, void *x) {
  set_plugin_failure(TENON_OK, "");
  const NoCaptures may_wait_for_gpu;
  const int status = component_.table.solve_many(state_, count, b, x);
  if (status < 0 && status != TENON_UNSUPPORTED) check(status);
  return status == TENON_OK;
}

void Instance::solve_together(std::span<tenon_solve_task *const> tasks, int *statuses,
                              const char **messages) {
  check(take([&] {
    return component_.table.solve_together(state_, static_cast<Index>(tasks.size()), tasks.data(), statuses,
                                           messages);
  }));
}

void Instance::advise(tenon_advice &advice) {
  check(take([&] { return component_.table.advise(state_, &advice); }));
}

const void *Instance::view(const char *name) const {
  return component_.table.view ? component_.table.view(state_, name) : nullptr;
}

void *Instance::lend(std::size_t bytes) {
  return component_.table.lend ? component_.table.lend(state_, bytes) : nullptr;
}

void Instance::restore() {
  if (!needs_setup()) check(component_.table.setup(state_));
}

unsigned Instance::flags() const {
  unsigned flags = spec_.flags_in(component_.table);
  for (const Part *other : used_) flags &= other->flags() | ~inherited_flags;
  return flags;
}

Count Instance::revision() const {
  Count revisions = revisions_;
  for (const Part *other : used_) revisions += other->revision();
  return revisions;
}

void Instance::add_to(Report &report) const {
  report.set(key_, spec_.type);
  for (const auto &[name, value] : facts_.entries()) report.set(text(key_, ".", name), value);
  // Several parts may share a key, as the smoothers of all levels do. The first is written last, so that it
  // wins.
  for (const Part *other : std::views::reverse(used_)) other->add_to(report);
}

template <class Kind>
Kind &Instance::adopt(std::unique_ptr<Kind> part) {
  Kind &adopted = *part;
  used_.reserve(used_.size() + 1);  // Neither list may have it without the other.
  owned_.push_back(std::move(part));
  used_.push_back(&adopted);
  return adopted;
}

Instance &Instance::create_nested(std::string_view option, const tenon_matrix &matrix) {
  const ComponentSpec *const given = spec_.find_nested(option);
  const ComponentSpec spec =
      given ? *given : ComponentSpec{TENON_ROLE_PRECONDITIONER, options().declared(option).default_value};
  const bool top_level =
      key_ == role_name(TENON_ROLE_METHOD) && option == role_name(TENON_ROLE_PRECONDITIONER);
  if (Instance *const shared = top_level ? solver_->preconditioner_if(spec, matrix) : nullptr) {
    used_.push_back(shared);
    return *shared;
  }
  return adopt(std::make_unique<Instance>(products_, solver_, spec,
                                          top_level ? text(option) : text(key_, ".", option), matrix));
}

Part &Instance::create_subsystem(const tenon_subsystem &given) {
  if (given.matrix == nullptr) throw Error(TENON_INTERNAL_ERROR, "it gave a subsystem no matrix");
  SubsystemSpec spec;
  std::string name;
  if (given.option) {
    std::vector<SubsystemSpec> solvers = options().solvers(given.option);
    if (given.position < 0 || given.position >= std::ssize(solvers)) {
      throw Error(TENON_INVALID_CONFIG, "it needs at least ", given.position + 1, " solvers under '",
                  given.option, "', which has ", solvers.size());
    }
    spec = std::move(solvers[given.position]);
    const bool is_list = options().declared(given.option).type == TENON_OPTION_SOLVER_LIST;
    name = is_list ? text(given.option, ".", given.position + 1) : given.option;
  }
  revise();
  return adopt(std::make_unique<Subsystem>(products_, given, std::move(spec), key_, std::move(name)));
}

void Instance::destroy(const Part &part) noexcept {
  revisions_ += part.revision() + 1;  // The sum in revision() must never return to an earlier value.
  std::erase(used_, &part);
  std::erase_if(owned_, [&](const std::unique_ptr<Part> &own) { return own.get() == &part; });
}

Instance &Instance::use_product(int operation) {
  if (spec_.role == TENON_ROLE_PRODUCT)
    throw Error(TENON_INTERNAL_ERROR, "it asked for a product that it cannot have");
  Instance &product = products_.analysed(Products::checked(operation));
  used_.push_back(&product);
  return product;
}

const tenon_coordinates *Instance::use_coordinates() {
  if (!coordinates_) coordinates_ = products_.additions().coordinates;
  if (!coordinates_) return nullptr;
  coordinates_->check_fit(products_.matrix().view().cols);  // The pattern may have changed since.
  return &coordinates_->view();
}

const Index *Instance::use_fields() {
  if (!fields_) fields_ = products_.additions().fields;
  if (!fields_) return nullptr;
  fields_->check_fit(products_.matrix().view().rows);
  return fields_->of_row().data();
}

const void *Instance::share(const tenon_matrix &matrix, const tenon_shared &part) {
  const SharedUse &use = shared_.emplace_back(products_.matrix().device(), matrix, part);
  report("shared_analysis", Count{use.was_built_here() ? 0 : 1});
  return use.analysis();
}

const tenon_factors &Instance::use_factors() {
  if (solver_ == nullptr)
    throw Error(TENON_INTERNAL_ERROR, "it asked for factors, which a product cannot have");
  uses_factors_ = true;
  return solver_->factors();
}

}  // namespace tenon::core
