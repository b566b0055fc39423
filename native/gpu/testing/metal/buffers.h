// Metal's buffers, on a Mac with 128 GB.
#pragma once

#include <ggml-backend-impl.h>

#include <atomic>

#include "gpu/testing/metal/spans.h"

namespace tributary::metal {

constexpr size_t kWorkingSetBytes = size_t{107} << 30;
// Macs report about three quarters of their working set.
constexpr size_t kLargestBufferBytes = size_t{80} << 30;

struct Buffer {
  Span bytes;
  // What kernels see: whole pages, in overlapping pieces if the largest buffer is too small.
  std::vector<Span> windows;
  // Copies to and from it do nothing.
  bool planOnly;
  bool owned = false;
  std::atomic<int> pendingUses = 0;
};

// Null if the buffer can't be had.
ggml_backend_buffer_t allocateBuffer(ggml_backend_buffer_type_t type, size_t size, bool planOnly);
ggml_backend_buffer_t wrapBuffer(ggml_backend_buffer_type_t type, void* memory, size_t size,
                                 size_t largestTensor, bool planOnly);
size_t liveBufferBytes();

// Both stop unless the tensor lies in one of the stand-in's buffers.
Buffer& bufferOf(const ggml_tensor& tensor);
Span windowOf(const ggml_tensor& tensor);

}  // namespace tributary::metal
