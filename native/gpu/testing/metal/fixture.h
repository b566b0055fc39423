#pragma once

#include <ggml-cpp.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <utility>

#include "gpu/gpu.h"
#include "support/region.h"

namespace tributary {

// Builds graphs by hand, as the engine does, in one large buffer that is mostly never touched.
class MetalStandIn : public testing::Test {
 protected:
  using Shape = std::array<int64_t, GGML_MAX_DIMS>;
  using Values = std::vector<float>;
  static constexpr size_t kGiB = size_t{1} << 30;

  MetalStandIn() {
    const rlimit noCoreFiles{};
    setrlimit(RLIMIT_CORE, &noCoreFiles);
    start();
  }

  static ggml_backend_dev_t device() {
    static const auto init = reinterpret_cast<ggml_backend_reg_t (*)()>(
        loadSymbol(TRIBUTARY_GPU_FOLDER "/metal-stand-in.so", "ggml_backend_init"));
    return ggml_backend_reg_dev_get(init(), 0);
  }

  void start(const char* variable = "TRIBUTARY_GPU_FAULT", const char* value = "none 0") {
    setenv(variable, value, true);
    backend.reset(ggml_backend_dev_init(device(), nullptr));
    unsetenv(variable);
    buffer.reset(ggml_backend_alloc_buffer(backend.get(), 32 * kGiB));
    next = static_cast<char*>(ggml_backend_buffer_get_base(buffer.get()));
  }

  ggml_tensor* at(void* address, ggml_tensor* tensor) {
    tensor->buffer = buffer.get();
    tensor->data = address;
    return tensor;
  }

  ggml_tensor* place(ggml_tensor* tensor) {
    const size_t bytes = ggml_backend_buffer_get_alloc_size(buffer.get(), tensor);
    return at(std::exchange(next, next + roundUp(bytes, 64)), tensor);
  }

  ggml_tensor* atEnd(ggml_tensor* tensor) {
    char* base = static_cast<char*>(ggml_backend_buffer_get_base(buffer.get()));
    return at(base + ggml_backend_buffer_get_size(buffer.get()) - ggml_nbytes(tensor), tensor);
  }

  ggml_tensor* tensor(Shape shape, ggml_type type = GGML_TYPE_F32) {
    std::ranges::replace(shape, 0, 1);
    return place(ggml_new_tensor(c, type, GGML_MAX_DIMS, shape.data()));
  }
  ggml_tensor* halves(Shape shape) { return tensor(shape, GGML_TYPE_F16); }
  ggml_tensor* alias(ggml_tensor* of) { return at(of->data, ggml_dup_tensor(c, of)); }

  ggml_tensor* shifted(ggml_tensor* tensor, size_t bytes) {
    return at(static_cast<char*>(tensor->data) + bytes, tensor);
  }

  ggml_tensor* strided(ggml_tensor* tensor, size_t rowBytes) {
    tensor->nb[1] = rowBytes;
    tensor->nb[2] = rowBytes * tensor->ne[1];
    tensor->nb[3] = tensor->nb[2] * tensor->ne[2];
    return place(tensor);
  }

  ggml_tensor* holding(const Values& values, Shape shape, ggml_type type = GGML_TYPE_F32) {
    ggml_tensor* result = tensor(shape, type);
    ggml_quantize_chunk(type, values.data(), result->data, 0, ggml_nrows(result), shape[0],
                        nullptr);
    return result;
  }
  ggml_tensor* holding(const Values& values) { return holding(values, {std::ssize(values)}); }

  static Values valuesOf(const ggml_tensor* tensor) {
    const auto* first = static_cast<const float*>(tensor->data);
    return {first, first + ggml_nelements(tensor)};
  }

  ggml_tensor* attention(ggml_tensor* queries, ggml_tensor* keys, ggml_tensor* values,
                         ggml_tensor* mask = nullptr) {
    return ggml_flash_attn_ext(c, queries, keys, values, mask, 1, 0, 0);
  }
  ggml_tensor* attention(int64_t rows, int64_t keyWidth = 64, int64_t valueWidth = 64,
                         ggml_tensor* mask = nullptr) {
    return attention(tensor({keyWidth, rows}), halves({keyWidth, 64}), halves({valueWidth, 64}),
                     mask);
  }

  ggml_tensor* deltaRule(int64_t width, int64_t tokens, int64_t sequences = 1) {
    ggml_tensor* rows = tensor({width, 1, tokens, sequences});
    return ggml_gated_delta_net(c, rows, rows, rows, rows, tensor({1, 1, tokens, sequences}),
                                tensor({width, width, 1, sequences}), 1);
  }

  ggml_cgraph* graphOf(std::initializer_list<ggml_tensor*> results) {
    ggml_cgraph* graph = ggml_new_graph_custom(c, 32, false);
    for (ggml_tensor* result : results) ggml_build_forward_expand(graph, result);
    for (int i = 0; i < ggml_graph_n_nodes(graph); ++i) {
      ggml_tensor* node = ggml_graph_node(graph, i);
      if (node->view_src) at(static_cast<char*>(node->view_src->data) + node->view_offs, node);
      if (!node->data) place(node);
    }
    return graph;
  }

  ggml_status submit(std::initializer_list<ggml_tensor*> results) {
    return ggml_backend_graph_compute_async(backend.get(), graphOf(results));
  }
  void wait() { ggml_backend_synchronize(backend.get()); }

  Values compute(ggml_tensor* result) {
    EXPECT_EQ(submit({result}), GGML_STATUS_SUCCESS);
    wait();
    return valuesOf(result);
  }

  void refuses(ggml_tensor* result, const char* reason) { EXPECT_DEATH(submit({result}), reason); }

  // Metal says that it supports the operation, and then does not run it properly.
  void traps(ggml_tensor* result, const char* reason) {
    EXPECT_TRUE(ggml_backend_dev_supports_op(device(), result)) << reason;
    refuses(result, reason);
  }

  const ggml_context_ptr context{
      ggml_init({.mem_size = 1 << 20, .mem_buffer = nullptr, .no_alloc = true})};
  ggml_context* const c = context.get();
  ggml_backend_buffer_ptr buffer;
  ggml_backend_ptr backend;
  char* next;
};

using MetalStandInDeathTest = MetalStandIn;

}  // namespace tributary
