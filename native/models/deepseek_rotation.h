#pragma once

#include <cmath>

#include "compute/device.h"

namespace tributary {

// Turns the last channels of each head by its row's position.
class TailRotation {
 public:
  TailRotation(ConstValues frequencies, std::span<const size_t> positions)
      : pairs_(frequencies.size()), turns_(2 * pairs_ * positions.size()) {
    for (size_t row = 0; row < positions.size(); ++row) {
      for (size_t pair = 0; pair < pairs_; ++pair) {
        // The model was trained with the angle rounded to float32.
        const double angle = static_cast<float>(positions[row]) * frequencies[pair];
        turns_[2 * row * pairs_ + pair] = std::cos(angle);
        turns_[(2 * row + 1) * pairs_ + pair] = std::sin(angle);
      }
    }
  }

  void apply(Device& device, PerHead heads) const {
    device.rotateNeighbours(heads.columns(heads.first.width - 2 * pairs_, 2 * pairs_), turns_);
  }

  // From here on it turns the other way.
  void reverse() {
    for (size_t sines = pairs_; sines < turns_.size(); sines += 2 * pairs_) {
      scale(std::span(turns_).subspan(sines, pairs_), -1);
    }
  }

 private:
  size_t pairs_;
  std::vector<float> turns_;
};

}  // namespace tributary
