#include "models/deepseek_streams.h"

#include "kernels/matmul.h"

namespace tributary {

StreamMix::StreamMix(const DeepSeekArchitecture& a, const Runtime& runtime,
                     const LayerLayout& layer, const std::string& name, const std::string& norm,
                     Use use)
    : architecture_(a),
      runtime_(runtime),
      scorer_(runtime.trunk.addMatrix(layer, name + "_fn", shareCount(a, use), a.streams * a.hidden,
                                      Trunk::Keep::first)),
      scales_(runtime.trunk.addVector(layer, name + "_scale", use == Use::head ? 1 : 3)),
      biases_(runtime.trunk.addVector(layer, name + "_base", shareCount(a, use))),
      norm_(runtime.trunk.addVector(layer, norm + ".weight", a.hidden)) {}

size_t StreamMix::shareCount(const DeepSeekArchitecture& a, Use use) {
  return use == Use::head ? a.streams : a.streams * (a.streams + 2);
}

Scratch StreamMix::scratch(const DeepSeekArchitecture& a) {
  return {2 * stagedWidth(a.streams * a.hidden)};
}

Rows StreamMix::read(Rows residual, Rows input) const {
  const DeepSeekArchitecture& a = architecture_;
  Device& device = *runtime_.device;
  const Rows shares = runtime_.arena.rows(residual.count, scorer_.rows);
  const Arena::Scope scope(runtime_.arena);
  const Rows unit = runtime_.arena.rows(residual.count, residual.width);
  device.normalize(unit, residual, {}, a.epsilon);
  runtime_.multiply(scorer_, unit, shares, Precision::full);

  std::vector<float> scales(shares.width);
  for (size_t i = 0; i < scales.size(); ++i) {
    scales[i] = scales_[std::min(i / a.streams, scales_.size() - 1)];
  }
  device.weighStreams(shares, {a.streams, scales, biases_, a.balancingRounds, a.streamEpsilon});
  device.mergeStreams(input, PerHead::across(residual, a.hidden), shares);
  device.normalize(input, input, norm_, a.epsilon);
  return shares;
}

void StreamMix::write(Rows residual, Rows result, Rows shares) const {
  runtime_.device->spreadStreams(PerHead::across(residual, architecture_.hidden), result, shares);
}

}  // namespace tributary
