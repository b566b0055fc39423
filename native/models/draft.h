#pragma once

// app/addon/index.ts describes each field.

#include <cstdint>
#include <vector>

#include "kernels/elementwise.h"

namespace tributary {

struct DraftEntry {
  size_t sequence;
  std::vector<int32_t> tokens;
  float temperature = 0, topP = 1;
  std::vector<double> fractions = {};
};

struct Draft {
  std::vector<int32_t> tokens;
  std::vector<float> confidences, logits;
};

// Draws as app/engine/sampling.ts does, and uses up the logits. Where its roundings choose another
// token, only a draft is lost.
int32_t drawToken(Values logits, float temperature, float topP, double fraction);

}  // namespace tributary
