#include "core/plugins/shared_analysis.hpp"

#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "core/messages.hpp"

namespace tenon::core {

class SharedAnalysis {
 public:
  SharedAnalysis() = default;
  SharedAnalysis(const SharedAnalysis &) = delete;
  SharedAnalysis &operator=(const SharedAnalysis &) = delete;
  ~SharedAnalysis() {
    const Devices::Scope its_gpu(devices_);
    if (analysis_) destroy_(analysis_);
  }

  /// Returns whether it had to. Those who come at the same time wait for the first.
  bool build_once(Device &user, const tenon_shared &part) {
    const std::lock_guard lock(building_);
    if (analysis_) return false;
    user.runtime().synchronise();
    Device &own = devices_[user.kind()];
    void *built = nullptr;
    if (const int status = part.build(own.host().context(), part.argument, &built); status != TENON_OK)
      throw Error(status, plugin_failure());
    analysis_ = built;
    destroy_ = part.destroy;
    own.runtime().synchronise();
    return true;
  }

  const void *analysis() const { return analysis_; }
  MemoryUse memory_use() const { return devices_.memory_use(); }

 private:
  std::mutex building_;
  Devices devices_;
  void *analysis_ = nullptr;
  void (*destroy_)(void *) = nullptr;
};

namespace {

/// Patterns are told apart by their sizes and a fingerprint: an exact comparison would need a copy of each.
using Key = std::tuple<int, std::string, Index, Index, Index, Fingerprint>;

struct Registry {
  std::mutex mutex;
  std::map<Key, std::weak_ptr<SharedAnalysis>> analyses;
};

std::shared_ptr<SharedAnalysis> find_or_add(const Key &key) {
  auto &registry = immortal<Registry>();
  const std::lock_guard lock(registry.mutex);
  std::erase_if(registry.analyses, [](const auto &entry) { return entry.second.expired(); });
  std::weak_ptr<SharedAnalysis> &entry = registry.analyses[key];
  std::shared_ptr<SharedAnalysis> shared = entry.lock();
  if (!shared) entry = shared = std::make_shared<SharedAnalysis>();
  return shared;
}

}  // namespace

SharedUse::SharedUse(Device &user, const tenon_matrix &matrix, const tenon_shared &part)
    : user_(user),
      shared_(find_or_add({user.runtime().ordinal(), part.key, matrix.rows, matrix.cols, matrix.entries,
                           user.intake().fingerprint(matrix)})),
      built_here_(shared_->build_once(user, part)) {
  const MemoryUse use = shared_->memory_use();
  analysis_ = shared_->analysis();
  bytes_ = use.bytes;
  user.count_in(built_here_ ? use : MemoryUse{use.bytes, use.bytes, 0});
}

SharedUse::~SharedUse() {
  // Its memory is released in the order of another stream.
  kit::status_of([&] { user_.runtime().synchronise(); }, [](int status, const char *) { return status; });
  user_.count_in({-bytes_, 0, 0});
}

}  // namespace tenon::core
