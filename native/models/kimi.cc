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
        floats.work.max(a.isKda(layer) ? KdaLayer::scratch(a) : MlaLayer::scratch(a))
            .max(a.isMoe(layer) ? LatentMoe::scratch(a) : Mlp::scratch(a.hidden, a.denseWidth));
  }
  floats.residualPerRow = residualFloats(a);
  floats.work = floats.work.plusRow(floats.residualPerRow + a.hidden);
  return floats;
}

size_t Kimi::residualWidth() const { return residualFloats(architecture_); }

void Kimi::runLayer(size_t index, Batch& batch) {
  const Arena::Scope scope(runtime_.arena);
  const Layer& layer = layers_[index];
  Device& device = *runtime_.device;
  const Rows residual = batch.residual, sum = residual.columns(0, architecture_.hidden);
  const Rows rows = runtime_.arena.rows(residual.count, architecture_.hidden);

  // The drives would idle through attention, so the router has a look at the sums before it.
  if (layer.moe && layer.moe->router().worthGuessing()) {
    mix(layer.feedForwardMix, residual, blocksBefore(index), rows);
    layer.moe->router().guess(rows);
  }

  mix(layer.attentionMix, residual, blocksBefore(index), rows);
  layer.kda ? layer.kda->run(batch, rows) : layer.mla->run(batch, rows);
  if (index % architecture_.residualBlock == 0) {
    // The running sum joins the finished blocks, and a new one begins.
    device.copy(residual.columns(blocksBefore(index + 1) * sum.width, sum.width), sum);
    device.copy(sum, rows);
  } else {
    device.addScaled(sum, rows, 1);
  }

  mix(layer.feedForwardMix, residual, blocksBefore(index + 1), rows);
  layer.moe ? layer.moe->run(rows) : layer.dense->run(rows, rows);
  device.addScaled(sum, rows, 1);
}

void Kimi::computeLogits(Rows residual, Rows logits) {
  const Arena::Scope scope(runtime_.arena);
  const Rows rows = runtime_.arena.rows(residual.count, architecture_.hidden);
  mix(outputMix_, residual, blocksBefore(architecture_.layers), rows);
  runtime_.multiply(head_, rows, logits);
}

void Kimi::replay(std::span<const AcceptedLog> logs) {
  for (const Layer& layer : layers_) {
    if (layer.kda) layer.kda->replay(logs);
  }
}

void Kimi::mix(const Mix& weights, Rows residual, size_t blocks, Rows output) const {
  const size_t hidden = architecture_.hidden;
  std::vector<float> scorer(weights.scoreProjection.begin(), weights.scoreProjection.end());
  multiplyEach(scorer, weights.scoreNorm);
  const PerHead sums = PerHead::across(residual.columns(0, (1 + blocks) * hidden), hidden);
  runtime_.device->mix(output, sums, scorer, architecture_.epsilon);
  runtime_.device->normalize(output, output, weights.norm, architecture_.epsilon);
}

}  // namespace tributary
