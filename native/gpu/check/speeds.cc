#include "gpu/check/speeds.h"

#include "gpu/check/comparison.h"

namespace tributary {
namespace {

// What the layers take at full width. It falls with the square of the divisor.
constexpr size_t kFullBytes = size_t{6} << 30;
constexpr size_t kMostDivided = 16;
constexpr size_t kMostRows = 4096;
// At full width, a step this long says enough.
constexpr double kTellingSeconds = 0.3;
// ggml has a kernel for each number of rows up to here.
constexpr size_t kFewRows = 8;

struct Timing {
  double rows, dense, experts, attention;
};

class Stopwatch {
 public:
  Stopwatch(const KimiArchitecture& architecture, const std::optional<GpuOptions>& gpu,
            size_t threads)
      : rig_(architecture, {.repeatsRows = true,
                            .engine = {.threads = threads,
                                       .forcedRoutes = randomRoutes(architecture, kMostRows)}}) {
    rig_.engine.setGpu(gpu);
    for (size_t rows = gpu ? kFewRows : 1; rows > 0; --rows) time(rows);
  }

  const Engine& engine() const { return rig_.engine; }

  Timing time(size_t rows) {
    const Timing before = totals();
    rig_.step(StepRequest({{0, randomTokens(rows), 1}}));
    requireGpu(rig_.engine);
    const Timing after = totals();
    return {static_cast<double>(rows), after.dense - before.dense, after.experts - before.experts,
            after.attention - before.attention};
  }

  // The best of a few, part by part, as something else may be running.
  Timing best(size_t rows, size_t tries) {
    Timing least = time(rows);
    while (--tries > 0) {
      const Timing next = time(rows);
      least = {least.rows, std::min(least.dense, next.dense), std::min(least.experts, next.experts),
               std::min(least.attention, next.attention)};
    }
    return least;
  }

  // Ever more rows until a step is long enough. Each size's first step may compile shaders.
  Timing wide(double seconds, size_t mostRows) {
    for (size_t rows = 16;; rows *= 2) {
      const Timing timing = best(rows, 2);
      const double total = timing.dense + timing.experts + timing.attention;
      if (total >= seconds || 2 * rows > mostRows) return best(rows, 2);
    }
  }

 private:
  Timing totals() const {
    const Tallies& tallies = rig_.engine.tallies();
    return {0, tallies.compute.dense.seconds() + tallies.other.seconds(),
            tallies.compute.experts.seconds(), tallies.compute.attention.seconds()};
  }

  EngineRig rig_;
};

// The cost model takes a product's time for the hypotenuse of fetching and multiplying.
double multiplySeconds(double seconds, double fetchSeconds) {
  return std::sqrt(
      std::max(seconds * seconds - fetchSeconds * fetchSeconds, seconds * seconds / 4));
}

}  // namespace

std::map<std::string, double> measureSpeeds(const std::optional<GpuOptions>& gpu, size_t threads,
                                            size_t memoryBytes) {
  size_t divisor = 1;
  while (divisor < kMostDivided && kFullBytes / divisor / divisor > memoryBytes) divisor *= 2;
  const double seconds = kTellingSeconds / divisor;
  const size_t mostRows = kMostRows / divisor;
  KimiArchitecture a = kimiLayer(divisor);
  std::map<std::string, double> speeds;
  {
    Stopwatch kda(a, gpu, threads);
    const Timing wide = kda.wide(seconds, mostRows), one = kda.best(1, 5);
    const WeightSizes& sizes = kda.engine().weightSizes();
    const auto [trunk, experts] = kda.engine().rowMultiplies();
    const double allExperts = one.experts * a.experts / a.chosenExperts;
    speeds["memoryBytesPerSecond"] = sizes.trunkBytes / one.dense;
    speeds["expertBytesPerSecond"] = a.experts * sizes.expertBytes / allExperts;
    speeds["flopsPerSecond"] = 2 * wide.rows * trunk / multiplySeconds(wide.dense, one.dense);
    speeds["expertFlopsPerSecond"] =
        2 * wide.rows * experts / multiplySeconds(wide.experts, allExperts);
    speeds["recurrenceFlopsPerSecond"] =
        2 * wide.rows * 4 * a.kdaHeads * a.kdaHeadWidth * a.kdaHeadWidth / wide.attention;
  }
  a.kdaLayers = a.moeLayers = {};
  a.denseWidth = a.expertWidth;
  const Timing mla = Stopwatch(a, gpu, threads).wide(seconds, mostRows);
  speeds["attentionFlopsPerSecond"] =
      mla.rows * mla.rows * a.mlaHeads * (2 * a.kvRank + a.ropeWidth) / mla.attention;
  return speeds;
}

}  // namespace tributary
