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
  enum class Scores { sigmoid, softmax };
  Scores scores;
  size_t ranks;
  bool renormalize;
  float scale;
  // Helps to choose, but does not weigh. May be empty.
  ConstValues bias;
};

class Router {
 public:
  Router(const Runtime& runtime, size_t layer, TrunkMatrix gate, RouterRule rule)
      : runtime_(runtime), layer_(layer), gate_(gate), rule_(rule) {}

  static Scratch scratch(size_t hidden, size_t experts);

  // Chooses, and starts reading the chosen experts.
  Routes route(Rows input) const;

  bool worthGuessing() const;
  // Starts reading what it would choose for an estimate of its input. No result depends on it.
  void guess(Rows estimate) const;

 private:
  Routes choose(Rows input) const;
  void chooseFor(size_t row, Values scores, Routes& routes) const;

  const Runtime& runtime_;
  size_t layer_;
  TrunkMatrix gate_;
  RouterRule rule_;
};

}  // namespace tributary
