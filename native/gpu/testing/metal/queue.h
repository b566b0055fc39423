// Metal's command queue at its slowest: nothing runs until someone waits for it.
#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "gpu/testing/metal/graph_rules.h"

namespace tributary::metal {

class Queue {
 public:
  // Counts the commands submitted so far.
  using Ticket = size_t;

  Ticket submit(BufferUses uses, std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    for (const Command& pending : pending_) checkAliases(pending.uses, uses);
    for (const auto& [buffer, written] : uses) ++buffer->pendingUses;
    pending_.push_back({std::move(uses), std::move(work)});
    return finished_ + pending_.size();
  }

  void waitFor(Ticket ticket) {
    const std::lock_guard running(runMutex_);
    for (std::unique_lock lock(mutex_); finished_ < ticket; ++finished_) {
      const Command& command = pending_.front();
      lock.unlock();
      command.work();
      lock.lock();
      for (const auto& [buffer, written] : command.uses) --buffer->pendingUses;
      pending_.pop_front();
    }
  }

 private:
  struct Command {
    BufferUses uses;
    std::function<void()> work;
  };

  std::mutex mutex_, runMutex_;
  std::deque<Command> pending_;
  Ticket finished_ = 0;
};

}  // namespace tributary::metal
