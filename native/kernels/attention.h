#pragma once

#include <span>

#include "support/rows.h"

namespace tributary {

// Keys and values are cached in pages of this many positions. Softmax is merged page by page, so
// a token's result does not depend on the step it came in.
inline constexpr size_t kPageTokens = 64;

// Heads that share one pass over the cache.
inline constexpr size_t kHeadsTogether = 6;

// One key head's part of a sequence's cache. Offsets and widths count floats.
struct CachedHead {
  std::span<const float* const> pages;
  size_t entryWidth;
  size_t keyOffset;
  size_t valueOffset;
  // A position in the first page.
  size_t firstVisible = 0;
};

// Attends to the visible positions up to `position`. `queries` and `outputs` have a row per head,
// at most kHeadsTogether, as wide as the keys and the values. They may be the same memory.
void attendHeads(const CachedHead& cache, size_t position, float scale, Rows queries, Rows outputs);

}  // namespace tributary
