#pragma once

#include <span>

#include "support/rows.h"

namespace tributary {

// Keys and values are cached in pages of this many positions. Softmax is merged page by page, so
// a token's result does not depend on the step it came in.
inline constexpr size_t kPageTokens = 64;

// A good number of heads, and of tokens with that many each, to share one pass over the cache.
inline constexpr size_t kHeadsTogether = 6;
inline constexpr size_t kTokensTogether = 24;

// One key head's part of a sequence's cache. Offsets and widths count floats.
struct CachedHead {
  std::span<const float* const> pages;
  size_t entryWidth;
  size_t keyOffset;
  size_t valueOffset;
  // A position in the first page.
  size_t firstVisible = 0;
};

// A row per head, as wide as the keys and as the values. The two may be the same memory.
struct TokenHeads {
  Rows queries, outputs;
};

// The tokens follow one another from `position` on, and have equally many heads. Each attends to
// the visible positions up to its own.
void attendHeads(const CachedHead& cache, size_t position, float scale,
                 std::span<const TokenHeads> tokens);

// The same for one token and a list of keys, whose first columns are the values. Each head may have
// a sink: a score that takes its share of the softmax and adds nothing.
void attendListed(std::span<const float* const> keys, float scale, std::span<const float> sinks,
                  Rows queries, Rows outputs);

// An indexer's score for each key: the sum over its heads of weight × max(0, query · key).
void scoreForIndex(std::span<const float* const> keys, Rows queries, std::span<const float> weights,
                   float* scores);

}  // namespace tributary
