#include "models/drafter.h"

#include <cmath>

#include "kernels/attention.h"

namespace tributary {
namespace {

// A draft uses these out of the order in which the trunk is read ahead.
constexpr Trunk::Keep kResident = Trunk::Keep::first;

size_t windowEntryFloats(const DrafterArchitecture& a) { return 2 * a.kvHeads * a.headWidth; }

void checkFit(const DrafterArchitecture& a, const CommonArchitecture& model) {
  if (a.kvHeads == 0 || a.heads % a.kvHeads != 0) {
    fail("The drafter's ", a.heads, " heads can't share ", a.kvHeads, " key heads equally.");
  }
  if (a.taps.empty() || std::ranges::max(a.taps) > model.layers) {
    fail("The drafter's taps don't fit a model of ", model.layers, " layers.");
  }
  if (a.maskToken >= model.vocabulary) fail("The drafter's mask is not in the vocabulary.");
  if (a.window == 0 || a.headWidth % 2 != 0) fail("The drafter needs a window and even heads.");
}

}  // namespace

Drafter::Drafter(const DrafterArchitecture& a, const CommonArchitecture& model,
                 const Runtime& runtime, const LayerLayout& stored, const TrunkMatrix& head)
    : architecture_(a), hidden_(model.hidden), runtime_(runtime) {
  checkFit(a, model);
  for (size_t pair = 0; pair < a.headWidth / 2; ++pair) {
    frequencies_.push_back(std::pow(a.ropeTheta, -2.0 * pair / a.headWidth));
  }
  join_ = runtime.trunk.addMatrix(stored, "fc.weight", hidden_, tapWidth(a, hidden_), kResident);
  joinedNorm_ = runtime.trunk.addVector(stored, "hidden_norm.weight", hidden_);
  while (layers_.size() < a.layers) addLayer(stored);
  heads_.emplace(a, runtime, stored, head);
}

void Drafter::addLayer(const LayerLayout& stored) {
  const DrafterArchitecture& a = architecture_;
  const std::string prefix = "layers." + std::to_string(layers_.size()) + ".";
  const auto vector = [&](const std::string& name, size_t width) {
    return runtime_.trunk.addVector(stored, prefix + name + ".weight", width);
  };
  const auto matrix = [&](const std::string& name, size_t rows, size_t columns) {
    return runtime_.trunk.addMatrix(stored, prefix + name + ".weight", rows, columns, kResident);
  };
  const size_t queryWidth = a.heads * a.headWidth, keyWidth = a.kvHeads * a.headWidth;
  layers_.push_back(
      {vector("input_layernorm", hidden_), vector("post_attention_layernorm", hidden_),
       vector("self_attn.q_norm", a.headWidth), vector("self_attn.k_norm", a.headWidth),
       matrix("self_attn.q_proj", queryWidth, hidden_),
       matrix("self_attn.k_proj", keyWidth, hidden_), matrix("self_attn.v_proj", keyWidth, hidden_),
       matrix("self_attn.o_proj", hidden_, queryWidth),
       Mlp(runtime_, stored, prefix + "mlp.", hidden_, a.denseWidth, Activation(), kResident)});
}

DrafterFootprint Drafter::footprint(const DrafterArchitecture& a, const CommonArchitecture& model) {
  const size_t hidden = model.hidden, queryWidth = a.heads * a.headWidth;
  const Scratch attention{queryWidth + windowEntryFloats(a) +
                          stagedWidth(std::max(hidden, queryWidth))};
  const Scratch layer = attention.max(Mlp::scratch(hidden, a.denseWidth)).plusRow(hidden);
  const Scratch row = layer.max(DrafterHeads::scratch(a, model)).plusRow(hidden + a.headWidth);
  return {.windowTokens = a.window,
          .windowPageBytes = a.layers * windowEntryFloats(a) * kPageTokens * sizeof(float),
          .rowBytes = row.perRow * sizeof(float),
          .sequenceBytes = (model.vocabulary + a.markovRank) * sizeof(float)};
}

Scratch Drafter::rememberScratch(const DrafterArchitecture& a, size_t hidden) {
  return {a.headWidth + hidden + windowEntryFloats(a) + stagedWidth(tapWidth(a, hidden))};
}

Rows Drafter::tapsOf(Rows residual) const {
  return residual.columns(residual.width - join_.columns, join_.columns);
}

void Drafter::tap(size_t layer, Rows residual) const {
  const PerHead taps = PerHead::across(tapsOf(residual), hidden_);
  for (size_t index = 0; index < taps.heads; ++index) {
    if (architecture_.taps[index] != layer) continue;
    runtime_.device->copy(taps[index], residual.columns(0, hidden_));
  }
}

void Drafter::remember(const Batch& batch) const {
  const Arena::Scope scope(runtime_.arena);
  Device& device = *runtime_.device;
  const std::vector<size_t> positions = batch.positions();
  const Rows turns = runtime_.arena.rows(positions.size(), architecture_.headWidth);
  device.write(turns, [&](Rows rows, size_t first) {
    runtime_.pool.forEach(rows.count,
                          [&](size_t row) { fillTurns(rows[row], positions[first + row]); });
  });
  const Rows context = runtime_.project(join_, tapsOf(batch.residual));
  device.normalize(context, context, joinedNorm_, architecture_.epsilon);
  for (size_t layer = 0; layer < layers_.size(); ++layer) {
    const Arena::Scope layerScope(runtime_.arena);
    const Rows entries = entriesOf(layers_[layer], context, turns);
    for (const Span& span : batch.spans) {
      const size_t skipped = span.firstInWindow - span.sequence->length();
      span.sequence->window().write(device, layer, span.firstInWindow,
                                    span.of(entries).slice(skipped, span.rows - skipped));
    }
  }
}

// The block's own entries go past the window's end, where they never count.
void Drafter::runLayer(size_t index, const Batch& batch) const {
  const Arena::Scope scope(runtime_.arena);
  const DrafterArchitecture& a = architecture_;
  const Layer& layer = layers_[index];
  Device& device = *runtime_.device;
  const Rows stream = batch.residual.columns(0, hidden_);
  const Rows turns = batch.residual.columns(hidden_, a.headWidth);
  const Rows rows = runtime_.arena.rows(stream.count, hidden_);

  device.normalize(rows, stream, layer.attentionNorm, a.epsilon);
  {
    const Arena::Scope attentionScope(runtime_.arena);
    const Rows heads = runtime_.project(layer.query, rows);
    position(heads, layer.queryNorm, turns);
    const Rows entries = entriesOf(layer, rows, turns);
    std::vector<Attention> attentions;
    for (const Span& span : batch.spans) {
      const Sequence& sequence = *span.sequence;
      sequence.window().write(device, index, sequence.length(), span.of(entries));
      const size_t start = sequence.windowStart(), hiddenInPage = start % kPageTokens;
      attentions.push_back({sequence.window().ofLayer(index, entries.width, start),
                            hiddenInPage + sequence.length() - start, span.of(heads),
                            hiddenInPage});
    }
    runtime_.attend(attentions, {.heads = a.heads,
                                 .keyHeads = a.kvHeads,
                                 .keyWidth = a.headWidth,
                                 .valueWidth = a.headWidth,
                                 .entryWidth = entries.width,
                                 .valueOffset = layer.key.rows,
                                 .scale = 1 / std::sqrt(static_cast<float>(a.headWidth))});
    runtime_.multiply(layer.output, heads, rows);
  }
  device.addScaled(stream, rows, 1);

  device.normalize(rows, stream, layer.feedForwardNorm, a.epsilon);
  layer.mlp.run(rows, rows);
  device.addScaled(stream, rows, 1);
}

// In doubles, since a float blurs the angles of far positions.
void Drafter::fillTurns(Values turns, size_t position) const {
  for (size_t pair = 0; pair < frequencies_.size(); ++pair) {
    turns[pair] = std::cos(position * frequencies_[pair]);
    turns[frequencies_.size() + pair] = std::sin(position * frequencies_[pair]);
  }
}

void Drafter::position(Rows rows, ConstValues norm, Rows turns) const {
  const PerHead heads = PerHead::across(rows, architecture_.headWidth);
  runtime_.device->normalize(heads, heads, norm, architecture_.epsilon);
  runtime_.device->rotate(heads, turns);
}

Rows Drafter::entriesOf(const Layer& layer, Rows rows, Rows turns) const {
  const Rows entries = runtime_.arena.rows(rows.count, windowEntryFloats(architecture_));
  const Rows keys = entries.columns(0, layer.key.rows);
  runtime_.multiply(layer.key, rows, keys);
  runtime_.multiply(layer.value, rows, entries.columns(keys.width, keys.width));
  position(keys, layer.keyNorm, turns);
  return entries;
}

}  // namespace tributary
