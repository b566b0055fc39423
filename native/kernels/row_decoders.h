#pragma once

// A decoder turns one stored row into floats, a block of 32 columns at a time, in registers.
// The floats come out in whatever order is cheapest, `kOrder`; inputs are staged to match.
//
// `decode` is the fast path, for blocks below `regularEnd()`. `decodeAny` also handles a block that
// is cut short or has misses. Blocks are visited in ascending order.

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <span>

#include "kernels/eight_bit.h"
#include "kernels/matrix.h"
#include "kernels/mxfp4.h"
#include "kernels/packed_bf16.h"
#include "kernels/vector.h"

namespace tributary {

inline constexpr size_t kBlockVectors = kBlockColumns / kLanes;

struct Block {
  Floats parts[kBlockVectors];
};

// The column that each of a block's 32 lanes holds.
using LaneOrder = std::array<uint8_t, kBlockColumns>;

template <class ColumnOf>
constexpr LaneOrder makeLaneOrder(ColumnOf columnOf) {
  LaneOrder order = {};
  for (size_t i = 0; i < kBlockColumns; ++i) order[i] = columnOf(i / kLanes, i % kLanes);
  return order;
}

TRIBUTARY_INLINE Block widenWords(Bytes first, Bytes last) {
  return {{widenEven(first), widenOdd(first), widenEven(last), widenOdd(last)}};
}

template <Encoding kEncoding>
class PlainRow {
 public:
  static constexpr size_t kBlockBytes = rowBytes(kEncoding, kBlockColumns);
  static constexpr LaneOrder kOrder = makeLaneOrder([](size_t part, size_t lane) {
    return kEncoding == Encoding::bf16 ? part / 2 * 16 + lane * 2 + part % 2 : part * kLanes + lane;
  });

  PlainRow() = default;
  PlainRow(const MatrixView& matrix, size_t row)
      : length_(rowBytes(kEncoding, matrix.columns)),
        data_(matrix.data + (matrix.firstRow + row) * length_) {}

  const std::byte* data() const { return data_; }
  size_t regularEnd() const { return length_ / kBlockBytes; }
  TRIBUTARY_INLINE Block decode(size_t block) const { return widen(data_ + block * kBlockBytes); }

  TRIBUTARY_INLINE Block decodeAny(size_t block) {
    if (block < regularEnd()) return decode(block);
    alignas(32) std::byte padded[kBlockBytes] = {};
    std::memcpy(padded, data_ + block * kBlockBytes, length_ % kBlockBytes);
    return widen(padded);
  }

 private:
  static TRIBUTARY_INLINE Block widen(const std::byte* bytes) {
    if constexpr (kEncoding == Encoding::bf16) {
      return widenWords(loadBytes(bytes), loadBytes(bytes + 32));
    }
    Block block;
    TRIBUTARY_UNROLL
    for (size_t i = 0; i < kBlockVectors; ++i) {
      const std::byte* part = bytes + i * kBlockBytes / kBlockVectors;
      block.parts[i] = kEncoding == Encoding::f16 ? loadHalfFloats(part) : loadFloats(part);
    }
    return block;
  }

  size_t length_;
  const std::byte* data_;
};

// Has plain BF16's lane order, so packing changes no bit of any result.
class PackedBf16Row {
 public:
  static constexpr size_t kBlockBytes = PackedLayout::kBlockBytes;
  static constexpr LaneOrder kOrder = PlainRow<Encoding::bf16>::kOrder;

  PackedBf16Row() = default;
  PackedBf16Row(const MatrixView& matrix, size_t row) {
    row += matrix.firstRow;
    const PackedLayout layout(matrix.storedRows, matrix.columns);
    const auto* starts = reinterpret_cast<const uint32_t*>(matrix.data + layout.missStarts);
    const auto* misses = reinterpret_cast<const uint32_t*>(matrix.data + layout.misses);
    table_ = matrix.data + row * PackedLayout::kTableBytes;
    data_ = matrix.data + layout.blocks + row * rowBytes(Encoding::packedBf16, matrix.columns);
    miss_ = misses + starts[row];
    missEnd_ = misses + starts[row + 1];
  }

  const std::byte* data() const { return data_; }

  size_t regularEnd() const {
    return miss_ == missEnd_ ? std::numeric_limits<size_t>::max() : (*miss_ >> 8) / kBlockColumns;
  }

  TRIBUTARY_INLINE Block decode(size_t block) const { return join(block, highBytes(block)); }

