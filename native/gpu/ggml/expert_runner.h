#pragma once

#include "gpu/ggml/graph.h"

namespace tributary {

// Runs routed experts from the buffers that the drives filled. Shared memory is read as it lies,
// and a card uploads it by itself. Only the checkpoint's order of MXFP4 needs a pass by the CPU.
class ExpertRunner {
 public:
  ExpertRunner(Stream& stream, ThreadPool& pool, GpuTallies& tallies)
      : stream_(stream), graph_(stream), pool_(pool), tallies_(tallies) {}

  void run(std::span<const FeedForward> networks, const Activation& activation);

 private:
  // A network whose matrices the GPU can read.
  struct Placed {
    const std::byte *gate, *up, *down;
    Rows rows;
  };

  bool readsInPlace(const FeedForward& network) const;
  Placed stage(const FeedForward& network);
  void compute(std::span<const Placed> networks, const FeedForward& like,
               const Activation& activation);
  void multiply(const std::byte* address, const MatrixView& like, Tensor input, Tensor output);

  Stream& stream_;
  const Graph graph_;
  ThreadPool& pool_;
  GpuTallies& tallies_;
};

}  // namespace tributary
