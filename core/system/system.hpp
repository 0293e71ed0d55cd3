// A System is what a tenon_system handle points to. It takes in the caller's arrays and orders the work after
// the caller's stream. It owns the matrix, its products, and the chain of solvers, which does the solving. A
// member function that throws leaves the system as it was.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/config/arrangement.hpp"
#include "core/device/caller_stream.hpp"
#include "core/solve/chain.hpp"
#include "core/system/multiplication.hpp"

namespace tenon::core {

class Batch;
struct BatchCall;
class GatheredSystem;
class MirroredRows;

class System {
 public:
  struct Piece {
    const System *system;
    Number scale;
  };

  /// Holds a checked call for another thread, which must first wait for the marks in `after`.
  struct Job {
    std::vector<CallerStream::Mark> after;
    std::function<int()> run;
  };
  struct Product {
    System *system;
    ProductVectors vectors;
  };

  /// A system that works for an `owner` counts its memory on the owner's account.
  explicit System(Configuration configuration, const System *owner = nullptr);
  ~System();

  // system.cpp sets the options and chooses the device.
  void set_option(const std::string &key, const std::string &value);
  const Devices &devices() const { return devices_; }
  /// Returns whether CUDA can no longer take back what the system holds on a GPU.
  bool has_outlived_gpu() const;
  CallerStream &stream() { return stream_; }

  // system_ranks.cpp spreads the system over MPI ranks.

  /// Returns null without a communicator. With one, all ranks must call the functions that change or use the
  /// matrix, within Ranks::together.
  Ranks *ranks() const { return problem_.ranks.get(); }
  void set_communicator(int fortran_handle);
  /// Makes this a leader's system, which is distributed over those ranks whatever `placement` says.
  void lead_with(std::shared_ptr<Ranks> leaders);
  /// Says that the caller has started a GPU, although the arrays will come from the host.
  void expect_gpu() { problem_.size_hint.caller_uses_gpu = true; }
  void set_global_indices(Count owned, Count ghosts, const Array &indices);
  void set_global_csr(Count first_row, Count rows, const Array &row_start, const Array &columns, int flags);

  // system_multiply.cpp multiplies.
  void multiply(const ProductCall &call, const ProductVectors &vectors);
  /// Multiplies for one system, or for several with one vector each. If all are on one GPU, the work goes
  /// into the first system's stream.
  static void multiply_each(const ProductCall &call, std::span<const Product> products, tenon_timing timing);
  /// This function and solve_later() may be called while a Job runs.
  Job multiply_later(const ProductCall &call, const ProductVectors &vectors);

  // system_matrix.cpp takes in the matrix. With `repeats`, the caller gives the same arrays at every solve.
  void set_pattern(const CallerPattern &pattern, bool repeats = false);
  void set_values(const CallerValues &values, bool repeats = false);
  void set_sum(std::span<const Piece> pieces, bool complex_scales);
  void set_null_space(Count count, const Array &vectors);
  void set_coordinates(Count nodes, const Coordinates::Axes &axes);
  void set_fields(const Array &field_of_row);
  void set_factors(const System *lower, const System *upper, int flags);

  // system_solve.cpp solves.

  void analyse();
  void set_up();
  /// Returns a status of zero or more, which message() explains.
  int solve(Count count, const Array &b, const Array &x, int operation = TENON_NO_TRANSPOSE);
  Job solve_later(Count count, const Array &b, const Array &x);
  void precondition(Array r, Array z);
  /// Returns a status of zero or more, and its message.
  std::pair<int, const char *> solve_batch(const BatchCall &call);

  const char *message() const;
  std::span<const double> history() const;
  Report report() const;
  /// Returns that key of the report if it is one of the sizes, which no Job changes.
  std::optional<Count> size(std::string_view key) const;

 private:
  friend class Batch;

  MatrixStore &matrix() const { return *problem_.matrix; }

