#include "models/deepseek.h"

#include "kernels/attention.h"

namespace tributary {
namespace {

void checkSizes(const DeepSeekArchitecture& a) {
  const size_t turned = 2 * a.ropeFrequencies.size();
  const bool indexes = std::ranges::count(a.compressRatios, a.kIndexedRatio) > 0;
  const bool fits = a.compressRatios.size() == a.layers && a.streams > 0 && a.window > 0 &&
                    a.chosenEntries > 0 && a.outputGroups > 0 &&
                    a.heads * a.headWidth % a.outputGroups == 0 && turned > 0 &&
                    a.compressedRopeFrequencies.size() == turned / 2 && turned <= a.headWidth &&
                    (!indexes || turned <= a.indexWidth);
  if (!fits) fail("The sizes of this DeepSeek V4 model contradict each other.");
}

}  // namespace

DeepSeek::DeepSeek(const DeepSeekArchitecture& architecture, const Runtime& runtime,
                   std::span<const LayerLayout> layers)
    : architecture_(architecture), runtime_(runtime) {
  const DeepSeekArchitecture& a = architecture_;
  SequenceFloats taken;
  for (const LayerLayout& stored : layers.first(a.layers)) addLayer(stored, taken);
  outputMix_.emplace(a, runtime, layers.back(), "hc_head", "norm", StreamMix::Use::head);
  head_ = runtime.trunk.addMatrix(layers.back(), "lm_head.weight", a.vocabulary, a.hidden);
}

void DeepSeek::addLayer(const LayerLayout& stored, SequenceFloats& taken) {
  const DeepSeekArchitecture& a = architecture_;
  Trunk& trunk = runtime_.trunk;
  const size_t index = layers_.size();
  const Activation activation{Activation::Kind::clampedSwiglu, a.activationLimit,
                              a.activationLimit};
  RouterRule rule{RouterRule::Scores::rootOfSoftplus, a.chosenExperts, true, a.routedScale, {}};
  if (index < a.tableLayers) {
    rule.table = trunk.addTable(stored, "ffn.gate.tid2eid", a.vocabulary, a.chosenExperts);
  } else {
    rule.bias = trunk.addVector(stored, "ffn.gate.bias", a.experts);
  }
  layers_.push_back(
      {{a, runtime_, stored, "hc_attn", "attn_norm", StreamMix::Use::sublayer},
       {a, runtime_, stored, {taken, a, a.compressRatios[index]}},
       {a, runtime_, stored, "hc_ffn", "ffn_norm", StreamMix::Use::sublayer},
       {runtime_, index,
        trunk.addMatrix(stored, "ffn.gate.weight", a.experts, a.hidden, Trunk::Keep::first), rule},
       {runtime_, stored, "ffn.shared_experts.", a.hidden, a.expertWidth, activation},
       {runtime_, requireExperts(stored, a.experts, a.hidden, a.expertWidth), activation}});
}

FloatCounts DeepSeek::floatCounts(const DeepSeekArchitecture& a) {
  checkSizes(a);
  SequenceFloats taken;
  for (size_t ratio : a.compressRatios) CompressedAttention::Memory(taken, a, ratio);
  const Scratch moe = Router::scratch(a.hidden, a.experts)
                          .max(Mlp::scratch(a.hidden, a.expertWidth))
                          .max(RoutedExperts::scratch(a.chosenExperts, a.hidden, a.expertWidth))
                          .plusRow(a.hidden);
  const size_t shares = StreamMix::shareCount(a, StreamMix::Use::sublayer);
  return {.state = taken.state,
          // Even a model without entries has pages, as they are what counts its tokens.
          .cachedPerToken = std::max<size_t>(1, divideUp(taken.page, kPageTokens)),
          .loggedPerRow = taken.logged,
          .work = moe.max(CompressedAttention::scratch(a))
                      .max(StreamMix::scratch(a))
                      .plusRow((a.streams + 1) * a.hidden + 2 * shares)};
}

void DeepSeek::prepareRow(Values row, size_t) const {
  const size_t hidden = architecture_.hidden;
  for (size_t first = hidden; first < row.size(); first += hidden) {
    std::ranges::copy(row.first(hidden), &row[first]);
  }
}

void DeepSeek::runLayer(size_t index, Batch& batch) {
  const Arena::Scope scope(runtime_.arena);
  const Layer& layer = layers_[index];
  const Rows residual = batch.residual,
             rows = runtime_.arena.rows(residual.count, architecture_.hidden);
  guessExperts(layer, batch, rows);

  const Rows attentionShares = layer.attentionMix.read(residual, rows);
  layer.attention.run(batch, rows);
  layer.attentionMix.write(residual, rows, attentionShares);

  const Rows feedForwardShares = layer.feedForwardMix.read(residual, rows);
  feedForward(layer, batch, rows);
  layer.feedForwardMix.write(residual, rows, feedForwardShares);
}

// The drives would idle through attention, so the router has a look at the streams before it.
void DeepSeek::guessExperts(const Layer& layer, const Batch& batch, Rows rows) const {
  if (layer.router.hasTable()) return layer.router.readAhead(batch.tokens());
  if (!layer.router.worthGuessing() || !layer.feedForwardMix.isResident()) return;
  const Arena::Scope scope(runtime_.arena);
  layer.feedForwardMix.read(batch.residual, rows);
  layer.router.guess(rows);
}

void DeepSeek::feedForward(const Layer& layer, const Batch& batch, Rows rows) const {
  const Arena::Scope scope(runtime_.arena);
  const Routes routes = layer.router.route(rows, batch.tokens());
  // This runs while the drives fetch the routed experts.
  const Rows shared = runtime_.arena.rows(rows.count, rows.width);
  layer.shared.run(rows, shared);
  runtime_.device->dispatch();

  layer.routed.run(routes, rows);
  runtime_.device->addScaled(rows, shared, 1);
}

void DeepSeek::computeLogits(Rows residual, Rows logits) {
  const Arena::Scope scope(runtime_.arena);
  const Rows rows = runtime_.arena.rows(residual.count, architecture_.hidden);
  outputMix_->read(residual, rows);
  runtime_.multiply(head_, rows, logits);
}

void DeepSeek::replay(std::span<const AcceptedLog> logs) {
  for (const Layer& layer : layers_) layer.attention.replay(logs);
}

}  // namespace tributary
