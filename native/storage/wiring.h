#pragma once

#include "support/region.h"

namespace tributary {

// macOS compresses memory that is not wired long before it reports any pressure, and weights that
// must be unpacked by the system on every step are slower than reading them again.
class Wiring {
 public:
  // A limit of 0 wires nothing.
  explicit Wiring(size_t limit) : limit_(limit) {}

  void wire(Region& weights) {
    if (limit_ == 0 || refused_ || weights.isWired()) return;
    refused_ = wired_ + weights.size() > limit_ || !weights.wire(wired_);
  }

  // After a refusal nothing more is asked for, until the weights have a new budget.
  void tryAgain() { refused_ = false; }

  // For any thread.
  bool refused() const { return refused_; }
  size_t wiredBytes() const { return wired_; }

 private:
  const size_t limit_;
  MemoryTally wired_ = 0;
  std::atomic<bool> refused_ = false;
};

}  // namespace tributary
