#include "kernels/attention.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "kernels/vector_math.h"

namespace tributary {
namespace {

constexpr size_t kTileHeads = 3;
constexpr size_t kTileKeys = 4;
constexpr size_t kTileVectors = 4;

struct Page {
  const float* first;
  size_t stride;
  size_t tokens;
};

using Scores = float[kPageTokens];

template <size_t kHeads>
void scoreKeys(Rows queries, const Page& keys, Scores* scores) {
  for (size_t first = 0; first < keys.tokens; first += kTileKeys) {
    const float* key[kTileKeys];
    TRIBUTARY_UNROLL
    for (size_t k = 0; k < kTileKeys; ++k) {
      key[k] = keys.first + std::min(first + k, keys.tokens - 1) * keys.stride;
    }
    Floats sums[kHeads][kTileKeys] = {};
    const auto accumulate = [&](size_t column, size_t available) __attribute__((always_inline)) {
      TRIBUTARY_UNROLL
      for (size_t k = 0; k < kTileKeys; ++k) {
        const Floats part = loadUpTo(key[k] + column, available);
        TRIBUTARY_UNROLL
        for (size_t h = 0; h < kHeads; ++h) {
          sums[h][k] = multiplyAdd(loadUpTo(&queries[h][column], available), part, sums[h][k]);
        }
      }
    };
    size_t column = 0;
    for (; column + kLanes <= queries.width; column += kLanes) accumulate(column, kLanes);
    if (column < queries.width) accumulate(column, queries.width - column);
    TRIBUTARY_UNROLL
    for (size_t i = 0; i < kHeads * kTileKeys; ++i) {
      scores[i / kTileKeys][first + i % kTileKeys] = sumLanes(sums[i / kTileKeys][i % kTileKeys]);
    }
  }
}

struct RunningSoftmax {
  float largest = std::numeric_limits<float>::lowest();
  float total = 0;
  float shrink = 0;  // what the last page did to the weights before it

  // Turns a page's scores into weights.
  void add(float* scores, size_t count, float scale) {
    const float earlier = largest;
    for (size_t i = 0; i < count; ++i) largest = std::max(largest, scores[i] *= scale);
    Floats sum = broadcast(0);
    for (size_t i = 0; i < kPageTokens && i < count; i += kLanes) {
      storeUpTo(scores + i, count - i, exp(loadUpTo(scores + i, count - i) - broadcast(largest)));
      sum = sum + loadUpTo(scores + i, count - i);
    }
    shrink = firstLane(exp(broadcast(earlier - largest)));
    total = total * shrink + sumLanes(sum);
  }
};

template <size_t kHeads, size_t kVectors>
TRIBUTARY_INLINE void addValueColumns(const Page& values, const Scores* weights,
                                      const RunningSoftmax* softmax, Rows mixed, size_t column,
                                      size_t available) {
  Floats sums[kHeads][kVectors];
  TRIBUTARY_UNROLL
  for (size_t i = 0; i < kHeads * kVectors; ++i) {
    const size_t h = i / kVectors, v = i % kVectors;
    sums[h][v] = loadUpTo(&mixed[h][column + v * kLanes], available) * broadcast(softmax[h].shrink);
  }
  for (size_t token = 0; token < values.tokens; ++token) {
    const float* value = values.first + token * values.stride + column;
    TRIBUTARY_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      const Floats part = loadUpTo(value + v * kLanes, available);
      TRIBUTARY_UNROLL
      for (size_t h = 0; h < kHeads; ++h) {
        sums[h][v] = multiplyAdd(broadcast(weights[h][token]), part, sums[h][v]);
      }
    }
  }
  TRIBUTARY_UNROLL
  for (size_t i = 0; i < kHeads * kVectors; ++i) {
    const size_t h = i / kVectors, v = i % kVectors;
    storeUpTo(&mixed[h][column + v * kLanes], available, sums[h][v]);
  }
}

template <size_t kHeads>
void attendPage(const Page& keys, const Page& values, float scale, Rows queries,
                RunningSoftmax* softmax, Rows mixed) {
  Scores scores[kHeads];
  scoreKeys<kHeads>(queries, keys, scores);
  for (size_t h = 0; h < kHeads; ++h) softmax[h].add(scores[h], keys.tokens, scale);
  size_t column = 0;
  for (; column + kTileVectors * kLanes <= mixed.width; column += kTileVectors * kLanes) {
    addValueColumns<kHeads, kTileVectors>(values, scores, softmax, mixed, column, kLanes);
  }
  for (; column < mixed.width; column += kLanes) {
    addValueColumns<kHeads, 1>(values, scores, softmax, mixed, column, mixed.width - column);
  }
}

}  // namespace

void attendHeads(const CachedHead& cache, size_t position, float scale, Rows queries,
                 Rows outputs) {
  static constexpr decltype(&attendPage<1>) kAttendPage[kTileHeads] = {attendPage<1>, attendPage<2>,
                                                                       attendPage<3>};
  thread_local std::vector<float> scratch;
  scratch.assign(outputs.count * outputs.width, 0);
  const Rows mixed{scratch.data(), outputs.count, outputs.width, outputs.width};
  RunningSoftmax softmax[kHeadsTogether];

  for (size_t first = 0; first <= position; first += kPageTokens) {
    const size_t skipped = first == 0 ? cache.firstVisible : 0;
    const float* entries = cache.pages[first / kPageTokens] + skipped * cache.entryWidth;
    const size_t tokens = std::min(kPageTokens, position + 1 - first) - skipped;
    const Page keys{entries + cache.keyOffset, cache.entryWidth, tokens};
    const Page values{entries + cache.valueOffset, cache.entryWidth, tokens};
    for (size_t head = 0; head < queries.count; head += kTileHeads) {
      const size_t heads = std::min(kTileHeads, queries.count - head);
      kAttendPage[heads - 1](keys, values, scale, queries.slice(head, heads), softmax + head,
                             mixed.slice(head, heads));
    }
  }
  for (size_t head = 0; head < outputs.count; ++head) {
    const auto normalize = [&](Floats x) { return x / broadcast(softmax[head].total); };
    mapLanes(outputs[head].data(), outputs.width, normalize, mixed[head].data());
  }
}

}  // namespace tributary
