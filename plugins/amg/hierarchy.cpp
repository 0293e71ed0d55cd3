#include "amg/hierarchy.hpp"

#include <algorithm>

#include "amg/upwinding.hpp"

namespace tenon::amg {
namespace {

bool has_coupled_rows(Backend &backend, const Level &level) {
  const auto is_coupled = [kinds = level.weights.kinds()]
      TENON_KERNEL(Index row) -> bool { return kinds[row] == RowKind::coupled; };
  return find_first(backend, level.a.rows, is_coupled).found();
}

/// The patterns of the way down, unless the coarse matrix would be much larger than the fine one.
bool analyse_way_down(Backend &backend, Level &fine, const Motions &motions, bool smoothed) {
  const Count most = std::max(Count{2} * fine.a.entries, Count{1} << 20);
  fine.transfer.reset();
  fine.transfer = Transfer::analyse(backend, fine.a, fine.weights, motions, fine.aggregates, smoothed);
  if (fine.transfer) fine.galerkin = Galerkin::analyse(backend, fine.transfer->around(fine.a), most);
  return fine.galerkin.has_value();
}

void pass_values_down(Backend &backend, Level &fine, Level &coarse) {
  fine.transfer->update(backend, fine.a, fine.weights, coarse.weights.masses());
  fine.galerkin->multiply(backend, fine.transfer->around(fine.a));
  if (fine.coarse_nodes->motions().block == 1)
    add_upwind_diffusion(backend, fine.galerkin->product(), coarse.weights.masses(), coarse.weights.spare());
  coarse.weights.update(backend, coarse.a);
}

}  // namespace

Hierarchy::Hierarchy(Backend &backend, const Csr<double> &a, const Nodes &nodes,
                     const Coarsening &coarsening) {
  levels_.push_back({a, {backend, a.rows, true, nodes.motions().block > 1}});
  weigh_finest(backend);
  for (const Nodes *present = &nodes; levels_.back().a.rows > coarsening.coarse_rows;) {
    const Level &fine = levels_.back();
    const std::optional<End> end = std::ssize(levels_) < coarsening.most_levels
                                       ? add_level(backend, *present, coarsening.threshold)
                                       : End::most_levels;
    if (end) {
      end_ = *end;
      return;
    }
    present = &*fine.coarse_nodes;
  }
  const Level &last = levels_.back();
  inverse_.emplace(backend, last.a.rows).update(backend, last.a, last.weights);
}

void Hierarchy::weigh_finest(Backend &backend) {
  Level &finest = levels_.front();
  finest.weights.update(backend, finest.a);
  finest.weights.check(backend, finest.a);
}

std::optional<Hierarchy::End> Hierarchy::add_level(Backend &backend, const Nodes &nodes, double threshold) {
  Level &fine = levels_.back();
  const Motions &motions = nodes.motions();
  fine.aggregates = nodes.aggregate(backend, fine.a, fine.weights, threshold);
  const Count coarse_rows = Count{fine.aggregates.count} * motions.modes();
  std::optional<End> end;
  if (coarse_rows == 0) {
    end = has_coupled_rows(backend, fine) ? End::no_strong_links : End::smooth;
  } else if (4 * coarse_rows > Count{3} * fine.a.rows) {
    end = End::stalled;
  } else if (!analyse_way_down(backend, fine, motions, true)) {
    // On a graph that is nothing like a mesh, smoothing joins every aggregate to every other.
    analyse_way_down(backend, fine, motions, false) ? void(++unsmoothed_levels_) : void(end = End::too_large);
  }
  if (end) {
    fine.transfer.reset();
    fine.aggregates = {};
    return end;
  }
  fine.aggregates.strengths = {};
  fine.coarse_nodes = nodes.coarser(backend, fine.aggregates);
  const Csr<double> coarse = fine.galerkin->product().view();
  levels_.push_back({coarse, {backend, coarse.rows, false, motions.modes() > 1}});
  pass_values_down(backend, fine, levels_.back());
  return std::nullopt;
}

void Hierarchy::refresh(Backend &backend) {
  weigh_finest(backend);
  for (std::size_t i = 0; i + 1 < levels_.size(); ++i) pass_values_down(backend, levels_[i], levels_[i + 1]);
  if (inverse_) inverse_->update(backend, levels_.back().a, levels_.back().weights);
}

bool Hierarchy::suits_single(Backend &backend) const {
  return std::ranges::all_of(
             levels_, [&](const Level &level) { return level.weights.suit_single(backend, level.a); }) &&
         (!inverse_ || inverse_->suits_single(backend));
}

}  // namespace tenon::amg
