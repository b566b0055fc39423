#include "gpu/testing/metal/graph_rules.h"

#include <ggml-impl.h>

#include <algorithm>
#include <utility>

#include "gpu/testing/metal/kernel_rules.h"
#include "gpu/testing/metal/rule.h"
#include "gpu/testing/metal/support.h"

namespace tributary::metal {
namespace {

// A copy lists its destination as a source, and a fill the tensor that gives its shape.
std::vector<const ggml_tensor*> readBy(const ggml_tensor& node) {
  if (node.op == GGML_OP_FILL) return {};
  if (node.op == GGML_OP_CPY) return {node.src[0]};
  return {node.src, std::ranges::find(node.src, nullptr)};
}

// Metal also ends a chain at eight sums and between command buffers, which nothing may rely on.
bool extends(const Chain& chain, const ggml_cgraph& graph, int lastIndex, const ggml_tensor& next) {
  const ggml_tensor& last = *chain.back();
  if (next.src[0] != &last || !ggml_node_has_n_uses(&graph, lastIndex, 1)) return false;
  if (chain[0]->op == GGML_OP_RMS_NORM) {
    return chain.size() < 3 && next.op == (chain.size() == 1 ? GGML_OP_MUL : GGML_OP_ADD) &&
           next.src[1]->ne[0] == last.ne[0];
  }
  return last.op == GGML_OP_ADD && next.op == GGML_OP_ADD &&
         ggml_are_same_layout(last.src[1], next.src[1]) &&
         &bufferOf(*last.src[1]) == &bufferOf(*next.src[1]);
}

void notePlace(const ggml_tensor& tensor, BufferUses& uses) {
  uses.try_emplace(&bufferOf(tensor));
  windowOf(tensor);
  require(!tensor.view_src || extentOf(*tensor.view_src).holds(extentOf(tensor)), tensor,
          "it reaches outside the tensor that it views, where Metal tracks no hazards");
}

void noteResult(const ggml_tensor& node, BufferUses& uses) {
  notePlace(node, uses);
  const Span room{extentOf(node).begin, scratchOf(node).end};
  require(bufferOf(node).bytes.holds(room) && windowOf(node).holds(room), node, "it needs ",
          room.size(), " bytes with its scratch, which its buffer lacks");
  Span& written = uses[&bufferOf(node)];
  written = {written.size() ? std::min(written.begin, room.begin) : room.begin,
             std::max(written.end, room.end)};
}

// Whether each thread reads its part of the source before it writes there, and no other does.
bool isInPlace(const ggml_tensor& node, const ggml_tensor& source) {
  switch (node.op) {
    case GGML_OP_MUL_MAT:
    case GGML_OP_FLASH_ATTN_EXT:
    case GGML_OP_GET_ROWS:
    case GGML_OP_SUM_ROWS:
    case GGML_OP_TOP_K:
    case GGML_OP_LIGHTNING_INDEXER:
    case GGML_OP_DSV4_HC_COMB:
      return false;
    case GGML_OP_GATED_DELTA_NET: {
      const Span state = extentOf(source), result = extentOf(node);
      const size_t behind = result.end - state.end;
      return &source == node.src[5] && result.holds(state) && behind % state.size() == 0 &&
             behind / state.size() < static_cast<size_t>(node.op_params[0]);
    }
    default:
      if (node.data != source.data || node.type != source.type) return false;
      if (ggml_is_contiguous(&node) && ggml_is_contiguous(&source) &&
          ggml_nelements(&node) == ggml_nelements(&source)) {
        return true;
      }
      return sameStrides(node, source) &&
             (node.op == GGML_OP_GLU || ggml_are_same_shape(&node, &source));
  }
}

// Memory that a node seems to leave alone or to fill, and that holds rubbish on Metal.
class Rubbish {
 public:
  void add(Span span, const ggml_tensor& cause) {
    if (span.size() > 0) pieces_.push_back({span, &cause});
  }

  void overwrite(Span written) {
    for (const auto& [span, cause] : std::exchange(pieces_, {})) {
      add({span.begin, std::clamp(written.begin, span.begin, span.end)}, *cause);
      add({std::clamp(written.end, span.begin, span.end), span.end}, *cause);
    }
  }

  void checkRead(const ggml_tensor& node, const ggml_tensor& source) const {
    for (const auto& [span, cause] : pieces_) {
      if (!overlap(source, span)) continue;
      stop(describe(node), ": it reads ",
           scratchBytes(*cause) ? "the scratch behind " : "what fusion never writes for ",
           describe(*cause));
    }
  }

 private:
  std::vector<std::pair<Span, const ggml_tensor*>> pieces_;
};

void checkChain(const Chain& chain, Rubbish& rubbish) {
  const ggml_tensor& result = *chain.back();
  require(sameStrides(result, *chain[0]), result,
          "fusion writes it with the strides of its chain's first node");
  const ggml_tensor* previous = nullptr;
  for (const ggml_tensor* node : chain) {
    for (const ggml_tensor* source : readBy(*node)) {
      if (source == previous) continue;
      rubbish.checkRead(*node, *source);
      if (isInPlace(result, *source) ||
          !(overlap(result, *source) || overlap(*source, scratchOf(result))))
        continue;
      stop(describe(result), ": it or its scratch overlaps the source ", describe(*source));
    }
    if (node != &result) {
      for (const Span run : runsOf(*node)) rubbish.add(run, *node);
    }
    previous = node;
  }
  rubbish.overwrite(extentOf(result));
  rubbish.add(scratchOf(result), result);
}

}  // namespace

CheckedGraph checkGraph(const ggml_cgraph& graph) {
  CheckedGraph checked;
  auto& [chains, uses] = checked;
  for (int index = 0, lastIndex = 0; index < graph.n_nodes; ++index) {
    const ggml_tensor& node = *graph.nodes[index];
    if (ggml_op_is_empty(node.op) || ggml_is_empty(&node)) continue;
    for (const ggml_tensor* source : node.src) {
      if (source) notePlace(*source, uses);
    }
    noteResult(node, uses);
    checkKernel(node);
    if (chains.empty() || !extends(chains.back(), graph, lastIndex, node)) chains.emplace_back();
    chains.back().push_back(&node);
    lastIndex = index;
  }
  Rubbish rubbish;
  for (const Chain& chain : chains) checkChain(chain, rubbish);
  checkAliases(uses, uses);
  size_t resident = 0;
  for (const auto& [buffer, written] : uses) resident += buffer->bytes.size();
  if (resident > kWorkingSetBytes) {
    stop("one graph's buffers hold ", resident, " bytes, more than the working set");
  }
  return checked;
}

void checkAliases(const BufferUses& first, const BufferUses& second) {
  for (const auto& [one, writtenInOne] : first) {
    for (const auto& [other, writtenInOther] : second) {
      if (one != other && (writtenInOne.meets(other->bytes) || writtenInOther.meets(one->bytes))) {
        stop("two buffers in use cover the same result, and Metal tracks hazards only within one");
      }
    }
  }
}

}  // namespace tributary::metal
