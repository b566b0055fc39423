#pragma once

#include "models/architecture.h"
#include "models/draft.h"
#include "models/footprint.h"
#include "models/runtime.h"

namespace tributary {

// Turns the drafter's last rows into tokens. A row's logits get a term for the token before it, so
// the tokens of a block are drawn in turn, for all blocks at once.
class DrafterHeads {
 public:
  DrafterHeads(const DrafterArchitecture& architecture, const Runtime& runtime,
               const LayerLayout& stored, const TrunkMatrix& head);

  static Scratch scratch(const DrafterArchitecture& architecture, const CommonArchitecture& model);

  // `stream` holds a block of equally many rows for each entry.
  std::vector<Draft> draw(Rows stream, std::span<const DraftEntry> entries, bool withLogits) const;

 private:
  std::vector<float> readScores(Rows outputs) const;
  void lookUpCodes(std::span<const int32_t> tokens, Rows codes) const;

  const Runtime& runtime_;
  float epsilon_;
  TrunkMatrix head_, codes_, codeLogits_;
  ConstValues norm_, confidence_, confidenceBias_;
};

}  // namespace tributary
