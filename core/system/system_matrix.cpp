// This file takes in a system's pattern, values, null space, coordinates and fields, and the caller's
// factors.
#include <algorithm>

#include "core/mpi/global_csr.hpp"
#include "core/system/batch.hpp"
#include "core/system/system.hpp"

namespace tenon::core {

bool System::has_pattern_of(const MatrixStore &fresh) const {
  const bool is_equal = problem_.matrix && &fresh.home() == &matrix().home() &&
                        fresh.home().intake().equal(matrix().pattern(), fresh.pattern());
  if (!problem_.ranks) return is_equal;
  return !problem_.ranks->any(!is_equal || matrix().pattern().distribution->indices() !=
                                               fresh.pattern().distribution->indices());
}

void System::take_pattern(std::unique_ptr<MatrixStore> fresh, SizeHint size_hint, bool is_known) {
  Device &device = fresh->home();
  if (is_known) {
    matrix().take_slots_of(std::move(*fresh));
    drop_batch();
  } else {
    drop_analyses();
    problem_.matrix = std::move(fresh);
    device.runtime().trim();
  }
  problem_.size_hint = size_hint;
  ready_.reset();
  last_pattern_.reset();
  summed_patterns_.clear();
}

void System::set_pattern(const CallerPattern &pattern, bool repeats) {
  if (!problem_.ranks) pattern.check();
  ready_.reset();
  problem_.ledger.times[Phase::pattern] = 0;
  const PhaseScope phase(problem_.ledger.times, Phase::pattern);
  if (problem_.ranks) return set_ranks_pattern(pattern, over_.numbering);
  const bool on_host = !stream_.wait_for({{pattern.first.data, pattern.second.data}});
  if (on_host && last_pattern_ && last_pattern_->matches(pattern)) return matrix().await_values();

  const SizeHint size_hint{on_host ? pattern.estimated_entries() : 0,
                           problem_.size_hint.caller_uses_gpu || !on_host || stream_.has_given_stream()};
  Device &device = home_for(chain_.head(), size_hint);
  MappedPattern intake = device.intake().take(pattern);
  if (pattern.former_block_size > 1)
    intake.pattern.block_size = static_cast<Index>(pattern.former_block_size);
  std::optional<PatternCopy> copy;
  if (on_host && (repeats || problem_.matrix))
    copy.emplace(pattern, intake.map.slots.stored / (pattern.block_size() * pattern.block_size()));
  auto fresh = std::make_unique<MatrixStore>(device, std::move(intake));
  const bool is_known = has_pattern_of(*fresh);
  take_pattern(std::move(fresh), size_hint, is_known);
  last_pattern_ = std::move(copy);
  devices_.synchronise();
}

/// `update` receives a staging buffer or null, and returns whether it has set new values.
template <class Update>
void System::take_values(std::size_t staging_bytes, Update update) {
  ready_.reset();
  problem_.ledger.times[Phase::values] = 0;
  const PhaseScope phase(problem_.ledger.times, Phase::values);
  products_.with_staging(staging_bytes, update);
  devices_.synchronise();
}

void System::set_values(const CallerValues &values, bool repeats) {
  problem_.require_pattern();
  if (!summed_patterns_.empty()) {
    throw Error(TENON_OUT_OF_ORDER,
                "the matrix is a sum; set the values of its pieces, and call tenon_set_sum again");
  }
  meet({{values.diagonal.data, values.stored.data, values.mirror.data}});
  if (problem_.ranks) return set_ranks_values(values);
  take_values(matrix().staging_bytes(values),
              [&](void *lent) { return matrix().set_values(values, lent, repeats); });
}

void System::set_sum(std::span<const Piece> pieces, bool complex_scales) {
  problem_.refuse_ranks("a sum of matrices");
  tenon_scalar scalar = scalar_of(complex_scales, true);
  std::vector<Term> terms;
  std::vector<const Pattern *> patterns;
  std::vector<Count> numbers;
  SizeHint size_hint{0, problem_.size_hint.caller_uses_gpu};
  for (const auto &[system, scale] : pieces) {
    const auto refuse = [&](int status, const auto &...why) {
      return Error(status, "piece ", terms.size() + 1, " of ", pieces.size(), why...);
    };
    system->problem_.refuse_ranks("the part of a piece in a sum");
    if (system == this) throw refuse(TENON_INVALID_ARGUMENT, " is the sum itself");
    if (!system->problem_.matrix || !system->problem_.matrix->has_values())
      throw refuse(TENON_OUT_OF_ORDER, " has no values yet");
    if (!kit::is_finite(scale)) throw refuse(TENON_INVALID_ARGUMENT, " has a scale of NaN or Inf");
    const MatrixStore &piece = *system->problem_.matrix;
    const Pattern &pattern = *patterns.emplace_back(&piece.pattern()), &first = *patterns[0];
    if (pattern.rows != first.rows || pattern.cols != first.cols) {
      throw refuse(TENON_INVALID_ARGUMENT, " is ", pattern.rows, " by ", pattern.cols, ", but the first is ",
                   first.rows, " by ", first.cols);
    }
    terms.push_back({&piece.original(), scale});
    size_hint = {std::max<Count>(size_hint.entries, pattern.entries()),
                 size_hint.caller_uses_gpu || piece.home().kind() == TENON_DEVICE_CUDA};
    numbers.push_back(piece.pattern_number());
    scalar = wider_of(scalar, piece.original().scalar());
  }

  stream_.wait_for({});
  if (numbers != summed_patterns_) {
    problem_.ledger.times[Phase::pattern] = 0;
    const PhaseScope phase(problem_.ledger.times, Phase::pattern);
    Device &device = home_for(chain_.head(), size_hint);
    auto fresh = std::make_unique<MatrixStore>(device, device.intake().unite(patterns));
    // The sum is tried first, so that a refusal leaves the old matrix in place.
    fresh->set_sum(terms, scalar, nullptr);
    const bool is_known = has_pattern_of(*fresh);
    take_pattern(std::move(fresh), size_hint, is_known);
    summed_patterns_ = std::move(numbers);
  }
  take_values(bytes_of(scalar, matrix().slots().stored),
              [&](void *lent) { return matrix().set_sum(terms, scalar, lent); });
}

void System::set_null_space(Count count, const Array &vectors) {
  problem_.require_pattern();
  if (problem_.ranks) return set_ranks_null_space(count, vectors);
  const Index length = matrix().pattern().cols;
  if (count < 0 || count > length)
    throw Error(TENON_INVALID_ARGUMENT, "a matrix of ", length, " columns cannot have ", count,
                " null vectors");
  vectors.require("the array of null vectors", length, count);
  stream_.wait_for({{vectors.data}});

  std::vector<Number> given(static_cast<std::size_t>(count * length));
  const Array on_host{given.data(), TENON_SCALAR_COMPLEX_DOUBLE};
  for (Count j = 0; j < count; ++j)
    devices_[TENON_DEVICE_CPU].convert(on_host.from(j * length), vectors.vector(j), length);
  if (problem_.additions.null_space
          ? problem_.additions.null_space->length == length && problem_.additions.null_space->given == given
          : count == 0)
    return;
  auto basis = count == 0 ? nullptr
                          : std::make_shared<NullBasis>(std::move(given), static_cast<Index>(count),
                                                        matrix().pattern().first_index);
  drop_solvers();
  problem_.additions.null_space = std::move(basis);
}

void System::set_coordinates(Count nodes, const Coordinates::Axes &axes) {
  problem_.require_pattern();
  stream_.wait_for({{axes[0].data, axes[1].data, axes[2].data}});
  if (problem_.ranks) return set_ranks_coordinates(nodes, axes);
  std::shared_ptr<const Coordinates> given;
  if (nodes != 0)
    given = std::make_shared<Coordinates>(devices_[TENON_DEVICE_CPU], nodes, axes, matrix().pattern());
  if (are_alike(given, problem_.additions.coordinates)) return;
  drop_solvers();
  problem_.additions.coordinates = std::move(given);
}

void System::set_fields(const Array &field_of_row) {
  problem_.require_pattern();
  stream_.wait_for({{field_of_row.data}});
  if (problem_.ranks) return set_ranks_fields(field_of_row);
  std::shared_ptr<const Fields> given;
  if (field_of_row.data && field_of_row.length != 0) {
    const Pattern &pattern = matrix().pattern();
    given = std::make_shared<Fields>(
        read_indices(devices_[TENON_DEVICE_CPU], field_of_row, "the array of fields", pattern.rows), pattern);
  }
  if (are_alike(given, problem_.additions.fields)) return;
  drop_solvers();
  problem_.additions.fields = std::move(given);
}

void System::set_factors(const System *lower, const System *upper, int flags) {
  for (const System *system : {static_cast<const System *>(this), lower, upper}) {
    if (system) system->problem_.refuse_ranks("the caller's factors");
  }
  const auto matrix_of = [](const System *factor, const char *name) -> const MatrixStore * {
    if (factor && !(factor->problem_.matrix && factor->problem_.matrix->has_values()))
      throw Error(TENON_OUT_OF_ORDER, "the ", name, " factor has no values yet");
    return factor ? factor->problem_.matrix.get() : nullptr;
  };
  const GivenFactors::Sources sources{matrix_of(lower, "lower"), matrix_of(upper, "upper")};
  GivenFactors::check(sources, flags);
  problem_.require_pattern();
  for (const MatrixStore *source : sources) {
    if (source) GivenFactors::check_size(source->pattern(), matrix().pattern());
  }

  stream_.wait_for({});
  if (problem_.additions.factors && problem_.additions.factors->have_form(sources, flags)) {
    problem_.additions.factors->take_values(sources);
    if (batch_) batch_->take_factors(sources);
  } else {
    auto fresh = std::make_unique<GivenFactors>(matrix().home(), sources, flags);
    drop_batch();
    chain_.release_users_of_factors();
    problem_.additions.factors = std::move(fresh);
  }
  devices_.synchronise();
}

}  // namespace tenon::core
