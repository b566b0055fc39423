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

// Up to kPageTokens keys or values, at even steps or wherever they lie.
struct EvenPage {
  const float* first;
  size_t stride;
  size_t tokens;

  const float* operator[](size_t token) const { return first + token * stride; }
};

struct ListedPage {
  const float* const* rows;
  size_t tokens;

  const float* operator[](size_t token) const { return rows[token]; }
};

using Scores = float[kPageTokens];

template <size_t kHeads, class Page>
void scoreKeys(Rows queries, const Page& keys, Scores* scores) {
  for (size_t first = 0; first < keys.tokens; first += kTileKeys) {
    const float* key[kTileKeys];
    TRIBUTARY_UNROLL
    for (size_t k = 0; k < kTileKeys; ++k) {
      key[k] = keys[std::min(first + k, keys.tokens - 1)];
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

template <size_t kHeads, size_t kVectors, class Page>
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
    const float* value = values[token] + column;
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

template <size_t kHeads, class Page>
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

// Some heads' attention, as far as the pages that it has been given.
class RunningAttention {
 public:
  RunningAttention(float scale, std::span<const float> sinks, Rows queries, Rows outputs)
      : scale_(scale), queries_(queries), outputs_(outputs) {
    thread_local std::vector<float> scratch;
    scratch.assign(outputs.count * outputs.width, 0);
    mixed_ = {scratch.data(), outputs.count, outputs.width, outputs.width};
    for (size_t head = 0; head < sinks.size(); ++head) softmax_[head] = {sinks[head], 1};
  }

  template <class Page>
  void add(const Page& keys, const Page& values) {
    static constexpr decltype(&attendPage<1, Page>) kAttendPage[kTileHeads] = {
        attendPage<1, Page>, attendPage<2, Page>, attendPage<3, Page>};
    for (size_t head = 0; head < queries_.count; head += kTileHeads) {
      const size_t heads = std::min(kTileHeads, queries_.count - head);
      kAttendPage[heads - 1](keys, values, scale_, queries_.slice(head, heads), softmax_ + head,
                             mixed_.slice(head, heads));
    }
  }

  void finish() const {
    for (size_t head = 0; head < outputs_.count; ++head) {
      const auto normalize = [&](Floats x) { return x / broadcast(softmax_[head].total); };
      mapLanes(outputs_[head].data(), outputs_.width, normalize, mixed_[head].data());
    }
  }

 private:
  float scale_;
  Rows queries_, outputs_, mixed_;
  RunningSoftmax softmax_[kHeadsTogether];
};

ListedPage pageOf(std::span<const float* const> keys, size_t first) {
  return {&keys[first], std::min(kPageTokens, keys.size() - first)};
}

}  // namespace

void attendHeads(const CachedHead& cache, size_t position, float scale, Rows queries,
                 Rows outputs) {
  RunningAttention attention(scale, {}, queries, outputs);
  for (size_t first = 0; first <= position; first += kPageTokens) {
    const size_t skipped = first == 0 ? cache.firstVisible : 0;
    const float* entries = cache.pages[first / kPageTokens] + skipped * cache.entryWidth;
    const size_t tokens = std::min(kPageTokens, position + 1 - first) - skipped;
    attention.add(EvenPage{entries + cache.keyOffset, cache.entryWidth, tokens},
                  EvenPage{entries + cache.valueOffset, cache.entryWidth, tokens});
  }
  attention.finish();
}

void attendListed(std::span<const float* const> keys, float scale, std::span<const float> sinks,
                  Rows queries, Rows outputs) {
  RunningAttention attention(scale, sinks, queries, outputs);
  for (size_t first = 0; first < keys.size(); first += kPageTokens) {
    attention.add(pageOf(keys, first), pageOf(keys, first));
  }
  attention.finish();
}

void scoreForIndex(std::span<const float* const> keys, Rows queries, std::span<const float> weights,
                   float* scores) {
  static constexpr decltype(&scoreKeys<1, ListedPage>) kScoreKeys[kTileHeads] = {
      scoreKeys<1, ListedPage>, scoreKeys<2, ListedPage>, scoreKeys<3, ListedPage>};
  std::fill_n(scores, keys.size(), 0.0f);
  for (size_t first = 0; first < keys.size(); first += kPageTokens) {
    const ListedPage page = pageOf(keys, first);
    for (size_t head = 0; head < queries.count; head += kTileHeads) {
      const size_t heads = std::min(kTileHeads, queries.count - head);
      Scores products[kTileHeads];
      kScoreKeys[heads - 1](queries.slice(head, heads), page, products);
      for (size_t h = 0; h < heads; ++h) {
        const auto add = [weight = broadcast(weights[head + h])](Floats product, Floats sum) {
          return multiplyAdd(clamp(product, 0, INFINITY), weight, sum);
        };
        mapLanes(scores + first, page.tokens, add, products[h], scores + first);
      }
    }
  }
}

}  // namespace tributary
