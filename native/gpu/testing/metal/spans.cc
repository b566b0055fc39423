#include "gpu/testing/metal/spans.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace tributary::metal {

Span extentOf(const ggml_tensor& tensor) {
  const auto begin = reinterpret_cast<uintptr_t>(tensor.data);
  return {begin, begin + ggml_nbytes(&tensor)};
}

std::vector<Span> runsOf(const ggml_tensor& tensor) {
  std::array axes{0, 1, 2, 3};
  std::ranges::sort(axes, {}, [&](int axis) { return tensor.nb[axis]; });
  const uintptr_t begin = extentOf(tensor).begin;
  std::vector<Span> runs{{begin, begin + ggml_type_size(tensor.type)}};
  for (const int axis : axes) {
    const size_t count = tensor.ne[axis] / (axis == 0 ? ggml_blck_size(tensor.type) : 1);
    const size_t stride = tensor.nb[axis], known = runs.size();
    if (known == 1 && stride <= runs[0].size()) {
      runs[0].end += (count - 1) * stride;
      continue;
    }
    for (size_t i = known; i < known * count; ++i) {
      runs.push_back({runs[i - known].begin + stride, runs[i - known].end + stride});
    }
  }
  if (!std::ranges::is_sorted(runs, {}, &Span::begin)) std::ranges::sort(runs, {}, &Span::begin);
  return runs;
}

bool overlap(const ggml_tensor& tensor, Span span) {
  return extentOf(tensor).meets(span) &&
         std::ranges::any_of(runsOf(tensor), [&](Span run) { return run.meets(span); });
}

bool overlap(const ggml_tensor& a, const ggml_tensor& b) {
  if (!extentOf(a).meets(extentOf(b))) return false;
  const std::vector<Span> first = runsOf(a), second = runsOf(b);
  for (auto i = first.begin(), j = second.begin(); i != first.end() && j != second.end();) {
    if (i->meets(*j)) return true;
    ++(i->end < j->end ? i : j);
  }
  return false;
}

bool sameStrides(const ggml_tensor& a, const ggml_tensor& b) {
  for (int axis = 0; axis < GGML_MAX_DIMS; ++axis) {
    if (a.ne[axis] > 1 && a.nb[axis] != b.nb[axis]) return false;
  }
  return true;
}

void fill(Span span, int byte) {
  std::memset(reinterpret_cast<void*>(span.begin), byte, span.size());
}

void fill(const ggml_tensor& tensor, int byte) {
  for (const Span run : runsOf(tensor)) fill(run, byte);
}

}  // namespace tributary::metal
