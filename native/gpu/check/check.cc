#include "gpu/check/check.h"

#include <cstdlib>
#include <iostream>

#include "gpu/check/comparison.h"
#include "gpu/check/speeds.h"

namespace tributary {
namespace {

// So small that the longer steps take several tiles and submissions, as real work does.
constexpr size_t kComparingBufferBytes = 20 << 20;
constexpr size_t kMostBufferBytes = 1 << 30;
// Twice what the rows of any step take.
constexpr size_t kWidestStepBytes = size_t{32} << 30;
constexpr int kNoDevice = 2;
// The app has a time limit of its own.
constexpr Seconds kPatience{3600};

KimiArchitecture narrowKimi() {
  KimiArchitecture a = kimiLayer(16);
  a.layers = 2;
  a.residualBlock = 1;
  a.kdaHeads = a.mlaHeads = 2;
  a.moeLayers = {1};
  a.denseWidth = a.sharedWidth;
  a.experts = 6;
  a.chosenExperts = 3;
  return a;
}

KimiArchitecture narrowKimi31() {
  KimiArchitecture a = narrowKimi();
  a.layers = 1;
  a.kdaLayers = a.moeLayers = {};
  a.indexer = {.heads = 32, .width = 128, .kept = 64};
  return a;
}

DrafterArchitecture narrowDrafter() {
  DrafterArchitecture a = smallDrafter();
  a.taps = {1, 2};
  a.layers = 1;
  a.headWidth = a.markovRank = 64;
  a.denseWidth = 256;
  return a;
}

DecoderArchitecture narrowDecoder() {
  DecoderArchitecture a = smallDecoder();
  a.layers = 2;
  a.moeLayers = {1};
  a.hidden = a.denseWidth = 256;
  a.expertWidth = 128;
  a.experts = 6;
  a.vocabulary = 128;
  a.headWidth = 64;
  a.attentionScale = 0.125f;
  a.ropeFrequencies.resize(a.headWidth / 2, 0.1f);
  return a;
}

// Its blocks and window are short, so that the compared steps outgrow them.
DeepSeekArchitecture narrowDeepSeek() {
  DeepSeekArchitecture a = withoutChoosing(deepSeekLayers(16));
  a.layers = 2;
  a.moeLayers = {0, 1};
  a.compressRatios = {4, 32};
  a.window = 24;
  a.experts = 6;
  a.chosenExperts = 3;
  return a;
}

void compareChoosing(const GpuOptions& gpu) {
  const SparseShape shape{.heads = 24,
                          .keyWidth = 512,
                          .valueWidth = 512,
                          .scale = 0,
                          .tokensPerEntry = 4,
                          .chosen = 96,
                          .indexHeads = 64,
                          .indexWidth = 128,
                          .window = 24};
  std::cout << "DeepSeek V4, chosen keys\t" << compareSparseAttention(shape, 1200, 5, true, gpu)
            << '\n';
}

// It keeps as many as the release, since Metal picks them by another kernel from few positions.
void compareKimi31Choosing(const GpuOptions& gpu) {
  const SparseShape shape{.heads = 24,
                          .keyWidth = 576,
                          .valueWidth = 512,
                          .scale = 0,
                          .tokensPerEntry = 1,
                          .chosen = 2048,
                          .indexHeads = 32,
                          .indexWidth = 128};
  GpuOptions roomy = gpu;
  roomy.bufferBytes *= 2;
  std::cout << "Kimi K3.1, chosen keys\t" << compareSparseAttention(shape, 2400, 2, false, roomy)
            << '\n';
}

void compare(GpuOptions gpu) {
  const auto report = [&](const char* model, const Architecture& architecture, RigOptions options) {
    options.engine.threads = 2;
    for (const auto& [step, error] : compareSteps(architecture, options, gpu)) {
      std::cout << model << ", " << step << '\t' << error << '\n';
    }
  };
  report("Kimi K3", narrowKimi(), {.drafter = narrowDrafter()});
  report("Kimi K3.1", narrowKimi31(), {});
  compareKimi31Choosing(gpu);
  report("DeepSeek V4", narrowDeepSeek(), {});
  compareChoosing(gpu);
  gpu.keptTrunkBytes = kMostBufferBytes;
  report("Llama with the 8-bit trunk", narrowDecoder(), {.engine = {.roundTrunk = true}});
}

// A card may have far more memory than it gives to one buffer, and only asking tells.
size_t largestBuffer(const GpuOptions& options, const GpuDependencies& dependencies, size_t bytes) {
  for (; bytes > kComparingBufferBytes; bytes = bytes * 3 / 4) {
    try {
      openGpu(options, dependencies)->allocate(bytes, nullptr);
      break;
    } catch (const std::exception&) {
    }
  }
  return bytes;
}

void printSpeeds(const char* device, const std::map<std::string, double>& speeds) {
  for (const auto& [figure, value] : speeds) {
    std::cout << device << '.' << figure << '\t' << value << '\n';
  }
}

}  // namespace

int tributaryCheckGpu(const std::vector<std::string>& arguments) {
  const size_t count = arguments.size();
  bool opened = false;
  std::cout << std::unitbuf;
  try {
    if (count != 2 && count != 4) fail("Usage: check-gpu MODULE BACKEND [THREADS MEMORY]");
    GpuOptions options{arguments[0], arguments[1], kComparingBufferBytes, kPatience};
    options.everything = true;
    ThreadPool pool(1);
    GpuTallies tallies;
    ComputeTallies times;
    const GpuDependencies dependencies{pool, tallies, times};
    const std::unique_ptr<Gpu> gpu = openGpu(options, dependencies);
    opened = true;
    std::cout << gpu->name() << '\n' << gpu->workingSetBytes() << '\n';
    compare(options);
    if (count == 2) return EXIT_SUCCESS;

    const size_t threads = std::stoull(arguments[2]);
    const size_t memory = std::min<size_t>(std::stoull(arguments[3]), gpu->workingSetBytes() / 2);
    const size_t wanted = std::min({gpu->workingSetBytes() / 2, 2 * memory, kWidestStepBytes});
    std::cout << "\nsharesMemory\t" << gpu->sharesMemory() << "\nlargestBufferBytes\t"
              << (gpu->sharesMemory() ? gpu->workingSetBytes() / 2
                                      : largestBuffer(options, dependencies, wanted))
              << '\n';
    options.bufferBytes = std::clamp(memory / 6, kComparingBufferBytes, kMostBufferBytes);
    options.keptTrunkBytes = memory;
    printSpeeds("gpu", measureSpeeds(options, threads, memory));
    printSpeeds("cpu", measureSpeeds(std::nullopt, threads, memory));
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return opened ? EXIT_FAILURE : kNoDevice;
  }
}

}  // namespace tributary
