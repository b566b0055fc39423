#pragma once

#include "gpu/ggml/attention_layout.h"

namespace tributary {

// Entries are scored in multiples of this, which keeps every row of scores aligned.
inline constexpr size_t kScoredTogether = 64;

// The entries that each of these rows chooses, as [chosen, rows], in any order. `keys` are the
// indexer's as halves, up to a multiple of kScoredTogether.
Tensor chooseEntries(const Graph& graph, const Half* keys, const SparseAttention& rows,
                     const SparseShape& shape);

}  // namespace tributary
