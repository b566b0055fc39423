#pragma once

#include "models/kimi_indexer.h"

namespace tributary {

// Gated latent attention, always in the absorbed form: all heads attend to one compact cache.
// `index` counts the model's MLA layers.
class MlaLayer {
 public:
  MlaLayer(const KimiArchitecture& architecture, const Runtime& runtime, const LayerLayout& layer,
           size_t index);

  static Scratch scratch(const KimiArchitecture& architecture);
  static size_t keyFloats(const KimiArchitecture& a) { return a.kvRank + a.ropeWidth; }
  // The key, and then the indexer's key if there is one.
  static size_t entryFloats(const KimiArchitecture& a) {
    return keyFloats(a) + (a.indexer ? a.indexer->width : 0);
  }

  // Replaces `rows` with the layer's output.
  void run(Batch& batch, Rows rows) const;

 private:
  void projectQueries(Rows rows, PerHead heads, const IndexerRows& indexing) const;
  void attend(const Batch& batch, Rows entries, Rows heads, const IndexerRows& indexing) const;

  const KimiArchitecture& architecture_;
  const Runtime& runtime_;
  size_t index_;
  TrunkMatrix queryDown_, queryUp_, keyUp_, entry_, valueUp_, gate_, output_;
  ConstValues queryNorm_, latentNorm_;
  std::optional<IndexerWeights> indexer_;
};

}  // namespace tributary
