#include "gpu/testing/metal/support.h"

#include <algorithm>
#include <span>

#include "support/fail.h"
#include "support/region.h"

namespace tributary::metal {
namespace {

template <class Value>
bool among(Value value, std::initializer_list<std::type_identity_t<Value>> values) {
  return std::ranges::find(values, value) != values.end();
}

bool isFloating(ggml_type type) {
  return among(type, {GGML_TYPE_F32, GGML_TYPE_F16, GGML_TYPE_BF16});
}

bool isWeight(ggml_type type) {
  return among(type, {GGML_TYPE_F32, GGML_TYPE_F16, GGML_TYPE_Q8_0, GGML_TYPE_MXFP4});
}

bool isSingleOrHalf(ggml_type type) { return among(type, {GGML_TYPE_F32, GGML_TYPE_F16}); }

size_t halfCopyBytes(const ggml_tensor& tensor) {
  return GGML_PAD(ggml_nelements(&tensor) * sizeof(ggml_fp16_t), 16);
}

std::string productShader(const ggml_tensor& node) {
  const ggml_tensor &weights = *node.src[0], &rows = *node.src[1];
  const std::string batches =
      concatenate(rows.ne[2], '/', weights.ne[2], ' ', rows.ne[3] / weights.ne[3]);
  const size_t width = weights.ne[0], count = rows.ne[1];
  if (isTiled(node)) {
    return concatenate(batches, " tiled ", width % 32 == 0,
                       node.ne[0] % 64 == 0 && count % 32 == 0);
  }
  if (width % 128 == 0 && count > 1) {
    return concatenate(batches, " few ", count > 5 ? divideUp(count, 2) : count);
  }
  return concatenate(
      batches, " one ",
      ggml_is_quantized(weights.type) ? 0 : std::min<size_t>(4, divideUp(width, 128)));
}

std::string attentionShader(const ggml_tensor& node) {
  const ggml_tensor &keys = *node.src[1], &values = *node.src[2], *mask = node.src[3];
  const std::string layout = concatenate(keys.ne[0], ' ', values.ne[0], ' ', keys.nb[1], ' ',
                                         values.nb[1], ' ', !mask, !node.src[4]);
  const int64_t count = keys.ne[1];
  if (isTiled(node)) {
    return concatenate(layout, " tiled ", count % kTileKeys == 0,
                       mask && mask->ne[1] % kTileQueries == 0);
  }
  return concatenate(layout, " vector ", count % kVectorKeys == 0, count > 2048, count > 4096);
}

}  // namespace

bool isModelled(const ggml_tensor& node) {
  const ggml_tensor *a = node.src[0], *b = node.src[1];
  switch (node.op) {
    case GGML_OP_UNARY:
      return among(ggml_get_unary_op(&node), {GGML_UNARY_OP_SIGMOID, GGML_UNARY_OP_SILU,
                                              GGML_UNARY_OP_TANH, GGML_UNARY_OP_RELU});
    case GGML_OP_GLU:
      return among(ggml_get_glu_op(&node), {GGML_GLU_OP_SWIGLU, GGML_GLU_OP_SWIGLU_CLAMP});
    case GGML_OP_CPY:
    case GGML_OP_CONT:
      return (isFloating(a->type) && isFloating(node.type)) ||
             (a->type == GGML_TYPE_I32 && node.type == GGML_TYPE_I32);
    case GGML_OP_MUL_MAT:
      return isWeight(a->type) && isSingleOrHalf(b->type);
    case GGML_OP_GET_ROWS:
      return isWeight(a->type) || isFloating(a->type) || a->type == GGML_TYPE_I32;
    case GGML_OP_LIGHTNING_INDEXER:
      return b->type == GGML_TYPE_F16;
    case GGML_OP_SOFT_MAX:
      return !node.src[2];
    case GGML_OP_FLASH_ATTN_EXT:
      // Not the hint that the mask is sparse, nor sinks without a mask.
      return b->type == GGML_TYPE_F16 && (node.src[3] || !node.src[4]) && node.op_params[4] == 0;
    default:
      return among(node.op, {GGML_OP_NONE, GGML_OP_VIEW, GGML_OP_RESHAPE, GGML_OP_PERMUTE,
                             GGML_OP_TRANSPOSE, GGML_OP_ADD, GGML_OP_SUB, GGML_OP_MUL, GGML_OP_DIV,
                             GGML_OP_SCALE, GGML_OP_FILL, GGML_OP_RMS_NORM, GGML_OP_SUM_ROWS,
                             GGML_OP_GATED_DELTA_NET, GGML_OP_TOP_K, GGML_OP_DSV4_HC_COMB});
  }
}

bool claimsSupport(const ggml_tensor& node) {
  const ggml_tensor *a = node.src[0], *b = node.src[1];
  switch (node.op) {
    case GGML_OP_ADD:
    case GGML_OP_SUB:
    case GGML_OP_MUL:
    case GGML_OP_DIV:
      if (b->type != a->type || !ggml_is_contiguous_rows(b)) return false;
      [[fallthrough]];
    case GGML_OP_UNARY:
    case GGML_OP_SCALE:
    case GGML_OP_FILL:
      return isSingleOrHalf(a->type) && ggml_is_contiguous_rows(a);
    case GGML_OP_GLU:
      return isSingleOrHalf(a->type) && ggml_is_contiguous_1(a);
    case GGML_OP_RMS_NORM:
    case GGML_OP_SUM_ROWS:
    case GGML_OP_SOFT_MAX:
      return ggml_is_contiguous_rows(a);
    case GGML_OP_CPY:
    case GGML_OP_CONT:
      return a->type == node.type || a->type == GGML_TYPE_F32 || node.type == GGML_TYPE_F32;
    case GGML_OP_MUL_MAT:
      return b->type == GGML_TYPE_F32 || a->type == GGML_TYPE_F16 || isTiled(node);
    case GGML_OP_FLASH_ATTN_EXT:
      return b->type == node.src[2]->type &&
             among(a->ne[0], {32, 40, 48, 64, 72, 80, 96, 112, 128, 192, 256, 320, 512, 576});
    case GGML_OP_GATED_DELTA_NET:
      return node.src[2]->ne[0] % 32 == 0;
    case GGML_OP_LIGHTNING_INDEXER:
      return a->ne[0] == 128 && a->ne[1] == 64 &&
             std::ranges::all_of(std::span(node.src, 4), ggml_is_contiguous_rows);
    case GGML_OP_DSV4_HC_COMB:
      return a->ne[0] == 24 && std::ranges::all_of(std::span(node.src, 3), ggml_is_contiguous_rows);
    default:
      return true;
  }
}

// Metal reserves room for every kernel that it might pick, whichever it does.
size_t scratchBytes(const ggml_tensor& node) {
  if (node.op == GGML_OP_TOP_K) {
    return 2 * sizeof(int32_t) * ggml_nelements(node.src[0]) - ggml_nbytes(&node);
  }
  if (node.op != GGML_OP_FLASH_ATTN_EXT) return 0;
  const ggml_tensor &queries = *node.src[0], &keys = *node.src[1], &values = *node.src[2];
  const auto planes = [](const ggml_tensor& tensor) { return tensor.ne[2] * tensor.ne[3]; };
  const size_t lastTile = kTileKeys * (keys.nb[1] * planes(keys) + values.nb[1] * planes(values));
  // Each of 32 groups leaves a row of values with its sum and its maximum.
  const size_t partialSums = std::min<int64_t>(queries.ne[1], 32) * planes(queries) * 32 *
                             (values.ne[0] + 2) * sizeof(float);
  const bool valuesInKeys =
      values.view_src == &keys ||
      (values.view_src && values.view_src == keys.view_src && values.view_offs == keys.view_offs);
  size_t bytes =
      lastTile + partialSums + halfCopyBytes(keys) + (valuesInKeys ? 0 : halfCopyBytes(values));
  if (const ggml_tensor* mask = node.src[3]) {
    const int64_t tiles =
        isTiled(node) ? divideUp(queries.ne[1], kTileQueries) * divideUp(mask->ne[0], kTileKeys)
                      : queries.ne[1] * divideUp(mask->ne[0], kVectorKeys);
    bytes +=
        kTileKeys * ggml_nrows(mask) * sizeof(ggml_fp16_t) + GGML_PAD(tiles * planes(*mask), 32);
  }
  return bytes;
}

Span scratchOf(const ggml_tensor& node) {
  const uintptr_t begin = extentOf(node).end;
  return {begin, begin + scratchBytes(node)};
}

bool isTiled(const ggml_tensor& node) {
  const ggml_tensor *a = node.src[0], *b = node.src[1];
  if (node.op == GGML_OP_FLASH_ATTN_EXT) return a->ne[1] >= 20 || a->ne[0] % 32 != 0;
  return a->ne[0] >= 64 && b->ne[1] > 8 && !ggml_is_transposed(a) && !ggml_is_transposed(b);
}

std::string shaderOf(const ggml_tensor& node) {
  const ggml_tensor& source = *node.src[0];
  const std::string name = concatenate(ggml_op_desc(&node), ' ', source.type, ' ', node.type, ' ');
  switch (node.op) {
    case GGML_OP_MUL_MAT:
      return name + productShader(node);
    case GGML_OP_FLASH_ATTN_EXT:
      return name + attentionShader(node);
    case GGML_OP_GATED_DELTA_NET:
      return concatenate(name, source.ne[0], ' ', node.src[3]->ne[0], ' ', node.op_params[0]);
    case GGML_OP_CPY:
    case GGML_OP_CONT:
    case GGML_OP_GET_ROWS:
    case GGML_OP_GLU:
      return name;
    default:
      return concatenate(name, source.ne[0] % 4 == 0, isFlat(node));
  }
}

bool isFlat(const ggml_tensor& node) {
  const ggml_tensor *a = node.src[0], *b = node.src[1];
  if (among(node.op, {GGML_OP_UNARY, GGML_OP_SCALE, GGML_OP_FILL})) {
    return ggml_is_contiguous(a) && ggml_nelements(a) < 32768;
  }
  return among(node.op, {GGML_OP_ADD, GGML_OP_SUB, GGML_OP_MUL, GGML_OP_DIV}) &&
         ggml_is_contiguous(a) && ggml_is_contiguous(b) && ggml_nrows(b) == 1 &&
         ggml_nelements(a) < 65536;
}

}  // namespace tributary::metal
