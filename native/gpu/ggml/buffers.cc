#include "gpu/ggml/buffers.h"

#include <ggml-backend-impl.h>

#include "gpu/ggml/exit_guard.h"

namespace tributary {

Buffers::~Buffers() {
  while (!entries_.empty()) remove(entries_.begin()->first);
}

// A broken device may hang or abort if it is asked for anything more. Shared buffers keep our own
// memory wired, though, so they go unless the GPU may still be using them.
void Buffers::remove(const std::byte* start) {
  const auto entry = entries_.extract(start);
  if (trouble_.failure.empty() || (backend_.sharesMemory() && !trouble_.hangs)) {
    freeNow(entry.mapped().buffer);
  }
}

Region Buffers::allocate(size_t bytes, MemoryTally* tally) {
  if (bytes == 0) return {};
  if (backend_.sharesMemory()) {
    Region memory(bytes, tally);
    share(memory);
    return memory;
  }
  Region memory(bytes, tally, Region::Home::card);
  add(memory, ggml_backend_alloc_buffer(backend_.get(), bytes), true);
  return memory;
}

void Buffers::clear(const Region& memory) const {
  ggml_backend_buffer_clear(entries_.at(memory.data()).buffer, 0);
}

bool Buffers::share(const Region& memory) {
  const auto known = entries_.find(memory.data());
  if (known != entries_.end()) return known->second.direct;
  // Metal would cut a larger one into windows, and a tensor across two would silently be lost.
  if (backend_.sharesMemory() &&
      memory.size() > ggml_backend_buft_get_max_size(backend_.bufferType())) {
    trouble_.refuse(concatenate("The GPU has no buffer of ", memory.size(), " bytes."));
  }
  const auto inUse = holdOffExit();
  const ggml_backend_buffer_t buffer = ggml_backend_dev_buffer_from_host_ptr(
      backend_.device(), memory.data(), memory.size(), memory.size());
  const bool direct = buffer || backend_.sharesMemory();
  add(memory, direct ? buffer : ggml_backend_cpu_buffer_from_ptr(memory.data(), memory.size()),
      direct);
  return direct;
}

void Buffers::add(const Region& memory, ggml_backend_buffer_t buffer, bool direct) {
  // Metal hands back a buffer even for memory that it could not map, with nothing in it.
  if (!buffer || !buffer->context) {
    trouble_.breakDown(concatenate("The GPU refused ", memory.size(), " bytes of memory."));
  }
  if (backend_.sharesMemory()) freeAtExit(buffer);
  auto* base = static_cast<std::byte*>(ggml_backend_buffer_get_base(buffer));
  entries_[memory.data()] = {buffer, base, memory.size(), direct};
  memory.tie({memory.data(), [self = std::weak_ptr(self_)](std::byte* start) {
                if (const auto buffers = self.lock()) (*buffers)->remove(start);
              }});
}

void Buffers::bind(ggml_tensor* tensor, const void* address) const {
  const auto& [start, entry] = *find(address);
  const size_t offset = static_cast<const std::byte*>(address) - start;
  if (offset + ggml_nbytes(tensor) > entry.bytes) {
    trouble_.breakDown("A tensor does not lie within the GPU's memory.");
  }
  tensor->buffer = entry.buffer;
  tensor->data = entry.base + offset;
}

bool Buffers::inOneBuffer(const void* first, const void* second) const {
  return find(first) == find(second);
}

Buffers::Entries::const_iterator Buffers::find(const void* address) const {
  const auto after = entries_.upper_bound(static_cast<const std::byte*>(address));
  if (after == entries_.begin()) trouble_.breakDown("The GPU was given foreign memory.");
  return std::prev(after);
}

}  // namespace tributary
