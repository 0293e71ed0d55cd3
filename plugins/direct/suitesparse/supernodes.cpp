#include "plugins/direct/suitesparse/supernodes.hpp"

namespace tenon::suitesparse {

/// Expands CHOLMOD's supernodes of nodes to rows.
Supernodes::Supernodes(const Order &order) {
  const cholmod_factor &of_nodes = order.of_nodes();
  const auto array = [](const void *longs) { return static_cast<const Long *>(longs); };
  std::vector<Index> column_of(of_nodes.n + 1);
  for (std::size_t j = 0; j < of_nodes.n; ++j)
    column_of[j + 1] = column_of[j] + order.size_of_node(array(of_nodes.Perm)[j]);

  Count elements = 0;
  for (std::size_t s = 0; s < of_nodes.nsuper; ++s) {
    const Count first_row = std::ssize(rows_);
    for (Long k = array(of_nodes.pi)[s]; k < array(of_nodes.pi)[s + 1]; ++k) {
      const Long node = array(of_nodes.s)[k];
      for (Index row = column_of[node]; row < column_of[node + 1]; ++row) rows_.push_back(row);
    }
    const Index first = column_of[array(of_nodes.super)[s]],
                width = column_of[array(of_nodes.super)[s + 1]] - first;
    all_.push_back({first, width, static_cast<Index>(std::ssize(rows_) - first_row), first_row, elements});
    elements += Count{width} * all_.back().height;
  }
  all_.push_back({column_of.back(), 0, 0, std::ssize(rows_), elements});
  form_jobs(find_updates());
}

/// Returns the parent of each supernode, which is the first that it updates, or for a root their number.
std::vector<Index> Supernodes::find_updates() {
  std::vector<Index> owner(all_.back().first_column), parents(size(), size());
  for (Index s = 0; s < size(); ++s) std::fill_n(owner.begin() + all_[s].first_column, all_[s].width, s);

  // Each list is filled from its end, so that its sources rise.
  const auto for_each_update = [&](auto take) {
    for (Index source = size() - 1; source >= 0; --source) {
      const std::span<const Index> rows = rows_of(all_[source]);
      for (Index end = all_[source].height, begin = end; end > all_[source].width; end = begin) {
        const Index target = parents[source] = owner[rows[end - 1]];
        while (owner[rows[begin - 1]] == target) --begin;
        take(all_[target], Update{source, begin, end});
      }
    }
  };
  for_each_update([](Supernode &target, Update) { ++target.first_update; });
  for (Index s = 0; s < size(); ++s) all_[s + 1].first_update += all_[s].first_update;
  updates_.resize(all_.back().first_update);
  for_each_update([&](Supernode &target, Update update) { updates_[--target.first_update] = update; });
  return parents;
}

/// The supernodes are in postorder, so each subtree is a range that ends with its root.
void Supernodes::form_jobs(const std::vector<Index> &parents) {
  std::vector<Count> weights(size() + 1);  // The elements of each subtree measure its work.
  for (Index s = 0; s < size(); ++s) {
    weights[s] += all_[s + 1].first_element - all_[s].first_element;
    weights[parents[s]] += weights[s];
  }
  const Count small = std::max<Count>(weights.back() / 256, 20'000);
  std::vector<Index> job_of(size() + 1);
  Count in_last_job = 0;
  for (Index s = 0; s < size(); ++s) {
    if (parents[s] < size() && weights[parents[s]] <= small) continue;
    const bool joins =
        !jobs_.empty() && jobs_.back().parent == parents[s] && in_last_job + weights[s] <= small;
    if (!joins) jobs_.push_back({jobs_.empty() ? 0 : jobs_.back().end, 0, parents[s]});
    jobs_.back().end = s + 1;
    in_last_job = (joins ? in_last_job : 0) + weights[s];
    job_of[s] = static_cast<Index>(jobs_.size() - 1);
  }
  job_of.back() = static_cast<Index>(jobs_.size());
  for (Job &job : jobs_) job.parent = job_of[job.parent];
  jobs_.push_back({size(), size(), 0});
}

}  // namespace tenon::suitesparse
