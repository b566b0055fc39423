#pragma once

#include "models/deepseek_history.h"
#include "models/model.h"

namespace tributary {

// Pools each block of `ratio` tokens into one cached entry, as soon as its last token is there.
class Compressor {
 public:
  // Its places in a sequence's memory.
  struct Memory {
    Memory(SequenceFloats& taken, size_t ratio, size_t width);

    PoolingShape shape;
    RowHistory inputs;
    EntryCache entries;
  };

  Compressor(const DeepSeekArchitecture& architecture, const Runtime& runtime,
             const LayerLayout& layer, const std::string& prefix, Memory memory);

  static Scratch scratch(size_t hidden, size_t width);

  void run(const Batch& batch, Rows rows) const;
  void replay(std::span<const AcceptedLog> logs) const;
  CachedEntries entriesOf(const Span& span) const { return memory_.entries.of(span); }

 private:
  void closeBlocks(const Batch& batch, Rows inputs) const;

  const DeepSeekArchitecture& architecture_;
  const Runtime& runtime_;
  Memory memory_;
  TrunkMatrix value_, gate_;
  ConstValues norm_;
};

}  // namespace tributary
