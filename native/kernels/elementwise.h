#pragma once

// Operations on single rows. Unless they say otherwise they work in place on the first argument.

#include <span>

namespace tributary {

using Values = std::span<float>;
using ConstValues = std::span<const float>;

// What joins a feed-forward's gate and up projections.
// `clampedSwiglu` has two equal caps.
struct Activation {
  enum class Kind { swiglu, clampedSwiglu, situ };
  Kind kind = Kind::swiglu;
  float gateCap = 0;
  float upCap = 0;
};

float dot(ConstValues a, ConstValues b);
void scale(Values values, float factor);
void addScaled(Values values, ConstValues addend, float factor);
void multiplyEach(Values values, ConstValues factors);

// 1 / sqrt(mean(x²) + epsilon)
float inverseRms(ConstValues values, float epsilon);
// `output` may be `input`, and `weights` may be empty.
void rmsNorm(Values output, ConstValues input, ConstValues weights, float epsilon);

void applySigmoid(Values values);
void applySoftmax(Values values);
// sqrt(ln(1 + e^x))
void applyRootOfSoftplus(Values values);
void gateBySigmoid(Values values, ConstValues gate);
void activate(Values gate, ConstValues up, const Activation& activation);

// Turns each pair (i, i + half) of a head by its angle.
void rotate(Values head, ConstValues cosines, ConstValues sines);
// The same for the pairs (2i, 2i + 1).
void rotateNeighbours(Values head, ConstValues cosines, ConstValues sines);

}  // namespace tributary
