// A system's options and stages.
#include "core/system.hpp"

#include <algorithm>

#include "core/batch.hpp"
#include "core/messages.hpp"
#include "core/names.hpp"
#include "core/placement.hpp"

namespace tenon::core {

System::System(Configuration configuration) : configuration_(std::move(configuration)) {}

System::~System() {
  kit::status_of([&] { stream_.close(); }, set_plugin_failure);
}

/// The pattern comes before the values show their type, so the plain type decides.
Device &System::home_for(const SolverSpec &spec) {
  const Placement placement = place(spec, TENON_SCALAR_DOUBLE);
  Device &device = devices_[placement.device];
  if (!matrix_ || &matrix_->home() != &device) {
    log(TENON_LOG_INFO, spec.name, " runs on ", device.runtime().name(), ", because ", placement.reason);
  }
  return device;
}

void System::drop_batch() noexcept {
  if (!batch_) return;
  const MemoryUse use = batch_->memory_use();
  of_past_batches_ = {0, std::max(of_past_batches_.peak_bytes, use.peak_bytes),
                      of_past_batches_.allocations + use.allocations};
  batch_.reset();
}

void System::drop_stages() noexcept {
  ready_.reset();
  stages_.clear();
  drop_batch();
  answer_.reset();
}

void System::set_option(const std::string &key, const std::string &value) {
  Configuration next = configuration_.with(key, value);
  const std::vector<SolverSpec> &chain = next.chain();
  stream_.wait_for({});
  ready_.reset();
  if (matrix_) {
    if (Device &home = home_for(chain[0]); &home != &matrix_->home()) {
      std::unique_ptr<MatrixStore> moved = matrix_->moved_to(home);
      devices_.synchronise();
      drop_stages();
      matrix_ = std::move(moved);
    }
  }
  if (batch_) batch_->set_option(key, value);
  std::erase_if(stages_, [&](const auto &entry) {
    const auto &[position, scalar] = entry.first;
    Stage &stage = *entry.second;
    return position >= chain.size() || !stage.serves(chain[position]) ||
           stage.device().kind() != place(chain[position], scalar).device;
  });
  if (answer_ && !stages_.contains(answer_->stage)) answer_.reset();
  configuration_ = std::move(next);
}

void System::require_values() const {
  if (!matrix_)
    throw Error(TENON_OUT_OF_ORDER, "there is no matrix yet; call tenon_set_csr and tenon_set_values first");
  if (!matrix_->has_values())
    throw Error(TENON_OUT_OF_ORDER, "the pattern has no values yet; call tenon_set_values first");
}

tenon_scalar System::working_type(const Array &vectors) const {
  const tenon_scalar values = matrix_->original().scalar();
  if (is_complex(values) && !is_complex(vectors.type)) {
    throw Error(TENON_INVALID_ARGUMENT, "the matrix is ", scalar_name(values), ", so the vectors cannot be ",
                scalar_name(vectors.type));
  }
  return wider_of(values, vectors.type);
}

/// With the present values.
Stage &System::stage(StageKey key) {
  const auto &[position, scalar] = key;
  if (const auto known = stages_.find(key); known != stages_.end()) {
    matrix_->on(known->second->device(), scalar);
    return *known->second;
  }
  const SolverSpec &spec = configuration_.chain()[position];
  Matrix &matrix = matrix_->on(devices_[place(spec, scalar).device], scalar);
  return *stages_
              .emplace(key,
                       std::make_unique<Stage>(
                           matrix, spec, Stage::Given{null_space_, coordinates_, factors_.get()}, ledger_))
              .first->second;
}

}  // namespace tenon::core
