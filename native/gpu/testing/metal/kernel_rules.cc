#include "gpu/testing/metal/kernel_rules.h"

#include <algorithm>

#include "gpu/testing/metal/buffers.h"
#include "gpu/testing/metal/rule.h"
#include "gpu/testing/metal/support.h"

namespace tributary::metal {
namespace {

class KernelRules {
 public:
  explicit KernelRules(const ggml_tensor& node) : node_(node), first_(*node.src[0]) {}

  void check() const {
    for (const int64_t count : node_.ne) atMost(count, INT32_MAX, "elements along one dimension");
    switch (node_.op) {
      case GGML_OP_MUL_MAT:
        return product();
      case GGML_OP_FLASH_ATTN_EXT:
        return attention();
      case GGML_OP_GATED_DELTA_NET:
        return deltaRule();
      case GGML_OP_LIGHTNING_INDEXER:
        return indexer();
      case GGML_OP_TOP_K:
        return topK();
      case GGML_OP_DSV4_HC_COMB:
        // It goes by every stride, an element at a time.
        return aligned(node_, sizeof(float), "result");
      case GGML_OP_CPY:
      case GGML_OP_CONT:
        return copy();
      case GGML_OP_GET_ROWS:
        return gather();
      case GGML_OP_GLU:
        return gatedUnit();
      case GGML_OP_RMS_NORM:
      case GGML_OP_SUM_ROWS:
      case GGML_OP_SOFT_MAX:
        return reduction();
      default:
        return elementWise();
    }
  }

 private:
  template <class... Parts>
  void need(bool holds, const Parts&... otherwise) const {
    require(holds, node_, otherwise...);
  }

  void atMost(int64_t count, int64_t limit, const char* what) const {
    need(count <= limit, count, ' ', what, " overflow the kernel's limit of ", limit);
  }

  void packed(const ggml_tensor& tensor, const char* role) const {
    need(ggml_is_contiguous(&tensor), "the kernel ignores the strides of its ", role);
  }

  void aligned(const ggml_tensor& tensor, size_t bytes, const char* role) const {
    uintptr_t bits = extentOf(tensor).begin;
    for (int axis = 1; axis < GGML_MAX_DIMS; ++axis)
      bits |= tensor.ne[axis] > 1 ? tensor.nb[axis] : 0;
    need(bits % bytes == 0, "the address and strides of its ", role, " must be multiples of ",
         bytes);
  }

  // Packed rows, which the kernel reads or writes `lanes` elements at a time.
  void rows(const ggml_tensor& tensor, size_t lanes, const char* role) const {
    need(ggml_is_contiguous_rows(&tensor), "the kernel needs packed rows in its ", role);
    if (tensor.type == GGML_TYPE_MXFP4) return;
    // A Q8_0 block begins with a half.
    aligned(tensor, tensor.type == GGML_TYPE_Q8_0 ? 2 : lanes * ggml_element_size(&tensor), role);
  }

  // The kernel discards what it reads there, but may not leave the buffer's pages.
  void readsPast(const ggml_tensor& tensor, size_t bytes, const char* role) const {
    need(extentOf(tensor).end + bytes <= windowOf(tensor).end, "the kernel reads ", bytes,
         " bytes past its ", role, ", beyond the buffer");
  }

  static size_t lanesOf(const ggml_tensor& tensor) { return tensor.ne[0] % 4 == 0 ? 4 : 1; }
  static size_t shortOf(int64_t count, int64_t multiple) {
    return GGML_PAD(count, multiple) - count;
  }

  void elementWise() const {
    const ggml_tensor* second = node_.src[1];
    const size_t lanes = std::min(lanesOf(first_), lanesOf(second ? *second : first_));
    need(node_.type == first_.type, "Metal has no kernel that also changes the type");
    rows(first_, lanes, "source");
    if (second) rows(*second, lanes, "second source");
    rows(node_, lanes, "result");
    if (isFlat(node_)) packed(node_, "result");
  }

  void gatedUnit() const {
    for (const ggml_tensor* tensor :
         {&first_, static_cast<const ggml_tensor*>(node_.src[1]), &node_}) {
      if (!tensor) continue;
      need(ggml_is_contiguous_1(tensor), "the kernel steps through all rows by one stride");
      rows(*tensor, 1, "operands");
    }
  }

  void reduction() const {
    need(first_.type == GGML_TYPE_F32, "Metal has a kernel only for f32");
    rows(first_, lanesOf(first_), "source");
    rows(node_, lanesOf(node_), "result");
    if (const ggml_tensor* mask = node_.src[1]) {
      need(mask->data != first_.data, "the kernel ignores a mask at its source's address");
      rows(*mask, lanesOf(first_), "mask");
    }
  }

  void copy() const {
    int64_t run = 1;
    for (int axis = 0; axis < GGML_MAX_DIMS; ++axis) {
      if (node_.ne[axis] > 1 && node_.nb[axis] != run * ggml_element_size(&node_)) break;
      run *= node_.ne[axis];
    }
    need(run % first_.ne[0] == 0, "the kernel writes each source row of ", first_.ne[0],
         " in one piece, but the result's pieces hold ", run);
    atMost(first_.ne[0] * first_.ne[1], INT32_MAX, "elements in one plane");
    aligned(first_, ggml_element_size(&first_), "source");
    aligned(node_, ggml_element_size(&node_), "result");
  }

  void gather() const {
    rows(first_, 1, "source");
    aligned(*node_.src[1], sizeof(int32_t), "indices");
    rows(node_, ggml_is_quantized(first_.type) ? 4 : 1, "result");
  }

