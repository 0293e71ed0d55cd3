#include "core/mpi/group.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace tenon::core {

Group::Group(std::shared_ptr<Ranks> ranks, int colour)
    : ranks_(std::move(ranks)), members_(ranks_->agreed(ranks_->communicator()).split(colour)) {
  const std::unique_ptr<Communicator> node = ranks_->agreed(*members_).split_by_node();
  is_on_leaders_node_ = ranks_->of_each(*node, member()).front() == 0;
  for (const Cores &offered : ranks_->of_each(*node, Cores::of_this_thread())) cores_ += offered;
}

void Group::on_leader(int most_threads, const std::function<void()> &work) const {
  ranks_->agree();
  if (!leads()) {
    sleep_until_woken();
  } else {
    try {
      const BorrowedCores borrowed(cores_, most_threads);
      work();
    } catch (...) {
      wake_members();
      throw;
    }
    wake_members();
  }
  ranks_->agree();
}

/// MPI's own waits spin. Each sleep here is a small share of the time that has passed, and so adds little.
void Group::sleep_until_woken() const {
  using namespace std::chrono;
  const auto start = steady_clock::now();
  while (!members_->has_message(0)) {
    std::this_thread::sleep_for(
        std::clamp<nanoseconds>((steady_clock::now() - start) / 256, microseconds(50), milliseconds(2)));
  }
  std::byte signal{};
  members_->receive(&signal, 1, 0);
}

void Group::wake_members() const {
  const std::byte signal{};
  for (int member = 1; member < members_->size(); ++member) members_->send(&signal, 1, member);
}

}  // namespace tenon::core
