#pragma once

// The twin of vector_avx2.h, where each operation is described.

#include <arm_neon.h>

#include <cstdint>

namespace tributary {

struct Floats {
  float32x4_t low, high;
};

TRIBUTARY_INLINE Floats broadcast(float value) { return {vdupq_n_f32(value), vdupq_n_f32(value)}; }
TRIBUTARY_INLINE Floats loadFloats(const void* source) {
  const auto* floats = static_cast<const float*>(source);
  return {vld1q_f32(floats), vld1q_f32(floats + 4)};
}
TRIBUTARY_INLINE Floats loadHalfFloats(const void* source) {
  const float16x8_t halves = vreinterpretq_f16_u8(vld1q_u8(static_cast<const uint8_t*>(source)));
  return {vcvt_f32_f16(vget_low_f16(halves)), vcvt_high_f32_f16(halves)};
}
TRIBUTARY_INLINE Floats loadSignedBytes(const void* source) {
  const int16x8_t words = vmovl_s8(vld1_s8(static_cast<const int8_t*>(source)));
  return {vcvtq_f32_s32(vmovl_s16(vget_low_s16(words))), vcvtq_f32_s32(vmovl_high_s16(words))};
}
TRIBUTARY_INLINE uint16_t toHalf(float value) {
  return vget_lane_u16(vreinterpret_u16_f16(vcvt_f16_f32(vdupq_n_f32(value))), 0);
}
TRIBUTARY_INLINE float fromHalf(uint16_t half) {
  return vgetq_lane_f32(vcvt_f32_f16(vreinterpret_f16_u16(vdup_n_u16(half))), 0);
}
TRIBUTARY_INLINE void store(float* target, Floats a) {
  vst1q_f32(target, a.low);
  vst1q_f32(target + 4, a.high);
}

TRIBUTARY_INLINE Floats operator+(Floats a, Floats b) { return {a.low + b.low, a.high + b.high}; }
TRIBUTARY_INLINE Floats operator-(Floats a, Floats b) { return {a.low - b.low, a.high - b.high}; }
TRIBUTARY_INLINE Floats operator*(Floats a, Floats b) { return {a.low * b.low, a.high * b.high}; }
TRIBUTARY_INLINE Floats operator/(Floats a, Floats b) { return {a.low / b.low, a.high / b.high}; }

TRIBUTARY_INLINE Floats multiplyAdd(Floats a, Floats b, Floats c) {
  return {vfmaq_f32(c.low, a.low, b.low), vfmaq_f32(c.high, a.high, b.high)};
}

TRIBUTARY_INLINE Floats clamp(Floats a, float low, float high) {
  const float32x4_t floor = vdupq_n_f32(low), ceiling = vdupq_n_f32(high);
  return {vminq_f32(ceiling, vmaxq_f32(floor, a.low)),
          vminq_f32(ceiling, vmaxq_f32(floor, a.high))};
}

TRIBUTARY_INLINE Floats roundToEven(Floats a) { return {vrndnq_f32(a.low), vrndnq_f32(a.high)}; }

TRIBUTARY_INLINE Floats powerOfTwo(Floats exponent) {
  const auto half = [](float32x4_t whole) {
    return vreinterpretq_f32_s32(vshlq_n_s32(vcvtnq_s32_f32(whole) + vdupq_n_s32(127), 23));
  };
  return {half(exponent.low), half(exponent.high)};
}

TRIBUTARY_INLINE float sumLanes(Floats a) { return vaddvq_f32(a.low + a.high); }

TRIBUTARY_INLINE void storeSums(float* target, Floats a, Floats b, Floats c, Floats d) {
  vst1q_f32(target, vpaddq_f32(vpaddq_f32(a.low + a.high, b.low + b.high),
                               vpaddq_f32(c.low + c.high, d.low + d.high)));
}

TRIBUTARY_INLINE Floats larger(Floats a, Floats b) {
  return {vmaxq_f32(a.low, b.low), vmaxq_f32(a.high, b.high)};
}

struct Bytes {
  uint8x16_t low, high;
};

TRIBUTARY_INLINE Bytes loadBytes(const void* source) {
  const auto* bytes = static_cast<const uint8_t*>(source);
  return {vld1q_u8(bytes), vld1q_u8(bytes + 16)};
}

TRIBUTARY_INLINE Bytes loadTable(const void* source) {
  const uint8x16_t table = vld1q_u8(static_cast<const uint8_t*>(source));
  return {table, table};
}

TRIBUTARY_INLINE Bytes loadNibbles(const void* source) {
  const uint8x16_t bytes = vld1q_u8(static_cast<const uint8_t*>(source));
  return {bytes & vdupq_n_u8(0x0f), vshrq_n_u8(bytes, 4)};
}

TRIBUTARY_INLINE Bytes loadNibblesUnzipped(const void* source) {
  const Bytes nibbles = loadNibbles(source);
  return {vuzp1q_u8(nibbles.low, nibbles.high), vuzp2q_u8(nibbles.low, nibbles.high)};
}

TRIBUTARY_INLINE Bytes lookUp(Bytes table, Bytes nibbles) {
  return {vqtbl1q_u8(table.low, nibbles.low), vqtbl1q_u8(table.high, nibbles.high)};
}

TRIBUTARY_INLINE Bytes zipFirst(Bytes low, Bytes high) {
  return {vzip1q_u8(low.low, high.low), vzip1q_u8(low.high, high.high)};
}
TRIBUTARY_INLINE Bytes zipLast(Bytes low, Bytes high) {
  return {vzip2q_u8(low.low, high.low), vzip2q_u8(low.high, high.high)};
}

TRIBUTARY_INLINE Floats widenEven(Bytes words) {
  return {vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_u8(words.low), 16)),
          vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_u8(words.high), 16))};
}
TRIBUTARY_INLINE Floats widenOdd(Bytes words) {
  const uint32x4_t upper = vdupq_n_u32(0xffff0000);
  return {vreinterpretq_f32_u32(vreinterpretq_u32_u8(words.low) & upper),
          vreinterpretq_f32_u32(vreinterpretq_u32_u8(words.high) & upper)};
}

class Fp8Bytes {
 public:
  TRIBUTARY_INLINE void load(const void* source) { bytes_ = static_cast<const int8_t*>(source); }

  TRIBUTARY_INLINE Floats widen(size_t part) const {
    const int16x8_t words = vreinterpretq_s16_s8(vld1q_s8(bytes_ + part / 2 * 16));
    const int16x8_t moved = vshrq_n_s16(part % 2 == 0 ? vshlq_n_s16(words, 8) : words, 1);
    const float16x8_t halves = vreinterpretq_f16_s16(moved & vdupq_n_s16(~0x407f));
    return {vcvt_f32_f16(vget_low_f16(halves)), vcvt_high_f32_f16(halves)};
  }

 private:
  const int8_t* bytes_;
};

}  // namespace tributary
