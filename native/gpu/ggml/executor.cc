#include "gpu/ggml/executor.h"

#include "gpu/ggml/exit_guard.h"
#include "support/fail.h"

namespace tributary {
namespace {

using namespace std::chrono_literals;

// Before macOS 15 there are no residency sets, and a second without work unwires the GPU's memory.
constexpr auto kPulsePause = 400ms;
// As long as ggml keeps residency sets wired.
constexpr auto kAwakeTime = 3min;

constexpr size_t kContextBytes = 16 << 10;

// Encoding takes microseconds a node. Far longer than that, and the driver was compiling a shader.
Clock::duration usualEncodingLimit(ggml_cgraph* graph) {
  return 30ms + 100us * ggml_graph_n_nodes(graph);
}

Clock::duration copyAll(const std::vector<Submission::Transfer>& transfers) {
  const auto start = Clock::now();
  for (const auto [source, target] : transfers) ggml_backend_tensor_copy(source, target);
  return Clock::now() - start;
}

// The task lets go of what it holds when it ends; a packaged task would keep it in the future.
std::shared_future<void> post(Worker& worker, std::function<void()> task) {
  const auto outcome = std::make_shared<std::promise<void>>();
  const std::shared_future<void> future = outcome->get_future();
  worker.post([outcome, task = std::move(task)] {
    try {
      task();
      outcome->set_value();
    } catch (...) {
      outcome->set_exception(std::current_exception());
    }
  });
  return future;
}

// Gives the graph the least work there is, and returns the buffer that it works in.
ggml_backend_buffer_t makePulse(const Backend& backend, ggml_context* context, ggml_cgraph* graph) {
  if (!backend.sharesMemory()) return nullptr;
  ggml_build_forward_expand(graph,
                            ggml_fill(context, ggml_new_tensor_1d(context, GGML_TYPE_F32, 1), 0));
  const ggml_backend_buffer_t buffer = ggml_backend_alloc_ctx_tensors(context, backend.get());
  if (!buffer) fail("The GPU has no memory to give.");
  freeAtExit(buffer);
  return buffer;
}

void checkStatus(ggml_status status) {
  if (status != GGML_STATUS_SUCCESS) fail(ggml_status_to_string(status));
}

}  // namespace

Executor::Executor(const std::string& library)
    : backend_(library),
      context_(ggml_init({kContextBytes, nullptr, true})),
      emptyGraph_(ggml_new_graph_custom(context_.get(), 1, false)),
      pulse_(ggml_new_graph_custom(context_.get(), 1, false)),
      pulseBuffer_(makePulse(backend_, context_.get(), pulse_), freeNow),
      computer_(backend_.sharesMemory() ? [this] { keepAwake(); } : Worker::Task(), kPulsePause) {}

void Executor::start(const std::shared_ptr<Submission>& submission) {
  if (!submission->uploads.empty()) {
    submission->uploaded = post(uploader_, [this, submission] {
      if (!abandoned_) submission->uploadTime = copyAll(submission->uploads);
    });
  }
  submission->done = post(computer_, [this, submission, uploaded = submission->uploaded] {
    try {
      if (uploaded.valid()) uploaded.get();
      if (!failure_ && !abandoned_) compute(*submission);
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (failure_) std::rethrow_exception(failure_);
  });
}

// Metal notices a graph's failure only if it is waited for before the next one is handed over, and
// then reports it for that next one.
void Executor::compute(Submission& submission) {
  const auto inUse = holdOffExit();
  const auto start = Clock::now();
  encoding_ = backend_.isAsynchronous();
  const ggml_status status = ggml_backend_graph_compute_async(backend_.get(), submission.graph);
  encoding_ = false;
  checkStatus(status);
  const auto encoding = Clock::now() - start;
  if (backend_.isAsynchronous() && encoding > usualEncodingLimit(submission.graph)) {
    submission.compileTime = encoding;
  }
  ggml_backend_synchronize(backend_.get());
  if (submission.confirms) checkStatus(ggml_backend_graph_compute(backend_.get(), emptyGraph_));
  lastWork_ = Clock::now();
  submission.computeTime = lastWork_ - start - submission.compileTime;
  submission.downloadTime = copyAll(submission.downloads);
}

// A failure here is reported for the next submission.
void Executor::keepAwake() {
  if (failure_ || abandoned_ || Clock::now() - lastWork_ > kAwakeTime) return;
  const auto inUse = holdOffExit();
  ggml_backend_graph_compute(backend_.get(), pulse_);
}

}  // namespace tributary
