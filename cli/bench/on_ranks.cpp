// The cases of mpi_cases.cpp start this MPI program. Rank 0 prints a line of JSON.
//
//   ranks PROBLEM overhead|boomeramg|memory|gather-DEVICE|gather-DEVICE+boomeramg
#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>

#include <ctime>
#include <iostream>
#include <numeric>
#include <span>

#include "cli/bench/test_system.hpp"
#include "cli/common/heap.hpp"
#include "cli/common/json.hpp"
#include "io/problems/problems.hpp"
#include "tenon_mpi.h"

namespace tenon::cli {
namespace {

double largest_over_ranks(double own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return own;
}

/// This holds one rank's even share of the rows, in the form in which a caller would give it to each library.
class RowBlock {
 public:
  /// The coordinates are empty unless the matrix is a structure's.
  RowBlock(const Csr &a, const Dense &coordinates)
      : a_(a), coordinates_(coordinates), node_size_(coordinates.rows > 0 ? a.rows / coordinates.rows : 1) {
    int rank = 0, ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const auto first_of = [&](std::int64_t one) {
      return static_cast<int>(a.rows / node_size_ * one / ranks * node_size_);
    };
    first_ = first_of(rank);
    rows_ = first_of(rank + 1) - first_;
    for (int row = first_; row < first_ + rows_; ++row) {
      const std::span own(a.columns.data() + a.row_start[row], a.columns.data() + a.row_start[row + 1]);
      const auto is_own = [&](int column) { return column >= first_ && column < first_ + rows_; };
      columns_.insert(columns_.end(), own.begin(), own.end());
      row_start_.push_back(static_cast<int>(columns_.size()));
      numbers_.push_back(row);
      lengths_.push_back(static_cast<HYPRE_Int>(own.size()));
      own_lengths_.push_back(static_cast<HYPRE_Int>(std::ranges::count_if(own, is_own)));
      other_lengths_.push_back(lengths_.back() - own_lengths_.back());
      add_for_hypre(row);
    }
    b_.assign(rows_, 1);
    x_ = b_;
  }

  struct Result {
    double milliseconds, iterations, heap_bytes = 0;
  };

  Result by_tenon() {
    const double heap_before = heap_bytes();
    const System system;
    for (const char *setting : {"preset=amg-cg", "placement=distribute", "device=cpu", "start=zero"})
      system.set(setting);
    const double milliseconds = timed([&] {
      check(tenon_set_communicator(system.get(), MPI_COMM_WORLD));
      check(
          tenon_set_global_csr(system.get(), first_, rows_, row_start_.data(), columns_.data(), TENON_BASE0));
      check(tenon_set_values(system.get(), values()));
      TestSystem::expect_solved(tenon_solve(system.get(), b_.data(), x_.data()));
    });
    const Result result{milliseconds, system.number("iterations"),
                        largest_over_ranks(heap_bytes() - heap_before)};
    verify("Tenon");
    return result;
  }

  /// Times the steps of `amg-step` on a gathered system, and finds what a rank that does not lead takes.
  Json gathered_steps(const std::string &device) {
    std::vector<double> scaled(values(), values() + row_start_.back());
    for (double &value : scaled) value *= 1.01;
    const double heap_before = heap_bytes();
    const System system;
    for (const char *setting :
         {"preset=amg-cg", "placement=gather", "start=zero", "past_solutions=0", "reuse.refresh=always"})
      system.set(setting);
    system.set("device", device);
    check(tenon_set_communicator(system.get(), MPI_COMM_WORLD));
    check(tenon_set_global_csr(system.get(), first_, rows_, row_start_.data(), columns_.data(), TENON_BASE0));
    if (const std::ptrdiff_t axis = 2 * std::ptrdiff_t{coordinates_.rows}; axis > 0) {
      const auto *const x = reinterpret_cast<const double *>(&coordinates_.values[first_ / node_size_]);
      check(tenon_set_coordinates(system.get(), rows_ / node_size_, x, x + axis, x + 2 * axis, 2));
    }
    int steps = 0;  // The last of the seven has the original values.
    const auto step = [&] {
      return timed([&] {
        check(tenon_set_values(system.get(), steps++ % 2 == 0 ? values() : scaled.data()));
        TestSystem::expect_solved(tenon_solve(system.get(), b_.data(), x_.data()));
      });
    };
    step();
    const std::clock_t busy_before = std::clock();
    double milliseconds = 0;
    const double all_ms = milliseconds_of([&] { milliseconds = median_of(step); });
    const double busy = 1e3 * static_cast<double>(std::clock() - busy_before) / CLOCKS_PER_SEC / all_ms;
    // The values, b and x are also in memory that the rank shares with its leader.
    const double entries = row_start_.back(), held = heap_bytes() - heap_before + 8 * entries + 16.0 * rows_;
    const bool waits = system.number("rank") > 0 && rows_ > 0;
    verify("Tenon");
    return {{"tenon_ms", milliseconds},
            {"iterations", system.number("iterations")},
            {"values_ms", system.number("values_ms")},
            {"held_over_rows", largest_over_ranks(waits ? held / (12 * entries + 4.0 * rows_) : 0)},
            {"busy_share", largest_over_ranks(waits ? busy : 0)}};
  }

