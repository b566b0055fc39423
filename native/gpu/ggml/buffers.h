#pragma once

#include <map>

#include "gpu/ggml/backend.h"
#include "gpu/ggml/trouble.h"
#include "support/region.h"

namespace tributary {

// ggml's buffer for each region that the GPU can reach, so that an address is all it takes to name
// a tensor. A buffer goes when its region does, or when this does.
class Buffers {
 public:
  Buffers(const Backend& backend, Trouble& trouble) : backend_(backend), trouble_(trouble) {}
  ~Buffers();

  Region allocate(size_t bytes, MemoryTally* tally);
  void clear(const Region& memory) const;
  // Lets the GPU read host memory where it lies: a card can then upload from it by itself. False if
  // its driver can't, and will have the CPU copy the bytes on their way.
  bool share(const Region& memory);

  void bind(ggml_tensor* tensor, const void* address) const;
  bool inOneBuffer(const void* first, const void* second) const;

 private:
  struct Entry {
    ggml_backend_buffer_t buffer;
    std::byte* base;
    size_t bytes;
    bool direct;
  };
  using Entries = std::map<const std::byte*, Entry>;

  void add(const Region& memory, ggml_backend_buffer_t buffer, bool direct);
  void remove(const std::byte* start);
  Entries::const_iterator find(const void* address) const;

  const Backend& backend_;
  Trouble& trouble_;
  Entries entries_;
  // Regions may outlive the GPU, and then find this gone.
  const std::shared_ptr<Buffers*> self_ = std::make_shared<Buffers*>(this);
};

}  // namespace tributary
