#pragma once

#include <cstddef>
#include <span>

namespace tributary {

// A view of activations, one row per token.
struct Rows {
  float* data = nullptr;
  size_t count = 0;
  size_t width = 0;
  size_t stride = 0;

  std::span<float> operator[](size_t row) const { return {data + row * stride, width}; }
  Rows slice(size_t first, size_t rows) const {
    return {data + first * stride, rows, width, stride};
  }
  Rows columns(size_t first, size_t columns) const {
    return {data + first, count, columns, stride};
  }
  bool overlaps(const Rows& other) const {
    return data < other.data + other.count * other.stride && other.data < data + count * stride;
  }
  bool operator==(const Rows&) const = default;
};

}  // namespace tributary
