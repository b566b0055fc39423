#include "models/decoder_attention.h"

#include "kernels/matmul.h"

namespace tributary {

GroupedAttention::GroupedAttention(const DecoderArchitecture& a, const Runtime& runtime,
                                   const LayerLayout& layer, size_t index)
    : architecture_(a), runtime_(runtime), index_(index) {
  if (a.kvHeads == 0 || a.heads % a.kvHeads != 0) {
    fail(a.heads, " heads can't share ", a.kvHeads, " key heads equally.");
  }
  Trunk& trunk = runtime.trunk;
  query_ = trunk.addMatrix(layer, "self_attn.q_proj.weight", a.heads * a.headWidth, a.hidden);
  key_ = trunk.addMatrix(layer, "self_attn.k_proj.weight", a.kvHeads * a.headWidth, a.hidden);
  value_ = trunk.addMatrix(layer, "self_attn.v_proj.weight", key_.rows, a.hidden);
  output_ = trunk.addMatrix(layer, "self_attn.o_proj.weight", a.hidden, query_.rows);
  if (a.normalizeQueriesAndKeys) {
    queryNorm_ = trunk.addVector(layer, "self_attn.q_norm.weight", a.headWidth);
    keyNorm_ = trunk.addVector(layer, "self_attn.k_norm.weight", a.headWidth);
  }
}

Scratch GroupedAttention::scratch(const DecoderArchitecture& a) {
  const size_t queryWidth = a.heads * a.headWidth;
  return {queryWidth + entryFloats(a) + stagedWidth(std::max(a.hidden, queryWidth))};
}

void GroupedAttention::run(Batch& batch, Rows rows, Rows turns) const {
  const Arena::Scope scope(runtime_.arena);
  const DecoderArchitecture& a = architecture_;
  const Rows heads = runtime_.project(query_, rows);
  const Rows entries = runtime_.arena.rows(rows.count, entryFloats(a));
  const Rows keys = entries.columns(0, key_.rows);
  runtime_.multiply(key_, rows, keys);
  runtime_.multiply(value_, rows, entries.columns(keys.width, value_.rows));
  position(heads, queryNorm_, turns);
  position(keys, keyNorm_, turns);
  runtime_.attend(batch.cacheEntries(*runtime_.device, index_, entries, heads),
                  {.heads = a.heads,
                   .keyHeads = a.kvHeads,
                   .keyWidth = a.headWidth,
                   .valueWidth = a.headWidth,
                   .entryWidth = entries.width,
                   .valueOffset = keys.width,
                   .scale = a.attentionScale});
  runtime_.multiply(output_, heads, rows);
}

void GroupedAttention::position(Rows rows, ConstValues norm, Rows turns) const {
  const PerHead heads = PerHead::across(rows, architecture_.headWidth);
  if (!norm.empty()) runtime_.device->normalize(heads, heads, norm, architecture_.epsilon);
  runtime_.device->rotate(heads, turns);
}

}  // namespace tributary
