#include "gpu/ggml/graph.h"

#include <cstring>

namespace tributary {
namespace {

// Kernels index with 32 bits, so a tile's rows must not reach further than this.
constexpr size_t kMaxSpanBytes = size_t{1} << 30;

Tensor lookAt(Tensor tensor, size_t offset, Tensor look) {
  look->buffer = tensor->buffer;
  look->data = static_cast<std::byte*>(tensor->data) + offset * ggml_element_size(tensor);
  return look;
}

}  // namespace

Graph::Graph(Stream& stream)
    : stream_(stream), alignment_(ggml_backend_buft_get_alignment(stream.backend().bufferType())) {}

// Vulkan looks at where the result lies.
bool Graph::supports(Tensor node) const {
  const Stream::Scope scope(stream_);
  stream_.buffers().bind(node, stream_.takeScratch(ggml_nbytes(node)));
  return ggml_backend_dev_supports_op(stream_.backend().device(), node);
}

Tensor Graph::describe(ggml_type type, Shape shape) const {
  const auto [a, b, c, d] = shape.sizes;
  return ggml_new_tensor_4d(context(), type, a, b, c, d);
}

Tensor Graph::describe(ggml_type type, Shape shape, Strides strides) const {
  const Tensor tensor = describe(type, shape);
  for (size_t i = 0; i < strides.size(); ++i) {
    if (shape.sizes[i] > 1) {
      tensor->nb[i] = strides[i] * ggml_type_size(type);
    } else if (i > 0) {
      tensor->nb[i] = tensor->nb[i - 1] * shape.sizes[i - 1];
    }
  }
  return tensor;
}

Tensor Graph::at(const void* address, ggml_type type, Shape shape) const {
  const Tensor tensor = describe(type, shape);
  stream_.buffers().bind(tensor, address);
  return tensor;
}

Tensor Graph::at(const void* address, ggml_type type, Shape shape, Strides strides) const {
  const Tensor tensor = describe(type, shape, strides);
  if (ggml_nbytes(tensor) > kMaxSpanBytes) stream_.outgrow();
  stream_.buffers().bind(tensor, address);
  return tensor;
}

Tensor Graph::of(Rows rows) const {
  return at(rows.data, GGML_TYPE_F32, {rows.width, rows.count}, {1, rows.stride});
}

Tensor Graph::of(PerHead heads) const {
  const Rows& rows = heads.first;
  return at(rows.data, GGML_TYPE_F32, {rows.width, heads.heads, rows.count},
            {1, heads.stride, rows.stride});
}

Tensor Graph::part(Tensor tensor, size_t offset, Shape shape) const {
  return lookAt(tensor, offset, describe(tensor->type, shape));
}

Tensor Graph::part(Tensor tensor, size_t offset, Shape shape, Strides strides) const {
  return lookAt(tensor, offset, describe(tensor->type, shape, strides));
}

Tensor Graph::temporary(ggml_type type, Shape shape) const {
  const Tensor tensor = describe(type, shape);
  stream_.buffers().bind(tensor, stream_.takeScratch(ggml_nbytes(tensor)));
  return tensor;
}

Tensor Graph::zeros(ggml_type type, Shape shape) const {
  const Tensor tensor = temporary(type, shape);
  clear(tensor);
  return tensor;
}

Tensor Graph::input(const void* values, ggml_type type, Shape shape) const {
  const Tensor tensor = describe(type, shape);
  const Staging::Place place = stream_.stage(ggml_nbytes(tensor));
  std::memcpy(place.host, values, ggml_nbytes(tensor));
  stream_.buffers().bind(tensor, place.device);
  return tensor;
}

bool Graph::isPacked(Tensor tensor) const {
  return ggml_is_contiguous(tensor) && isAligned(reinterpret_cast<uintptr_t>(tensor->data));
}

Tensor Graph::packed(Tensor tensor) const { return isPacked(tensor) ? tensor : copyOf(tensor); }

Tensor Graph::aligned(Tensor tensor) const {
  const size_t steps = tensor->nb[1] | tensor->nb[2] | tensor->nb[3];
  const bool fine = ggml_is_contiguous_rows(tensor) &&
                    isAligned(reinterpret_cast<uintptr_t>(tensor->data) | steps);
  return fine ? tensor : packed(tensor);
}

Tensor Graph::widened(Tensor tensor, size_t width) const {
  const auto [own, b, c, d] = Shape(tensor).sizes;
  if (own == width) return tensor;
  const Tensor wide = zeros(tensor->type, {width, b, c, d});
  copy(part(wide, 0, Shape(tensor), {1, width, width * b, width * b * c}), tensor);
  return wide;
}

Tensor Graph::copyOf(Tensor tensor) const {
  const Tensor duplicate = temporary(tensor->type, Shape(tensor));
  copy(duplicate, tensor);
  return duplicate;
}

Tensor Graph::addAt(Tensor node, Tensor place) const {
  stream_.add(lookAt(place, 0, node));
  return node;
}

// Metal keeps scratch of its own behind some results.
Tensor Graph::compute(Tensor node) const {
  const size_t bytes = ggml_backend_buft_get_alloc_size(stream_.backend().bufferType(), node);
  stream_.buffers().bind(node, stream_.takeScratch(bytes));
  stream_.add(node);
  return node;
}

Tensor Graph::update(Tensor node) const { return addAt(node, node->src[0]); }

void Graph::computeInto(Tensor target, Tensor node) const {
  if (isPacked(target)) {
    addAt(node, target);
  } else {
    copy(target, part(compute(node), 0, Shape(target)));
  }
}

void Graph::copy(Tensor target, Tensor source) const {
  // A fresh leaf, or ggml would take the copy for a second use of the node that made the target.
  const Tensor leaf = describe(target->type, Shape(target));
  std::ranges::copy(target->nb, leaf->nb);
  addAt(ggml_cpy(context(), source, lookAt(target, 0, leaf)), target);
}

}  // namespace tributary
