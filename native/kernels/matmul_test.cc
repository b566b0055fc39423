#include "kernels/matmul.h"

#include <gtest/gtest.h>

#include "testing/random_weights.h"

namespace tributary {
namespace {

std::vector<float> multiplyAll(const MatrixView& weights, Rows input) {
  std::vector<float> staged(input.count * stagedWidth(input.width));
  std::vector<float> output(input.count * weights.rows);
  stageInput(weights.encoding, input, staged.data());
  multiplyStaged(weights, staged.data(), rowsOf(output, weights.rows));
  return output;
}

struct MatmulCase {
  Encoding encoding;
  size_t rows, columns;
};

class Matmul : public testing::TestWithParam<MatmulCase> {
 protected:
  Random random{7};
  const TestMatrix matrix =
      randomMatrix(random, GetParam().encoding, GetParam().rows, GetParam().columns);
  std::vector<float> inputs = random.floats(kMaxInputRows * matrix.columns);
  const Rows input = rowsOf(inputs, matrix.columns);
};

TEST_P(Matmul, MatchesScalarArithmetic) {
  ASSERT_EQ(matrix.encoding, GetParam().encoding);
  const std::vector<float> output = multiplyAll(matrix.view(), input.slice(0, 11));
  for (size_t i = 0; i < output.size(); ++i) {
    double sum = 0, magnitude = 0;
    for (size_t column = 0; column < matrix.columns; ++column) {
      const double term = double{matrix.values[i % matrix.rows * matrix.columns + column]} *
                          input[i / matrix.rows][column];
      sum += term;
      magnitude += std::abs(term);
    }
    // Roundings of 2^-24 each, which mostly cancel.
    ASSERT_NEAR(output[i], sum, magnitude * 4e-7) << i;
  }
}

TEST_P(Matmul, GivesTheSameBitsForAnyNumberOfInputs) {
  const std::vector<float> all = multiplyAll(matrix.view(), input);
  for (size_t count : {1, 2, 3, 4, 5, 8, 9, 10, 15}) {
    const std::vector<float> some = multiplyAll(matrix.view(), input.slice(0, count));
    EXPECT_TRUE(std::equal(some.begin(), some.end(), all.begin())) << count;
  }
}

TEST_P(Matmul, DecodesRowsOfASlice) {
  std::vector<float> row(matrix.columns);
  decodeRow(matrix.view().slice(matrix.rows - 1, 1), 0, row);
  EXPECT_TRUE(std::equal(row.rbegin(), row.rend(), matrix.values.rbegin()));
}

INSTANTIATE_TEST_SUITE_P(
    Encodings, Matmul,
    testing::Values(MatmulCase{Encoding::f32, 29, 301}, MatmulCase{Encoding::f16, 7, 45},
                    MatmulCase{Encoding::bf16, 50, 1057}, MatmulCase{Encoding::bf16, 1, 3},
                    MatmulCase{Encoding::packedBf16, 31, 1120}, MatmulCase{Encoding::fp8, 261, 300},
                    MatmulCase{Encoding::fp8, 9, 1152}, MatmulCase{Encoding::mxfp4, 26, 288},
                    MatmulCase{Encoding::mxfp4Blocks, 26, 288}));

TEST(PackedMatmul, GivesTheBitsOfPlainBf16) {
  Random first(3), second(3);
  const TestMatrix plain = randomMatrix(first, Encoding::bf16, 30, 512);
  const TestMatrix packed = randomMatrix(second, Encoding::packedBf16, 30, 512);
  ASSERT_LT(packed.bytes.size(), plain.bytes.size());
  for (size_t count : {1, 20}) {
    std::vector<float> input = first.floats(count * 512);
    EXPECT_EQ(multiplyAll(packed.view(), rowsOf(input, 512)),
              multiplyAll(plain.view(), rowsOf(input, 512)));
  }
}

TEST(Fp8, DecodesEveryCodeAtEveryScaleThatKeepsItFinite) {
  for (int first : {0, 128}) {
    std::byte stored[128];
    for (int i = 0; i < 127; ++i) stored[i] = std::byte(first + i);
    for (int scale = 0; scale < 246; ++scale) {
      stored[127] = std::byte(scale);
      float row[127];
      decodeRow({Encoding::fp8, stored, nullptr, 1, 127}, 0, row);
      for (int i = 0; i < 127; ++i) {
        const float expected = fp8Value(first + i, scale);
        ASSERT_EQ(std::bit_cast<uint32_t>(row[i]), std::bit_cast<uint32_t>(expected))
            << scale << " " << i;
      }
    }
  }
}

TEST(Fp8, GivesTheSameBitsInASliceThatCrossesItsSquares) {
  Random random(4);
  const TestMatrix matrix = randomMatrix(random, Encoding::fp8, 140, 384);
  std::vector<float> input = random.floats(384);
  const std::vector<float> all = multiplyAll(matrix.view(), rowsOf(input, 384));
  EXPECT_EQ(multiplyAll(matrix.view().slice(121, 19), rowsOf(input, 384)),
            std::vector(all.begin() + 121, all.end()));
}

TEST(Mxfp4, DecodesEveryCodeAtEveryScale) {
  std::byte block[17];
  for (int i = 0; i < 16; ++i) block[i] = std::byte(i | (15 - i) << 4);
  for (int scale = 0; scale < 256; ++scale) {
    block[16] = std::byte(scale);
    float row[32];
    decodeRow({Encoding::mxfp4, block, block + 16, 1, 32}, 0, row);
    for (int column = 0; column < 32; ++column) {
      const float expected = mxfp4Value(column % 2 ? 15 - column / 2 : column / 2, scale);
      ASSERT_TRUE(scale == 255
                      ? std::isnan(row[column])
                      : std::bit_cast<uint32_t>(row[column]) == std::bit_cast<uint32_t>(expected))
          << scale << " " << column;
    }
  }
}

}  // namespace
}  // namespace tributary
