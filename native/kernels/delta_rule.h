#pragma once

// One head of KDA: short convolutions, then the gated delta rule, always token by token.

#include <array>

#include "support/region.h"
#include "support/rows.h"

namespace tributary {

// Added to a query's or a key's squared length before it is scaled by it.
inline constexpr float kUnitEpsilon = 1e-6f;

struct DeltaShape {
  // The state matrix is kept in strips of this many value columns, each of which fits the L1 cache.
  static constexpr size_t kStripColumns = 32;

  size_t width;
  size_t taps;

  constexpr size_t matrixFloats() const { return width * roundUp(width, kStripColumns); }
  // The matrix, then the last taps - 1 projections of the query, the key and the value.
  constexpr size_t stateFloats() const { return matrixFloats() + 3 * (taps - 1) * width; }
};

struct DeltaHead {
  DeltaShape shape;
  std::array<Rows, 3> convolutions;  // query, key, value: a row per tap
  const float* decayBias;
  float logDecayRate;
  float lowestLogDecay;
};

// This head's columns of the projections, a row per token.
struct DeltaInputs {
  std::array<Rows, 3> projections;  // query, key, value
  Rows decay;
  Rows strength;  // one column
};

// Advances `state` over the tokens. `outputs` gets a row for each, unless it is empty.
void runDeltaRule(const DeltaHead& head, const DeltaInputs& inputs, float* state, Rows outputs);

}  // namespace tributary
