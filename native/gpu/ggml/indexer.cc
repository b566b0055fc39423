#include "gpu/ggml/indexer.h"

#include "gpu/ggml/product.h"

namespace tributary {
namespace {

// ggml's own indexer has kernels for only these sizes.
constexpr size_t kFusedHeads = 64, kFusedWidth = 128;
constexpr float kUnseenScore = -1e30f;
// Too small to change any score but zero, which is the one that ties.
constexpr float kTieBreak = -1e-30f;

// Null if the device has no such kernel. Heads that it lacks are added with a weight of 0.
Tensor scoreAtOnce(const Graph& graph, const Half* keys, size_t entries, Tensor queries,
                   Tensor weights) {
  const auto [width, heads, rows, one] = Shape(queries).sizes;
  if (width != kFusedWidth || heads > kFusedHeads) return nullptr;
  const Tensor flat = graph.part(queries, 0, {width * heads, rows});
  const Tensor q =
      graph.part(graph.widened(flat, width * kFusedHeads), 0, {width, kFusedHeads, rows});
  const Tensor w = graph.widened(weights, kFusedHeads);
  const Tensor k = graph.at(keys, GGML_TYPE_F16, {width, 1, entries});
  const Tensor mask = graph.zeros(GGML_TYPE_F16, {entries, rows});
  const Tensor scores = ggml_lightning_indexer(graph.context(), q, k, w, mask);
  return graph.supports(scores) ? graph.compute(scores) : nullptr;
}

Tensor scoreByHead(const Graph& graph, const Half* keys, size_t entries, Tensor queries,
                   Tensor weights) {
  const auto [width, heads, rows, one] = Shape(queries).sizes;
  const Tensor products =
      graph.compute(productOf(graph, graph.at(keys, GGML_TYPE_F16, {width, entries}),
                              graph.part(queries, 0, {width, heads * rows})));
  const Tensor positive = graph.update(ggml_relu(graph.context(), products));
  Tensor terms =
      graph.update(ggml_mul(graph.context(), positive, graph.part(weights, 0, {1, heads * rows})));
  // Each round adds the last half of the heads to the first.
  for (size_t left = heads; left > 1;) {
    const size_t half = left / 2, rest = left - half;
    const Strides strides{1, entries, left * entries};
    const auto headsFrom = [&](size_t first, size_t count) {
      return graph.part(terms, first * entries, {entries, count, rows}, strides);
    };
    const Tensor sums = graph.temporary(GGML_TYPE_F32, {entries, rest, rows});
    const auto sumsFrom = [&](size_t first, size_t count) {
      return graph.part(sums, first * entries, {entries, count, rows},
                        {1, entries, rest * entries});
    };
    const Tensor front = graph.aligned(headsFrom(0, half)),
                 back = graph.aligned(headsFrom(rest, half));
    graph.computeInto(sumsFrom(0, half), ggml_add(graph.context(), front, back));
    if (rest > half) graph.copy(sumsFrom(half, 1), headsFrom(half, 1));
    terms = sums;
    left = rest;
  }
  return graph.part(terms, 0, {entries, rows});
}

// Rows differ only in which of the last entries they can see.
void hideUnseen(const Graph& graph, Tensor scores, size_t firstPosition, const SparseShape& shape) {
  const size_t entries = scores->ne[0], rows = scores->ne[1];
  const size_t first = shape.entriesAt(firstPosition) / kScoredTogether * kScoredTogether;
  const size_t width = entries - first;
  if (width == 0) return;
  std::vector<float> offsets(rows * width, kUnseenScore);
  for (size_t row = 0; row < rows; ++row) {
    std::fill_n(&offsets[row * width], shape.entriesAt(firstPosition + row) - first, 0.0f);
  }
  const Tensor last = graph.part(scores, first, {width, rows}, {1, entries});
  const Tensor own = graph.aligned(last);
  const Tensor mask = graph.input(offsets.data(), GGML_TYPE_F32, {width, rows});
  graph.copy(last, graph.compute(ggml_add(graph.context(), own, mask)));
}

}  // namespace

Tensor chooseEntries(const Graph& graph, const Half* keys, const SparseAttention& rows,
                     const SparseShape& shape) {
  const size_t lastPosition = rows.firstPosition + rows.heads.count - 1;
  const size_t entries = roundUp(shape.entriesAt(lastPosition), kScoredTogether);
  const Tensor queries =
      graph.packed(graph.of(PerHead::across(rows.indexQueries, shape.indexWidth)));
  const Tensor weights = graph.packed(graph.of(rows.indexWeights));
  Tensor scores = scoreAtOnce(graph, keys, entries, queries, weights);
  if (!scores) scores = scoreByHead(graph, keys, entries, queries, weights);

  std::vector<float> tieBreaks(entries);
  for (size_t entry = 0; entry < entries; ++entry) tieBreaks[entry] = kTieBreak * entry;
  const Tensor breaks = graph.input(tieBreaks);
  graph.update(ggml_add(graph.context(), scores, breaks));
  const Tensor ranked = graph.part(scores, 0, {entries, rows.heads.count});
  hideUnseen(graph, ranked, rows.firstPosition, shape);
  return graph.compute(ggml_top_k(graph.context(), ranked, shape.chosen));
}

}  // namespace tributary