  TRIBUTARY_INLINE Block decodeAny(size_t block) {
    if (block < regularEnd()) return decode(block);
    const Bytes coded = highBytes(block);
    uint8_t high[kBlockColumns];
    std::memcpy(high, &coded, sizeof high);
    for (; regularEnd() <= block; ++miss_) high[PackedLayout::placeOf(*miss_ >> 8)] = *miss_;
    return join(block, loadBytes(high));
  }

 private:
  TRIBUTARY_INLINE Bytes highBytes(size_t block) const {
    return lookUp(loadTable(table_), loadNibbles(data_ + block * kBlockBytes));
  }

  TRIBUTARY_INLINE Block join(size_t block, Bytes high) const {
    const Bytes low = loadBytes(data_ + block * kBlockBytes + PackedLayout::kCodeBytes);
    return widenWords(zipFirst(low, high), zipLast(low, high));
  }

  const std::byte* table_;
  const std::byte* data_;
  const uint32_t* miss_;
  const uint32_t* missEnd_;
};

// Every MXFP4 value is exactly a BF16, so each scale has a table of its sixteen values' two bytes.
struct alignas(32) Mxfp4Table {
  uint8_t low[16], high[16];
};

constexpr uint16_t mxfp4AsBf16(int code, int scale) {
  constexpr uint16_t kNan = 0x7fc0, kInfinity = 0x7f80;
  if (scale == 255) return kNan;
  const int sign = code >> 3 << 15, magnitude = code & 7;
  if (magnitude == 0) return sign;
  const int exponent = scale + (magnitude >> 1) - 1;
  const int fraction = magnitude > 1 && magnitude & 1 ? 0x40 : 0;
  if (exponent >= 255) return sign | kInfinity;
  if (exponent <= 0) return sign | (0x80 | fraction) >> (1 - exponent);
  return sign | exponent << 7 | fraction;
}

inline constexpr std::array<Mxfp4Table, 256> kMxfp4Tables = [] {
  std::array<Mxfp4Table, 256> tables = {};
  for (int scale = 0; scale < 256; ++scale) {
    for (int code = 0; code < 16; ++code) {
      tables[scale].low[code] = mxfp4AsBf16(code, scale) & 0xff;
      tables[scale].high[code] = mxfp4AsBf16(code, scale) >> 8;
    }
  }
  return tables;
}();

// `codes` has the even columns, then the odd ones.
TRIBUTARY_INLINE Block widenMxfp4(Bytes codes, uint8_t scale) {
  const Mxfp4Table& table = kMxfp4Tables[scale];
  const Bytes low = lookUp(loadTable(table.low), codes);
  const Bytes high = lookUp(loadTable(table.high), codes);
  return widenWords(zipFirst(low, high), zipLast(low, high));
}

class Mxfp4Row {
 public:
  static constexpr size_t kBlockBytes = rowBytes(Encoding::mxfp4, kBlockColumns);
  static constexpr LaneOrder kOrder = makeLaneOrder([](size_t part, size_t lane) {
    return part / 2 * 16 + part % 2 * 2 + lane % 4 * 4 + lane / 4;
  });

  Mxfp4Row() = default;
  Mxfp4Row(const MatrixView& matrix, size_t row) {
    const size_t firstBlock = (matrix.firstRow + row) * (matrix.columns / kBlockColumns);
    data_ = matrix.data + firstBlock * kBlockBytes;
    scales_ = reinterpret_cast<const uint8_t*>(matrix.scales) + firstBlock;
  }

  const std::byte* data() const { return data_; }
  size_t regularEnd() const { return std::numeric_limits<size_t>::max(); }

  TRIBUTARY_INLINE Block decode(size_t block) const {
    return widenMxfp4(loadNibbles(data_ + block * kBlockBytes), scales_[block]);
  }

  TRIBUTARY_INLINE Block decodeAny(size_t block) { return decode(block); }

 private:
  const std::byte* data_;
  const uint8_t* scales_;
};

// Has the checkpoint order's lanes, so reordering changes no bit of any result.
class Mxfp4BlocksRow {
 public:
  static constexpr size_t kBlockBytes = sizeof(Mxfp4Block);
  static constexpr LaneOrder kOrder = Mxfp4Row::kOrder;

  Mxfp4BlocksRow() = default;
  Mxfp4BlocksRow(const MatrixView& matrix, size_t row) : data_(matrix.rowData(row)) {}

  const std::byte* data() const { return data_; }
  size_t regularEnd() const { return std::numeric_limits<size_t>::max(); }

  TRIBUTARY_INLINE Block decode(size_t block) const {
    const Mxfp4Block& stored = reinterpret_cast<const Mxfp4Block*>(data_)[block];
    return widenMxfp4(loadNibblesUnzipped(stored.codes), stored.scale);
  }

  TRIBUTARY_INLINE Block decodeAny(size_t block) { return decode(block); }

