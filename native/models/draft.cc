#include "models/draft.h"

#include <algorithm>
#include <numeric>

namespace tributary {
namespace {

// The least chance that the likeliest tokens, which together reach `topP`, include. A nucleus that
// needs rarer tokens than these is too flat to draft from, and is not worth sorting.
float nucleusFloor(ConstValues chances, float topP) {
  constexpr float kRarest = 1e-4f;
  std::vector<float> likely;
  std::ranges::copy_if(chances, std::back_inserter(likely), [](float c) { return c >= kRarest; });
  std::ranges::sort(likely, std::greater());
  for (float chance : likely) {
    if ((topP -= chance) <= 0) return chance;
  }
  return 0;
}

}  // namespace

int32_t drawToken(Values logits, float temperature, float topP, double fraction) {
  const int32_t best = std::ranges::max_element(logits) - logits.begin();
  if (temperature == 0) return best;
  scale(logits, 1 / temperature);
  applySoftmax(logits);
  const float floor = topP < 1 ? nucleusFloor(logits, topP) : 0;
  for (float& chance : logits) chance = chance < floor ? 0 : chance;
  double left = fraction * std::accumulate(logits.begin(), logits.end(), 0.0);
  for (size_t token = 0; token < logits.size(); ++token) {
    if ((left -= logits[token]) < 0) return token;
  }
  return best;
}

}  // namespace tributary
