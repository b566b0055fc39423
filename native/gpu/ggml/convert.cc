#include "gpu/ggml/convert.h"

#include <utility>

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

// The BF16 decoders give sixteen columns as the even ones and then the odd ones.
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
  if (weights.encoding == Encoding::packedBf16) {
    return stageBf16Row(PackedBf16Row(weights, row), weights.columns, target);
  }
  if (weights.encoding == Encoding::bf16 && weights.columns % kBlockColumns == 0) {
    return stageBf16Row(PlainRow<Encoding::bf16>(weights, row), weights.columns, target);
  }
  thread_local std::vector<float> values;
  values.resize(weights.columns);
  decodeRow(weights, row, values);
  scale(values, kHalfWeightScale);
  toHalves(values, target);
}

void stageMxfp4(const MatrixView& weights, std::byte* target) {
  const size_t perRow = weights.columns / kBlockColumns;
  reorderMxfp4(weights.rowData(0), weights.scales + weights.firstRow * perRow,
               {reinterpret_cast<Mxfp4Block*>(target), weights.rows * perRow});
}

}  // namespace

ggml_type stagedType(Encoding encoding) {
  return isMxfp4(encoding) ? GGML_TYPE_MXFP4 : GGML_TYPE_F16;
}

size_t stagedRowBytes(const MatrixView& weights) {
  return ggml_row_size(stagedType(weights.encoding), weights.columns);
}

void stageWeights(const MatrixView& weights, std::byte* target) {
  if (weights.encoding == Encoding::mxfp4) return stageMxfp4(weights, target);
  if (weights.encoding == Encoding::mxfp4Blocks) {
    std::copy(weights.rowData(0), weights.rowData(weights.rows), target);
    return;
  }
  for (size_t row = 0; row < weights.rows; ++row) {
    stageHalfRow(weights, row, reinterpret_cast<Half*>(target) + row * weights.columns);
  }
}

void toHalves(ConstValues values, Half* target) {
  size_t i = 0;
  for (; i + kLanes <= values.size(); i += kLanes) {
    const EightHalves halves = narrow(loadFloats(&values[i]));
    std::memcpy(target + i, &halves, sizeof halves);
  }
  for (; i < values.size(); ++i) target[i] = toHalf(values[i]);
}

bool copyIfFinite(const float* source, Values target) {
  Floats zeros = broadcast(0);
  for (size_t i = 0; i < target.size(); i += kLanes) {
    const Floats values = loadUpTo(source + i, target.size() - i);
    storeUpTo(&target[i], target.size() - i, values);
    zeros = zeros + values * broadcast(0);
  }
  return sumLanes(zeros) == 0;
}

}  // namespace tributary