 private:
  const std::byte* data_;
};

class EightBitRow {
 public:
  static constexpr size_t kBlockBytes = sizeof(EightBitBlock);
  static constexpr LaneOrder kOrder = PlainRow<Encoding::f32>::kOrder;

  EightBitRow() = default;
  EightBitRow(const MatrixView& matrix, size_t row) : data_(matrix.rowData(row)) {}

  const std::byte* data() const { return data_; }
  size_t regularEnd() const { return std::numeric_limits<size_t>::max(); }

  TRIBUTARY_INLINE Block decode(size_t block) const {
    const EightBitBlock& stored = reinterpret_cast<const EightBitBlock*>(data_)[block];
    const Floats step = broadcast(fromHalf(stored.step));
    Block weights;
    TRIBUTARY_UNROLL
    for (size_t i = 0; i < kBlockVectors; ++i) {
      weights.parts[i] = loadSignedBytes(stored.multiples + i * kLanes) * step;
    }
    return weights;
  }

  TRIBUTARY_INLINE Block decodeAny(size_t block) { return decode(block); }

 private:
  const std::byte* data_;
};

// An E4M3 byte's bits, moved into a half, give its value over 256, subnormal or not. Its two codes
// for NaN, which no sound checkpoint has, come out as numbers.
class Fp8Row {
 public:
  static constexpr size_t kBlockBytes = kBlockColumns;
  static constexpr size_t kBlocksPerScale = kFp8Square / kBlockColumns;
  static constexpr LaneOrder kOrder = PlainRow<Encoding::bf16>::kOrder;

  Fp8Row() = default;
  Fp8Row(const MatrixView& matrix, size_t row)
      : columns_(matrix.columns),
        data_(matrix.rowData(row)),
        scales_(matrix.data + matrix.storedRows * columns_ +
                (matrix.firstRow + row) / kFp8Square * fp8Squares(columns_)) {}

  const std::byte* data() const { return data_; }
  size_t regularEnd() const { return columns_ / kBlockColumns; }

  // What makes weights of the block's Fp8Bytes.
  TRIBUTARY_INLINE Floats factor(size_t block) const {
    const uint32_t exponent = std::to_integer<uint32_t>(scales_[block / kBlocksPerScale]) + 8;
    return broadcast(std::bit_cast<float>(std::min(exponent, 255u) << 23));
  }

  TRIBUTARY_INLINE Block decode(size_t block) const {
    return widen(data_ + block * kBlockBytes, factor(block));
  }

  TRIBUTARY_INLINE Block decodeAny(size_t block) {
    if (block < regularEnd()) return decode(block);
    std::byte padded[kBlockBytes] = {};
    std::memcpy(padded, data_ + block * kBlockBytes, columns_ % kBlockBytes);
    return widen(padded, factor(block));
  }

 private:
  static TRIBUTARY_INLINE Block widen(const std::byte* source, Floats factor) {
    Fp8Bytes bytes;
    bytes.load(source);
    Block weights;
    TRIBUTARY_UNROLL
    for (size_t i = 0; i < kBlockVectors; ++i) weights.parts[i] = bytes.widen(i) * factor;
    return weights;
  }

  size_t columns_;
  const std::byte *data_, *scales_;
};

// Calls `visit` with a value of the encoding's decoder type.
template <class Visit>
void withDecoder(Encoding encoding, Visit visit) {
  switch (encoding) {
    case Encoding::f32:
      return visit(PlainRow<Encoding::f32>());
    case Encoding::f16:
      return visit(PlainRow<Encoding::f16>());
    case Encoding::bf16:
      return visit(PlainRow<Encoding::bf16>());
    case Encoding::packedBf16:
      return visit(PackedBf16Row());
    case Encoding::mxfp4:
      return visit(Mxfp4Row());
    case Encoding::mxfp4Blocks:
      return visit(Mxfp4BlocksRow());
    case Encoding::eightBit:
      return visit(EightBitRow());
    case Encoding::fp8:
      return visit(Fp8Row());
    case Encoding::i64:
      return;
  }
}

template <class Decoder>
void decodeInColumnOrder(Decoder decoder, std::span<float> target) {
  for (size_t first = 0; first < target.size(); first += kBlockColumns) {
    const Block block = decoder.decodeAny(first / kBlockColumns);
    float lanes[kBlockColumns];
    for (size_t i = 0; i < kBlockVectors; ++i) store(lanes + i * kLanes, block.parts[i]);
    for (size_t i = 0; i < kBlockColumns; ++i) {
      const size_t column = first + Decoder::kOrder[i];
      if (column < target.size()) target[column] = lanes[i];
    }
  }
}

}  // namespace tributary
