#pragma once

#include "kernels/elementwise.h"

namespace tributary {

// What one token brings to an entry.
struct PooledToken {
  const float *values, *gates, *gateBiases;
};

// Each channel becomes the tokens' values weighed by the softmax of their gates.
void poolTokens(Values entry, std::span<const PooledToken> tokens);

}  // namespace tributary
