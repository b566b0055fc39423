#include "models/kimi.h"

namespace tributary {
namespace {

size_t residualFloats(const KimiArchitecture& a) {
  return (1 + divideUp(a.layers, a.residualBlock)) * a.hidden;
}

}  // namespace

Kimi::Kimi(const KimiArchitecture& architecture, const Runtime& runtime,
           std::span<const LayerLayout> layers)
    : architecture_(architecture), runtime_(runtime) {
  const KimiArchitecture& a = architecture_;
  for (size_t index = 0, kdaLayers = 0; index < a.layers; ++index) {
    const LayerLayout& stored = layers[index];
    Layer& layer = layers_.emplace_back();
    layer.attentionMix = addMix(stored, "self_attention_res", "input_layernorm");
    layer.feedForwardMix = addMix(stored, "mlp_res", "post_attention_layernorm");
    if (a.isKda(index)) {
      layer.kda.emplace(a, runtime, stored, kdaLayers++);
    } else {
      layer.mla.emplace(a, runtime, stored, index - kdaLayers);
    }
    if (a.isMoe(index)) {
      layer.moe.emplace(a, runtime, stored, index);
    } else {
      layer.dense.emplace(runtime, stored, "mlp.", a.hidden, a.denseWidth, situOf(a));
    }
  }
  outputMix_ = addMix(layers.back(), "output_attn_res", "norm");
  head_ = runtime.trunk.addMatrix(layers.back(), "lm_head.weight", a.vocabulary, a.hidden);
}

Kimi::Mix Kimi::addMix(const LayerLayout& layer, const std::string& mix,
                       const std::string& norm) const {
  const auto vector = [&](const std::string& name) {
    return runtime_.trunk.addVector(layer, name + ".weight", architecture_.hidden);
  };
  return {vector(mix + "_norm"), vector(mix + "_proj"), vector(norm)};
}

FloatCounts Kimi::floatCounts(const KimiArchitecture& a) {
  if (a.residualBlock == 0) fail("A block of attention residuals needs at least one layer.");
  FloatCounts floats = {};
  for (size_t layer = 0; layer < a.layers; ++layer) {
    if (a.isKda(layer)) {
      floats.state += KdaLayer::stateFloats(a);
      floats.loggedPerRow += KdaLayer::inputFloats(a);
    } else {
      floats.cachedPerToken += MlaLayer::entryFloats(a);
    }
    floats.work =
        floats.work.larger(a.isKda(layer) ? KdaLayer::scratch(a) : MlaLayer::scratch(a))
            .larger(a.isMoe(layer) ? LatentMoe::scratch(a) : Mlp::scratch(a.hidden, a.denseWidth));
  }
  floats.work = floats.work.plusRow(residualFloats(a) + a.hidden);
  return floats;
}

size_t Kimi::residualWidth() const { return residualFloats(architecture_); }

void Kimi::runLayer(size_t index, Batch& batch) {
  const Arena::Scope scope(runtime_.arena);
  const Layer& layer = layers_[index];
  const Rows residual = batch.residual;
  const Rows rows = runtime_.arena.rows(residual.count, architecture_.hidden);

  // The drives would idle through attention, so the router has a look at the sums before it.
  if (layer.moe && layer.moe->router().worthGuessing()) {
    mix(layer.feedForwardMix, residual, blocksBefore(index), rows);
    layer.moe->router().guess(rows);
  }

  mix(layer.attentionMix, residual, blocksBefore(index), rows);
  if (index % architecture_.residualBlock == 0) closeBlock(residual, blocksBefore(index));
  layer.kda ? layer.kda->run(batch, rows) : layer.mla->run(batch, rows);
  addToSum(residual, rows);

  mix(layer.feedForwardMix, residual, blocksBefore(index + 1), rows);
  layer.moe ? layer.moe->run(rows) : layer.dense->run(rows, rows);
  addToSum(residual, rows);
}

void Kimi::computeLogits(Rows residual, Rows logits) {
  const Arena::Scope scope(runtime_.arena);
  const Rows rows = runtime_.arena.rows(residual.count, architecture_.hidden);
  mix(outputMix_, residual, blocksBefore(architecture_.layers), rows);
  runtime_.multiply(head_, rows, logits);
}

void Kimi::replayLog(const Span& span, size_t rows) {
  const ScopedTimer timer(runtime_.times.attention);
  float* state = span.sequence->stateForWriting();
  for (const Layer& layer : layers_) {
    if (layer.kda) layer.kda->replayLog(span, rows, state);
  }
}

void Kimi::mix(const Mix& weights, Rows residual, size_t blocks, Rows output) const {
  const size_t hidden = architecture_.hidden;
  const float epsilon = architecture_.epsilon;
  std::vector<float> scorer(weights.scoreProjection.begin(), weights.scoreProjection.end());
  multiplyEach(scorer, weights.scoreNorm);

  runtime_.pool.forEach(residual.count, [&](size_t row) {
    const Rows sums{residual[row].data(), 1 + blocks, hidden, hidden};
    std::vector<float> shares(sums.count);
    for (size_t i = 0; i < sums.count; ++i) {
      shares[i] = dot(scorer, sums[i]) * inverseRms(sums[i], epsilon);
    }
    applySoftmax(shares);
    std::ranges::fill(output[row], 0.0f);
    for (size_t i = 0; i < sums.count; ++i) addScaled(output[row], sums[i], shares[i]);
    rmsNorm(output[row], output[row], weights.norm, epsilon);
  });
}

void Kimi::closeBlock(Rows residual, size_t block) const {
  const size_t hidden = architecture_.hidden;
  runtime_.pool.forEach(residual.count, [&](size_t row) {
    const Values sum = residual[row].first(hidden);
    std::ranges::copy(sum, &residual[row][(1 + block) * hidden]);
    std::ranges::fill(sum, 0.0f);
  });
}

void Kimi::addToSum(Rows residual, Rows rows) const {
  runtime_.pool.forEach(
      rows.count, [&](size_t row) { addScaled(residual[row].first(rows.width), rows[row], 1); });
}

}  // namespace tributary
