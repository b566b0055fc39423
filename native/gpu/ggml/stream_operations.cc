#include "gpu/ggml/stream_operations.h"

#include "gpu/ggml/row_operations.h"

namespace tributary {
namespace {

// ggml's own balancing has a kernel for only this many streams.
constexpr size_t kFusedStreams = 4;

// From all of each row's scores. Null if the device has no such kernel.
Tensor balanceAtOnce(const Graph& graph, Tensor scores, const StreamRule& rule) {
  if (rule.streams != kFusedStreams) return nullptr;
  const Tensor ones = graph.input(std::vector<float>(3, 1));
  const Tensor zeros = graph.input(std::vector<float>(scores->ne[0]));
  const Tensor node =
      ggml_dsv4_hc_comb(graph.context(), scores, ones, zeros, rule.epsilon, rule.balancingRounds);
  return graph.supports(node) ? graph.compute(node) : nullptr;
}

// From [to, from, rows]. ggml sums only along rows, so the square is turned before each sum.
Tensor balanceInTurns(const Graph& graph, Tensor scores, const StreamRule& rule) {
  const size_t side = rule.streams;
  const Shape shape(scores);
  Tensor square = graph.compute(ggml_soft_max(graph.context(), scores));
  graph.update(ggml_scale_bias(graph.context(), square, 1, rule.epsilon));
  Tensor other = graph.temporary(GGML_TYPE_F32, shape);
  const Tensor sums = graph.temporary(GGML_TYPE_F32, {1, side, shape.sizes[2]});
  const auto turn = [&] {
    graph.copy(other, graph.part(square, 0, shape, {side, 1, side * side}));
    square = graph.part(std::exchange(other, square), 0, shape);
  };
  for (size_t half = 1; half < 2 * rule.balancingRounds; ++half) {
    turn();
    graph.computeInto(sums, ggml_sum_rows(graph.context(), square));
    const Tensor divisors = graph.update(ggml_scale_bias(graph.context(), sums, 1, rule.epsilon));
    graph.update(ggml_div(graph.context(), square, divisors));
  }
  turn();
  return square;
}

// [1, count, rows], of the columns from `first` on that lie `step` apart.
Tensor someShares(const Graph& graph, Rows shares, size_t first, size_t count, size_t step = 1) {
  const Tensor own =
      graph.at(shares.data + first, GGML_TYPE_F32, {count, shares.count}, {step, shares.stride});
  return graph.part(graph.packed(own), 0, {1, count, shares.count});
}

}  // namespace

void weighStreamRows(const Graph& graph, Rows shares, const StreamRule& rule) {
  const size_t streams = rule.streams, width = shares.width, rows = shares.count;
  const Tensor raw = graph.aligned(graph.of(shares));
  const Tensor scales = graph.input(rule.scales), biases = graph.input(rule.biases);
  const Tensor scaled = graph.compute(ggml_mul(graph.context(), raw, scales));
  const Tensor scores = graph.update(ggml_add(graph.context(), scaled, biases));
  const auto squash = [&](size_t first, float factor, float addend) {
    const Tensor own = graph.packed(graph.part(scores, first, {streams, rows}, {1, width}));
    const Tensor unit = graph.compute(ggml_sigmoid(graph.context(), own));
    graph.computeInto(graph.of(shares.columns(first, streams)),
                      ggml_scale_bias(graph.context(), unit, factor, addend));
  };
  squash(0, 1, rule.epsilon);
  if (width == streams) return;
  squash(streams, 2, 0);

  Tensor exchange = balanceAtOnce(graph, scores, rule);
  if (!exchange) {
    const Tensor own =
        graph.part(scores, 2 * streams, {streams, streams, rows}, {1, streams, width});
    exchange = balanceInTurns(graph, graph.packed(own), rule);
  }
  graph.copy(graph.of(shares.columns(2 * streams, streams * streams)),
             graph.part(exchange, 0, {streams * streams, rows}));
}

void mergeStreamRows(const Graph& graph, Rows output, PerHead streams, Rows shares) {
  const Tensor values = graph.aligned(graph.of(streams));
  const Tensor weights = someShares(graph, shares, 0, streams.heads);
  sumParts(graph, output, graph.compute(ggml_mul(graph.context(), values, weights)));
}

// With the result as one more stream before the others, each next stream is a merge of them all.
void spreadStreamRows(const Graph& graph, PerHead streams, Rows result, Rows shares) {
  const size_t count = streams.heads, width = result.width, rows = result.count;
  const Shape shape{width, 1 + count, rows};
  const Strides strides{1, width, (1 + count) * width};
  const Tensor sources = graph.temporary(GGML_TYPE_F32, shape);
  graph.copy(graph.part(sources, 0, {width, 1, rows}, strides), graph.of(PerHead(result)));
  graph.copy(graph.part(sources, width, {width, count, rows}, strides), graph.of(streams));
  for (size_t to = 0; to < count; ++to) {
    const Stream::Scope scope = graph.scope();
    const Tensor weights = someShares(graph, shares, count + to, 1 + count, count);
    sumParts(graph, streams[to], graph.compute(ggml_mul(graph.context(), sources, weights)));
  }
}

}  // namespace tributary
