#include "models/router.h"

#include <algorithm>
#include <numeric>

#include "kernels/matmul.h"

namespace tributary {
namespace {

constexpr float kRenormalizingEpsilon = 1e-20f;

// An insertion sort: ties go to the lowest id, and NaN can't derail it.
void chooseBest(ConstValues scores, ConstValues bias, std::span<uint32_t> best) {
  const auto merit = [&](size_t id) { return bias.empty() ? scores[id] : scores[id] + bias[id]; };
  for (uint32_t id = 0; id < scores.size(); ++id) {
    size_t rank = std::min<size_t>(id, best.size());
    for (; rank > 0 && merit(id) > merit(best[rank - 1]); --rank) {
      if (rank < best.size()) best[rank] = best[rank - 1];
    }
    if (rank < best.size()) best[rank] = id;
  }
}

void applyScoring(RouterRule::Scores kind, Values scores) {
  switch (kind) {
    case RouterRule::Scores::sigmoid:
      return applySigmoid(scores);
    case RouterRule::Scores::softmax:
      return applySoftmax(scores);
    case RouterRule::Scores::rootOfSoftplus:
      return applyRootOfSoftplus(scores);
  }
}

}  // namespace

Scratch Router::scratch(size_t hidden, size_t experts) { return {experts + stagedWidth(hidden)}; }

std::vector<uint32_t> Router::lookUp(std::span<const int32_t> tokens) const {
  std::vector<uint32_t> experts;
  for (int32_t token : tokens) {
    for (float id : rule_.table[token]) {
      if (!(id >= 0 && id < gate_.rows)) {
        fail("Layer ", layer_, " of the model sends token ", token, " to expert ", id,
             ", which it does not have.");
      }
      experts.push_back(id);
    }
  }
  return experts;
}

Routes Router::choose(Rows input, std::span<const int32_t> tokens) const {
  const Arena::Scope scope(runtime_.arena);
  const size_t pairs = input.count * rule_.ranks;
  Routes routes{rule_.ranks, std::vector<uint32_t>(pairs), std::vector<float>(pairs)};
  if (hasTable()) routes.experts = lookUp(tokens);
  // Rounding would decide near ties.
  const Rows all = runtime_.project(gate_, input, Precision::full);
  runtime_.device->read(all, [&](Rows scores, size_t first) {
    runtime_.pool.forEach(scores.count,
                          [&](size_t row) { chooseFor(first + row, scores[row], routes); });
  });
  return routes;
}

void Router::chooseFor(size_t row, Values scores, Routes& routes) const {
  const size_t ranks = rule_.ranks;
  applyScoring(rule_.scores, scores);
  const auto experts = std::span(routes.experts).subspan(row * ranks, ranks);
  const auto weights = std::span(routes.weights).subspan(row * ranks, ranks);
  if (!runtime_.forcedRoutes.empty()) {
    std::copy_n(&runtime_.forcedRoutes[layer_][row * ranks], ranks, experts.begin());
  } else if (!hasTable()) {
    chooseBest(scores, rule_.bias, experts);
  }
  std::ranges::transform(experts, weights.begin(), [&](uint32_t id) { return scores[id]; });
  const float total = std::accumulate(weights.begin(), weights.end(), 0.0f);
  scale(weights, rule_.renormalize ? rule_.scale / (total + kRenormalizingEpsilon) : rule_.scale);
}

Routes Router::route(Rows input, std::span<const int32_t> tokens) const {
  Routes routes = choose(input, tokens);
  runtime_.experts.request(layer_, routes.experts, routes.ranks);
  return routes;
}

// A streamed router would have to be read twice.
bool Router::worthGuessing() const {
  return runtime_.routersGuess && runtime_.trunk.isResident(gate_) &&
         runtime_.experts.worthGuessing(layer_);
}

void Router::guess(Rows estimate) const { readLikeliest(choose(estimate).experts); }

void Router::readAhead(std::span<const int32_t> tokens) const {
  if (runtime_.routersGuess) readLikeliest(lookUp(tokens));
}

// The top ranks are the reliable ones, and an expert that many rows want is nearly certain.
void Router::readLikeliest(std::span<const uint32_t> experts) const {
  std::vector<float> votes(gate_.rows);
  std::vector<uint32_t> likeliest;
  for (size_t i = 0; i < experts.size(); ++i) {
    const uint32_t id = experts[i];
    if (votes[id] == 0) likeliest.push_back(id);
    votes[id] += rule_.ranks - i % rule_.ranks;
  }
  std::ranges::sort(likeliest, std::greater(), [&](uint32_t id) { return votes[id]; });
  runtime_.experts.guess(layer_, likeliest);
}

}  // namespace tributary
