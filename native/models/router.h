#pragma once

#include "models/footprint.h"
#include "models/runtime.h"

namespace tributary {

// Each row's chosen experts, best first, and their weights.
struct Routes {
  size_t ranks;
  std::vector<uint32_t> experts;
  std::vector<float> weights;
};

struct RouterRule {
  enum class Scores { sigmoid, softmax, rootOfSoftplus };
  Scores scores;
  size_t ranks;
  bool renormalize;
  float scale;
  // Helps to choose, but does not weigh. May be empty.
  ConstValues bias;
  // If it has rows, it lists each token's experts, and the scores only weigh them.
  Rows table = {};
};

class Router {
 public:
  Router(const Runtime& runtime, size_t layer, TrunkMatrix gate, RouterRule rule)
      : runtime_(runtime), layer_(layer), gate_(gate), rule_(rule) {}

  static Scratch scratch(size_t hidden, size_t experts);

  // Chooses, and starts reading the chosen experts. Only a table needs the rows' tokens.
  Routes route(Rows input, std::span<const int32_t> tokens = {}) const;

  bool worthGuessing() const;
  // Starts reading what it would choose for an estimate of its input. No result depends on it.
  void guess(Rows estimate) const;

  bool hasTable() const { return rule_.table.count > 0; }
  // Starts reading what the table lists for these tokens.
  void readAhead(std::span<const int32_t> tokens) const;

 private:
  std::vector<uint32_t> lookUp(std::span<const int32_t> tokens) const;
  void readLikeliest(std::span<const uint32_t> experts) const;
  Routes choose(Rows input, std::span<const int32_t> tokens = {}) const;
  void chooseFor(size_t row, Values scores, Routes& routes) const;

  const Runtime& runtime_;
  size_t layer_;
  TrunkMatrix gate_;
  RouterRule rule_;
};

}  // namespace tributary
