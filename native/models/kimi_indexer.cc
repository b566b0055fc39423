#include "models/kimi_indexer.h"

namespace tributary {

IndexerWeights::IndexerWeights(const KimiArchitecture& a, const Runtime& runtime,
                               const LayerLayout& layer)
    : runtime_(runtime), epsilon_(a.epsilon) {
  const std::string prefix = "self_attn.indexer.";
  const auto [heads, width, kept] = *a.indexer;
  if (kept == 0) fail("An indexer must keep at least one position.");
  key_ = runtime.trunk.addMatrix(layer, prefix + "wk.weight", width, a.hidden);
  query_ = runtime.trunk.addMatrix(layer, prefix + "wq_b.weight", heads * width, a.queryRank);
  headWeights_ = runtime.trunk.addMatrix(layer, prefix + "weights_proj.weight", heads, a.hidden);
  keyNorm_ = runtime.trunk.addVector(layer, prefix + "k_norm.weight", width);
  keyBias_ = runtime.trunk.addVector(layer, prefix + "k_norm.bias", width);
}

void IndexerWeights::project(Rows rows, Rows code, const IndexerRows& outputs) const {
  runtime_.multiply(key_, rows, outputs.keys);
  runtime_.device->layerNorm(outputs.keys, keyNorm_, keyBias_, epsilon_);
  runtime_.multiply(query_, code, outputs.queries);
  runtime_.multiply(headWeights_, rows, outputs.headWeights);
}

}  // namespace tributary
