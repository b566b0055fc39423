#pragma once

#include "compute/compute_tallies.h"
#include "compute/device.h"
#include "storage/expert_cache.h"
#include "storage/trunk.h"
#include "support/arena.h"
#include "support/thread_pool.h"

namespace tributary {

// What a forward pass works with.
struct Runtime {
  ThreadPool& pool;
  Arena& arena;
  Trunk& trunk;
  ExpertCache& experts;
  ComputeTallies& times;
  // By layer, the experts that each row must choose. Empty but in tests of accuracy.
  std::span<const std::vector<uint32_t>> forcedRoutes;

  // These change from step to step. Two devices differ only if they share their memory.
  Device *device = nullptr, *expertDevice = nullptr;
  bool routersGuess = false;

  // With several heads the matrix is one per head, stacked.
  void multiply(const TrunkMatrix& matrix, PerHead input, PerHead output,
                Precision precision = Precision::usual) const;

  // Into new rows from the arena.
  Rows project(const TrunkMatrix& matrix, Rows input,
               Precision precision = Precision::usual) const {
    const Rows output = arena.rows(input.count, matrix.rows);
    multiply(matrix, input, output, precision);
    return output;
  }

  void attend(std::span<const Attention> sequences, const AttentionShape& shape) const;
  void attendSparse(std::span<const SparseAttention> sequences, const SparseShape& shape) const;
};

}  // namespace tributary
