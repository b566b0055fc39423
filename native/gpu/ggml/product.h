#pragma once

#include "gpu/ggml/graph.h"

namespace tributary {

// [columns, weight rows, heads] by [columns, rows, heads], summed in 32 bits. The caller places it.
inline Tensor productOf(const Graph& graph, Tensor weights, Tensor input) {
  const Tensor left = graph.packed(weights), right = graph.packed(input);
  const Tensor product = ggml_mul_mat(graph.context(), left, right);
  ggml_mul_mat_set_prec(product, GGML_PREC_F32);
  return product;
}

}  // namespace tributary
