#include "models/deepseek_attention.h"

#include "kernels/matmul.h"

namespace tributary {

CompressedAttention::Memory::Memory(SequenceFloats& taken, const DeepSeekArchitecture& a,
                                    size_t ratio)
    : ratio(ratio), keys(taken, a.window, a.headWidth) {
  if (ratio > 0) entries.emplace(taken, ratio, a.headWidth);
  if (ratio == a.kIndexedRatio) indexKeys.emplace(taken, ratio, a.indexWidth);
}

CompressedAttention::CompressedAttention(const DeepSeekArchitecture& a, const Runtime& runtime,
                                         const LayerLayout& layer, const Memory& memory)
    : architecture_(a),
      runtime_(runtime),
      keys_(memory.keys),
      shape_{.heads = a.heads,
             .keyWidth = a.headWidth,
             .valueWidth = a.headWidth,
             .scale = 1 / std::sqrt(static_cast<float>(a.headWidth)),
             .tokensPerEntry = memory.ratio,
             .indexHeads = a.indexHeads,
             .indexWidth = a.indexWidth,
             .window = a.window,
             .sinks = runtime.trunk.addVector(layer, "attn.attn_sink", a.heads)} {
  const auto matrix = [&](const std::string& name, size_t rows, size_t columns) {
    return runtime.trunk.addMatrix(layer, "attn." + name + ".weight", rows, columns);
  };
  const size_t channels = a.heads * a.headWidth, outputWidth = a.outputGroups * a.outputRank;
  queryDown_ = matrix("wq_a", a.queryRank, a.hidden);
  queryUp_ = matrix("wq_b", channels, a.queryRank);
  key_ = matrix("wkv", a.headWidth, a.hidden);
  if (memory.entries) compressor_.emplace(a, runtime, layer, "attn.compressor.", *memory.entries);
  if (memory.indexKeys) {
    shape_.chosen = a.chosenEntries;
    indexer_.emplace(Indexer{{a, runtime, layer, "attn.indexer.compressor.", *memory.indexKeys},
                             matrix("indexer.wq_b", a.indexHeads * a.indexWidth, a.queryRank),
                             matrix("indexer.weights_proj", a.indexHeads, a.hidden)});
  }
  outputDown_ = matrix("wo_a", outputWidth, channels / a.outputGroups);
  outputUp_ = matrix("wo_b", a.hidden, outputWidth);
  queryNorm_ = runtime.trunk.addVector(layer, "attn.q_norm.weight", a.queryRank);
  keyNorm_ = runtime.trunk.addVector(layer, "attn.kv_norm.weight", a.headWidth);
}

Scratch CompressedAttention::scratch(const DeepSeekArchitecture& a) {
  const size_t channels = a.heads * a.headWidth, outputWidth = a.outputGroups * a.outputRank;
  const size_t indexing =
      a.indexHeads * (a.indexWidth + 1) + stagedWidth(std::max(a.hidden, a.queryRank));
  const size_t stagedGroups = a.outputGroups * stagedWidth(channels / a.outputGroups);
  return Compressor::scratch(a.hidden, std::max(a.headWidth, a.indexWidth))
      .max({indexing})
      .plusRow(a.headWidth)
      .max({outputWidth + std::max(stagedGroups, stagedWidth(outputWidth))})
      .plusRow(a.queryRank + channels);
}

void CompressedAttention::run(const Batch& batch, Rows rows) const {
  const Arena::Scope scope(runtime_.arena);
  const DeepSeekArchitecture& a = architecture_;
  Device& device = *runtime_.device;
  TailRotation rotation(compressor_ ? a.compressedRopeFrequencies : a.ropeFrequencies,
                        batch.positions());

  const Rows code = runtime_.project(queryDown_, rows);
  device.normalize(code, code, queryNorm_, a.epsilon);
  const Rows joined = runtime_.project(queryUp_, code);
  const PerHead heads = PerHead::across(joined, a.headWidth);
  device.normalize(heads, heads, {}, a.epsilon);
  rotation.apply(device, heads);

  attend(batch, rows, code, joined, rotation);

  // The keys are the values too, so the results are turned back.
  rotation.reverse();
  rotation.apply(device, heads);
  const Rows groups = runtime_.arena.rows(rows.count, outputDown_.rows);
  runtime_.multiply(outputDown_, PerHead::across(joined, outputDown_.columns),
                    PerHead::across(groups, a.outputRank));
  runtime_.multiply(outputUp_, groups, rows);
}

void CompressedAttention::attend(const Batch& batch, Rows rows, Rows code, Rows heads,
                                 const TailRotation& rotation) const {
  const Arena::Scope scope(runtime_.arena);
  Device& device = *runtime_.device;
  const Rows keys = runtime_.project(key_, rows);
  device.normalize(keys, keys, keyNorm_, architecture_.epsilon);
  rotation.apply(device, keys);
  keys_.record(device, batch, keys);
  if (compressor_) compressor_->run(batch, rows);
  if (indexer_) indexer_->keys.run(batch, rows);

  const bool chooses = std::ranges::any_of(batch.spans, [this](const Span& span) {
    return shape_.choosesAt(span.sequence->length() + span.rows - 1);
  });
  Rows indexQueries, indexWeights;
  if (chooses) {
    indexQueries = runtime_.project(indexer_->queries, code);
    rotation.apply(device, PerHead::across(indexQueries, shape_.indexWidth));
    indexWeights = runtime_.project(indexer_->weights, rows);
  }

  std::vector<SparseAttention> sequences;
  for (const Span& span : batch.spans) {
    SparseAttention own{.firstPosition = span.sequence->length(),
                        .heads = span.of(heads),
                        .recent = keys_.with(span, keys)};
    if (compressor_) own.entries = compressor_->entriesOf(span);
    if (chooses) {
      own.indexKeys = indexer_->keys.entriesOf(span);
      own.indexQueries = span.of(indexQueries);
      own.indexWeights = span.of(indexWeights);
    }
    sequences.push_back(std::move(own));
  }
  runtime_.attendSparse(sequences, shape_);
}

void CompressedAttention::replay(std::span<const AcceptedLog> logs) const {
  keys_.replay(*runtime_.device, logs);
  if (compressor_) compressor_->replay(logs);
  if (indexer_) indexer_->keys.replay(logs);
}

}  // namespace tributary
