// One started back end: it checks graphs at once, runs them late, and reports failures later still.
#pragma once

#include "gpu/testing/fault.h"
#include "gpu/testing/metal/arithmetic.h"
#include "gpu/testing/metal/queue.h"

namespace tributary::metal {

class Backend {
 public:
  explicit Backend(bool planOnly) : planOnly_(planOnly) {}

  ggml_status submit(const ggml_cgraph& graph);
  // Queues a copy to or from a tensor.
  void submitCopy(const ggml_tensor& tensor, std::function<void()> copy);
  void synchronize();

  // Waiting for a mark notices no failure.
  Queue::Ticket mark() const { return last_; }
  void waitFor(Queue::Ticket mark) { queue_.waitFor(mark); }

 private:
  void compileShaders(const std::vector<Chain>& chains) const;

  const bool planOnly_;
  Fault fault_ = Fault::fromEnvironment();
  Arithmetic arithmetic_;
  Queue queue_;
  Queue::Ticket last_ = 0;
  bool lastGraphFailed_ = false, broken_ = false;
};

}  // namespace tributary::metal
