#pragma once

// What dense and sparse attention share in giving a cache to ggml.

#include "gpu/ggml/convert.h"
#include "gpu/ggml/graph.h"

namespace tributary {

// ggml's fast kernels take the cache in blocks of up to this many positions.
inline constexpr size_t kPositionBlock = 256;
// Metal reads this many rows of a mask at a time.
inline constexpr size_t kMaskRows = 8;
inline constexpr Half kMinusInfinity = 0xfc00;

struct HeadWidths {
  size_t key, value;
};

// The narrowest that there is a kernel for. Refuses the step if there is none.
HeadWidths paddedWidths(HeadWidths widths, Trouble& trouble);

// Pages that lie at even steps in one buffer, and hold equally many entries.
struct PageRun {
  size_t firstPage, pages, step, entries;
};

std::vector<PageRun> runsOf(std::span<const float* const> pages, size_t perPage, size_t entries,
                            const Buffers& buffers);

}  // namespace tributary
