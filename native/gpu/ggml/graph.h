#pragma once

#include <array>

#include "compute/device.h"
#include "gpu/ggml/stream.h"

namespace tributary {

using Tensor = ggml_tensor*;

// Innermost first, as ggml counts.
struct Shape {
  Shape(size_t a, size_t b = 1, size_t c = 1, size_t d = 1) : sizes{a, b, c, d} {}
  explicit Shape(const ggml_tensor* tensor)
      : Shape(tensor->ne[0], tensor->ne[1], tensor->ne[2], tensor->ne[3]) {}

  std::array<size_t, 4> sizes;
};

// In elements, for each of a shape's sizes. Those of a size of 1 don't matter.
using Strides = std::array<size_t, 4>;

// Tensors and nodes for one tile. Every tensor is placed by its address, and ggml orders nodes
// whose addresses overlap. Back ends assume much that they never check, so the rules here are
// strict: only a copy has a result with gaps, and a source has gaps only where `aligned` lets it.
class Graph {
 public:
  explicit Graph(Stream& stream);

  ggml_context* context() const { return stream_.context(); }
  Stream::Scope scope() const { return Stream::Scope(stream_); }
  // For a node that only some devices have a kernel for, and that can be made of others.
  bool supports(Tensor node) const;

  // Memory as it lies.
  Tensor at(const void* address, ggml_type type, Shape shape) const;
  Tensor at(const void* address, ggml_type type, Shape shape, Strides strides) const;
  Tensor of(Rows rows) const;
  // [width, heads, rows]
  Tensor of(PerHead heads) const;
  // Another look at a tensor's memory, from `offset` elements on. ggml may skip writing a result
  // that only the next node uses, so don't look at such a one.
  Tensor part(Tensor tensor, size_t offset, Shape shape) const;
  Tensor part(Tensor tensor, size_t offset, Shape shape, Strides strides) const;

  Tensor temporary(ggml_type type, Shape shape) const;
  Tensor zeros(ggml_type type, Shape shape) const;
  // A copy of the host's values.
  Tensor input(const void* values, ggml_type type, Shape shape) const;
  Tensor input(ConstValues values) const {
    return input(values.data(), GGML_TYPE_F32, values.size());
  }

  // The tensor itself if it has no gaps and starts where the device wants, or else a copy.
  Tensor packed(Tensor tensor) const;
  // The same, but allowing gaps between rows that keep each row aligned.
  Tensor aligned(Tensor tensor) const;
  // With zeros after each row, up to that width.
  Tensor widened(Tensor tensor, size_t width) const;

  // These add a node. Its result goes to scratch, or over its first source, or to the target.
  Tensor compute(Tensor node) const;
  Tensor update(Tensor node) const;
  void computeInto(Tensor target, Tensor node) const;
  // The shapes must be the same, and the target's rows have no gaps within them.
  void copy(Tensor target, Tensor source) const;
  void clear(Tensor tensor) const { update(ggml_fill(context(), tensor, 0)); }

 private:
  Tensor describe(ggml_type type, Shape shape) const;
  Tensor describe(ggml_type type, Shape shape, Strides strides) const;
  Tensor copyOf(Tensor tensor) const;
  bool isPacked(Tensor tensor) const;
  bool isAligned(size_t bytes) const { return bytes % alignment_ == 0; }
  Tensor addAt(Tensor node, Tensor place) const;

  Stream& stream_;
  const size_t alignment_;
};

}  // namespace tributary
