#include "models/kimi_mla.h"

#include <cmath>

#include "kernels/attention.h"
#include "kernels/matmul.h"

namespace tributary {
namespace {

// The reference fixes this for the two inner norms, whatever the config says.
constexpr float kInnerEpsilon = 1e-6f;

}  // namespace

MlaLayer::MlaLayer(const KimiArchitecture& architecture, const Runtime& runtime,
                   const LayerLayout& layer, size_t index)
    : architecture_(architecture), runtime_(runtime), index_(index) {
  const KimiArchitecture& a = architecture;
  const auto matrix = [&](const std::string& name, size_t rows, size_t columns) {
    return runtime.trunk.addMatrix(layer, "self_attn." + name + ".weight", rows, columns);
  };
  queryDown_ = matrix("q_a_proj", a.queryRank, a.hidden);
  if (a.indexer) indexer_.emplace(a, runtime, layer);
  queryUp_ = matrix("q_b_proj", a.mlaHeads * (a.nopeWidth + a.ropeWidth), a.queryRank);
  keyUp_ = matrix("key_up", a.mlaHeads * a.kvRank, a.nopeWidth);
  entry_ = matrix("kv_a_proj_with_mqa", keyFloats(a), a.hidden);
  valueUp_ = matrix("value_up", a.mlaHeads * a.valueWidth, a.kvRank);
  gate_ = matrix("g_proj", a.mlaHeads * a.valueWidth, a.hidden);
  output_ = matrix("o_proj", a.hidden, a.mlaHeads * a.valueWidth);
  queryNorm_ = runtime.trunk.addVector(layer, "self_attn.q_a_layernorm.weight", a.queryRank);
  latentNorm_ = runtime.trunk.addVector(layer, "self_attn.kv_a_layernorm.weight", a.kvRank);
}

Scratch MlaLayer::scratch(const KimiArchitecture& a) {
  const size_t querying = a.queryRank + a.mlaHeads * (a.nopeWidth + a.ropeWidth);
  const size_t answering = 2 * a.mlaHeads * a.valueWidth;
  const size_t indexing = a.indexer ? a.indexer->heads * (a.indexer->width + 1) : 0;
  const size_t stagedHeads =
      a.mlaHeads * stagedWidth(std::max({a.nopeWidth, a.kvRank, a.valueWidth}));
  return {a.mlaHeads * keyFloats(a) + entryFloats(a) + indexing + std::max(querying, answering) +
          std::max({stagedWidth(a.hidden), stagedWidth(a.queryRank), stagedHeads})};
}

// Each head's query, in the cache's own terms: the part that meets the latent, then the shared
// part.
void MlaLayer::projectQueries(Rows rows, PerHead heads, const IndexerRows& indexing) const {
  const Arena::Scope scope(runtime_.arena);
  const KimiArchitecture& a = architecture_;
  const Rows code = runtime_.project(queryDown_, rows);
  runtime_.device->normalize(code, code, queryNorm_, kInnerEpsilon);
  if (indexer_) indexer_->project(rows, code, indexing);
  const PerHead queries =
      PerHead::across(runtime_.project(queryUp_, code), a.nopeWidth + a.ropeWidth);
  runtime_.multiply(keyUp_, queries.columns(0, a.nopeWidth), heads.columns(0, a.kvRank));
  runtime_.device->copy(heads.columns(a.kvRank, a.ropeWidth),
                        queries.columns(a.nopeWidth, a.ropeWidth));
}

// A sequence that is too short for its indexer to drop anything attends as K3's do.
void MlaLayer::attend(const Batch& batch, Rows entries, Rows heads,
                      const IndexerRows& indexing) const {
  const KimiArchitecture& a = architecture_;
  const size_t keyWidth = keyFloats(a);
  const float scale = 1 / std::sqrt(static_cast<float>(a.nopeWidth + a.ropeWidth));
  std::vector<Attention> all = batch.cacheEntries(*runtime_.device, index_, entries, heads), dense;
  std::vector<SparseAttention> sparse;
  for (size_t i = 0; i < all.size(); ++i) {
    Attention& sequence = all[i];
    if (!a.indexer || sequence.firstPosition + sequence.heads.count <= a.indexer->kept) {
      dense.push_back(std::move(sequence));
      continue;
    }
    CachedEntries indexKeys{sequence.pages, kPageTokens, entries.width};
    for (const float*& page : indexKeys.pieces) page += keyWidth;
    sparse.push_back({.firstPosition = sequence.firstPosition,
                      .heads = sequence.heads,
                      .entries = {std::move(sequence.pages), kPageTokens, entries.width},
                      .indexKeys = std::move(indexKeys),
                      .indexQueries = batch.spans[i].of(indexing.queries),
                      .indexWeights = batch.spans[i].of(indexing.headWeights)});
  }
  runtime_.attend(dense, {.heads = a.mlaHeads,
                          .keyHeads = 1,
                          .keyWidth = keyWidth,
                          .valueWidth = a.kvRank,
                          .entryWidth = entries.width,
                          .valueOffset = 0,
                          .scale = scale});
  if (sparse.empty()) return;
  runtime_.attendSparse(sparse, {.heads = a.mlaHeads,
                                 .keyWidth = keyWidth,
                                 .valueWidth = a.kvRank,
                                 .scale = scale,
                                 .tokensPerEntry = 1,
                                 .chosen = a.indexer->kept,
                                 .indexHeads = a.indexer->heads,
                                 .indexWidth = a.indexer->width});
}

void MlaLayer::run(Batch& batch, Rows rows) const {
  const Arena::Scope scope(runtime_.arena);
  const KimiArchitecture& a = architecture_;
  const size_t keyWidth = keyFloats(a);
  const Rows heads = runtime_.arena.rows(rows.count, a.mlaHeads * keyWidth);
  const Rows entries = runtime_.arena.rows(rows.count, entryFloats(a));
  IndexerRows indexing = {};
  if (a.indexer) {
    indexing = {entries.columns(keyWidth, a.indexer->width),
                runtime_.arena.rows(rows.count, a.indexer->heads * a.indexer->width),
                runtime_.arena.rows(rows.count, a.indexer->heads)};
  }
  projectQueries(rows, PerHead::across(heads, keyWidth), indexing);

  const Rows latents = entries.columns(0, a.kvRank);
  runtime_.multiply(entry_, rows, entries.columns(0, keyWidth));
  runtime_.device->normalize(latents, latents, latentNorm_, kInnerEpsilon);
  attend(batch, entries, heads, indexing);

  const Rows values = runtime_.arena.rows(rows.count, a.mlaHeads * a.valueWidth);
  runtime_.multiply(valueUp_, PerHead::across(heads, keyWidth).columns(0, a.kvRank),
                    PerHead::across(values, a.valueWidth));
  runtime_.device->gateBySigmoid(values, runtime_.project(gate_, rows));
  runtime_.multiply(output_, values, rows);
}

}  // namespace tributary
