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

// The same as the sum of two: of the input rounded to halves, and of what that rounding left over.
inline Tensor fullProductOf(const Graph& graph, Tensor weights, Tensor input) {
  const Tensor whole = graph.packed(input), halves = graph.temporary(GGML_TYPE_F16, Shape(input));
  const Tensor rounded = graph.temporary(GGML_TYPE_F32, Shape(input));
  graph.copy(halves, whole);
  graph.copy(rounded, halves);
  const Tensor rest = graph.compute(ggml_sub(graph.context(), whole, rounded));
  const Tensor most = graph.compute(productOf(graph, weights, rounded));
  const Tensor correction = graph.compute(productOf(graph, weights, rest));
  return ggml_add(graph.context(), most, correction);
}

}  // namespace tributary
