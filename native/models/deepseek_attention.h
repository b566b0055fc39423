#pragma once

#include "models/deepseek_compressor.h"
#include "models/deepseek_rotation.h"

namespace tributary {

// Attention to a window of the last tokens and, in most layers, to compressed entries for all the
// earlier ones: to every entry, or to those that an indexer picks.
class CompressedAttention {
 public:
  // Its places in a sequence's memory.
  struct Memory {
    Memory(SequenceFloats& taken, const DeepSeekArchitecture& architecture, size_t ratio);

    size_t ratio;
    RowHistory keys;
    std::optional<Compressor::Memory> entries, indexKeys;
  };

  CompressedAttention(const DeepSeekArchitecture& architecture, const Runtime& runtime,
                      const LayerLayout& layer, const Memory& memory);

  static Scratch scratch(const DeepSeekArchitecture& architecture);

  // Replaces `rows` with the layer's output.
  void run(const Batch& batch, Rows rows) const;
  void replay(std::span<const AcceptedLog> logs) const;

 private:
  struct Indexer {
    Compressor keys;
    TrunkMatrix queries, weights;
  };

  void attend(const Batch& batch, Rows rows, Rows code, Rows heads,
              const TailRotation& rotation) const;

  const DeepSeekArchitecture& architecture_;
  const Runtime& runtime_;
  RowHistory keys_;
  SparseShape shape_;
  TrunkMatrix queryDown_, queryUp_, key_, outputDown_, outputUp_;
  ConstValues queryNorm_, keyNorm_;
  std::optional<Compressor> compressor_;
  std::optional<Indexer> indexer_;
};

}  // namespace tributary
