#pragma once

#include <deque>

#include "models/deepseek_attention.h"
#include "models/deepseek_streams.h"
#include "models/mlp.h"
#include "models/routed_experts.h"

namespace tributary {

// DeepSeek V4. A residual row holds several streams, which each sublayer reads and renews in shares
// that depend on the row. A sequence's state is its last tokens' rows, and its pages hold entries.
class DeepSeek : public Model {
 public:
  DeepSeek(const DeepSeekArchitecture& architecture, const Runtime& runtime,
           std::span<const LayerLayout> layers);

  static FloatCounts floatCounts(const DeepSeekArchitecture& architecture);

  size_t residualWidth() const override { return architecture_.streams * architecture_.hidden; }
  size_t preparedWidth() const override { return residualWidth(); }
  void prepareRow(Values row, size_t position) const override;
  void runLayer(size_t layer, Batch& batch) override;
  void computeLogits(Rows residual, Rows logits) override;
  void replay(std::span<const AcceptedLog> logs) override;

 private:
  // In the order of use, which is the order that the trunk reads them in.
  struct Layer {
    StreamMix attentionMix;
    CompressedAttention attention;
    StreamMix feedForwardMix;
    Router router;
    Mlp shared;
    RoutedExperts routed;
  };

  void addLayer(const LayerLayout& stored, SequenceFloats& taken);
  void guessExperts(const Layer& layer, const Batch& batch, Rows rows) const;
  void feedForward(const Layer& layer, const Batch& batch, Rows rows) const;

  const DeepSeekArchitecture architecture_;
  const Runtime& runtime_;
  std::deque<Layer> layers_;
  std::optional<StreamMix> outputMix_;
  TrunkMatrix head_;
};

}  // namespace tributary
