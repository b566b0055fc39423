#pragma once

#include <deque>

#include "models/decoder_attention.h"
#include "models/mlp.h"
#include "models/routed_experts.h"

namespace tributary {

// The standard decoder of Llama, Qwen3 and Granite, dense or with routed experts. A residual row
// holds the stream and then its position's rotation, which all layers share.
class Decoder : public Model {
 public:
  Decoder(const DecoderArchitecture& architecture, const Runtime& runtime,
          std::span<const LayerLayout> layers);

  static FloatCounts floatCounts(const DecoderArchitecture& architecture);

  size_t residualWidth() const override { return architecture_.hidden + architecture_.headWidth; }
  size_t preparedWidth() const override { return residualWidth(); }
  void prepareRow(Values row, size_t position) const override;
  void runLayer(size_t layer, Batch& batch) override;
  void computeLogits(Rows residual, Rows logits) override;

 private:
  struct Layer {
    GroupedAttention attention;
    ConstValues attentionNorm, feedForwardNorm;
    std::optional<Mlp> dense = {};
    std::optional<Router> router = {};
    std::optional<RoutedExperts> routed = {};
  };

  void addLayer(const LayerLayout& stored);

  const DecoderArchitecture architecture_;
  const Runtime& runtime_;
  std::deque<Layer> layers_;
  ConstValues outputNorm_;
  TrunkMatrix head_;
};

}  // namespace tributary
