#pragma once

#include "models/model.h"

namespace tributary {

// Grouped-query attention with rotary positions.
class GroupedAttention {
 public:
  GroupedAttention(const DecoderArchitecture& architecture, const Runtime& runtime,
                   const LayerLayout& layer, size_t index);

  static Scratch scratch(const DecoderArchitecture& architecture);
  static size_t entryFloats(const DecoderArchitecture& architecture) {
    return 2 * architecture.kvHeads * architecture.headWidth;
  }

  // Replaces `rows` with the layer's output. A row of `turns` holds the cosines, then the sines,
  // of its position's angles.
  void run(Batch& batch, Rows rows, Rows turns) const;

 private:
  void position(Rows rows, ConstValues norm, Rows turns) const;

  const DecoderArchitecture& architecture_;
  const Runtime& runtime_;
  size_t index_;
  TrunkMatrix query_, key_, value_, output_;
  ConstValues queryNorm_, keyNorm_;
};

}  // namespace tributary
