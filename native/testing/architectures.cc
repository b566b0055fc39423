#include "testing/architectures.h"

#include <cmath>
#include <numeric>

namespace tributary {
namespace {

CommonArchitecture smallCommon(size_t hidden, size_t expertWidth) {
  return {.layers = 4,
          .hidden = hidden,
          .vocabulary = 101,
          .epsilon = 1e-5f,
          .moeLayers = {1, 2, 3},
          .denseWidth = 75,
          .experts = 11,
          .chosenExperts = 3,
          .expertWidth = expertWidth};
}

}  // namespace

KimiArchitecture smallKimi() {
  KimiArchitecture a = {};
  static_cast<CommonArchitecture&>(a) = smallCommon(128, 96);
  a.residualBlock = 3;
  a.kdaLayers = {0, 2};
  a.kdaHeads = 3;
  a.kdaHeadWidth = 36;
  a.convolutionWidth = 4;
  a.gateLowerBound = -5;
  a.mlaHeads = 7;
  a.queryRank = 24;
  a.kvRank = 44;
  a.nopeWidth = 10;
  a.ropeWidth = 6;
  a.valueWidth = 12;
  a.latentWidth = 128;
  a.sharedWidth = 40;
  a.routedScale = 1;
  a.gateCap = 4;
  a.upCap = 25;
  return a;
}

KimiArchitecture smallKimi31() {
  KimiArchitecture a = smallKimi();
  a.indexer = {.heads = 5, .width = 18, .kept = 13};
  return a;
}

DecoderArchitecture smallDecoder() {
  DecoderArchitecture a = {};
  static_cast<CommonArchitecture&>(a) = smallCommon(70, 50);
  a.heads = 4;
  a.kvHeads = 2;
  a.headWidth = 10;
  a.ropeFrequencies = {1, 0.25f, 0.0625f, 0.01f, 0.001f};
  a.normalizeQueriesAndKeys = a.renormalize = true;
  a.embeddingScale = 8;
  a.attentionScale = 0.3f;
  a.residualScale = 0.5f;
  a.logitScale = 2;
  return a;
}

DeepSeekArchitecture smallDeepSeek() {
  DeepSeekArchitecture a = {};
  static_cast<CommonArchitecture&>(a) = smallCommon(128, 96);
  a.moeLayers = {0, 1, 2, 3};
  a.streams = 3;
  a.balancingRounds = 4;
  a.streamEpsilon = 1e-6f;
  a.heads = 7;
  a.headWidth = 44;
  a.queryRank = 150;
  a.outputGroups = 2;
  a.outputRank = 45;
  a.window = 9;
  a.compressRatios = {0, 4, 22, 4};
  a.indexHeads = 5;
  a.indexWidth = 20;
  a.chosenEntries = 6;
  a.ropeFrequencies = {1, 0.25f, 0.0625f, 0.01f, 0.001f};
  a.compressedRopeFrequencies = {1, 0.2f, 0.03f, 0.002f, 0.0001f};
  a.tableLayers = 1;
  a.routedScale = 1.5f;
  a.activationLimit = 2;
  return a;
}

DrafterArchitecture smallDrafter() {
  return {.taps = {3, 1, 4},
          .blockSize = 5,
          .markovRank = 20,
          .maskToken = 99,
          .layers = 2,
          .heads = 6,
          .kvHeads = 2,
          .headWidth = 14,
          .denseWidth = 90,
          .window = 67,
          .ropeTheta = 10'000,
          .epsilon = 1e-5f};
}

KimiArchitecture kimiLayer(size_t divisor) {
  KimiArchitecture a = smallKimi();
  a.layers = 1;
  a.kdaLayers = a.moeLayers = {0};
  a.vocabulary = 256;
  a.hidden = 7168 / divisor;
  a.denseWidth = 33'792 / divisor;
  a.experts = 32;
  a.chosenExperts = 16;
  a.latentWidth = 3584 / divisor;
  a.expertWidth = 3072 / divisor;
  a.sharedWidth = 2 * a.expertWidth;
  a.kdaHeads = a.mlaHeads = 96 / divisor;
  a.queryRank = 1536 / divisor;
  a.kdaHeadWidth = a.nopeWidth = a.valueWidth = 128;
  a.kvRank = 512;
  a.ropeWidth = 64;
  return a;
}

DeepSeekArchitecture deepSeekLayers(size_t divisor) {
  DeepSeekArchitecture a = smallDeepSeek();
  a.layers = 3;
  a.moeLayers = {0, 1, 2};
  a.compressRatios = {0, 4, 128};
  a.vocabulary = 256;
  a.hidden = 4096 / divisor;
  a.streams = 4;
  a.balancingRounds = 20;
  a.heads = 64 / divisor;
  a.headWidth = 512;
  a.queryRank = a.outputRank = 1024 / divisor;
  a.outputGroups = divideUp(8, divisor);
  a.window = a.indexWidth = 128;
  a.indexHeads = 64 / divisor;
  a.chosenEntries = 512;
  a.ropeFrequencies.resize(32, 0.1f);
  a.compressedRopeFrequencies.resize(32, 0.1f);
  a.experts = 16;
  a.chosenExperts = 6;
  a.expertWidth = 2048 / divisor;
  return a;
}

}  // namespace tributary
