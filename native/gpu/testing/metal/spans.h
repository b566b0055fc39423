// Which bytes a tensor occupies.
#pragma once

#include <ggml.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tributary::metal {

struct Span {
  uintptr_t begin, end;

  size_t size() const { return end - begin; }
  bool holds(Span other) const { return begin <= other.begin && other.end <= end; }
  bool meets(Span other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
};

// From a tensor's first byte to its last, with the gaps that its strides leave.
Span extentOf(const ggml_tensor& tensor);
// The same without the gaps, in order of address.
std::vector<Span> runsOf(const ggml_tensor& tensor);

bool overlap(const ggml_tensor& tensor, Span span);
bool overlap(const ggml_tensor& a, const ggml_tensor& b);
// Ignores the stride of a dimension with one element, as no kernel uses it.
bool sameStrides(const ggml_tensor& a, const ggml_tensor& b);

void fill(Span span, int byte);
void fill(const ggml_tensor& tensor, int byte);

}  // namespace tributary::metal
