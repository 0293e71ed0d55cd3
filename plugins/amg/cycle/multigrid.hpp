// Joins a hierarchy to its cycle, in the precision that suits it.
#pragma once

#include <optional>

#include "plugins/amg/cycle/cycle.hpp"

namespace tenon::amg {

class Multigrid {
 public:
  /// The arrays of the matrix, its blocks and its modes must outlive this.
  Multigrid(Backend &backend, const Csr<double> &a, const BlockPattern &blocks, const NearNullSpace &modes,
            const Settings &settings)
      : hierarchy_(backend, a, blocks, modes, settings) {
    if (settings.single_precision ? *settings.single_precision : suits_single(backend)) {
      single_.emplace(backend, hierarchy_, settings).take_values(backend);
    } else {
      double_.emplace(backend, hierarchy_, settings).take_values(backend);
    }
  }
  /// Treats a scalar problem with the default settings.
  Multigrid(Backend &backend, const Csr<double> &a) : Multigrid(backend, a, {a}, {.nodes = a.rows}, {}) {}
  Multigrid(const Multigrid &) = delete;
  Multigrid &operator=(const Multigrid &) = delete;

  /// Takes new values of the matrix.
  void refresh(Backend &backend) {
    hierarchy_.refresh(backend);
    if (single_) single_->take_values(backend);
    if (double_) double_->take_values(backend);
  }

  template <class Scalar>
  void apply(Backend &backend, const Scalar *in, Scalar *out) const {
    if (single_) single_->apply(backend, in, out);
    if (double_) double_->apply(backend, in, out);
  }

  /// Returns work(cycle) for the cycle in use.
  template <class Work>
  auto with_cycle(Work work) {
    return single_ ? work(*single_) : work(*double_);  // NOLINT(bugprone-unchecked-optional-access)
  }

  const Hierarchy &hierarchy() const { return hierarchy_; }
  bool is_single() const { return single_.has_value(); }

 private:
  /// If the whole matrix is inverted, double precision solves the system in one step.
  bool suits_single(Backend &backend) const {
    const bool is_inverted = hierarchy_.transfers().empty() && hierarchy_.coarse_solver() != nullptr;
    return !is_inverted && hierarchy_.suits_single(backend);
  }

  Hierarchy hierarchy_;
  std::optional<Cycle<float>> single_;
  std::optional<Cycle<double>> double_;
};

}  // namespace tenon::amg
