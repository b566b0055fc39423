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

}  // namespace

Scratch Router::scratch(size_t hidden, size_t experts) { return {experts + stagedWidth(hidden)}; }

Routes Router::choose(Rows input) const {
  const Arena::Scope scope(runtime_.arena);
  const size_t pairs = input.count * rule_.ranks;
  Routes routes{rule_.ranks, std::vector<uint32_t>(pairs), std::vector<float>(pairs)};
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
  (rule_.scores == RouterRule::Scores::sigmoid ? applySigmoid : applySoftmax)(scores);
  const auto experts = std::span(routes.experts).subspan(row * ranks, ranks);
  const auto weights = std::span(routes.weights).subspan(row * ranks, ranks);
  if (runtime_.forcedRoutes.empty()) {
    chooseBest(scores, rule_.bias, experts);
  } else {
    std::copy_n(&runtime_.forcedRoutes[layer_][row * ranks], ranks, experts.begin());
  }
  std::ranges::transform(experts, weights.begin(), [&](uint32_t id) { return scores[id]; });
  const float total = std::accumulate(weights.begin(), weights.end(), 0.0f);
  scale(weights, rule_.renormalize ? rule_.scale / (total + kRenormalizingEpsilon) : rule_.scale);
}

Routes Router::route(Rows input) const {
  Routes routes = choose(input);
  runtime_.experts.request(layer_, routes.experts, routes.ranks);
  return routes;
}

// A streamed router would have to be read twice.
bool Router::worthGuessing() const {
  return runtime_.routersGuess && runtime_.trunk.isResident(gate_) &&
         runtime_.experts.worthGuessing(layer_);
}

// The top ranks are the reliable ones, and an expert that many rows want is nearly certain.
void Router::guess(Rows estimate) const {
  const Routes routes = choose(estimate);
  std::vector<float> votes(gate_.rows);
  std::vector<uint32_t> likeliest;
  for (size_t i = 0; i < routes.experts.size(); ++i) {
    const uint32_t id = routes.experts[i];
    if (votes[id] == 0) likeliest.push_back(id);
    votes[id] += routes.ranks - i % routes.ranks;
  }
  std::ranges::sort(likeliest, std::greater(), [&](uint32_t id) { return votes[id]; });
  runtime_.experts.guess(layer_, likeliest);
}

}  // namespace tributary
