#include "models/deepseek_compressor.h"

#include "kernels/matmul.h"
#include "models/deepseek_rotation.h"

namespace tributary {

Compressor::Memory::Memory(SequenceFloats& taken, size_t ratio, size_t width)
    : shape{ratio, width, ratio == DeepSeekArchitecture::kIndexedRatio ? 2u : 1u},
      inputs(taken, shape.blocksPerEntry * ratio, 2 * shape.channels()),
      entries(taken, ratio, width) {}

Compressor::Compressor(const DeepSeekArchitecture& architecture, const Runtime& runtime,
                       const LayerLayout& layer, const std::string& prefix, Memory memory)
    : architecture_(architecture), runtime_(runtime), memory_(memory) {
  PoolingShape& shape = memory_.shape;
  Trunk& trunk = runtime.trunk;
  value_ = trunk.addMatrix(layer, prefix + "wkv.weight", shape.channels(), architecture.hidden);
  gate_ = trunk.addMatrix(layer, prefix + "wgate.weight", shape.channels(), architecture.hidden);
  shape.gateBiases = trunk.addTable(layer, prefix + "ape", shape.blockTokens, shape.channels());
  norm_ = trunk.addVector(layer, prefix + "norm.weight", shape.width);
}

// Values and gates for two blocks, and an entry.
Scratch Compressor::scratch(size_t hidden, size_t width) {
  return {5 * width + stagedWidth(hidden)};
}

void Compressor::run(const Batch& batch, Rows rows) const {
  const Arena::Scope scope(runtime_.arena);
  const size_t channels = memory_.shape.channels();
  const Rows inputs = runtime_.arena.rows(rows.count, 2 * channels);
  runtime_.multiply(value_, rows, inputs.columns(0, channels));
  runtime_.multiply(gate_, rows, inputs.columns(channels, channels));
  const ScopedTimer timer(runtime_.times.attention);
  closeBlocks(batch, inputs);
  memory_.inputs.record(*runtime_.device, batch, inputs);
}

void Compressor::closeBlocks(const Batch& batch, Rows inputs) const {
  const size_t ratio = memory_.shape.blockTokens;
  const Rows room = runtime_.arena.rows(inputs.count, memory_.shape.width);
  std::vector<Pooling> poolings;
  std::vector<size_t> blockStarts;
  for (const Span& span : batch.spans) {
    const size_t first = span.sequence->length() / ratio;
    const size_t end = (span.sequence->length() + span.rows) / ratio;
    poolings.push_back(
        {memory_.inputs.with(span, inputs), first, room.slice(blockStarts.size(), end - first)});
    for (size_t block = first; block < end; ++block) blockStarts.push_back(block * ratio);
  }
  if (blockStarts.empty()) return;

  Device& device = *runtime_.device;
  const Rows entries = room.slice(0, blockStarts.size());
  device.pool(poolings, memory_.shape);
  device.normalize(entries, entries, norm_, architecture_.epsilon);
  TailRotation(architecture_.compressedRopeFrequencies, blockStarts).apply(device, entries);
  for (size_t i = 0; i < poolings.size(); ++i) {
    memory_.entries.write(device, *batch.spans[i].sequence, poolings[i].firstBlock,
                          poolings[i].entries);
  }
}

void Compressor::replay(std::span<const AcceptedLog> logs) const {
  memory_.inputs.replay(*runtime_.device, logs);
}

}  // namespace tributary
