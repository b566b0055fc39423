#pragma once

#include <cstddef>
#include <cstdint>

namespace tributary {

// `eightBit` exists only in memory: see eight_bit.h. `i64` is for tables of ids, not for products.
enum class Encoding { f32, f16, bf16, packedBf16, mxfp4, mxfp4Blocks, eightBit, fp8, i64 };

// Weights are decoded this many columns at a time.
inline constexpr size_t kBlockColumns = 32;

// The side of the square of an FP8 matrix that shares one scale. The scales follow the weights.
inline constexpr size_t kFp8Square = 128;

constexpr size_t fp8Squares(size_t length) { return (length + kFp8Square - 1) / kFp8Square; }

constexpr bool isMxfp4(Encoding encoding) {
  return encoding == Encoding::mxfp4 || encoding == Encoding::mxfp4Blocks;
}

// Bytes that one row's weights take, without separate scales, tables or misses.
constexpr size_t rowBytes(Encoding encoding, size_t columns) {
  switch (encoding) {
    case Encoding::f32:
      return columns * 4;
    case Encoding::f16:
    case Encoding::bf16:
      return columns * 2;
    case Encoding::packedBf16:
      return columns * 3 / 2;
    case Encoding::mxfp4:
      return columns / 2;
    case Encoding::mxfp4Blocks:
      return columns / kBlockColumns * (1 + kBlockColumns / 2);
    case Encoding::eightBit:
      return columns / kBlockColumns * (2 + kBlockColumns);
    case Encoding::fp8:
      return columns;
    case Encoding::i64:
      return columns * 8;
  }
  return 0;
}

// Some rows of a matrix in memory, in their stored form.
struct MatrixView {
  Encoding encoding;
  const std::byte* data;
  const std::byte* scales;  // `mxfp4` only
  size_t storedRows;
  size_t columns;
  size_t firstRow = 0;
  size_t rows = storedRows;

  // Not for packed BF16, whose tables come first.
  const std::byte* rowData(size_t row) const {
    return data + (firstRow + row) * rowBytes(encoding, columns);
  }
  MatrixView slice(size_t first, size_t count) const {
    return {encoding, data, scales, storedRows, columns, firstRow + first, count};
  }
};

}  // namespace tributary
