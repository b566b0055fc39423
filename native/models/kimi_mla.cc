#include "models/kimi_mla.h"

#include <cmath>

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
  queryUp_ = matrix("q_b_proj", a.mlaHeads * (a.nopeWidth + a.ropeWidth), a.queryRank);
  keyUp_ = matrix("key_up", a.mlaHeads * a.kvRank, a.nopeWidth);
  entry_ = matrix("kv_a_proj_with_mqa", entryFloats(a), a.hidden);
  valueUp_ = matrix("value_up", a.mlaHeads * a.valueWidth, a.kvRank);
  gate_ = matrix("g_proj", a.mlaHeads * a.valueWidth, a.hidden);
  output_ = matrix("o_proj", a.hidden, a.mlaHeads * a.valueWidth);
  queryNorm_ = runtime.trunk.addVector(layer, "self_attn.q_a_layernorm.weight", a.queryRank);
  latentNorm_ = runtime.trunk.addVector(layer, "self_attn.kv_a_layernorm.weight", a.kvRank);
}

Scratch MlaLayer::scratch(const KimiArchitecture& a) {
  const size_t querying = a.queryRank + a.mlaHeads * (a.nopeWidth + a.ropeWidth);
  const size_t answering = entryFloats(a) + 2 * a.mlaHeads * a.valueWidth;
  const size_t stagedHeads =
      a.mlaHeads * stagedWidth(std::max({a.nopeWidth, a.kvRank, a.valueWidth}));
  return {a.mlaHeads * entryFloats(a) + std::max(querying, answering) +
          std::max({stagedWidth(a.hidden), stagedWidth(a.queryRank), stagedHeads})};
}

// Each head's query, in the cache's own terms: the part that meets the latent, then the shared
// part.
void MlaLayer::projectQueries(Rows rows, PerHead heads) const {
  const Arena::Scope scope(runtime_.arena);
  const KimiArchitecture& a = architecture_;
  const Rows code = runtime_.project(queryDown_, rows);
  runtime_.device->normalize(code, code, queryNorm_, kInnerEpsilon);
  const PerHead queries =
      PerHead::across(runtime_.project(queryUp_, code), a.nopeWidth + a.ropeWidth);
  runtime_.multiply(keyUp_, queries.columns(0, a.nopeWidth), heads.columns(0, a.kvRank));
  runtime_.device->copy(heads.columns(a.kvRank, a.ropeWidth),
                        queries.columns(a.nopeWidth, a.ropeWidth));
}

void MlaLayer::run(Batch& batch, Rows rows) const {
  const Arena::Scope scope(runtime_.arena);
  const KimiArchitecture& a = architecture_;
  const size_t entryWidth = entryFloats(a);
  const Rows heads = runtime_.arena.rows(rows.count, a.mlaHeads * entryWidth);
  projectQueries(rows, PerHead::across(heads, entryWidth));

  const Rows entries = runtime_.project(entry_, rows), latents = entries.columns(0, a.kvRank);
  runtime_.device->normalize(latents, latents, latentNorm_, kInnerEpsilon);
  runtime_.attend(batch.cacheEntries(*runtime_.device, index_, entries, heads),
                  {.heads = a.mlaHeads,
                   .keyHeads = 1,
                   .keyWidth = entryWidth,
                   .valueWidth = a.kvRank,
                   .entryWidth = entryWidth,
                   .valueOffset = 0,
                   .scale = 1 / std::sqrt(static_cast<float>(a.nopeWidth + a.ropeWidth))});

  const Rows values = runtime_.arena.rows(rows.count, a.mlaHeads * a.valueWidth);
  runtime_.multiply(valueUp_, PerHead::across(heads, entryWidth).columns(0, a.kvRank),
                    PerHead::across(values, a.valueWidth));
  runtime_.device->gateBySigmoid(values, runtime_.project(gate_, rows));
  runtime_.multiply(output_, values, rows);
}

}  // namespace tributary
