// This file sets a system's options, and chooses the device on which it lives.
#include "core/system/system.hpp"

#include "core/device/gpu.hpp"
#include "core/mpi/mirrored_rows.hpp"
#include "core/support/launcher_variables.hpp"
#include "core/support/messages.hpp"
#include "core/system/batch.hpp"
#include "core/system/gathered_system.hpp"

namespace tenon::core {

System::System(Configuration configuration, const System *owner)
    : own_memory_(configuration.head().memory_limit),
      devices_(owner ? owner->devices_.memory() : own_memory_),
      stays_put_(owner != nullptr),
      chain_(std::move(configuration), problem_, products_) {}

System::~System() {
  kit::status_of([&] { stream_.close(); }, set_plugin_failure);
  const Devices::Scope current_gpu(devices_);  // The plugins need their GPU to be current as they clean up.
  over_.gathered.reset();
  drop_analyses();
  problem_.additions.factors.reset();
  last_pattern_.reset();
  problem_.matrix.reset();
}

bool System::has_outlived_gpu() const {
  if (over_.gathered && over_.gathered->has_outlived_gpu()) return true;
  return devices_.uses_gpu() && (process_is_exiting() || devices_.gpu_is_lost());
}

/// Returns the device for the matrix. The pattern arrives before the type of the values is known, so the
/// choice assumes double.
Device &System::home_for(const SolverSpec &head, SizeHint size_hint) {
  const Placement placement = place(head, TENON_SCALAR_DOUBLE, size_hint);
  Device &device = devices_[placement.device];
  if (!problem_.matrix || &matrix().home() != &device) {
    log(TENON_LOG_INFO, head.name, " runs on ", device.runtime().name(), ", because ", placement.reason);
  }
  return device;
}

void System::drop_batch() noexcept {
  batch_.reset();
  problem_.batch = {};
}

/// Keeps the products, since a CUDA graph of the caller's may use them.
void System::drop_solvers() noexcept {
  drop_batch();
  chain_.reset();
}

void System::drop_analyses() noexcept {
  drop_solvers();
  ready_.reset();
  products_.clear();
}

void System::move_home(const SolverSpec &head, SizeHint size_hint) {
  Device &home = home_for(head, size_hint);
  if (&home == &matrix().home()) return;
  std::unique_ptr<MatrixStore> moved = matrix().moved_to(home);
  devices_.synchronise();
  if (problem_.ranks) problem_.ranks->agree();
  drop_analyses();
  problem_.matrix = std::move(moved);
}

/// Moves the system to the GPU if only its small size has kept it on the CPU.
void System::follow_caller_to_gpu() {
  if (problem_.size_hint.caller_uses_gpu || stays_put_) return;
  stream_.refuse_capture();
  const Devices::Scope current_gpu(devices_);
  move_home(chain_.head(), {problem_.size_hint.entries, true});
  problem_.size_hint.caller_uses_gpu = true;
}

/// The system stays if the caller also uses it for other things than solves, whose cost the adviser has not
/// counted, or if other ranks may share the GPU, which makes short kernels many times slower.
void System::follow_run_to_gpu() {
  if (problem_.size_hint.is_long_run || has_missed_gpu_ || stays_put_ || batch_ ||
      !products_.of_caller().empty() || local_ranks() > 1)
    return;
  SizeHint size_hint = problem_.size_hint;
  size_hint.is_long_run = true;
  const Devices::Scope current_gpu(devices_);
  const auto move = [&] {
    if (place(chain_.head(), TENON_SCALAR_DOUBLE, size_hint).device != TENON_DEVICE_CUDA) return;
    move_home(chain_.head(), size_hint);
    problem_.size_hint = size_hint;
  };
  if (kit::status_of(move, set_plugin_failure) != TENON_OK)
    log(TENON_LOG_INFO, chain_.head().name, " stays on the CPU: ", plugin_failure());
  has_missed_gpu_ = !problem_.size_hint.is_long_run;
}

/// Waits for the caller's arrays. If the caller uses a GPU the system follows, unless the move would waste
/// work that is already done.
void System::meet(CallerStream::Arrays arrays) {
  const bool uses_gpu = stream_.wait_for(arrays) || stream_.has_given_stream();
  const bool has_worked = chain_.has_stages() || !products_.of_caller().empty();
  if (uses_gpu && !has_worked && !problem_.ranks) follow_caller_to_gpu();
}

void System::set_option(const std::string &key, const std::string &value) {
  if (!problem_.ranks && !batch_ && chain_.adjust(key, value)) return;
  Configuration next = chain_.configuration().with(key, value);
  stream_.wait_for({});
  if (problem_.ranks) return set_ranks_option(std::move(next), key, value);
  const Count limit = next.head().memory_limit;
  devices_.memory().check_limit(limit);
  ready_.reset();
  try {
    devices_.memory().set_limit(limit);  // A move to another device already counts against the new limit.
    if (problem_.matrix) {
      const Device *const before = &matrix().home();
      move_home(next.head(), problem_.size_hint);
      if (&matrix().home() != before) next.forget_advice();
    }
    if (batch_) batch_->set_option(key, value);
    chain_.reconfigure(std::move(next));
  } catch (...) {
    devices_.memory().set_limit(chain_.head().memory_limit);
    throw;
  }
  products_.reconfigure(chain_.head(), [this](const Products &products) { return chain_.uses(products); });
}

const char *System::message() const { return over_.gathered ? over_.gathered->message() : chain_.message(); }

std::span<const double> System::history() const {
  return over_.gathered ? over_.gathered->history() : chain_.history();
}

Report System::report() const {
  Report report = over_.gathered ? over_.gathered->report(chain_.report()) : chain_.report();
  const Arrangement &chosen = over_.arrangement;
  report.set("placement", chosen.leaders == 0 ? "none" : chosen.gathers ? "gather" : "distribute");
  report.set("placement_reason", chosen.reason);
  report.set("leaders", Count{chosen.leaders});
  return report;
}

std::optional<Count> System::size(std::string_view key) const {
  for (const auto &[name, size] : problem_.sizes()) {
    if (name == key) return size;
  }
  return std::nullopt;
}

}  // namespace tenon::core
