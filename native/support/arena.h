#pragma once

#include "support/fail.h"
#include "support/region.h"
#include "support/rows.h"

namespace tributary {

// A step's working memory: taken from the top, given back by scope, never cleared.
class Arena {
 public:
  class Scope {
   public:
    explicit Scope(Arena& arena) : arena_(arena), mark_(arena.used_) {}
    Scope(const Scope&) = delete;
    ~Scope() { arena_.used_ = mark_; }

   private:
    Arena& arena_;
    size_t mark_;
  };

  // Empties the arena, and gives its memory back.
  void clear() { reset(Region()); }
  // Empties it, with other memory or with the same.
  void reset(Region memory) {
    region_ = std::move(memory);
    reset();
  }
  void reset() { used_ = 0; }
  Region& memory() { return region_; }

  float* floats(size_t count) {
    const size_t start = used_;
    used_ += roundUp(count * sizeof(float), kCacheLine);
    if (used_ > region_.size()) fail("A step outgrew its ", region_.size(), " bytes of memory.");
    return reinterpret_cast<float*>(region_.data() + start);
  }

  Rows rows(size_t count, size_t width) {
    used_ = roundUp(used_, kGpuAlignment);
    return {floats(count * width), count, width, width};
  }

 private:
  static constexpr size_t kCacheLine = 64;
  // The most that any GPU asks of a tensor's address.
  static constexpr size_t kGpuAlignment = 256;

  Region region_;
  size_t used_ = 0;
};

}  // namespace tributary
