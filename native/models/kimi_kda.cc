#include "models/kimi_kda.h"

#include "kernels/matmul.h"

namespace tributary {
namespace {

DeltaShape shapeOf(const KimiArchitecture& architecture) {
  return {architecture.kdaHeadWidth, architecture.convolutionWidth};
}

size_t channelsOf(const KimiArchitecture& architecture) {
  return architecture.kdaHeads * architecture.kdaHeadWidth;
}

// A_log has an entry per head, and may be padded beyond them.
size_t storedDecayRates(const LayerLayout& layer, size_t heads) {
  const auto found = layer.tensors.find("self_attn.A_log");
  return found == layer.tensors.end() ? heads : std::max(heads, found->second.columns);
}

}  // namespace

KdaLayer::KdaLayer(const KimiArchitecture& architecture, const Runtime& runtime,
                   const LayerLayout& layer, size_t index)
    : architecture_(architecture), runtime_(runtime), index_(index) {
  Trunk& trunk = runtime.trunk;
  const size_t hidden = architecture.hidden, channels = channelsOf(architecture);
  const size_t heads = architecture.kdaHeads, width = architecture.kdaHeadWidth;
  rule_.shape = shapeOf(architecture);
  rule_.heads = heads;
  rule_.lowestLogDecay = architecture.gateLowerBound;
  for (size_t part = 0; part < 3; ++part) {
    const std::string name = std::string("self_attn.") + "qkv"[part];
    projections_[part] = trunk.addMatrix(layer, name + "_proj.weight", channels, hidden);
    const Values taps = trunk.addVector(layer, name + "_conv1d.weight", rule_.shape.taps, channels);
    rule_.convolutions[part] = {taps.data(), rule_.shape.taps, channels, channels};
  }
  decayDown_ = trunk.addMatrix(layer, "self_attn.f_a_proj.weight", width, hidden);
  decayUp_ = trunk.addMatrix(layer, "self_attn.f_b_proj.weight", channels, width);
  strength_ = trunk.addMatrix(layer, "self_attn.b_proj.weight", heads, hidden);
  gate_ = trunk.addMatrix(layer, "self_attn.g_proj.weight", channels, hidden);
  output_ = trunk.addMatrix(layer, "self_attn.o_proj.weight", hidden, channels);
  rule_.logDecayRates = trunk.addVector(layer, "self_attn.A_log", storedDecayRates(layer, heads));
  rule_.decayBias = trunk.addVector(layer, "self_attn.dt_bias", channels);
  outputNorm_ = trunk.addVector(layer, "self_attn.o_norm.weight", width);
}

Scratch KdaLayer::scratch(const KimiArchitecture& architecture) {
  const size_t channels = channelsOf(architecture);
  return {inputFloats(architecture) + architecture.kdaHeadWidth + 2 * channels +
          stagedWidth(std::max(architecture.hidden, channels))};
}

size_t KdaLayer::stateFloats(const KimiArchitecture& architecture) {
  return architecture.kdaHeads * shapeOf(architecture).stateFloats();
}

size_t KdaLayer::inputFloats(const KimiArchitecture& architecture) {
  return 4 * channelsOf(architecture) + architecture.kdaHeads;
}

void KdaLayer::run(Batch& batch, Rows rows) const {
  const Arena::Scope scope(runtime_.arena);
  const size_t channels = channelsOf(architecture_);
  const Rows inputs = runtime_.arena.rows(rows.count, inputFloats(architecture_));
  for (size_t part = 0; part < 3; ++part) {
    runtime_.multiply(projections_[part], rows, inputs.columns(part * channels, channels));
  }
  // These are small, and an error in them lives on in the state.
  const Rows decayCode = runtime_.project(decayDown_, rows, Precision::full);
  runtime_.multiply(decayUp_, decayCode, inputs.columns(3 * channels, channels), Precision::full);
  runtime_.multiply(strength_, rows, inputs.columns(4 * channels, rule_.heads), Precision::full);
  const Rows gates = runtime_.project(gate_, rows);

  const Rows outputs = runtime_.arena.rows(rows.count, channels);
  {
    const ScopedTimer timer(runtime_.times.attention);
    Device& device = *runtime_.device;
    std::vector<Recurrence> sequences;
    for (const Span& span : batch.spans) {
      if (span.log.count > 0) device.copy(ownLog(span.log), span.of(inputs));
      sequences.push_back({span.of(inputs), ownState(span.sequence->state()),
                           ownState(span.nextState.data<float>()), span.of(outputs)});
    }
    device.runDeltaRule(sequences, rule_);
    const PerHead heads = PerHead::across(outputs, rule_.shape.width);
    device.normalize(heads, heads, outputNorm_, architecture_.epsilon);
    device.gateBySigmoid(outputs, gates);
  }
  runtime_.multiply(output_, outputs, rows);
}

void KdaLayer::replay(std::span<const AcceptedLog> logs) const {
  const ScopedTimer timer(runtime_.times.attention);
  std::vector<Recurrence> sequences;
  for (const auto& [log, state, nextState, firstPosition] : logs) {
    sequences.push_back({ownLog(log), ownState(state), ownState(nextState), {}});
  }
  runtime_.device->runDeltaRule(sequences, rule_);
}

Rows KdaLayer::ownLog(Rows log) const {
  return log.columns(index_ * inputFloats(architecture_), inputFloats(architecture_));
}

}  // namespace tributary
