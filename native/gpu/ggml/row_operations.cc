#include "gpu/ggml/row_operations.h"

namespace tributary {
namespace {

// The source is whole, however large, and has no gaps.
Tensor pickRows(const Graph& graph, Rows source, std::span<const uint32_t> picks) {
  const Tensor all = graph.at(source.data, GGML_TYPE_F32, {source.width, source.count});
  const Tensor indices = graph.input(picks.data(), GGML_TYPE_I32, picks.size());
  return ggml_get_rows(graph.context(), all, indices);
}

}  // namespace

void sumParts(const Graph& graph, Rows target, Tensor weighted) {
  const size_t width = weighted->ne[0], parts = weighted->ne[1];
  const auto part = [&](size_t index) {
    return graph.aligned(
        graph.part(weighted, index * width, {width, target.count}, {1, parts * width}));
  };
  Tensor sum = part(0);
  if (parts == 1) return graph.copy(graph.of(target), sum);
  for (size_t index = 1; index + 1 < parts; ++index) {
    const Tensor addend = part(index), node = ggml_add(graph.context(), sum, addend);
    sum = index == 1 ? graph.compute(node) : graph.update(node);
  }
  const Tensor last = part(parts - 1);
  graph.computeInto(graph.of(target), ggml_add(graph.context(), sum, last));
}

void copyRows(const Graph& graph, PerHead target, PerHead source) {
  Tensor values = graph.of(source);
  if (target.first.overlaps(source.first)) {
    values = graph.compute(ggml_cont(graph.context(), values));
  }
  graph.copy(graph.of(target), values);
}

void scaleRows(const Graph& graph, Rows rows, float factor) {
  const Tensor values = graph.packed(graph.of(rows));
  graph.computeInto(graph.of(rows), ggml_scale(graph.context(), values, factor));
}

void addScaledRows(const Graph& graph, Rows rows, Rows addend, float factor) {
  const Tensor values = graph.aligned(graph.of(rows));
  Tensor scaled = graph.packed(graph.of(addend));
  if (factor != 1) scaled = graph.compute(ggml_scale(graph.context(), scaled, factor));
  graph.computeInto(graph.of(rows), ggml_add(graph.context(), values, scaled));
}

void gateRows(const Graph& graph, Rows rows, Rows gates) {
  const Tensor values = graph.aligned(graph.of(rows)), raw = graph.packed(graph.of(gates));
  const Tensor shares = graph.compute(ggml_sigmoid(graph.context(), raw));
  graph.computeInto(graph.of(rows), ggml_mul(graph.context(), values, shares));
}

void normalizeRows(const Graph& graph, PerHead output, PerHead input, ConstValues weights,
                   float epsilon) {
  const Tensor values = graph.aligned(graph.of(input));
  if (weights.empty()) {
    return graph.computeInto(graph.of(output), ggml_rms_norm(graph.context(), values, epsilon));
  }
  const Tensor factors = graph.input(weights);
  const Tensor unit = graph.compute(ggml_rms_norm(graph.context(), values, epsilon));
  graph.computeInto(graph.of(output), ggml_mul(graph.context(), unit, factors));
}

void layerNormRows(const Graph& graph, Rows rows, ConstValues weights, ConstValues biases,
                   float epsilon) {
  const Tensor values = graph.aligned(graph.of(rows));
  const Tensor factors = graph.input(weights), addends = graph.input(biases);
  const Tensor sums = graph.compute(ggml_sum_rows(graph.context(), values));
  const Tensor means = graph.update(ggml_scale(graph.context(), sums, 1.0f / rows.width));
  const Tensor centered = graph.compute(ggml_sub(graph.context(), values, means));
  const Tensor unit = graph.compute(ggml_rms_norm(graph.context(), centered, epsilon));
  const Tensor scaled = graph.update(ggml_mul(graph.context(), unit, factors));
  graph.computeInto(graph.of(rows), ggml_add(graph.context(), scaled, addends));
}

void rotateRows(const Graph& graph, PerHead heads, Rows turns) {
  const size_t pairs = turns.width / 2;
  const auto halfOf = [&](PerHead whole, size_t index) {
    return graph.of(whole.columns(index * pairs, pairs));
  };
  const auto times = [&](Tensor values, Tensor factors) {
    return graph.compute(ggml_mul(graph.context(), values, factors));
  };
  const Tensor first = graph.aligned(halfOf(heads, 0)), second = graph.aligned(halfOf(heads, 1));
  const Tensor cosines = graph.aligned(halfOf(turns, 0)), sines = graph.aligned(halfOf(turns, 1));
  const Tensor firstCosine = times(first, cosines), secondSine = times(second, sines);
  const Tensor secondCosine = times(second, cosines), firstSine = times(first, sines);
  graph.computeInto(halfOf(heads, 0), ggml_sub(graph.context(), firstCosine, secondSine));
  graph.computeInto(halfOf(heads, 1), ggml_add(graph.context(), secondCosine, firstSine));
}

// Each channel is itself times a cosine, plus its partner times a sine with the channel's sign.
void rotateNeighbourRows(const Graph& graph, PerHead heads, ConstValues turns) {
  const size_t width = heads.first.width, pairs = width / 2, rows = heads.first.count;
  std::vector<float> cosines(turns.size()), sines(turns.size());
  for (size_t i = 0; i < turns.size(); ++i) {
    const float* turn = &turns[i / width * width + i % width / 2];
    cosines[i] = turn[0];
    sines[i] = i % 2 == 0 ? turn[pairs] : -turn[pairs];
  }
  const Tensor values = graph.packed(graph.of(heads));
  const auto times = [&](const std::vector<float>& factors) {
    const Tensor own = graph.input(factors.data(), GGML_TYPE_F32, {width, 1, rows});
    return graph.compute(ggml_mul(graph.context(), values, own));
  };
  const Tensor straight = times(cosines), crossed = times(sines);
  // A copy can only read with gaps, so the pairs are parted, with the sides swapped, and joined.
  const size_t count = pairs * heads.heads * rows;
  const Tensor sides = graph.temporary(GGML_TYPE_F32, {count, 2});
  for (size_t side = 0; side < 2; ++side) {
    graph.copy(graph.part(sides, side * count, {count}),
               graph.part(crossed, 1 - side, {count}, {2}));
  }
  graph.copy(graph.part(crossed, 0, {2, count}), graph.part(sides, 0, {2, count}, {count, 1}));
  const Tensor partners = graph.part(crossed, 0, Shape(values));
  graph.computeInto(graph.of(heads), ggml_add(graph.context(), straight, partners));
}

void mixRows(const Graph& graph, Rows output, PerHead parts, ConstValues scorer, float epsilon) {
  if (parts.heads == 1) return graph.copy(graph.of(output), graph.of(parts.first));
  const Tensor values = graph.aligned(graph.of(parts)), factors = graph.input(scorer);
  const Tensor unit = graph.compute(ggml_rms_norm(graph.context(), values, epsilon));
  const Tensor terms = graph.update(ggml_mul(graph.context(), unit, factors));
  const Tensor sums = graph.compute(ggml_sum_rows(graph.context(), terms));
  const Tensor scores = graph.part(sums, 0, {parts.heads, output.count});
  const Tensor shares = graph.compute(ggml_soft_max(graph.context(), scores));
  const Tensor weights = graph.part(shares, 0, {1, parts.heads, output.count});
  graph.computeInto(terms, ggml_mul(graph.context(), values, weights));
  sumParts(graph, output, terms);
}

void gatherRows(const Graph& graph, Rows target, Rows source, std::span<const uint32_t> picks) {
  graph.computeInto(graph.of(target), pickRows(graph, source, picks));
}

void combineRows(const Graph& graph, Rows target, Rows source, std::span<const uint32_t> picks,
                 ConstValues weights) {
  const Tensor factors = graph.input(weights.data(), GGML_TYPE_F32, {1, weights.size()});
  const Tensor picked = graph.compute(pickRows(graph, source, picks));
  const Tensor weighted = graph.update(ggml_mul(graph.context(), picked, factors));
  sumParts(graph, target,
           graph.part(weighted, 0, {target.width, picks.size() / target.count, target.count}));
}

Tensor activationOf(const Graph& graph, Tensor gates, Tensor ups, const Activation& activation) {
  if (activation.kind == Activation::Kind::swiglu) {
    return ggml_swiglu_split(graph.context(), gates, ups);
  }
  if (activation.kind == Activation::Kind::clampedSwiglu) {
    return ggml_swiglu_clamp(graph.context(), gates, ups, activation.gateCap);
  }
  const auto squashed = [&](Tensor values, float cap) {
    const Tensor scaled = graph.update(ggml_scale(graph.context(), values, 1 / cap));
    return graph.update(ggml_tanh(graph.context(), scaled));
  };
  const Tensor shares = graph.compute(ggml_sigmoid(graph.context(), gates));
  const Tensor gate = squashed(gates, activation.gateCap), up = squashed(ups, activation.upCap);
  Tensor product = graph.update(ggml_mul(graph.context(), gate, shares));
  product = graph.update(ggml_mul(graph.context(), product, up));
  return ggml_scale(graph.context(), product, activation.gateCap * activation.upCap);
}

}  // namespace tributary
