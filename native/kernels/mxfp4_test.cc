#include "kernels/mxfp4.h"

#include <gtest/gtest.h>

#include "testing/random_weights.h"

namespace tributary {
namespace {

TEST(Mxfp4, BlocksPairEachColumnWithTheOneSixteenLater) {
  Random random(1);
  const TestMatrix matrix = randomMatrix(random, Encoding::mxfp4Blocks, 3, 64);
  const auto* blocks = reinterpret_cast<const Mxfp4Block*>(matrix.bytes.data());
  for (size_t i = 0; i < matrix.values.size(); ++i) {
    const Mxfp4Block& block = blocks[i / 32];
    EXPECT_EQ(mxfp4Value(block.codes[i % 16] >> i % 32 / 16 * 4 & 15, block.scale),
              matrix.values[i]);
  }
}

TEST(Mxfp4, RestoringUndoesReordering) {
  Random random(2);
  const TestMatrix matrix = randomMatrix(random, Encoding::mxfp4, 5, 96);
  std::vector<Mxfp4Block> blocks(5 * 3);
  reorderMxfp4(matrix.view().data, matrix.view().scales, blocks);
  std::vector<std::byte> restored(matrix.bytes.size());
  restoreMxfp4(blocks, restored.data(), &restored[matrix.scaleOffset]);
  EXPECT_EQ(restored, matrix.bytes);
}

}  // namespace
}  // namespace tributary
