// A GatheredSystem hands the rows of a group of MPI ranks to an ordinary System on their leader.
//
// The pattern is merged once. Each rank then keeps its own values in the leader's array, so that a step moves
// nothing else but the vectors. With one group the leader has the whole matrix, and any solver. With several,
// the leaders' systems are in turn distributed over the leaders, for hypre.
#pragma once

#include <map>

#include "core/config/arrangement.hpp"
#include "core/config/configuration.hpp"
#include "core/matrix/coordinates.hpp"
#include "core/mpi/gathered_vectors.hpp"
#include "core/system/multiplication.hpp"

namespace tenon::core {

class System;

/// All ranks call each function that is not const together, with checked arguments that agree.
class GatheredSystem {
 public:
  GatheredSystem(const std::shared_ptr<Ranks> &ranks, Device &cpu, const Arrangement &arrangement,
                 const Configuration &configuration);
  GatheredSystem(const GatheredSystem &) = delete;
  GatheredSystem &operator=(const GatheredSystem &) = delete;
  ~GatheredSystem();

  // gathered_system.cpp sets the options and the matrix.

  void set_option(const std::string &key, const std::string &value);
  void set_pattern(const Pattern &own, bool caller_uses_gpu);
  /// Moves this rank's values into the leader's array for their type, unless they are there.
  void adopt(Matrix &own);
  /// Gives the leader the values of the adopted matrix.
  void set_values(tenon_scalar scalar);
  void set_null_space(Count count, const Array &vectors);
  /// `own` is null on a rank without rows.
  void set_coordinates(const tenon_coordinates *own, Count dimensions, Count unknowns_per_node);
  void set_fields(const Array &field_of_row);
  /// Calls work() with the leader's system, while the other ranks sleep.
  void on_leader(const std::function<void(System &)> &work);

  // gathered_solve.cpp solves, and tells the members the outcome.

  int solve(Count count, const Array &b, const Array &x, const SolverSpec &head);
  void precondition(const Array &r, const Array &z);
  void multiply(const ProductCall &call, const Array &x, const Array &y);

  bool has_outlived_gpu() const;
  const char *message() const { return message_.c_str(); }
  std::span<const double> history() const { return history_; }
  /// Returns the leader's report of the last call, with this rank's own sizes, times and memory.
  Report report(const Report &own) const;

 private:
  /// Holds all that lasts as long as the pattern.
  struct Routes {
    MergedRows merged;
    GatheredVectors in, out;
    std::map<tenon_scalar, std::unique_ptr<GatheredArray>> values{};

    Routes(const Group &group, const Pattern &own, bool is_whole, Device &cpu)
        : merged(group, own, is_whole), in(group, merged, cpu), out(group, merged, cpu) {}
  };

  Count own_rows() const { return routes_->in.own_rows(); }
  void require_finite(const Array &vectors, Count count, const char *name, const char *each,
                      const char *advice = "") const;
  void run_and_share(const std::function<void(System &)> &work);
  void try_to_share_outcome();
  void pin_arrays(const Devices &leaders);

  Device &cpu_;
  Group group_;
  bool is_whole_;
  Count base_ = 0;
  std::unique_ptr<System> leaders_;  // Only the leader has it.
  std::unique_ptr<Routes> routes_;
  std::string message_, packed_report_;
  std::vector<double> history_;
};

}  // namespace tenon::core
