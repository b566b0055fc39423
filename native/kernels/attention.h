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

// The same for a list of keys, whose first columns are the values. Each head may have a sink: a
// score that takes its share of the softmax and adds nothing.
void attendListed(std::span<const float* const> keys, float scale, std::span<const float> sinks,
                  Rows queries, Rows outputs);

// An indexer's score for each key: the sum over its heads of weight × max(0, query · key).
void scoreForIndex(std::span<const float* const> keys, Rows queries, std::span<const float> weights,
                   float* scores);

}  // namespace tributary
