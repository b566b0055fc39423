#include "gpu/ggml/queue.h"

namespace tributary {
namespace {

// Enough to keep the GPU busy, while progress and Stop stay close to what it is really doing.
constexpr size_t kMaxRunning = 8;
// One graph can need a dozen new shaders, and some drivers take ten seconds over each.
constexpr size_t kCompilingPatiences = 5;

}  // namespace

Queue::Queue(const GpuOptions& options, const GpuDependencies& dependencies, Trouble& trouble)
    : patience_(options.patience),
      dependencies_(dependencies),
      trouble_(trouble),
      executor_(std::make_unique<Executor>(options.backend)) {}

Queue::~Queue() {
  // Closing a broken device can hang or abort, so it stays open until the process ends.
  if (trouble_.failure.empty()) return;
  drain();
  std::ignore = executor_.release();
}

void Queue::submit(std::shared_ptr<Submission> submission) {
  if (!trouble_.failure.empty()) fail(trouble_.failure);
  executor_->start(submission);
  running_.push_back(std::move(submission));
  if (running_.size() > kMaxRunning) awaitDone(retired_ + 1);
}

void Queue::awaitDone(Ticket ticket) {
  GpuTallies& tallies = dependencies_.tallies;
  for (; retired_ < ticket; ++retired_, running_.pop_front()) {
    const Submission& oldest = *running_.front();
    await(oldest.done, *oldest.kind);
    tallies.upload.add(oldest.uploadTime);
    tallies.compute.add(oldest.computeTime);
    tallies.download.add(oldest.downloadTime);
    tallies.compile.add(oldest.compileTime);
    ++tallies.submissions;
  }
}

void Queue::awaitUploaded(Ticket ticket) {
  for (size_t index = 0; retired_ + index < ticket; ++index) {
    const Submission& submission = *running_[index];
    if (submission.uploaded.valid()) await(submission.uploaded, *submission.kind);
  }
}

void Queue::drain() {
  executor_->abandon();
  if (!running_.empty()) endsInTime(running_.back()->done);
}

void Queue::await(const std::shared_future<void>& future, TimeTally& kind) {
  const ScopedTimer timer(kind, dependencies_.charge);
  const auto start = Clock::now();
  if (!endsInTime(future)) {
    trouble_.breakDown(concatenate("The GPU gave no answer for ", patience_.count(), " seconds."));
  }
  dependencies_.tallies.wait.add(Clock::now() - start);
  try {
    future.get();
  } catch (const std::exception& error) {
    trouble_.breakDown(concatenate("The GPU failed: ", error.what(), "."));
  }
}

bool Queue::endsInTime(const std::shared_future<void>& future) {
  for (size_t waits = 1; !trouble_.hangs; ++waits) {
    if (future.wait_for(patience_) == std::future_status::ready) break;
    trouble_.hangs = !executor_->mayBeCompiling() || waits == kCompilingPatiences;
  }
  return !trouble_.hangs;
}

}  // namespace tributary
