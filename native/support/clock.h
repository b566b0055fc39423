#pragma once

#include <atomic>
#include <chrono>
#include <utility>

namespace tributary {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline double secondsSince(Clock::time_point start) {
  return Seconds(Clock::now() - start).count();
}

// A running total that one thread adds to while another reads it.
class TimeTally {
 public:
  void add(Clock::duration time) { ticks_ += time.count(); }
  double seconds() const { return Seconds(Clock::duration(ticks_.load())).count(); }

 private:
  std::atomic<Clock::rep> ticks_ = 0;
};

// Charges the thread's time to a tally. An inner timer pauses the outer, so tallies add up.
class ScopedTimer {
 public:
  // Another library has its own copy of this function, and must be handed ours to share our timers.
  using Charge = TimeTally*(TimeTally* next);

  explicit ScopedTimer(TimeTally& tally, Charge& charge = chargeFromNow)
      : charge_(charge), outer_(charge(&tally)) {}
  ScopedTimer(const ScopedTimer&) = delete;
  ~ScopedTimer() { charge_(outer_); }

  static TimeTally* chargeFromNow(TimeTally* next) {
    thread_local TimeTally* current = nullptr;
    thread_local Clock::time_point since;
    const auto now = Clock::now();
    if (current) current->add(now - since);
    since = now;
    return std::exchange(current, next);
  }

 private:
  Charge& charge_;
  TimeTally* outer_;
};

}  // namespace tributary