  /// Keeps hypre's defaults, except for the two settings that its manual advises tuning in three dimensions.
  Result by_hypre(int aggressive_levels = 0, double threshold = 0.25) {
    HYPRE_IJMatrix matrix = nullptr;
    std::array<HYPRE_IJVector, 2> vectors{};
    HYPRE_Solver cg = nullptr, amg = nullptr;
    HYPRE_Int iterations = 0;
    const double milliseconds = timed([&] {
      HYPRE_ParCSRMatrix a = assemble(matrix);
      HYPRE_ParVector b = assemble(vectors[0], b_.data()), x = assemble(vectors[1], nullptr);
      HYPRE_BoomerAMGCreate(&amg);
      HYPRE_BoomerAMGSetMaxIter(amg, 1);
      HYPRE_BoomerAMGSetTol(amg, 0);
      HYPRE_BoomerAMGSetNumFunctions(amg, node_size_);
      HYPRE_BoomerAMGSetAggNumLevels(amg, aggressive_levels);
      HYPRE_BoomerAMGSetStrongThreshold(amg, threshold);
      HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &cg);
      HYPRE_ParCSRPCGSetTol(cg, rtol);
      HYPRE_ParCSRPCGSetTwoNorm(cg, 1);
      HYPRE_ParCSRPCGSetPrecond(cg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
      HYPRE_ParCSRPCGSetup(cg, a, b, x);
      HYPRE_ParCSRPCGSolve(cg, a, b, x);
      HYPRE_IJVectorGetValues(vectors[1], rows_, nullptr, x_.data());
    });
    HYPRE_ParCSRPCGGetNumIterations(cg, &iterations);
    HYPRE_ParCSRPCGDestroy(cg);
    HYPRE_BoomerAMGDestroy(amg);
    std::ranges::for_each(vectors, HYPRE_IJVectorDestroy);
    HYPRE_IJMatrixDestroy(matrix);
    verify("hypre");
    return {milliseconds, static_cast<double>(iterations)};
  }

 private:
  const double *values() const { return a_.values.data() + a_.row_start[first_]; }

  /// Puts the diagonal first, as Tenon does. The order breaks ties in the coarsening, and so changes the
  /// work.
  void add_for_hypre(int row) {
    for (const bool diagonal : {true, false}) {
      for (int k = a_.row_start[row]; k < a_.row_start[row + 1]; ++k) {
        if ((a_.columns[k] == row) != diagonal) continue;
        hypre_columns_.push_back(a_.columns[k]);
        hypre_values_.push_back(a_.values[k]);
      }
    }
  }

  template <class Work>
  static double timed(Work work) {
    MPI_Barrier(MPI_COMM_WORLD);
    return largest_over_ranks(milliseconds_of(work));
  }

  HYPRE_ParCSRMatrix assemble(HYPRE_IJMatrix &matrix) {
    void *parallel = nullptr;
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first_, first_ + rows_ - 1, first_, first_ + rows_ - 1, &matrix);
    HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
    HYPRE_IJMatrixSetDiagOffdSizes(matrix, own_lengths_.data(), other_lengths_.data());
    HYPRE_IJMatrixInitialize(matrix);
    HYPRE_IJMatrixSetValues(matrix, rows_, lengths_.data(), numbers_.data(), hypre_columns_.data(),
                            hypre_values_.data());
    HYPRE_IJMatrixAssemble(matrix);
    HYPRE_IJMatrixGetObject(matrix, &parallel);
    return static_cast<HYPRE_ParCSRMatrix>(parallel);
  }

