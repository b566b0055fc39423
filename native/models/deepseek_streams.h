#pragma once

#include "models/model.h"

namespace tributary {

// How one sublayer, or the output head, reads a row's residual streams and adds to them.
class StreamMix {
 public:
  enum class Use { sublayer, head };

  StreamMix(const DeepSeekArchitecture& architecture, const Runtime& runtime,
            const LayerLayout& layer, const std::string& name, const std::string& norm, Use use);

  static size_t shareCount(const DeepSeekArchitecture& architecture, Use use);
  // Besides the shares.
  static Scratch scratch(const DeepSeekArchitecture& architecture);

  bool isResident() const { return runtime_.trunk.isResident(scorer_); }
  // Fills `input` for the sublayer, and returns the rows' shares, from the arena.
  Rows read(Rows residual, Rows input) const;
  void write(Rows residual, Rows result, Rows shares) const;

 private:
  const DeepSeekArchitecture& architecture_;
  const Runtime& runtime_;
  TrunkMatrix scorer_;
  // One scale for each kind of share.
  ConstValues scales_, biases_, norm_;
};

}  // namespace tributary
