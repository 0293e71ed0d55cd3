// A supernode is a run of columns of L with one pattern below the diagonal, and is stored as a dense block.
// This file holds their patterns, and the order in which a team of threads may work on them.
#pragma once

#include <omp.h>

#include <span>

#include "plugins/direct/suitesparse/order.hpp"

namespace tenon::suitesparse {

class Supernodes {
 public:
  struct Supernode {
    Index first_column, width, height;  // Its first rows are its own columns.
    Count first_row, first_element;     // They are places in the arrays of all rows and of all elements.
    Count first_update = 0;
  };
  /// The rows `begin` to `end` of the earlier supernode `source` are among the columns of a later one.
  struct Update {
    Index source, begin, end;
  };

  explicit Supernodes(const Order &order);

  const Supernode &operator[](Index s) const { return all_[s]; }
  std::span<const Index> rows_of(const Supernode &s) const {
    return std::span(rows_).subspan(s.first_row, s.height);
  }
  std::span<const Update> updates_of(Index s) const {
    return {updates_.data() + all_[s].first_update, updates_.data() + all_[s + 1].first_update};
  }
  Count rows_in_all() const { return all_.back().first_row; }
  Count elements_in_all() const { return all_.back().first_element; }

  enum class Direction { from_leaves, from_root };

  /// Calls work(s) for each supernode, after all its descendants or all its ancestors in the elimination
  /// tree. One thread of a team must call it.
  template <class Work>
  void traverse(Direction direction, const Work &work) const {
    const bool rises = direction == Direction::from_leaves;
    const auto do_job = [&](const Job &job) {
      for (Index k = job.begin; k < job.end; ++k) work(rises ? k : job.begin + job.end - 1 - k);
    };
    if (omp_get_num_threads() == 1) return do_job({0, size(), 0});
    // Siblings only read their parent's place, so they run side by side. The parent writes it, and so waits
    // for those that were started before it, or holds up those that come after it.
    for (std::size_t k = 0; k + 1 < jobs_.size(); ++k) {
      const Job *const job = &jobs_[rises ? k : jobs_.size() - 2 - k];
      [[maybe_unused]] const Job *const parent = &jobs_[job->parent];
#pragma omp task depend(inout : job[0]) depend(in : parent[0]) shared(do_job)
      do_job(*job);
    }
#pragma omp taskwait
  }

 private:
  /// One task takes a large supernode, or some small subtrees with the same parent.
  struct Job {
    Index begin, end, parent;
  };

  Index size() const { return static_cast<Index>(all_.size() - 1); }
  std::vector<Index> find_updates();
  void form_jobs(const std::vector<Index> &parents);

  std::vector<Supernode> all_;  // One more at the end holds the totals.
  std::vector<Index> rows_;
  std::vector<Update> updates_;
  std::vector<Job> jobs_;  // One more at the end is the parent of the roots.
};

}  // namespace tenon::suitesparse
