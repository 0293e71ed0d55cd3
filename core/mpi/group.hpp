// A Group is the ranks that hand their rows to one leader, which is the first of them. All ranks of a system
// call each function here together, whichever group they are in.
#pragma once

#include <functional>

#include "core/mpi/ranks.hpp"
#include "core/support/thread_limit.hpp"

namespace tenon::core {

class Group {
 public:
  /// The ranks that give the same colour form a group.
  Group(std::shared_ptr<Ranks> ranks, int colour);

  Ranks &ranks() const { return *ranks_; }
  Communicator &communicator() const { return *members_; }
  int member() const { return members_->rank(); }
  bool leads() const { return member() == 0; }
  bool is_on_leaders_node() const { return is_on_leaders_node_; }

  template <class Each>
  std::vector<Each> of_each(const Each &own) const {
    return ranks_->of_each(*members_, own);
  }

  /// Gives the members the leader's string or vector.
  template <class Container>
  void broadcast(Container &elements) const {
    std::size_t size = elements.size();
    ranks_->agreed(*members_).broadcast(&size, sizeof size, 0);
    elements.resize(size);
    ranks_->agreed(*members_).broadcast(elements.data(), static_cast<int>(size * sizeof elements[0]), 0);
  }

  /// Runs work() on the leader, with up to that many of the cores that the others on its node leave idle.
  /// They sleep until it has ended. If it throws, so does this call on all ranks.
  void on_leader(int most_threads, const std::function<void()> &work) const;

 private:
  void sleep_until_woken() const;
  void wake_members() const;

  std::shared_ptr<Ranks> ranks_;
  std::unique_ptr<Communicator> members_;
  bool is_on_leaders_node_ = false;
  Cores cores_;  // The members on this rank's node have these together.
};

}  // namespace tenon::core
