#pragma once

// A row may carry several residual streams. Its shares say how a sublayer uses them: first how much
// of each it reads, then how much of its result each gets, then for each stream how much of it goes
// to each of the next ones. Before the output head there are only the first.

#include "kernels/elementwise.h"

namespace tributary {

struct StreamRule {
  size_t streams;
  // For each share.
  ConstValues scales, biases;
  size_t balancingRounds;
  float epsilon;
};

// Turns a row's raw scores into its shares.
void weighStreams(Values shares, const StreamRule& rule);

}  // namespace tributary
