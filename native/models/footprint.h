#pragma once

#include <algorithm>
#include <cstddef>

namespace tributary {

// All zeros without a drafter.
struct DrafterFootprint {
  // The most pages of a window that share a block, and so are given back together.
  static constexpr size_t kPagesTogether = 4;

  size_t windowTokens = 0, windowPageBytes = 0;
  size_t rowBytes = 0, sequenceBytes = 0;
};

// What sequences and steps take in memory; app/addon/index.ts describes each field.
struct Footprint {
  // Well short of where K3's log would outgrow a copy of its state.
  static constexpr size_t kMaxLoggedRows = 16;

  size_t stateBytes;
  size_t pageBytes;
  size_t workBytes;
  size_t rowBytes;
  size_t logitBytes;
  size_t loggedRowBytes;
  DrafterFootprint drafter = {};
};

// Arena floats that part of a layer needs at its peak.
struct Scratch {
  size_t perRow = 0;
  size_t perStep = 0;

  // For parts that run one after another.
  Scratch max(Scratch other) const {
    return {std::max(perRow, other.perRow), std::max(perStep, other.perStep)};
  }
  Scratch plusRow(size_t floats) const { return {perRow + floats, perStep}; }
};

// A family's needs, from which its footprint follows.
struct FloatCounts {
  size_t state, cachedPerToken, loggedPerRow;
  Scratch work;
  // The part of `work` that lasts through a step. Only a family with a drafter need say.
  size_t residualPerRow = 0;
};

}  // namespace tributary
