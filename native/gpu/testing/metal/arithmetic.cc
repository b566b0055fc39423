#include "gpu/testing/metal/arithmetic.h"

#include <ggml-backend-impl.h>

#include <algorithm>

#include "gpu/gpu.h"
#include "gpu/testing/metal/rule.h"
#include "gpu/testing/metal/support.h"

namespace tributary::metal {
namespace {

constexpr size_t kTensorsForNode = 32;

ggml_tensor detached(ggml_tensor tensor) {
  tensor.op = GGML_OP_NONE;
  tensor.buffer = nullptr;
  tensor.view_src = nullptr;
  tensor.view_offs = 0;
  std::ranges::fill(tensor.src, nullptr);
  return tensor;
}

ggml_tensor* widened(ggml_context* c, ggml_tensor* tensor) {
  return ggml_cast(c, tensor, GGML_TYPE_F32);
}
ggml_tensor* halved(ggml_context* c, ggml_tensor* tensor) {
  return ggml_cast(c, tensor, GGML_TYPE_F16);
}

// The CPU rounds activations to 8 or 16 bits. A second product with what that loses is much
// quicker than widening the weights, and as accurate as Metal.
ggml_tensor* multiply(ggml_context* c, const ggml_tensor& node) {
  ggml_tensor *weights = node.src[0], *input = node.src[1];
  const bool quantized = ggml_is_quantized(weights->type);
  if (isTiled(node)) {
    input = halved(c, input);
    if (weights->type == GGML_TYPE_F32) weights = halved(c, weights);
    if (!quantized) return ggml_mul_mat(c, weights, input);
  }
  input = widened(c, input);
  if (weights->type == GGML_TYPE_F32) return ggml_mul_mat(c, weights, input);
  // Keeps the remainder clear of the smallest halves.
  constexpr float kLift = 256;
  ggml_tensor* rounded = ggml_cast(c, input, quantized ? GGML_TYPE_Q8_0 : GGML_TYPE_F16);
  ggml_tensor* lost = ggml_scale(c, ggml_sub(c, input, widened(c, rounded)), kLift);
  return ggml_add(c, ggml_mul_mat(c, weights, rounded),
                  ggml_scale(c, ggml_mul_mat(c, weights, lost), 1 / kLift));
}

// The CPU would sum halves in halves, and skip masked keys, which Metal multiplies by zero.
ggml_tensor* attend(ggml_context* c, ggml_tensor* node) {
  node->src[0] = widened(c, halved(c, node->src[0]));
  node->src[1] = widened(c, node->src[1]);
  node->src[2] = widened(c, node->src[2]);
  ggml_tensor* total = ggml_add(c, ggml_sum(c, node->src[1]), ggml_sum(c, node->src[2]));
  return ggml_add(c, node, ggml_scale(c, total, 0));
}

// Some of the CPU's kernels take fewer strides than Metal's.
ggml_tensor* withPackedSources(ggml_context* c, ggml_tensor* node) {
  for (ggml_tensor*& source : node->src) {
    if (source && !ggml_is_contiguous(source)) source = ggml_cont(c, source);
  }
  return node;
}

ggml_tensor* valueOf(ggml_context* c, ggml_tensor* node) {
  switch (node->op) {
    case GGML_OP_CPY:
    case GGML_OP_CONT:
      return node->src[0];
    case GGML_OP_GET_ROWS:
      return node;
    case GGML_OP_MUL_MAT:
      return multiply(c, *node);
    case GGML_OP_LIGHTNING_INDEXER:
      node->src[0] = widened(c, halved(c, node->src[0]));
      return node;
    case GGML_OP_FLASH_ATTN_EXT:
      return attend(c, node);
    default:
      return withPackedSources(c, node);
  }
}

}  // namespace

Dispatch::Dispatch(const ggml_tensor& node) : result(detached(node)) {
  result.op = node.op;
  for (const ggml_tensor* source : node.src) {
    if (source) sources.push_back(detached(*source));
  }
}

Arithmetic::Arithmetic() : temporaries_(ggml_gallocr_new(ggml_backend_cpu_buffer_type())) {
  const ggml_backend_reg_t devices = reinterpret_cast<ggml_backend_init_t>(
      loadSymbol(TRIBUTARY_CPU_BACKEND, "ggml_backend_init"))();
  cpu_.reset(ggml_backend_dev_init(ggml_backend_reg_dev_get(devices, 0), nullptr));
  // More threads would spin against the engine's.
  reinterpret_cast<ggml_backend_set_n_threads_t>(
      ggml_backend_reg_get_proc_address(devices, "ggml_backend_set_n_threads"))(cpu_.get(), 1);
}

void Arithmetic::compute(Dispatch dispatch) {
  auto& [result, sources] = dispatch;
  const size_t bytes =
      kTensorsForNode * ggml_tensor_overhead() + ggml_graph_overhead_custom(kTensorsForNode, false);
  const ggml_context_ptr context(
      ggml_init({.mem_size = bytes, .mem_buffer = nullptr, .no_alloc = true}));
  ggml_context* c = context.get();

  ggml_tensor* node = ggml_dup_tensor(c, &result);
  node->op = result.op;
  std::ranges::copy(result.op_params, node->op_params);
  for (size_t i = 0; i < sources.size(); ++i) node->src[i] = &sources[i];

  ggml_tensor destination = detached(result);
  ggml_cgraph* graph = ggml_new_graph_custom(c, kTensorsForNode, false);
  ggml_build_forward_expand(graph, ggml_cpy(c, valueOf(c, node), &destination));
  if (!ggml_gallocr_reserve(temporaries_.get(), graph) ||
      !ggml_gallocr_alloc_graph(temporaries_.get(), graph) ||
      ggml_backend_graph_compute(cpu_.get(), graph) != GGML_STATUS_SUCCESS) {
    stop(describe(result), ": the CPU could not compute it");
  }
}

}  // namespace tributary::metal
