#pragma once

#include <algorithm>
#include <vector>

namespace tributary {

// Numbers the tasks of several jobs consecutively.
class TaskIndex {
 public:
  void addJob(size_t tasks) { starts_.push_back(total() + tasks); }
  size_t total() const { return starts_.back(); }

  // The job, and the task's number within it.
  std::pair<size_t, size_t> locate(size_t task) const {
    const size_t job = std::ranges::upper_bound(starts_, task) - starts_.begin() - 1;
    return {job, task - starts_[job]};
  }

 private:
  std::vector<size_t> starts_ = {0};
};

}  // namespace tributary
