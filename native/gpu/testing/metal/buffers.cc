#include "gpu/testing/metal/buffers.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "gpu/testing/metal/rule.h"

namespace tributary::metal {
namespace {

constexpr size_t kMostWindows = 64;

std::atomic<size_t> liveBytes;

Buffer& contentsOf(ggml_backend_buffer_t handle) { return *static_cast<Buffer*>(handle->context); }

void freeBuffer(ggml_backend_buffer_t handle) {
  if (contentsOf(handle).pendingUses > 0) stop("a buffer was freed while a pending graph uses it");
  if (contentsOf(handle).owned) munmap(ggml_backend_buffer_get_base(handle), handle->size);
  liveBytes -= handle->size;
  delete &contentsOf(handle);
}

// As on Metal, none of these waits for a pending graph.
ggml_backend_buffer_i bufferFunctions() {
  ggml_backend_buffer_i functions{};
  functions.free_buffer = freeBuffer;
  functions.get_base = [](auto handle) {
    return reinterpret_cast<void*>(contentsOf(handle).bytes.begin);
  };
  functions.memset_tensor = [](auto handle, auto tensor, uint8_t byte, size_t at, size_t size) {
    if (contentsOf(handle).planOnly) return;
    std::memset(static_cast<char*>(tensor->data) + at, byte, size);
  };
  functions.set_tensor = [](auto handle, auto tensor, const void* from, size_t at, size_t size) {
    if (contentsOf(handle).planOnly) return;
    std::memcpy(static_cast<char*>(tensor->data) + at, from, size);
  };
  functions.get_tensor = [](auto handle, auto tensor, void* to, size_t at, size_t size) {
    if (contentsOf(handle).planOnly) return;
    std::memcpy(to, static_cast<char*>(tensor->data) + at, size);
  };
  functions.clear = [](auto handle, uint8_t byte) {
    if (!contentsOf(handle).planOnly) fill(contentsOf(handle).bytes, byte);
  };
  return functions;
}

std::vector<Span> windowsOver(Span bytes, size_t largestTensor) {
  const size_t page = sysconf(_SC_PAGESIZE);
  const Span pages{bytes.begin / page * page, GGML_PAD(bytes.end, page)};
  if (msync(reinterpret_cast<void*>(pages.begin), pages.size(), MS_ASYNC) != 0) return {};
  if (pages.size() <= kLargestBufferBytes) return {pages};
  const size_t shared = GGML_PAD(largestTensor, page) + page;
  if (shared >= kLargestBufferBytes ||
      pages.size() / (kLargestBufferBytes - shared) >= kMostWindows) {
    stop("a buffer of ", bytes.size(), " bytes can't be split for tensors of ", largestTensor);
  }
  std::vector<Span> windows;
  for (uintptr_t at = pages.begin; at < pages.end; at += kLargestBufferBytes - shared) {
    windows.push_back({at, std::min<uintptr_t>(at + kLargestBufferBytes, pages.end)});
  }
  return windows;
}

}  // namespace

ggml_backend_buffer_t wrapBuffer(ggml_backend_buffer_type_t type, void* memory, size_t size,
                                 size_t largestTensor, bool planOnly) {
  const auto begin = reinterpret_cast<uintptr_t>(memory);
  const Span bytes{begin, begin + size};
  const std::vector<Span> windows = windowsOver(bytes, largestTensor);
  if (windows.empty()) return nullptr;
  liveBytes += size;
  auto* buffer = new Buffer{bytes, windows, planOnly};
  return ggml_backend_buffer_init(type, bufferFunctions(), buffer, size);
}

ggml_backend_buffer_t allocateBuffer(ggml_backend_buffer_type_t type, size_t size, bool planOnly) {
  if (size > kLargestBufferBytes) return nullptr;
  // Unreserved, so that a small machine can plan for a large one.
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  const ggml_backend_buffer_t handle = wrapBuffer(type, memory, size, size, planOnly);
  contentsOf(handle).owned = true;
  return handle;
}

size_t liveBufferBytes() { return liveBytes; }

Buffer& bufferOf(const ggml_tensor& tensor) {
  const ggml_backend_buffer_t handle = (tensor.view_src ? *tensor.view_src : tensor).buffer;
  require(handle && handle->iface.free_buffer == freeBuffer, tensor, "it is in no Metal buffer");
  require(contentsOf(handle).bytes.holds(extentOf(tensor)), tensor, "it lies outside its buffer");
  return contentsOf(handle);
}

Span windowOf(const ggml_tensor& tensor) {
  for (const Span window : bufferOf(tensor).windows) {
    if (window.holds(extentOf(tensor))) return window;
  }
  stop(describe(tensor),
       ": it straddles the pieces of a buffer that is larger than Metal's largest");
}

}  // namespace tributary::metal
