#pragma once

#include <deque>

#include "models/kimi_kda.h"
#include "models/kimi_mla.h"
#include "models/kimi_moe.h"

namespace tributary {

// Kimi K3. In place of one residual stream, a row holds the running sum of the current block of
// layers and then each finished block's; every sublayer reads a softmax-weighted mix of them.
class Kimi : public Model {
 public:
  Kimi(const KimiArchitecture& architecture, const Runtime& runtime,
       std::span<const LayerLayout> layers);

  static FloatCounts floatCounts(const KimiArchitecture& architecture);

  size_t residualWidth() const override;
  size_t preparedWidth() const override { return architecture_.hidden; }
  void runLayer(size_t layer, Batch& batch) override;
  void computeLogits(Rows residual, Rows logits) override;
  void replay(std::span<const AcceptedLog> logs) override;
  const TrunkMatrix* headForDrafter() const override { return &head_; }

 private:
  // How one sublayer weighs the sums, and the norm that follows.
  struct Mix {
    ConstValues scoreNorm, scoreProjection, norm;
  };
  struct Layer {
    Mix attentionMix, feedForwardMix;
    std::optional<KdaLayer> kda;
    std::optional<MlaLayer> mla;
    std::optional<Mlp> dense;
    std::optional<LatentMoe> moe;
  };

  Mix addMix(const LayerLayout& layer, const std::string& mix, const std::string& norm) const;
  size_t blocksBefore(size_t layer) const { return divideUp(layer, architecture_.residualBlock); }
  void mix(const Mix& weights, Rows residual, size_t blocks, Rows output) const;

  const KimiArchitecture architecture_;
  const Runtime& runtime_;
  std::deque<Layer> layers_;
  Mix outputMix_;
  TrunkMatrix head_;
};

}  // namespace tributary
