#include "gpu/ggml/sequence_operations.h"

namespace tributary {
namespace {

// As a gate, it gives its token no weight.
constexpr float kClosedGate = -1e30f;

// [values and gates, tokens] of these blocks and those that they overlap.
Tensor gatherTokens(const Graph& graph, const RecentRows& tokens, size_t firstBlock, size_t blocks,
                    const PoolingShape& shape) {
  const size_t width = 2 * shape.channels(), before = shape.blocksPerEntry - 1;
  const Tensor all = graph.temporary(GGML_TYPE_F32, {width, (before + blocks) * shape.blockTokens});
  const size_t present = std::min(before, firstBlock);
  size_t row = (before - present) * shape.blockTokens;
  if (row > 0)
    graph.update(ggml_fill(graph.context(), graph.part(all, 0, {width, row}), kClosedGate));
  for (const Rows& piece : tokens.between((firstBlock - present) * shape.blockTokens,
                                          (firstBlock + blocks) * shape.blockTokens)) {
    graph.copy(graph.part(all, row * width, {width, piece.count}), graph.of(piece));
    row += piece.count;
  }
  return all;
}

// From rows of channels that lie `stride` apart to [an entry's tokens, width, entries].
Tensor byEntry(const Graph& graph, Tensor rows, size_t stride, size_t entries,
               const PoolingShape& shape) {
  const size_t tokens = shape.blocksPerEntry * shape.blockTokens,
               perBlock = shape.blockTokens * stride;
  const Tensor turned = graph.temporary(GGML_TYPE_F32, {tokens, shape.width, entries});
  const Shape each{shape.blockTokens, shape.width, entries};
  for (size_t part = 0; part < shape.blocksPerEntry; ++part) {
    graph.copy(
        graph.part(turned, part * shape.blockTokens, each, {1, tokens, tokens * shape.width}),
        graph.part(rows, part * (perBlock + shape.width), each, {stride, 1, perBlock}));
  }
  return turned;
}

}  // namespace

void pool(Stream& stream, const Pooling& sequence, const PoolingShape& shape) {
  const Graph graph(stream);
  const size_t channels = shape.channels(), tokens = shape.blockTokens;
  stream.inTiles(sequence.entries.count, [&](size_t first, size_t count) {
    const Tensor all =
        gatherTokens(graph, sequence.tokens, sequence.firstBlock + first, count, shape);
    const Tensor raw =
        graph.aligned(graph.part(all, channels, {channels, tokens, all->ne[1] / tokens},
                                 {1, 2 * channels, 2 * channels * tokens}));
    const Tensor biases = graph.input(shape.gateBiases.data, GGML_TYPE_F32, {channels, tokens});
    const Tensor biased = graph.compute(ggml_add(graph.context(), raw, biases));
    const Tensor gates = byEntry(graph, biased, channels, count, shape);
    const Tensor values = byEntry(graph, all, 2 * channels, count, shape);
    const Tensor weights = graph.compute(ggml_soft_max(graph.context(), gates));
    const Tensor terms = graph.update(ggml_mul(graph.context(), values, weights));
    graph.computeInto(graph.of(sequence.entries.slice(first, count)),
                      ggml_sum_rows(graph.context(), terms));
  });
}

}  // namespace tributary
