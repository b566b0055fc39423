#include "kernels/mxfp4.h"

#include <cstring>

namespace tributary {
namespace {

using Codes = uint8_t __attribute__((vector_size(sizeof(Mxfp4Block::codes))));

}  // namespace

void reorderMxfp4(const std::byte* packed, const std::byte* scales, std::span<Mxfp4Block> blocks) {
  for (size_t index = 0; index < blocks.size(); ++index) {
    Codes pairs;
    std::memcpy(&pairs, packed + index * sizeof pairs, sizeof pairs);
    const Codes even = pairs & 0x0f, odd = pairs >> 4;
    const Codes first =
        __builtin_shufflevector(even, odd, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const Codes last = __builtin_shufflevector(even, odd, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13,
                                               29, 14, 30, 15, 31);
    pairs = first | last << 4;
    blocks[index].scale = static_cast<uint8_t>(scales[index]);
    std::memcpy(blocks[index].codes, &pairs, sizeof pairs);
  }
}

void restoreMxfp4(std::span<const Mxfp4Block> blocks, std::byte* packed, std::byte* scales) {
  for (size_t index = 0; index < blocks.size(); ++index) {
    Codes pairs;
    std::memcpy(&pairs, blocks[index].codes, sizeof pairs);
    const Codes first = pairs & 0x0f, last = pairs >> 4;
    const Codes even = __builtin_shufflevector(first, last, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20,
                                               22, 24, 26, 28, 30);
    const Codes odd = __builtin_shufflevector(first, last, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21,
                                              23, 25, 27, 29, 31);
    pairs = even | odd << 4;
    scales[index] = std::byte{blocks[index].scale};
    std::memcpy(packed + index * sizeof pairs, &pairs, sizeof pairs);
  }
}

}  // namespace tributary
