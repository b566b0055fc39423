#include "kernels/attention.h"

#include <gtest/gtest.h>

#include <numeric>

#include "testing/random_weights.h"

namespace tributary {
namespace {

TEST(Attention, MatchesScalarArithmeticAcrossPages) {
  constexpr size_t kKeyWidth = 21, kValueWidth = 43, kEntryWidth = 70, kValueOffset = 25,
                   kHeads = 5;
  constexpr float kScale = 0.7f;
  Random random(2);
  std::vector<float> cache = random.floats(3 * kPageTokens * kEntryWidth);
  std::vector<float> queryValues = random.floats(kHeads * kKeyWidth),
                     outputValues(kHeads * kValueWidth);
  const Rows entries = rowsOf(cache, kEntryWidth), queries = rowsOf(queryValues, kKeyWidth);
  const Rows outputs = rowsOf(outputValues, kValueWidth);
  const float* pages[] = {entries[0].data(), entries[kPageTokens].data(),
                          entries[2 * kPageTokens].data()};

  for (size_t position : {0, 2, 63, 64, 150}) {
    const TokenHeads heads{queries, outputs};
    attendHeads({pages, kEntryWidth, 1, kValueOffset}, position, kScale, {&heads, 1});
    for (size_t head = 0; head < kHeads; ++head) {
      std::vector<double> mixed(kValueWidth);
      double total = 0;
      for (size_t token = 0; token <= position; ++token) {
        const double weight =
            std::exp(kScale * std::inner_product(queries[head].begin(), queries[head].end(),
                                                 &entries[token][1], 0.0));
        total += weight;
        for (size_t i = 0; i < kValueWidth; ++i)
          mixed[i] += weight * entries[token][kValueOffset + i];
      }
      for (size_t i = 0; i < kValueWidth; ++i)
        ASSERT_NEAR(outputs[head][i], mixed[i] / total, 1e-5);
    }
  }
}

TEST(Attention, GivesTokensTogetherTheBitsThatEachGetsAlone) {
  constexpr size_t kWidth = 20, kHeads = 2, kTokens = 70, kFirstVisible = 5;
  Random random(3);
  // With one key head, and with several, whose pages are copied.
  for (size_t entryWidth : {2 * kWidth, 6 * kWidth}) {
    const std::vector<float> entries = random.floats(3 * kPageTokens * entryWidth);
    const float* pages[] = {&entries[0], &entries[kPageTokens * entryWidth],
                            &entries[2 * kPageTokens * entryWidth]};
    const CachedHead cache{pages, entryWidth, 0, kWidth, kFirstVisible};
    for (size_t position : {5, 63, 64, 122}) {
      std::vector<float> together = random.floats(kTokens * kHeads * kWidth), alone = together;
      std::vector<TokenHeads> tokens;
      for (size_t token = 0; token < kTokens; ++token) {
        const Rows heads = rowsOf(together, kWidth).slice(token * kHeads, kHeads);
        tokens.push_back({heads, heads});
        const Rows own = rowsOf(alone, kWidth).slice(token * kHeads, kHeads);
        attendHeads(cache, position + token, 0.7f, std::vector<TokenHeads>{{own, own}});
      }
      attendHeads(cache, position, 0.7f, tokens);
      ASSERT_EQ(together, alone);
    }
  }
}

}  // namespace
}  // namespace tributary