  Device &home_for(const SolverSpec &head, SizeHint size_hint);
  void move_home(const SolverSpec &head, SizeHint size_hint);
  void follow_caller_to_gpu();
  void follow_run_to_gpu();
  void meet(CallerStream::Arrays arrays);
  void drop_batch() noexcept;
  void drop_solvers() noexcept;
  void drop_analyses() noexcept;

  bool has_pattern_of(const MatrixStore &fresh) const;
  void take_pattern(std::unique_ptr<MatrixStore> fresh, SizeHint size_hint, bool is_known);
  template <class Update>
  void take_values(std::size_t staging_bytes, Update update);

  void set_ranks_pattern(const CallerPattern &pattern,
                         const std::shared_ptr<const Distribution> &distribution);
  void set_ranks_values(CallerValues values);
  void set_ranks_option(Configuration next, const std::string &key, const std::string &value);
  void set_ranks_null_space(Count count, Array vectors);
  void set_ranks_coordinates(Count nodes, const Coordinates::Axes &axes);
  void set_ranks_fields(const Array &field_of_row);
  int solve_over_ranks(Count count, Array b, Array x);
  void multiply_over_ranks(ProductCall call, Array x, Array y);
  void match_vectors(Count &count, Array &in, Array &out);

  Arrangement arrangement_for(const RankedSystem &system);
  bool has_leaders(const Arrangement &arrangement) const;
  Device &home_over_ranks(const SolverSpec &head, SizeHint size_hint);
  bool rearrange(const Configuration &configuration, const char *needs_gather);
  void require_gather(const char *what);
  void gather_for_call(const char *what);

  void check_product(const ProductCall &call, const ProductVectors &vectors) const;
  const ReadyProduct *ready_for(const ProductCall &call, const ProductVectors &vectors) const;
  ProductCall with_coefficients_on_host(ProductCall call);
  Multiplication prepare(const ProductCall &call, const ProductVectors &vectors);
  void multiply_now(const ProductCall &call, const ProductVectors &vectors, bool checks_vectors);
  int check_and_locate(const ProductCall &call, const ProductVectors &vectors) const;
  static bool enqueue(const ProductCall &call, std::span<const Product> products);
  static void multiply_each_now(const ProductCall &call, std::span<const Product> products);

  void check_vectors(Count count, const Array &b, const Array &x, bool transposes = false) const;
  void check_solve(Count count, const Array &b, const Array &x, bool transposes = false) const;

  MemoryAccount own_memory_;
  Devices devices_;
  bool stays_put_;  // A batch's twin stays on its owner's device, wherever the caller's arrays are.
  bool has_missed_gpu_ = false;  // A long run could not be moved there.
  CallerStream stream_{devices_};
  Problem problem_{devices_};
  ProductCache products_{problem_};
  Chain chain_;
  std::unique_ptr<Batch> batch_;

  /// Holds what only a system over ranks has.
  struct OverRanks {
    std::shared_ptr<const Distribution> numbering;  // The next pattern in local indices uses this numbering.
    std::unique_ptr<MirroredRows> mirrored;         // It is null unless the caller stores half, or faces.
    Machine machine{.ranks = 0};                    // It has no ranks until the first pattern comes.
    Arrangement arrangement;
    std::unique_ptr<GatheredSystem> gathered;  // It is null if every rank solves its own rows.
    // The system holds these, which hypre does not take.
    bool has_complex_values = false, has_null_vectors = false, has_coordinates = false, has_fields = false;
    const char *has_gathered_for = nullptr;  // A call has asked for this, and is likely to come again.
    bool has_refused_values = false;         // Only the leader then has the values that are in force.
    bool is_leaders = false;

    const char *needs_gather() const;
  };
  OverRanks over_;

  // The caller's pattern is copied from the second one on, or if it `repeats`, to detect an unchanged one.
  std::optional<PatternCopy> last_pattern_;
  std::vector<Count> summed_patterns_;  // A sum keeps the numbers of its pieces' patterns.
  // The last product and its vectors' type are kept until the matrix or an option changes. In a call with
  // many small systems, finding each afresh would cost more than the products do.
  std::optional<ReadyProduct> ready_;
  int ready_for_type_ = 0;
};

}  // namespace tenon::core
