#include "gpu/ggml/convert.h"

#include <utility>
#include <vector>

#include "kernels/matmul.h"
#include "kernels/row_decoders.h"

namespace tributary {
namespace {

using EightHalves = Half __attribute__((vector_size(16)));

TRIBUTARY_INLINE EightHalves narrow(Floats values) {
#ifdef __aarch64__
  return vreinterpretq_u16_f16(vcvt_high_f16_f32(vcvt_f16_f32(values.low), values.high));
#else
  return reinterpret_cast<EightHalves>(_mm256_cvtps_ph(values.lanes, _MM_FROUND_TO_NEAREST_INT));
#endif
}

// The BF16 decoders, and FP8's, give sixteen columns as the even ones and then the odd ones.
template <class Decoder>
void stageBf16Row(Decoder decoder, size_t columns, Half* target) {
  const Floats factor = broadcast(kHalfWeightScale);
  for (size_t block = 0; block < columns / kBlockColumns; ++block) {
    const Block weights = decoder.decodeAny(block);
    TRIBUTARY_UNROLL
    for (size_t part = 0; part < kBlockVectors; part += 2, target += 2 * kLanes) {
      const EightHalves even = narrow(weights.parts[part] * factor);
      const EightHalves odd = narrow(weights.parts[part + 1] * factor);
      const EightHalves first = __builtin_shufflevector(even, odd, 0, 8, 1, 9, 2, 10, 3, 11);
      const EightHalves last = __builtin_shufflevector(even, odd, 4, 12, 5, 13, 6, 14, 7, 15);
      std::memcpy(target, &first, sizeof first);
      std::memcpy(target + kLanes, &last, sizeof last);
    }
  }
}

void stageEightBitRow(EightBitRow decoder, size_t columns, Half* target) {
  for (size_t block = 0; block < columns / kBlockColumns; ++block) {
    for (const Floats part : decoder.decode(block).parts) {
      const EightHalves halves = narrow(part * broadcast(kHalfWeightScale));
      std::memcpy(std::exchange(target, target + kLanes), &halves, sizeof halves);
    }
  }
}

void stageHalfRow(const MatrixView& weights, size_t row, Half* target) {
  if (weights.encoding == Encoding::eightBit) {
    return stageEightBitRow(EightBitRow(weights, row), weights.columns, target);
  }
  if (weights.encoding == Encoding::fp8 && weights.columns % kBlockColumns == 0) {
    return stageBf16Row(Fp8Row(weights, row), weights.columns, target);
  }
  if (weights.encoding == Encoding::packedBf16) {
    return stageBf16Row(PackedBf16Row(weights, row), weights.columns, target);
  }
  if (weights.encoding == Encoding::bf16 && weights.columns % kBlockColumns == 0) {
    return stageBf16Row(PlainRow<Encoding::bf16>(weights, row), weights.columns, target);
  }
  thread_local std::vector<float> values;
  values.resize(weights.columns);
  decodeRow(weights, row, values);
  for (float value : values) *target++ = toHalf(value * kHalfWeightScale);
}

}  // namespace

ggml_type nativeType(Encoding encoding) {
  switch (encoding) {
    case Encoding::f32:
      return GGML_TYPE_F32;
    case Encoding::f16:
      return GGML_TYPE_F16;
    case Encoding::bf16:
    case Encoding::packedBf16:
      return GGML_TYPE_BF16;
    case Encoding::mxfp4:
    case Encoding::mxfp4Blocks:
      return GGML_TYPE_MXFP4;
    case Encoding::eightBit:
      return GGML_TYPE_Q8_0;
    case Encoding::fp8:
    case Encoding::i64:
      break;
  }
  return GGML_TYPE_COUNT;
}

void convertRow(const MatrixView& weights, size_t row, ggml_type type, std::byte* target) {
  if (type == GGML_TYPE_F16) return stageHalfRow(weights, row, reinterpret_cast<Half*>(target));
  if (weights.encoding == Encoding::mxfp4) {
    const size_t blocks = weights.columns / kBlockColumns;
    return reorderMxfp4(weights.rowData(row), weights.scales + (weights.firstRow + row) * blocks,
                        {reinterpret_cast<Mxfp4Block*>(target), blocks});
  }
  std::copy(weights.rowData(row), weights.rowData(row + 1), target);
}

}  // namespace tributary