  HYPRE_ParVector assemble(HYPRE_IJVector &vector, const double *elements) const {
    void *parallel = nullptr;
    HYPRE_IJVectorCreate(MPI_COMM_WORLD, first_, first_ + rows_ - 1, &vector);
    HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(vector);
    if (elements) HYPRE_IJVectorSetValues(vector, rows_, nullptr, elements);
    HYPRE_IJVectorAssemble(vector);
    HYPRE_IJVectorGetObject(vector, &parallel);
    return static_cast<HYPRE_ParVector>(parallel);
  }

  /// Checks x and overwrites it, so that the next solver cannot pass with this one's result.
  void verify(const char *who) {
    std::vector<double> whole(a_.rows);
    std::ranges::copy(std::exchange(x_, b_), whole.begin() + first_);
    MPI_Allreduce(MPI_IN_PLACE, whole.data(), a_.rows, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    TestSystem::expect_small(a_.relative_residual(std::vector(a_.rows, 1.0), whole), who);
  }

  const Csr &a_;
  const Dense &coordinates_;
  int node_size_, first_ = 0, rows_ = 0;
  std::vector<std::int32_t> row_start_{0};
  std::vector<std::int64_t> columns_;
  std::vector<HYPRE_BigInt> numbers_, hypre_columns_;
  std::vector<HYPRE_Int> lengths_, own_lengths_, other_lengths_;
  std::vector<double> hypre_values_, b_, x_;
};

/// Times the two in pairs, so that a slow spell of the machine affects both.
Json overhead(RowBlock &block) {
  const auto [tenon, hypre] =
      median_of([&] { return std::pair{block.by_tenon(), block.by_hypre()}; },
                [](const auto &pair) { return pair.first.milliseconds / pair.second.milliseconds; });
  return {{"tenon_ms", tenon.milliseconds},
          {"baseline_ms", hypre.milliseconds},
          {"iterations", tenon.iterations},
          {"baseline_iterations", hypre.iterations}};
}

/// A run that takes seconds varies little, and is not repeated.
Json best_boomeramg(RowBlock &block) {
  using Settings = std::pair<int, double>;
  const auto time = [&](Settings settings) { return block.by_hypre(settings.first, settings.second); };
  Settings best;
  RowBlock::Result result{HUGE_VAL, 0};
  for (const Settings &settings : {Settings{0, 0.25}, {0, 0.5}, {1, 0.25}, {1, 0.5}, {2, 0.25}}) {
    const RowBlock::Result one = time(settings);
    if (one.milliseconds < result.milliseconds) std::tie(best, result) = std::pair(settings, one);
  }
  if (result.milliseconds < 1000)
    result = median_of([&] { return time(best); }, &RowBlock::Result::milliseconds);
  return {{"baseline_ms", result.milliseconds},
          {"baseline_iterations", result.iterations},
          {"aggressive_levels", best.first},
          {"threshold", best.second}};
}

Json run(const std::string &problem, const std::string &what) {
  const Csr a = load_matrix(problem);
  TestSystem::expect_square(a);
  const Dense coordinates = names_problem(problem) ? problem_coordinates(problem) : Dense{};
  RowBlock block(a, coordinates);
  if (what == "memory") return {{"heap_mb", block.by_tenon().heap_bytes / 1e6}};
  Json figures = Json::object();
  if (what.starts_with("gather-"))
    figures = block.gathered_steps(what.starts_with("gather-cuda") ? "cuda" : "cpu");
  if (!what.ends_with("boomeramg") && what != "overhead") return figures;
  HYPRE_Init();
  HYPRE_SetMemoryLocation(HYPRE_MEMORY_HOST);
  HYPRE_SetExecutionPolicy(HYPRE_EXEC_HOST);
  figures.update(what == "overhead" ? overhead(block) : best_boomeramg(block));
  return figures;
}

}  // namespace
}  // namespace tenon::cli

int main(int argc, char **argv) try {
  if (argc != 3) throw std::invalid_argument("`tenon bench` starts this program");
  int rank = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);  // MPI allocates at the first contact, which must not count as Tenon's memory.
  const tenon::cli::Json result = tenon::cli::run(argv[1], argv[2]);
  if (rank == 0) std::cout << result.dump() << '\n';
  MPI_Finalize();
  return EXIT_SUCCESS;
} catch (const std::exception &error) {
  std::cerr << "tenon: " << error.what() << '\n';
  return EXIT_FAILURE;
}
