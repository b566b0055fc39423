#pragma once

// The operations of `Device` that work on sequences' memory.

#include "gpu/ggml/graph.h"

namespace tributary {

void attend(Stream& stream, ThreadPool& pool, const Attention& sequence,
            const AttentionShape& shape);
void attendSparse(Stream& stream, const SparseAttention& sequence, const SparseShape& shape);
void pool(Stream& stream, const Pooling& sequence, const PoolingShape& shape);
void runDeltaRule(Stream& stream, std::span<const Recurrence> sequences,
                  const DeltaWeights& weights);

}  // namespace tributary
