// This file gives a leader's system its options, its matrix, and what the caller adds to that.
#include "core/system/gathered_system.hpp"

#include <algorithm>

#include "core/system/system.hpp"

namespace tenon::core {

GatheredSystem::GatheredSystem(const std::shared_ptr<Ranks> &ranks, Device &cpu,
                               const Arrangement &arrangement, const Configuration &configuration)
    : cpu_(cpu), group_(ranks, arrangement.own_leader), is_whole_(arrangement.gathers) {
  std::unique_ptr<Communicator> peers =
      is_whole_ ? nullptr : ranks->agreed(ranks->communicator()).split(group_.leads() ? 0 : 1);
  if (!group_.leads()) return;
  leaders_ = std::make_unique<System>(configuration);
  if (peers) leaders_->lead_with(std::make_shared<Ranks>(std::move(peers)));
}

GatheredSystem::~GatheredSystem() = default;

bool GatheredSystem::has_outlived_gpu() const { return leaders_ && leaders_->has_outlived_gpu(); }

void GatheredSystem::pin_arrays(const Devices &leaders) {
  if (!routes_) return;
  routes_->in.pin(leaders);
  routes_->out.pin(leaders);
  for (const auto &[scalar, values] : routes_->values) {
    if (values) values->pin(leaders);
  }
}

void GatheredSystem::on_leader(const std::function<void(System &)> &work) {
  const int most_threads =
      leaders_ && leaders_->devices().uses_gpu() ? Runtime::most_copying_threads : kit::max_index;
  group_.on_leader(most_threads, [&] {
    together(leaders_->ranks(), [&] {
      leaders_->devices().refuse_lost_gpu();
      const Devices::Scope current_gpu(leaders_->devices());
      pin_arrays(leaders_->devices());
      work(*leaders_);
    });
  });
}

void GatheredSystem::set_option(const std::string &key, const std::string &value) {
  on_leader([&](System &system) { system.set_option(key, value); });
  try_to_share_outcome();
}

void GatheredSystem::set_pattern(const Pattern &own, bool caller_uses_gpu) {
  auto routes = std::make_unique<Routes>(group_, own, is_whole_, cpu_);
  on_leader([&](System &system) {
    const CallerPattern pattern = routes->merged.pattern();
    const Array indices{const_cast<Count *>(routes->merged.indices().data()), TENON_INDEX_INT64};
    if (caller_uses_gpu) system.expect_gpu();
    if (!is_whole_) system.set_global_indices(pattern.rows, pattern.cols - pattern.rows, indices);
    system.set_pattern(pattern);
  });
  routes->merged.drop_pattern();
  routes_ = std::move(routes);
  base_ = own.first_index;
  try_to_share_outcome();
}

void GatheredSystem::adopt(Matrix &own) {
  std::unique_ptr<GatheredArray> &values = routes_->values[own.scalar()];
  if (values) return;
  auto made = std::make_unique<GatheredArray>(group_, routes_->merged.entries(), own.scalar());
  group_.ranks().agree();
  values = std::move(made);
  own.keep_values_in(values->own().data, values->memory());
}

void GatheredSystem::set_values(tenon_scalar scalar) {
  const GatheredArray &values = *routes_->values.at(scalar);
  values.collect();
  on_leader(
      [&](System &system) { system.set_values({{nullptr, scalar}, values.whole(), {nullptr, scalar}}); });
}

void GatheredSystem::set_null_space(Count count, const Array &vectors) {
  GatheredVectors basis(group_, routes_->merged, cpu_);
  require_finite(basis.send(vectors, count), count, "the null vectors", "vector ");
  on_leader([&](System &system) { system.set_null_space(count, basis.for_leader()); });
}

/// Each row travels with the position of its node, since the leader may put the rows in another order.
void GatheredSystem::set_coordinates(const tenon_coordinates *own, Count dimensions,
                                     Count unknowns_per_node) {
  std::vector<double> of_rows(dimensions * own_rows());
  for (std::size_t i = 0; own && i < of_rows.size(); ++i) of_rows[i] = own->values[i / unknowns_per_node];
  GatheredVectors positions(group_, routes_->merged, cpu_);
  positions.send({of_rows.data(), TENON_SCALAR_DOUBLE, -1, own_rows()}, dimensions);
  on_leader([&](System &system) {
    const Array all = positions.for_leader();
    const std::span numbers = elements_of<double>(all, dimensions * all.leading);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] != numbers[i - i % unknowns_per_node])
        throw Error(TENON_INVALID_ARGUMENT,
                    "with coordinates, the unknowns of a node must have consecutive global indices");
    }
    Coordinates::Axes axes{};
    for (Count axis = 0; axis < dimensions; ++axis)
      axes[axis] = {all.vector(axis).data, all.type, -1, unknowns_per_node};
    system.set_coordinates(all.leading / unknowns_per_node, axes);
  });
}

void GatheredSystem::set_fields(const Array &field_of_row) {
  GatheredVectors fields(group_, routes_->merged, cpu_);
  fields.send(field_of_row, 1);
  on_leader([&](System &system) { system.set_fields(fields.for_leader()); });
}

}  // namespace tenon::core
