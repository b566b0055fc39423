#pragma once

// MXFP4's two orders. The checkpoint pairs neighbouring columns in a byte and keeps the scales
// apart. A block, which a GPU can read as it lies, pairs column j with j + 16 after its scale.
// Both are stored formats: docs/store-format.md describes them.

#include <span>

#include "kernels/matrix.h"

namespace tributary {

struct Mxfp4Block {
  uint8_t scale;
  uint8_t codes[kBlockColumns / 2];
};
static_assert(sizeof(Mxfp4Block) == rowBytes(Encoding::mxfp4Blocks, kBlockColumns));

void reorderMxfp4(const std::byte* packed, const std::byte* scales, std::span<Mxfp4Block> blocks);
void restoreMxfp4(std::span<const Mxfp4Block> blocks, std::byte* packed, std::byte* scales);

}  // namespace tributary
