#pragma once

#include <immintrin.h>

#include <cstdint>

namespace tributary {

struct Floats {
  __m256 lanes;
};

TRIBUTARY_INLINE Floats broadcast(float value) { return {_mm256_set1_ps(value)}; }
TRIBUTARY_INLINE Floats loadFloats(const void* source) {
  return {_mm256_loadu_ps(static_cast<const float*>(source))};
}
TRIBUTARY_INLINE Floats loadHalfFloats(const void* source) {
  return {_mm256_cvtph_ps(_mm_loadu_si128(static_cast<const __m128i*>(source)))};
}
TRIBUTARY_INLINE Floats loadSignedBytes(const void* source) {
  const __m128i bytes = _mm_loadl_epi64(static_cast<const __m128i*>(source));
  return {_mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(bytes))};
}
TRIBUTARY_INLINE uint16_t toHalf(float value) {
  return _cvtss_sh(value, _MM_FROUND_TO_NEAREST_INT);
}
TRIBUTARY_INLINE float fromHalf(uint16_t half) { return _cvtsh_ss(half); }
TRIBUTARY_INLINE void store(float* target, Floats a) { _mm256_storeu_ps(target, a.lanes); }

TRIBUTARY_INLINE Floats operator+(Floats a, Floats b) { return {a.lanes + b.lanes}; }
TRIBUTARY_INLINE Floats operator-(Floats a, Floats b) { return {a.lanes - b.lanes}; }
TRIBUTARY_INLINE Floats operator*(Floats a, Floats b) { return {a.lanes * b.lanes}; }
TRIBUTARY_INLINE Floats operator/(Floats a, Floats b) { return {a.lanes / b.lanes}; }

// a × b + c, rounded once.
TRIBUTARY_INLINE Floats multiplyAdd(Floats a, Floats b, Floats c) {
  return {_mm256_fmadd_ps(a.lanes, b.lanes, c.lanes)};
}

// NaN stays NaN.
TRIBUTARY_INLINE Floats clamp(Floats a, float low, float high) {
  return {_mm256_min_ps(_mm256_set1_ps(high), _mm256_max_ps(_mm256_set1_ps(low), a.lanes))};
}

TRIBUTARY_INLINE Floats roundToEven(Floats a) {
  return {_mm256_round_ps(a.lanes, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)};
}

// For whole exponents from -126 to 127.
TRIBUTARY_INLINE Floats powerOfTwo(Floats exponent) {
  const __m256i biased =
      _mm256_add_epi32(_mm256_cvtps_epi32(exponent.lanes), _mm256_set1_epi32(127));
  return {_mm256_castsi256_ps(_mm256_slli_epi32(biased, 23))};
}

// ((0 + 4) + (1 + 5)) + ((2 + 6) + (3 + 7))
TRIBUTARY_INLINE float sumLanes(Floats a) {
  const __m128 four = _mm256_castps256_ps128(a.lanes) + _mm256_extractf128_ps(a.lanes, 1);
  const __m128 two = four + _mm_movehdup_ps(four);
  return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehl_ps(two, two)));
}

// `sumLanes` of four at once, to four floats.
TRIBUTARY_INLINE void storeSums(float* target, Floats a, Floats b, Floats c, Floats d) {
  const auto fold = [](__m256 low, __m256 high) {
    return _mm256_blend_ps(low, high, 0xf0) + _mm256_permute2f128_ps(low, high, 0x21);
  };
  const __m256 twos = _mm256_hadd_ps(fold(a.lanes, c.lanes), fold(b.lanes, d.lanes));
  _mm_storeu_ps(target, _mm_hadd_ps(_mm256_castps256_ps128(twos), _mm256_extractf128_ps(twos, 1)));
}

// For numbers: with a NaN, processors differ.
TRIBUTARY_INLINE Floats larger(Floats a, Floats b) { return {_mm256_max_ps(a.lanes, b.lanes)}; }

struct Bytes {
  __m256i lanes;
};

TRIBUTARY_INLINE Bytes loadBytes(const void* source) {
  return {_mm256_loadu_si256(static_cast<const __m256i*>(source))};
}

// The same sixteen bytes in both halves.
TRIBUTARY_INLINE Bytes loadTable(const void* source) {
  return {_mm256_broadcastsi128_si256(_mm_loadu_si128(static_cast<const __m128i*>(source)))};
}

// Sixteen bytes' low nibbles, then their high ones.
TRIBUTARY_INLINE Bytes loadNibbles(const void* source) {
  const __m256i shifts = _mm256_setr_epi32(0, 0, 0, 0, 4, 4, 4, 4);
  return {_mm256_srlv_epi32(loadTable(source).lanes, shifts) & _mm256_set1_epi8(0x0f)};
}

// Of sixteen bytes' low nibbles followed by their high ones: the even ones, then the odd ones.
TRIBUTARY_INLINE Bytes loadNibblesUnzipped(const void* source) {
  constexpr int64_t kEven = 0x0e0c0a0806040200, kOdd = 0x0f0d0b0907050301;
  const __m256i bytes =
      _mm256_shuffle_epi8(loadTable(source).lanes, _mm256_setr_epi64x(kEven, kEven, kOdd, kOdd));
  const __m256i shifts = _mm256_setr_epi32(0, 0, 4, 4, 0, 0, 4, 4);
  return {_mm256_srlv_epi32(bytes, shifts) & _mm256_set1_epi8(0x0f)};
}

TRIBUTARY_INLINE Bytes lookUp(Bytes table, Bytes nibbles) {
  return {_mm256_shuffle_epi8(table.lanes, nibbles.lanes)};
}

// 16-bit words from the first, or the last, eight bytes of each half.
TRIBUTARY_INLINE Bytes zipFirst(Bytes low, Bytes high) {
  return {_mm256_unpacklo_epi8(low.lanes, high.lanes)};
}
TRIBUTARY_INLINE Bytes zipLast(Bytes low, Bytes high) {
  return {_mm256_unpackhi_epi8(low.lanes, high.lanes)};
}

// Every other one of sixteen BF16 words.
TRIBUTARY_INLINE Floats widenEven(Bytes words) {
  return {_mm256_castsi256_ps(_mm256_slli_epi32(words.lanes, 16))};
}
TRIBUTARY_INLINE Floats widenOdd(Bytes words) {
  return {_mm256_castsi256_ps(words.lanes & _mm256_set1_epi32(~0xffff))};
}

// 32 E4M3 bytes on their way to floats, each over 256. The parts are the even ones of the first
// sixteen, their odd ones, and the same of the last.
class Fp8Bytes {
 public:
  // Shifting a byte into a half repeats its sign, and the mask drops the repeat.
  TRIBUTARY_INLINE void load(const void* source) {
    const __m256i bytes = loadBytes(source).lanes, mask = _mm256_set1_epi16(~0x407f);
    halves_[0] = _mm256_maddubs_epi16(_mm256_set1_epi16(128), bytes) & mask;
    halves_[1] = _mm256_srai_epi16(bytes, 1) & mask;
    // Halves that are widened from memory need no shuffles.
    asm("" : "+m"(halves_));
  }

  TRIBUTARY_INLINE Floats widen(size_t part) const {
    return loadHalfFloats(reinterpret_cast<const __m128i*>(&halves_[part % 2]) + part / 2);
  }

 private:
  __m256i halves_[2];
};

}  // namespace tributary
