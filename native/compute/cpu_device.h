#pragma once

#include "compute/device.h"
#include "support/arena.h"
#include "support/thread_pool.h"

namespace tributary {

// Our own kernels on a thread pool, each operation at once. A product borrows stagedWidth floats
// per input row from the arena, and a feed-forward also its two hidden rows.
class CpuDevice : public Device {
 public:
  CpuDevice(ThreadPool& pool, Arena& arena) : pool_(pool), arena_(arena) {}

  Region allocate(size_t bytes, MemoryTally* tally) override { return Region(bytes, tally); }
  void duplicate(std::span<const std::byte> source, std::byte* target) override;
  void write(Rows target, const HostVisitor& fill) override { fill(target, 0); }
  void read(Rows source, const HostVisitor& visit) override { visit(source, 0); }
  void confirm(Rows) override {}

  void copy(PerHead target, PerHead source) override;
  void scale(Rows rows, float factor) override;
  void addScaled(Rows rows, Rows addend, float factor) override;
  void gateBySigmoid(Rows rows, Rows gates) override;
  void activate(Rows gates, Rows ups, const Activation& activation) override;
  void normalize(PerHead output, PerHead input, ConstValues weights, float epsilon) override;
  void layerNorm(Rows rows, ConstValues weights, ConstValues biases, float epsilon) override;
  void rotate(PerHead heads, Rows turns) override;
  void rotateNeighbours(PerHead heads, ConstValues turns) override;
  void mix(Rows output, PerHead parts, ConstValues scorer, float epsilon) override;
  void weighStreams(Rows shares, const StreamRule& rule) override;
  void mergeStreams(Rows output, PerHead streams, Rows shares) override;
  void spreadStreams(PerHead streams, Rows result, Rows shares) override;
  void gather(Rows target, Rows source, std::span<const uint32_t> picks) override;
  void combine(Rows target, Rows source, std::span<const uint32_t> picks,
               ConstValues weights) override;

  void project(const Projection& projection) override;
  void attend(std::span<const Attention> sequences, const AttentionShape& shape) override;
  void attendSparse(std::span<const SparseAttention> sequences, const SparseShape& shape) override;
  void pool(std::span<const Pooling> sequences, const PoolingShape& shape) override;
  void runDeltaRule(std::span<const Recurrence> sequences, const DeltaWeights& weights) override;
  void feedForward(std::span<const FeedForward> networks, const Activation& activation) override;

  // Buffers come back in small groups, so that reads go on while the rest are computed.
  size_t feedForwardGroup() const override { return 4; }
  std::function<void()> dispatch() override { return {}; }

 private:
  ThreadPool& pool_;
  Arena& arena_;
};

}  // namespace tributary
