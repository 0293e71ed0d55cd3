// This file takes in the rows of a system that is spread over MPI ranks, and chooses the ranks that solve it.
#include "core/mpi/global_csr.hpp"
#include "core/mpi/mirrored_rows.hpp"
#include "core/support/messages.hpp"
#include "core/system/gathered_system.hpp"
#include "core/system/system.hpp"

namespace tenon::core {

void System::set_communicator(int fortran_handle) {
  auto ranks = std::make_shared<Ranks>(fortran_handle);
  ranks->together([&] {
    if (problem_.ranks || problem_.matrix)
      throw Error(TENON_OUT_OF_ORDER, "give the communicator once, before the first pattern");
    ranks->same(chain_.configuration().as_yaml(0), "have different options");
  });
  problem_.ranks = std::move(ranks);
  problem_.size_hint.distributed = true;
  devices_.memory().set_limit(MemoryAccount::unlimited);  // The limit is for the leader's system.
}

void System::lead_with(std::shared_ptr<Ranks> leaders) {
  problem_.ranks = std::move(leaders);
  problem_.size_hint.distributed = true;
  over_.is_leaders = true;
}

void System::set_global_indices(Count owned, Count ghosts, const Array &indices) {
  if (!problem_.ranks)
    throw Error(TENON_OUT_OF_ORDER, "there is no communicator yet; call tenon_set_communicator first");
  if (owned < 0 || ghosts < 0)
    throw Error(TENON_INVALID_ARGUMENT, "there cannot be ", owned, " owned unknowns and ", ghosts, " ghosts");
  if (owned > kit::max_index - ghosts)
    throw Error(TENON_TOO_LARGE, "the unknowns pass the limit of 2^31 - 1");
  stream_.wait_for({{indices.data}});
  const std::vector<Count> given =
      read_indices(devices_[TENON_DEVICE_CPU], indices, "the array of global indices", owned + ghosts);
  auto numbering = std::make_shared<Distribution>(
      problem_.ranks, static_cast<Index>(owned), given,
      [&](Index ghost) { return text("a ghost has the global index ", given[owned + ghost]); });
  problem_.ranks->agree();
  over_.numbering = std::move(numbering);
}

void System::set_global_csr(Count first_row, Count rows, const Array &row_start, const Array &columns,
                            int flags) {
  if (!problem_.ranks)
    throw Error(TENON_OUT_OF_ORDER, "there is no communicator yet; call tenon_set_communicator first");
  problem_.ledger.times[Phase::pattern] = 0;
  const PhaseScope phase(problem_.ledger.times, Phase::pattern);
  stream_.wait_for({{row_start.data, columns.data}});
  GlobalCsr given(devices_[TENON_DEVICE_CPU], first_row, rows, row_start, columns, flags);
  set_ranks_pattern(given.local(),
                    std::make_shared<Distribution>(problem_.ranks, static_cast<Index>(rows), given.indices(),
                                                   [&](Index ghost) { return given.describe_ghost(ghost); }));
}

void System::set_ranks_pattern(const CallerPattern &pattern,
                               const std::shared_ptr<const Distribution> &distribution) {
  if (!distribution) {
    throw Error(
        TENON_OUT_OF_ORDER,
        "the system has a communicator; call tenon_set_global_indices first, or use tenon_set_global_csr");
  }
  Ranks &ranks = *problem_.ranks;
  CallerPattern as_square = pattern;  // Half storage is square but for its ghosts.
  if (pattern.mirrored()) as_square.cols = pattern.rows;
  as_square.check();
  const Count rows = pattern.rows * pattern.block_size(), cols = pattern.cols * pattern.block_size();
  if (rows != distribution->owned() || (!pattern.by_faces() && cols != rows + distribution->ghosts())) {
    throw Error(TENON_INVALID_ARGUMENT, "the pattern is ", rows, " by ", cols, ", but there are ",
                distribution->owned(), " owned unknowns and ", distribution->ghosts(), " ghosts");
  }
  ranks.same(pattern.base(), "have different index bases");
  ranks.same(pattern.mirrored() && !pattern.by_faces() ? 1 : 0,
             "differ on whether half of the matrix is given");
  const bool on_gpu = stream_.wait_for({{pattern.first.data, pattern.second.data}});

  Device &cpu = devices_[TENON_DEVICE_CPU];
  auto mirrored = pattern.mirrored() ? std::make_unique<MirroredRows>() : nullptr;
  MappedPattern intake =
      mirrored ? mirrored->take(cpu, pattern, problem_.ranks, distribution) : cpu.intake().take(pattern);
  if (!mirrored) intake.pattern.distribution = distribution;
  const Count own_entries = intake.pattern.entries(), entries = ranks.total(own_entries);
  SizeHint size_hint{ranks.total(kit::Largest<Count>{own_entries}).value,
                     ranks.any(problem_.size_hint.caller_uses_gpu || on_gpu), true};
  Arrangement arrangement =
      arrangement_for({chain_.configuration().chain(), distribution->view().global_rows, entries,
                       size_hint.caller_uses_gpu, over_.needs_gather(), over_.has_gathered_for});
  size_hint.has_leader = has_leaders(arrangement);
  auto fresh = std::make_unique<MatrixStore>(cpu, std::move(intake));
  if (Device &home = home_over_ranks(chain_.head(), size_hint); &home != &cpu) fresh = fresh->moved_to(home);

  const bool is_alike = arrangement.is_like(over_.arrangement), is_known = is_alike && has_pattern_of(*fresh);
  std::unique_ptr<GatheredSystem> gathered;
  if (size_hint.has_leader && !is_alike)
    gathered = std::make_unique<GatheredSystem>(problem_.ranks, cpu, arrangement, chain_.configuration());
  if (size_hint.has_leader && !is_known)
    (gathered ? gathered : over_.gathered)->set_pattern(fresh->pattern(), size_hint.caller_uses_gpu);
  ranks.agree();
  take_pattern(std::move(fresh), size_hint, is_known);
  if (!is_alike) over_.gathered = std::move(gathered);
  over_.arrangement = std::move(arrangement);
  over_.mirrored = std::move(mirrored);
  problem_.global_entries = entries;
  devices_.synchronise();
}

Arrangement System::arrangement_for(const RankedSystem &system) {
  Ranks &ranks = *problem_.ranks;
  if (over_.is_leaders) return {false, ranks.size(), ranks.rank()};
  const GpuSurvey survey = survey_for(system);
  if (ranks.any(over_.machine.ranks == 0 || over_.machine.survey != survey))
    over_.machine = Machine::of(ranks, survey);
  Arrangement chosen = arrange(system, over_.machine);
  ranks.same(chosen.gathers ? 1 : 0, "would place the system differently; name a `placement`");
  if (!chosen.is_like(over_.arrangement) && ranks.rank() == 0)
    log(TENON_LOG_INFO, chain_.head().name,
        chosen.gathers ? " is gathered, because " : " is distributed, because ", chosen.reason);
  return chosen;
}

bool System::has_leaders(const Arrangement &arrangement) const {
  return arrangement.gathers || arrangement.leaders < problem_.ranks->size();
}

Device &System::home_over_ranks(const SolverSpec &head, SizeHint size_hint) {
  if (size_hint.has_leader) return devices_[TENON_DEVICE_CPU];
  Device &home = home_for(head, size_hint);
  problem_.ranks->same(Count{home.kind()}, "would use different devices; name one with `device`");
  return home;
}

/// Moves the matrix to other leaders if the configuration or the need calls for that, and returns whether it
/// has.
bool System::rearrange(const Configuration &configuration, const char *needs_gather) {
  SizeHint size_hint = problem_.size_hint;
  Arrangement arrangement = arrangement_for(
      {configuration.chain(), matrix().pattern().distribution->view().global_rows, problem_.global_entries,
       size_hint.caller_uses_gpu, needs_gather, over_.has_gathered_for});
  if (arrangement.is_like(over_.arrangement)) {
    over_.arrangement = std::move(arrangement);
    return false;
  }
  size_hint.has_leader = has_leaders(arrangement);
  Device &home = home_over_ranks(configuration.head(), size_hint);
  std::unique_ptr<MatrixStore> moved = matrix().moved_to(home);
  devices_.synchronise();
  if (over_.has_refused_values) moved->await_values();
  std::unique_ptr<GatheredSystem> gathered;
  if (size_hint.has_leader) {
    gathered = std::make_unique<GatheredSystem>(problem_.ranks, home, arrangement, configuration);
    gathered->set_pattern(moved->pattern(), size_hint.caller_uses_gpu);
  }
  if (gathered && moved->has_values()) {
    gathered->adopt(moved->matrix(home, moved->original().scalar()));
    gathered->set_values(moved->original().scalar());
  }
  problem_.ranks->agree();
  drop_analyses();
  problem_.matrix = std::move(moved);
  problem_.size_hint = size_hint;
  over_.gathered = std::move(gathered);
  over_.arrangement = std::move(arrangement);
  return true;
}

const char *System::OverRanks::needs_gather() const {
  if (has_complex_values) return "complex numbers";
  if (has_null_vectors) return "null vectors other than null_space: constant";
  if (has_coordinates) return "coordinates";
  return has_fields ? "fields" : nullptr;
}

void System::require_gather(const char *what) {
  if (!over_.arrangement.gathers) rearrange(chain_.configuration(), what);
}

void System::gather_for_call(const char *what) {
  require_gather(what);
  over_.has_gathered_for = what;
}

void System::set_ranks_option(Configuration next, const std::string &key, const std::string &value) {
  problem_.ranks->same(next.as_yaml(0), "set different options");
  ready_.reset();
  if (problem_.matrix) {
    const Device *const before = &matrix().home();
    const bool is_rearranged = rearrange(next, over_.needs_gather());
    if (over_.gathered && !is_rearranged) over_.gathered->set_option(key, value);
    if (!over_.gathered) move_home(next.head(), problem_.size_hint);
    if (is_rearranged || &matrix().home() != before) next.forget_advice();
  }
  chain_.reconfigure(std::move(next));
  products_.reconfigure(chain_.head(), [this](const Products &products) { return chain_.uses(products); });
}

}  // namespace tenon::core
