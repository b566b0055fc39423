#include "models/decoder.h"

#include <cmath>

namespace tributary {

Decoder::Decoder(const DecoderArchitecture& a, const Runtime& runtime,
                 std::span<const LayerLayout> layers)
    : architecture_(a), runtime_(runtime) {
  if (2 * a.ropeFrequencies.size() != a.headWidth) {
    fail("A head of ", a.headWidth, " can't turn at ", a.ropeFrequencies.size(), " frequencies.");
  }
  for (const LayerLayout& stored : layers.first(a.layers)) addLayer(stored);
  outputNorm_ = runtime.trunk.addVector(layers.back(), "norm.weight", a.hidden);
  head_ = runtime.trunk.addMatrix(layers.back(), "lm_head.weight", a.vocabulary, a.hidden);
}

void Decoder::addLayer(const LayerLayout& stored) {
  const DecoderArchitecture& a = architecture_;
  Trunk& trunk = runtime_.trunk;
  const size_t index = layers_.size();
  layers_.push_back({GroupedAttention(a, runtime_, stored, index),
                     trunk.addVector(stored, "input_layernorm.weight", a.hidden),
                     trunk.addVector(stored, "post_attention_layernorm.weight", a.hidden)});
  Layer& layer = layers_.back();
  if (!a.isMoe(index)) {
    layer.dense.emplace(runtime_, stored, "mlp.", a.hidden, a.denseWidth, Activation());
    return;
  }
  layer.router.emplace(
      runtime_, index,
      trunk.addMatrix(stored, "mlp.gate.weight", a.experts, a.hidden, Trunk::Keep::first),
      RouterRule{RouterRule::Scores::softmax, a.chosenExperts, a.renormalize, 1, {}});
  layer.routed.emplace(runtime_, requireExperts(stored, a.experts, a.hidden, a.expertWidth),
                       Activation());
}

FloatCounts Decoder::floatCounts(const DecoderArchitecture& a) {
  const Scratch moe = Router::scratch(a.hidden, a.experts)
                          .max(RoutedExperts::scratch(a.chosenExperts, a.hidden, a.expertWidth));
  Scratch work = GroupedAttention::scratch(a);
  for (size_t layer = 0; layer < a.layers; ++layer) {
    work = work.max(a.isMoe(layer) ? moe : Mlp::scratch(a.hidden, a.denseWidth));
  }
  return {.state = 0,
          .cachedPerToken = a.layers * GroupedAttention::entryFloats(a),
          .loggedPerRow = 0,
          .work = work.plusRow(2 * a.hidden + a.headWidth)};
}

void Decoder::runLayer(size_t index, Batch& batch) {
  const Arena::Scope scope(runtime_.arena);
  const DecoderArchitecture& a = architecture_;
  const Layer& layer = layers_[index];
  Device& device = *runtime_.device;
  const Rows stream = batch.residual.columns(0, a.hidden);
  const Rows rows = runtime_.arena.rows(stream.count, a.hidden);

  if (layer.router && layer.router->worthGuessing()) {
    device.normalize(rows, stream, layer.feedForwardNorm, a.epsilon);
    layer.router->guess(rows);
  }

  device.normalize(rows, stream, layer.attentionNorm, a.epsilon);
  layer.attention.run(batch, rows, batch.residual.columns(a.hidden, a.headWidth));
  device.addScaled(stream, rows, a.residualScale);

  device.normalize(rows, stream, layer.feedForwardNorm, a.epsilon);
  layer.dense ? layer.dense->run(rows, rows) : layer.routed->run(layer.router->route(rows), rows);
  device.addScaled(stream, rows, a.residualScale);
}

void Decoder::computeLogits(Rows residual, Rows logits) {
  const Rows stream = residual.columns(0, architecture_.hidden);
  runtime_.device->normalize(stream, stream, outputNorm_, architecture_.epsilon);
  runtime_.multiply(head_, stream, logits);
  runtime_.device->scale(logits, architecture_.logitScale);
}

void Decoder::prepareRow(Values row, size_t position) const {
  const DecoderArchitecture& a = architecture_;
  const size_t pairs = a.ropeFrequencies.size();
  scale(row.first(a.hidden), a.embeddingScale);
  for (size_t pair = 0; pair < pairs; ++pair) {
    // The models were trained with the angle rounded to float32.
    const double angle = static_cast<float>(position) * a.ropeFrequencies[pair];
    row[a.hidden + pair] = std::cos(angle);
    row[a.hidden + pairs + pair] = std::sin(angle);
  }
}

}  // namespace tributary
