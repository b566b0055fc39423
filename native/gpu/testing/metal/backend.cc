#include "gpu/testing/metal/backend.h"

#include <ggml-impl.h>

#include <set>
#include <thread>

#include "gpu/testing/metal/support.h"

namespace tributary::metal {
namespace {

struct Kernel {
  explicit Kernel(const Chain& chain) : scratch(scratchOf(*chain.back())) {
    for (const ggml_tensor* node : chain) dispatches.emplace_back(*node);
  }

  const ggml_tensor& result() const { return dispatches.back().result; }

  // Leaves NaN wherever Metal leaves rubbish.
  void run(Arithmetic& arithmetic) const {
    for (const Dispatch& dispatch : dispatches) arithmetic.compute(dispatch);
    for (const Dispatch& fused : std::span(dispatches).first(dispatches.size() - 1)) {
      if (!overlap(fused.result, result())) fill(fused.result, Fault::kNanByte);
    }
    fill(scratch, Fault::kNanByte);
  }

  std::vector<Dispatch> dispatches;
  Span scratch;
};

}  // namespace

ggml_status Backend::submit(const ggml_cgraph& graph) {
  if (broken_) return GGML_STATUS_FAILED;
  const auto [chains, uses] = checkGraph(graph);
  compileShaders(chains);
  // The pulse that keeps a GPU awake comes by the clock, and would make faults hard to aim.
  const bool isPulse = graph.n_nodes == 1 && graph.nodes[0]->op == GGML_OP_FILL;
  const bool struck = !chains.empty() && !isPulse && fault_.strikesNext();
  // Metal keeps only the last graph's command buffers, so this forgets an earlier failure.
  const bool failed = lastGraphFailed_ = struck && fault_.isError();
  std::vector<Kernel> kernels(chains.begin(), planOnly_ ? chains.begin() : chains.end());
  last_ = queue_.submit(uses, [this, struck, failed, kernels = std::move(kernels)] {
    for (const Kernel& kernel : kernels)
      failed ? fill(kernel.result(), 0) : kernel.run(arithmetic_);
    if (struck && !kernels.empty()) fault_.strike(kernels.back().result());
  });
  return GGML_STATUS_SUCCESS;
}

void Backend::submitCopy(const ggml_tensor& tensor, std::function<void()> copy) {
  last_ = queue_.submit({{&bufferOf(tensor), {}}}, planOnly_ ? [] {} : std::move(copy));
}

void Backend::synchronize() {
  queue_.waitFor(last_);
  if (!lastGraphFailed_) return;
  GGML_LOG_ERROR("Metal stand-in: a command buffer failed\n");
  broken_ = true;
}

void Backend::compileShaders(const std::vector<Chain>& chains) const {
  if (fault_.compileTime().count() == 0) return;
  // Shaders outlive the back end that compiled them.
  static std::mutex mutex;
  static std::set<std::string> compiled;
  const std::lock_guard lock(mutex);
  for (const Chain& chain : chains) {
    if (compiled.insert(shaderOf(*chain[0]) + std::to_string(chain.size())).second) {
      std::this_thread::sleep_for(fault_.compileTime());
    }
  }
}

}  // namespace tributary::metal
