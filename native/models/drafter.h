#pragma once

#include <deque>

#include "models/drafter_heads.h"
#include "models/mlp.h"
#include "models/model.h"

namespace tributary {

// DSpark: a few small layers that draft a block of tokens in one pass. They attend to a window of
// keys and values, which each step makes from the model's running sum at a few layers, its taps.
class Drafter {
 public:
  Drafter(const DrafterArchitecture& architecture, const CommonArchitecture& model,
          const Runtime& runtime, const LayerLayout& stored, const TrunkMatrix& head);

  static DrafterFootprint footprint(const DrafterArchitecture& architecture,
                                    const CommonArchitecture& model);
  // What `remember` takes. A step's rows hold `tapWidth` floats more, too.
  static Scratch rememberScratch(const DrafterArchitecture& architecture, size_t hidden);
  static size_t tapWidth(const DrafterArchitecture& architecture, size_t hidden) {
    return architecture.taps.size() * hidden;
  }

  // In a step. A row's taps are its last columns.
  Rows tapsOf(Rows residual) const;
  void tap(size_t layer, Rows residual) const;
  // Changes nothing in a sequence but the room reserved past its window's end.
  void remember(const Batch& batch) const;

  // In a draft. A row is a token's embedding, and then what `prepareRow` adds.
  size_t residualWidth() const { return hidden_ + architecture_.headWidth; }
  void prepareRow(Values row, size_t position) const { fillTurns(row.subspan(hidden_), position); }
  void runLayer(size_t layer, const Batch& batch) const;
  const DrafterHeads& heads() const { return *heads_; }

 private:
  struct Layer {
    ConstValues attentionNorm, feedForwardNorm, queryNorm, keyNorm;
    TrunkMatrix query, key, value, output;
    Mlp mlp;
  };

  void addLayer(const LayerLayout& stored);
  void fillTurns(Values turns, size_t position) const;
  void position(Rows rows, ConstValues norm, Rows turns) const;
  Rows entriesOf(const Layer& layer, Rows rows, Rows turns) const;

  const DrafterArchitecture& architecture_;
  const size_t hidden_;
  const Runtime& runtime_;
  std::vector<double> frequencies_;
  TrunkMatrix join_;
  ConstValues joinedNorm_;
  std::deque<Layer> layers_;
  std::optional<DrafterHeads> heads_;
};

}  // namespace tributary
