#include "testing/random_weights.h"

#include "kernels/mxfp4.h"
#include "kernels/packed_bf16.h"

namespace tributary {
namespace {

template <class Element>
std::vector<std::byte> bytesOf(const std::vector<Element>& elements) {
  const auto bytes = std::as_bytes(std::span(elements));
  return {bytes.begin(), bytes.end()};
}

void fillMxfp4(Random& random, TestMatrix& matrix) {
  const size_t count = matrix.rows * matrix.columns;
  const int typicalScale = 125 - std::bit_width(matrix.columns) / 2;
  std::vector<uint8_t> stored(count / 2 + count / kBlockColumns);
  matrix.scaleOffset = count / 2;
  for (size_t i = 0; i < stored.size(); ++i) {
    stored[i] = i < matrix.scaleOffset ? random.below(256) : typicalScale + random.below(3);
  }
  for (size_t i = 0; i < count; ++i) {
    matrix.values[i] =
        mxfp4Value(stored[i / 2] >> i % 2 * 4 & 15, stored[matrix.scaleOffset + i / kBlockColumns]);
  }
  matrix.bytes = bytesOf(stored);
  if (matrix.encoding == Encoding::mxfp4) return;
  std::vector<Mxfp4Block> blocks(count / kBlockColumns);
  reorderMxfp4(matrix.bytes.data(), &matrix.bytes[matrix.scaleOffset], blocks);
  matrix.bytes = bytesOf(blocks);
  matrix.scaleOffset = 0;
}

// Every code but those for NaN, with magnitudes of about 100.
void fillFp8(Random& random, TestMatrix& matrix) {
  const size_t count = matrix.rows * matrix.columns, across = fp8Squares(matrix.columns);
  const int typicalScale = 119 - std::bit_width(matrix.columns) / 2;
  std::vector<uint8_t> stored(count + fp8Squares(matrix.rows) * across);
  for (size_t i = 0; i < stored.size(); ++i) {
    const size_t drawn = random.below(i < count ? 254 : 3);
    stored[i] = i < count ? drawn + (drawn >= 127) : typicalScale + drawn;
  }
  for (size_t i = 0; i < count; ++i) {
    const size_t square =
        i / matrix.columns / kFp8Square * across + i % matrix.columns / kFp8Square;
    matrix.values[i] = fp8Value(stored[i], stored[count + square]);
  }
  matrix.bytes = bytesOf(stored);
}

void fillF16(Random& random, TestMatrix& matrix) {
  std::vector<uint16_t> words;
  for (float& value : matrix.values) {
    const int sign = random.below(2), exponent = 9 + random.below(4), fraction = random.below(1024);
    words.push_back(sign << 15 | exponent << 10 | fraction);
    value = std::ldexp((sign ? -1.0 : 1.0) * (1024 + fraction), exponent - 25);
  }
  matrix.bytes = bytesOf(words);
}

void fillBf16(Random& random, TestMatrix& matrix) {
  std::vector<uint16_t> words;
  for (float& value : matrix.values) {
    // Now and then a weight far smaller than the rest, which packing has no code for.
    if (random.below(100) == 0) value = std::ldexp(value, -static_cast<int>(random.below(60)));
    words.push_back(std::bit_cast<uint32_t>(value) >> 16);
    value = std::bit_cast<float>(uint32_t{words.back()} << 16);
  }
  matrix.bytes = bytesOf(words);
  if (matrix.encoding != Encoding::packedBf16) return;
  std::vector<std::byte> packed(matrix.bytes.size());
  if (const auto length = packPanel(words, matrix.columns, packed)) {
    matrix.bytes.assign(packed.begin(), packed.begin() + *length);
  } else {
    matrix.encoding = Encoding::bf16;
  }
}

}  // namespace

double mxfp4Value(int code, int scale) {
  constexpr double kMagnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  return std::ldexp(code >= 8 ? -kMagnitudes[code - 8] : kMagnitudes[code], scale - 127);
}

double fp8Value(int code, int scale) {
  const int exponent = code >> 3 & 15, fraction = code & 7;
  const double magnitude =
      exponent == 0 ? std::ldexp(fraction, -9) : std::ldexp(8 + fraction, exponent - 10);
  return std::ldexp(code >= 128 ? -magnitude : magnitude, scale - 127);
}

TestMatrix randomMatrix(Random& random, Encoding encoding, size_t rows, size_t columns) {
  TestMatrix matrix{encoding, rows, columns};
  matrix.values = random.floats(rows * columns, 1 / std::sqrt(static_cast<float>(columns)));
  if (encoding == Encoding::f32) {
    matrix.bytes = bytesOf(matrix.values);
  } else if (encoding == Encoding::f16) {
    fillF16(random, matrix);
  } else if (encoding == Encoding::fp8) {
    fillFp8(random, matrix);
  } else if (isMxfp4(encoding)) {
    fillMxfp4(random, matrix);
  } else {
    fillBf16(random, matrix);
  }
  return matrix;
}

}  // namespace tributary
