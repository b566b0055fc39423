#pragma once

#include "gpu/ggml/executor.h"
#include "gpu/ggml/trouble.h"
#include "gpu/gpu.h"

namespace tributary {

// The engine's side of the executor: it waits, with limited patience, and keeps the tallies.
class Queue {
 public:
  // Stands for a submission and all those before it. 0 stands for none.
  using Ticket = size_t;

  Queue(const GpuOptions& options, const GpuDependencies& dependencies, Trouble& trouble);
  ~Queue();

  const Backend& backend() const { return executor_->backend(); }

  void submit(std::shared_ptr<Submission> submission);
  Ticket latest() const { return retired_ + running_.size(); }
  void awaitDone(Ticket ticket);
  void awaitUploaded(Ticket ticket);
  // After a failure: lets the GPU finish with the memory that the caller is about to give back.
  void drain();

 private:
  void await(const std::shared_future<void>& future, TimeTally& kind);
  bool endsInTime(const std::shared_future<void>& future);

  const Seconds patience_;
  const GpuDependencies dependencies_;
  Trouble& trouble_;
  std::unique_ptr<Executor> executor_;
  std::deque<std::shared_ptr<Submission>> running_;
  Ticket retired_ = 0;
};

}  // namespace tributary
