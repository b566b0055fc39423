#pragma once

#include <array>
#include <string>

#include "models/architecture.h"

namespace tributary {

// Small, with widths that fit no tile evenly.
KimiArchitecture smallKimi();
// Its indexer keeps so few positions that most rows of a test choose.
KimiArchitecture smallKimi31();
DecoderArchitecture smallDecoder();
DeepSeekArchitecture smallDeepSeek();

// For the names of tests.
inline std::string familyName(const Architecture& architecture) {
  const auto* kimi = std::get_if<KimiArchitecture>(&architecture);
  if (kimi && kimi->indexer) return "Kimi31";
  return std::array{"Kimi", "Decoder", "DeepSeek"}[architecture.index()];
}

// Keeps every entry, so that a near tie can't show as a large error.
inline DeepSeekArchitecture withoutChoosing(DeepSeekArchitecture architecture) {
  architecture.chosenEntries = 1 << 20;
  return architecture;
}

// For `smallKimi`, with a window that ends in the middle of a page.
DrafterArchitecture smallDrafter();

// One KDA layer with experts, at Kimi K3's widths with its heads as they are and all else divided.
KimiArchitecture kimiLayer(size_t divisor);

// A layer of each kind at DeepSeek V4 Flash's widths, with its heads as they are and all else
// divided.
DeepSeekArchitecture deepSeekLayers(size_t divisor);

}  // namespace tributary
