#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tributary {

// Chooses which experts stay in memory: those likeliest to be chosen on their layer's next turn.
// Recency alone fails here, as a cache smaller than one token's experts would never hit. Experts
// are numbered layer × expertsPerLayer + id.
class CachePolicy {
 public:
  CachePolicy(size_t layers, size_t expertsPerLayer);

  // `choices` holds `ranks` ids for each row, best first. A step weighs as one token however many
  // rows it has, so prompts and draft checks don't flush the cache.
  void observe(size_t layer, std::span<const uint32_t> choices, size_t ranks);

  // Offers an expert that is not kept. Returns the one to drop, which may be the same.
  std::optional<size_t> admit(size_t expert);

  // The layer's ids, likeliest first.
  std::vector<uint32_t> likeliest(size_t layer) const;

  // Returns those to drop.
  std::vector<size_t> resize(size_t capacity);

 private:
  struct Usage {
    float recent = 0;  // over the last few tokens
    float habit = 0;   // over the last few dozen
  };

  float worth(size_t expert) const { return usage_[expert].recent + usage_[expert].habit; }

  size_t expertsPerLayer_;
  size_t capacity_ = 0;
  std::vector<Usage> usage_;
  std::vector<size_t> kept_;
};

}  // namespace tributary
