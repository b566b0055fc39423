#pragma once

#include "models/model.h"

namespace tributary {

// Kimi Delta Attention. `index` counts the model's KDA layers.
class KdaLayer {
 public:
  KdaLayer(const KimiArchitecture& architecture, const Runtime& runtime, const LayerLayout& layer,
           size_t index);

  static Scratch scratch(const KimiArchitecture& architecture);
  static size_t stateFloats(const KimiArchitecture& architecture);
  // All that the delta rule takes from a token: query, key, value, decay and strength.
  static size_t inputFloats(const KimiArchitecture& architecture);

  // Replaces `rows` with the layer's output.
  void run(Batch& batch, Rows rows) const;
  void replay(std::span<const AcceptedLog> logs) const;

 private:
  // This layer's part of a whole log, or of a whole state.
  Rows ownLog(Rows log) const;
  template <class Float>
  Float* ownState(Float* state) const {
    return state ? state + index_ * stateFloats(architecture_) : nullptr;
  }

  const KimiArchitecture& architecture_;
  const Runtime& runtime_;
  size_t index_;
  std::array<TrunkMatrix, 3> projections_;
  TrunkMatrix decayDown_, decayUp_, strength_, gate_, output_;
  DeltaWeights rule_;
  ConstValues outputNorm_;
};

}  // namespace tributary
