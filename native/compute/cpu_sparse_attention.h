#pragma once

#include "compute/sparse_attention.h"
#include "support/thread_pool.h"

namespace tributary {

void attendSparseOnCpu(std::span<const SparseAttention> sequences, const SparseShape& shape,
                       ThreadPool& pool);

}  // namespace tributary