  void product() const {
    const ggml_tensor &weights = first_, &input = *node_.src[1];
    const size_t lanes = weights.ne[0] < 32 ? 1 : lanesOf(weights);
    rows(weights, lanes, "weights");
    rows(input, lanes, "activations");
    packed(node_, "result");
    rows(node_, isTiled(node_) ? lanesOf(node_) : 1, "result");
    atMost(std::max(input.ne[2], input.ne[3]), INT16_MAX, "batches");
    if (isTiled(node_)) {
      atMost(ggml_nelements(&node_), INT32_MAX, "results");
      // In the kernel for an M5's tensor units.
      atMost(input.ne[1] * (input.nb[1] / ggml_element_size(&input)), INT32_MAX,
             "strided activations");
      return;
    }
    const bool mxfp4 = weights.type == GGML_TYPE_MXFP4;
    need(!mxfp4 || weights.nb[1] % weights.nb[0] == 0,
         "the kernel steps through rows by whole blocks");
    readsPast(weights, shortOf(weights.ne[1], mxfp4 ? 4 : 2) * weights.nb[1], "weights");
  }

  void attention() const {
    const ggml_tensor &queries = first_, &keys = *node_.src[1], &values = *node_.src[2];
    const int64_t keyWidth = keys.ne[0], valueWidth = values.ne[0], count = keys.ne[1];
    const int64_t paired = keyWidth == 576 ? 512 : keyWidth == 320 ? 256 : keyWidth;
    need(valueWidth == paired || (keyWidth == 192 && valueWidth == 128),
         "Metal has no kernel for keys of ", keyWidth, " with values of ", valueWidth);
    need(queries.type == GGML_TYPE_F32, "queries must be f32");
    need(values.ne[1] == count && values.ne[2] == keys.ne[2], "keys and values differ in number");
    atMost(std::max(queries.ne[1], queries.ne[2]), UINT16_MAX, "queries or heads");
    atMost(std::max(keys.ne[2], keys.ne[3]), INT16_MAX, "key heads or sequences");
    rows(queries, 4, "queries");
    rows(keys, 4, "keys");
    rows(values, 4, "values");
    packed(node_, "result");
    rows(node_, 4, "result");
    const bool tiled = isTiled(node_);
    if (count % (tiled ? kTileKeys : kVectorKeys) != 0) {
      // The last keys and values are copied a whole stride at a time.
      for (const ggml_tensor* tensor : {&keys, &values}) {
        const size_t row = ggml_row_size(tensor->type, tensor->ne[0]);
        need(tensor->nb[1] >= row, "the stride of its keys or values is shorter than a row");
        readsPast(*tensor, tensor->nb[1] - row, "keys or values");
      }
    } else if (tiled) {
      readsPast(values, shortOf(valueWidth, 64) * values.nb[0], "values");
    }
    if (node_.src[4]) packed(*node_.src[4], "sinks");
    const ggml_tensor* mask = node_.src[3];
    if (!mask) return;
    rows(*mask, 1, "mask");
    need(mask->ne[1] >= queries.ne[1], "the mask has fewer rows than there are queries");
    need(tiled ? mask->ne[0] == count : mask->ne[0] >= count, "the mask is ", mask->ne[0],
         " wide for ", count, " keys");
    const int64_t missingRows = GGML_PAD(queries.ne[1], kTileQueries) - mask->ne[1];
    if (tiled && count >= kTileKeys && missingRows > 0)
      readsPast(*mask, missingRows * mask->nb[1], "mask");
  }

  void indexer() const {
    rows(first_, 4, "queries");
    rows(*node_.src[1], 4, "keys");
    rows(*node_.src[2], 1, "weights");
    rows(*node_.src[3], 1, "mask");
    rows(node_, 1, "result");
  }

  void topK() const {
    need(first_.type == GGML_TYPE_F32, "Metal has a kernel only for f32");
    rows(first_, 1, "source");
    packed(node_, "result");
    atMost(ggml_nelements(&first_), INT32_MAX, "scores");
  }

  void deltaRule() const {
    const ggml_tensor& values = *node_.src[2];
    const int64_t width = values.ne[0];
    need(width == 32 || width == 64 || width == 128, "Metal has no kernel for heads of ", width);
    for (const ggml_tensor* tensor : {node_.src[0], node_.src[1], node_.src[2]}) {
      need(tensor->ne[0] == width && tensor->ne[2] == values.ne[2] && tensor->ne[3] == values.ne[3],
           "queries and keys must have the width, tokens and sequences of the values");
      rows(*tensor, 1, "queries, keys and values");
    }
    for (const ggml_tensor* tensor : {node_.src[3], node_.src[4]}) {
      need(ggml_nrows(tensor) == ggml_nrows(&values),
           "each head and token needs a gate and a beta");
      packed(*tensor, "gates and betas");
    }
    packed(*node_.src[5], "state");
    packed(node_, "result");
    atMost(values.ne[2], INT16_MAX, "tokens");
    atMost(ggml_nelements(&node_), INT32_MAX, "results");
  }

  const ggml_tensor &node_, &first_;
};

}  // namespace

void checkKernel(const ggml_tensor& node) {
  require(isModelled(node), node, "this operation is not modelled");
  require(claimsSupport(node), node, "Metal does not support it for these types or shapes");
  require(node.flags & GGML_TENSOR_FLAG_COMPUTE, node,
          "Metal skips a node without the COMPUTE flag");
  KernelRules(node).check();
}

}  // namespace tributary::metal
