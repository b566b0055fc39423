#include "kernels/attention.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>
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
  EvenPage leading(size_t count) const { return {first, stride, count}; }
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
    for (size_t h = 0; h < kHeads; ++h) {
      storeSums(scores[h] + first, sums[h][0], sums[h][1], sums[h][2], sums[h][3]);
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
    const size_t whole = count / kLanes * kLanes;
    Floats most = broadcast(largest);
    for (size_t i = 0; i < whole; i += kLanes) {
      const Floats scaled = loadFloats(scores + i) * broadcast(scale);
      store(scores + i, scaled);
      most = larger(most, scaled);
    }
    float lanes[kLanes];
    store(lanes, most);
    largest = std::ranges::max(lanes);
    for (size_t i = whole; i < count; ++i) largest = std::max(largest, scores[i] *= scale);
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

Rows rowsIn(std::vector<float>& memory, size_t count, size_t width) {
  memory.resize(count * width + kLanes);
  void* start = memory.data();
  size_t room = memory.size() * sizeof(float);
  std::align(sizeof(Floats), sizeof(float), start, room);
  return {static_cast<float*>(start), count, width, width};
}

// The attention of some tokens' heads, as far as the pages that it has been given.
class RunningAttention {
 public:
  RunningAttention(float scale, std::span<const float> sinks, std::span<const TokenHeads> tokens)
      : scale_(scale),
        tokens_(tokens),
        heads_(tokens.front().queries.count),
        softmax_(tokens.size() * heads_) {
    thread_local std::vector<float> queries, mixed;
    queries_ = rowsIn(queries, softmax_.size(), tokens.front().queries.width);
    mixed_ = rowsIn(mixed, softmax_.size(), tokens.front().outputs.width);
    std::ranges::fill(mixed, 0.0f);
    for (size_t row = 0; row < queries_.count; ++row) {
      std::ranges::copy(tokens[row / heads_].queries[row % heads_], queries_[row].begin());
      if (!sinks.empty()) softmax_[row] = {sinks[row % heads_], 1};
    }
  }

  // For the tokens from `first` up to `end`.
  template <class Page>
  void add(const Page& keys, const Page& values, size_t first, size_t end) {
    static constexpr decltype(&attendPage<1, Page>) kAttendPage[kTileHeads] = {
        attendPage<1, Page>, attendPage<2, Page>, attendPage<3, Page>};
    for (size_t row = first * heads_; row < end * heads_; row += kTileHeads) {
      const size_t rows = std::min(kTileHeads, end * heads_ - row);
      kAttendPage[rows - 1](keys, values, scale_, queries_.slice(row, rows), &softmax_[row],
                            mixed_.slice(row, rows));
    }
  }

  void finish() const {
    for (size_t row = 0; row < mixed_.count; ++row) {
      const auto normalize = [&](Floats x) { return x / broadcast(softmax_[row].total); };
      mapLanes(tokens_[row / heads_].outputs[row % heads_].data(), mixed_.width, normalize,
               mixed_[row].data());
    }
  }

 private:
  float scale_;
  std::span<const TokenHeads> tokens_;
  size_t heads_;
  std::vector<RunningSoftmax> softmax_;
  Rows queries_, mixed_;
};

void prefetch(const float* first, size_t floats) {
  constexpr size_t kLineFloats = 16;
  for (size_t i = 0; i < floats; i += kLineFloats) __builtin_prefetch(first + i, 0, 2);
}

// One of several key heads has its entries so far apart that the processor neither foresees them
// nor keeps them in its cache. This copies them side by side.
void packPage(EvenPage& keys, size_t keyWidth, EvenPage& values, size_t valueWidth) {
  thread_local std::vector<float> keyMemory, valueMemory;
  const Rows keyCopy = rowsIn(keyMemory, kPageTokens, keyWidth);
  const Rows valueCopy = rowsIn(valueMemory, kPageTokens, valueWidth);
  for (size_t token = 0; token < keys.tokens; ++token) {
    prefetch(keys[token], keyWidth);
    prefetch(values[token], valueWidth);
  }
  for (size_t token = 0; token < keys.tokens; ++token) {
    std::copy_n(keys[token], keyWidth, keyCopy[token].data());
    std::copy_n(values[token], valueWidth, valueCopy[token].data());
  }
  keys = {keyCopy.data, keyWidth, keys.tokens};
  values = {valueCopy.data, valueWidth, keys.tokens};
}

ListedPage pageOf(std::span<const float* const> keys, size_t first) {
  return {&keys[first], std::min(kPageTokens, keys.size() - first)};
}

}  // namespace

void attendHeads(const CachedHead& cache, size_t position, float scale,
                 std::span<const TokenHeads> tokens) {
  const size_t keyWidth = tokens.front().queries.width, valueWidth = tokens.front().outputs.width;
  const size_t end = position + tokens.size();
  RunningAttention attention(scale, {}, tokens);
  for (size_t first = 0; first < end; first += kPageTokens) {
    const size_t start = first == 0 ? cache.firstVisible : first;
    const size_t pageEnd = std::min(first + kPageTokens, end);
    const float* entries = cache.pages[first / kPageTokens] + (start - first) * cache.entryWidth;
    EvenPage keys{entries + cache.keyOffset, cache.entryWidth, pageEnd - start};
    EvenPage values{entries + cache.valueOffset, cache.entryWidth, pageEnd - start};
    if (keyWidth + valueWidth < cache.entryWidth) packPage(keys, keyWidth, values, valueWidth);
    // Tokens within the page see it up to themselves, and those from its last on see it all.
    size_t own = std::max(position, start);
    for (; own + 1 < pageEnd; ++own) {
      attention.add(keys.leading(own + 1 - start), values.leading(own + 1 - start), own - position,
                    own + 1 - position);
    }
    attention.add(keys, values, own - position, tokens.size());
  }
  attention.finish();
}

void attendListed(std::span<const float* const> keys, float scale, std::span<const float> sinks,
                  Rows queries, Rows outputs) {
  const TokenHeads token{queries, outputs};
  RunningAttention attention(scale, sinks, {&token, 1});
  for (size_t first = 0; first < keys.size(); first += kPageTokens) {
    attention.add(pageOf(keys, first), pageOf(keys, first), 0, 1);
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
