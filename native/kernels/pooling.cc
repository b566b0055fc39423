#include "kernels/pooling.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "kernels/vector_math.h"

namespace tributary {

void poolTokens(Values entry, std::span<const PooledToken> tokens) {
  const size_t width = entry.size();
  std::vector<float> largest(width, std::numeric_limits<float>::lowest()), total(width);
  std::vector<float> weights(width);
  for (const auto& [values, gates, biases] : tokens) {
    for (size_t i = 0; i < width; ++i) largest[i] = std::max(largest[i], gates[i] + biases[i]);
  }
  const auto weigh = [](Floats gate, Floats bias, Floats top) { return exp(gate + bias - top); };
  const auto gather = [](Floats x, Floats weight, Floats sum) {
    return multiplyAdd(x, weight, sum);
  };
  std::ranges::fill(entry, 0.0f);
  for (const auto& [values, gates, biases] : tokens) {
    mapLanes(weights.data(), width, weigh, gates, biases, largest.data());
    mapLanes(entry.data(), width, gather, values, weights.data(), entry.data());
    addScaled(total, weights, 1);
  }
  for (size_t i = 0; i < width; ++i) entry[i] /= total[i];
}

}  // namespace tributary
