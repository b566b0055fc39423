#pragma once

#include "models/model.h"

namespace tributary {

struct IndexerRows {
  Rows keys, queries, headWeights;
};

// What Kimi K3.1 adds to an MLA layer, to choose the positions that each row attends to. A score's
// positive factor is left out, since only the scores' order matters.
class IndexerWeights {
 public:
  IndexerWeights(const KimiArchitecture& architecture, const Runtime& runtime,
                 const LayerLayout& layer);

  // `code` is the one that MLA's own queries come from.
  void project(Rows rows, Rows code, const IndexerRows& outputs) const;

 private:
  const Runtime& runtime_;
  float epsilon_;
  TrunkMatrix key_, query_, headWeights_;
  ConstValues keyNorm_, keyBias_;
};

}  // namespace tributary
