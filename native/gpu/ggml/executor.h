#pragma once

#include <future>
#include <vector>

#include "gpu/ggml/backend.h"
#include "gpu/ggml/worker.h"

namespace tributary {

// One graph, with the copies to a card before it and from the card after it.
struct Submission {
  struct Transfer {
    ggml_tensor *source, *target;
  };

  // These hold the graph and all the tensors.
  std::vector<ggml_context_ptr> contexts;
  std::vector<Transfer> uploads, downloads;
  ggml_cgraph* graph = nullptr;
  // Finds out whether the graph failed, which the next one would otherwise do.
  bool confirms = false;
  // What a wait for it counts as.
  TimeTally* kind = nullptr;

  std::shared_future<void> uploaded, done;
  Clock::duration uploadTime = {}, computeTime = {}, downloadTime = {}, compileTime = {};
};

// Carries out submissions in order on threads of its own, so that a GPU that hangs can be left
// behind. A card's uploads run ahead of the graphs.
class Executor {
 public:
  explicit Executor(const std::string& library);

  const Backend& backend() const { return backend_; }
  // For any thread: it is handing over a graph, which is when a driver compiles shaders.
  bool mayBeCompiling() const { return encoding_; }
  // For any thread: submissions that have not begun end without doing anything.
  void abandon() { abandoned_ = true; }
  // Sets the submission's futures. After one has failed, so do all later ones.
  void start(const std::shared_ptr<Submission>& submission);

 private:
  void compute(Submission& submission);
  void keepAwake();

  const Backend backend_;
  const ggml_context_ptr context_;
  ggml_cgraph *const emptyGraph_, *const pulse_;
  std::unique_ptr<ggml_backend_buffer, void (*)(ggml_backend_buffer_t)> pulseBuffer_;

  std::atomic<bool> encoding_ = false, abandoned_ = false;
  // Only the computing thread uses these.
  Clock::time_point lastWork_;
  std::exception_ptr failure_;

  Worker uploader_, computer_;  // last, so that they end first
};

}  // namespace tributary
