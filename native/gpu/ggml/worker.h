#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "support/clock.h"
#include "support/thread_priority.h"

namespace tributary {

// A thread that runs tasks in order.
class Worker {
 public:
  using Task = std::function<void()>;

  // `whenIdle` runs each time that `pause` goes by without a task.
  explicit Worker(Task whenIdle = {}, Seconds pause = {})
      : whenIdle_(std::move(whenIdle)), pause_(pause), thread_([this] { serve(); }) {}

  // Waits for the task that is running, and drops the others.
  ~Worker() {
    {
      const std::lock_guard lock(mutex_);
      quitting_ = true;
    }
    wake_.notify_one();
    thread_.join();
  }

  void post(Task task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    wake_.notify_one();
  }

 private:
  void serve() {
    prioritizeThisThread();
    while (const Task task = next()) task();
  }

  // Empty when it is time to quit.
  Task next() {
    std::unique_lock lock(mutex_);
    const auto called = [this] { return quitting_ || !tasks_.empty(); };
    if (whenIdle_ && !wake_.wait_for(lock, pause_, called)) return whenIdle_;
    wake_.wait(lock, called);
    if (quitting_) return {};
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  const Task whenIdle_;
  const Seconds pause_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Task> tasks_;
  bool quitting_ = false;
  std::thread thread_;  // last, so that it starts with the rest in place
};

}  // namespace tributary
