#pragma once

#include "models/model.h"

namespace tributary {

// Gated latent attention, always in the absorbed form: all heads attend to one compact cache.
// `index` counts the model's MLA layers.
class MlaLayer {
 public:
  MlaLayer(const KimiArchitecture& architecture, const Runtime& runtime, const LayerLayout& layer,
           size_t index);

  static Scratch scratch(const KimiArchitecture& architecture);
  static size_t entryFloats(const KimiArchitecture& architecture) {
    return architecture.kvRank + architecture.ropeWidth;
  }

  // Replaces `rows` with the layer's output.
  void run(Batch& batch, Rows rows) const;

 private:
  void projectQueries(Rows rows, PerHead heads) const;

  const KimiArchitecture& architecture_;
  const Runtime& runtime_;
  size_t index_;
  TrunkMatrix queryDown_, queryUp_, keyUp_, entry_, valueUp_, gate_, output_;
  ConstValues queryNorm_, latentNorm_;
};

}  // namespace tributary
