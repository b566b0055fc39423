#pragma once

#include "kernels/matmul.h"
#include "models/footprint.h"
#include "models/runtime.h"

namespace tributary {

// A gated feed-forward whose weights are in the trunk.
class Mlp {
 public:
  Mlp(const Runtime& runtime, const LayerLayout& layer, const std::string& prefix, size_t hidden,
      size_t width, Activation activation, Trunk::Keep keep = Trunk::Keep::inTurn)
      : runtime_(runtime),
        activation_(activation),
        gate_(runtime.trunk.addMatrix(layer, prefix + "gate_proj.weight", width, hidden, keep)),
        up_(runtime.trunk.addMatrix(layer, prefix + "up_proj.weight", width, hidden, keep)),
        down_(runtime.trunk.addMatrix(layer, prefix + "down_proj.weight", hidden, width, keep)) {}

  static Scratch scratch(size_t hidden, size_t width) {
    return {2 * width + stagedWidth(std::max(hidden, width))};
  }

  // `output` may be `input`.
  void run(Rows input, Rows output) const {
    const Arena::Scope scope(runtime_.arena);
    const Rows gates = runtime_.project(gate_, input), ups = runtime_.project(up_, input);
    runtime_.device->activate(gates, ups, activation_);
    runtime_.multiply(down_, gates, output);
  }

 private:
  const Runtime& runtime_;
  Activation activation_;
  TrunkMatrix gate_, up_, down_;
};

}  // namespace tributary
