#pragma once

// app/addon/architecture.ts describes each field.

#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

namespace tributary {

struct CommonArchitecture {
  size_t layers, hidden, vocabulary;
  float epsilon;
  std::vector<size_t> moeLayers;
  size_t denseWidth;
  size_t experts, chosenExperts, expertWidth;

  bool isMoe(size_t layer) const { return std::ranges::count(moeLayers, layer) > 0; }
};

struct KimiIndexer {
  size_t heads, width, kept;
};

struct KimiArchitecture : CommonArchitecture {
  size_t residualBlock;
  std::vector<size_t> kdaLayers;
  size_t kdaHeads, kdaHeadWidth, convolutionWidth;
  float gateLowerBound;
  size_t mlaHeads, queryRank, kvRank, nopeWidth, ropeWidth, valueWidth;
  std::optional<KimiIndexer> indexer;
  size_t latentWidth, sharedWidth;
  float routedScale, gateCap, upCap;

  bool isKda(size_t layer) const { return std::ranges::count(kdaLayers, layer) > 0; }
};

struct DeepSeekArchitecture : CommonArchitecture {
  // Layers with this ratio compress overlapping blocks, and choose among their entries.
  static constexpr size_t kIndexedRatio = 4;

  size_t streams, balancingRounds;
  float streamEpsilon;
  size_t heads, headWidth, queryRank, outputGroups, outputRank, window;
  std::vector<size_t> compressRatios;
  size_t indexHeads, indexWidth, chosenEntries;
  std::vector<float> ropeFrequencies, compressedRopeFrequencies;
  size_t tableLayers;
  float routedScale, activationLimit;
};

struct DecoderArchitecture : CommonArchitecture {
  size_t heads, kvHeads, headWidth;
  std::vector<float> ropeFrequencies;
  bool normalizeQueriesAndKeys, renormalize;
  float embeddingScale, attentionScale, residualScale, logitScale;
};

struct DrafterArchitecture {
  std::vector<size_t> taps;
  size_t blockSize, markovRank, maskToken;
  size_t layers, heads, kvHeads, headWidth, denseWidth, window;
  double ropeTheta;
  float epsilon;
};

using Architecture = std::variant<KimiArchitecture, DecoderArchitecture, DeepSeekArchitecture>;

inline const CommonArchitecture& commonPart(const Architecture& architecture) {
  return std::visit([](const auto& own) -> const CommonArchitecture& { return own; }, architecture);
}

}  // namespace tributary
