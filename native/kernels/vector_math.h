#pragma once

// Our own transcendentals, since the C library's last bits differ between systems.

#include <cmath>
#include <initializer_list>

#include "kernels/vector.h"

namespace tributary {

// e^x = scale × (1 + excess), with scale a power of two.
struct Exponential {
  Floats scale, excess;
};

TRIBUTARY_INLINE Exponential splitExponential(Floats x) {
  // ln 2 in two parts; the first has so few bits that its multiples are exact.
  constexpr float kLn2Head = 0.6875f;
  constexpr float kLn2Tail = static_cast<float>(0.6931471805599453 - 0.6875);
  const Floats exponent = roundToEven(x * broadcast(1.44269504f));
  Floats rest = multiplyAdd(exponent, broadcast(-kLn2Head), x);
  rest = multiplyAdd(exponent, broadcast(-kLn2Tail), rest);
  // |rest| < 0.35, where seven terms of the series are within float32's rounding.
  Floats series = broadcast(1.0f / 5040);
  TRIBUTARY_UNROLL
  for (float factorial : {720.0f, 120.0f, 24.0f, 6.0f, 2.0f, 1.0f}) {
    series = multiplyAdd(series, rest, broadcast(1.0f / factorial));
  }
  return {powerOfTwo(exponent), series * rest};
}

TRIBUTARY_INLINE Floats exp(Floats x) {
  const auto [scale, excess] = splitExponential(clamp(x, -87.0f, 87.0f));
  return multiplyAdd(scale, excess, scale);
}

// Through e^2x - 1, which keeps its precision near zero.
TRIBUTARY_INLINE Floats tanh(Floats x) {
  const auto [scale, excess] = splitExponential(clamp(x + x, -40.0f, 40.0f));
  const Floats grown = multiplyAdd(scale, excess, scale - broadcast(1));
  return grown / (grown + broadcast(2));
}

TRIBUTARY_INLINE Floats sigmoid(Floats x) {
  return broadcast(1) / (broadcast(1) + exp(broadcast(0) - x));
}

TRIBUTARY_INLINE Floats silu(Floats x) { return x * sigmoid(x); }

// ln(1 + e^x) = max(x, 0) + 2 artanh(z), with z = y / (2 + y) and y = e^-|x|.
TRIBUTARY_INLINE Floats softplus(Floats x) {
  const Floats positive = clamp(x, 0, INFINITY), y = exp(x - positive - positive);
  const Floats z = y / (broadcast(2) + y), square = z * z;
  // z ≤ 1/3, where eight terms of the series are within float32's rounding.
  Floats series = broadcast(2.0f / 15);
  TRIBUTARY_UNROLL
  for (float odd : {13.0f, 11.0f, 9.0f, 7.0f, 5.0f, 3.0f, 1.0f}) {
    series = multiplyAdd(series, square, broadcast(2 / odd));
  }
  return multiplyAdd(series, z, positive);
}

TRIBUTARY_INLINE float firstLane(Floats x) {
  float value;
  storeUpTo(&value, 1, x);
  return value;
}

// target[i] = function(sources[i]...), eight at a time. A source may be the target.
template <class Function, class... Sources>
TRIBUTARY_INLINE void mapLanes(float* target, size_t count, Function function,
                               const Sources*... sources) {
  for (size_t i = 0; i < count; i += kLanes) {
    storeUpTo(target + i, count - i, function(loadUpTo(sources + i, count - i)...));
  }
}

}  // namespace tributary
