#include <gtest/gtest.h>

#include "gpu/check/comparison.h"
#include "gpu/testing/backends.h"

namespace tributary {
namespace {

void expectToPlanWholeSteps(const Architecture& a) {
  constexpr size_t kMostRows = 16'384;
  auto routes = randomRoutes(commonPart(a), kMostRows);
  EngineRig rig(a, {.repeatsRows = true, .engine = {.threads = 2, .forcedRoutes = routes}});

  setenv("TRIBUTARY_GPU_PLAN_ONLY", "1", true);
  GpuOptions gpu = testGpu(kMetalStandIn);
  gpu.bufferBytes = size_t{2} << 30;
  rig.engine.setGpu(gpu);
  unsetenv("TRIBUTARY_GPU_PLAN_ONLY");

  for (size_t rows : {size_t{1}, size_t{8}, size_t{17}, size_t{1024}, kMostRows, size_t{8}}) {
    rig.step(StepRequest({{0, randomTokens(rows), std::min<size_t>(rows, 17)}}));
    rig.engine.commit(std::vector{rows});
    requireGpu(rig.engine);
  }
  const GpuTallies& tallies = rig.engine.tallies().gpu;
  EXPECT_EQ(tallies.wholeSteps, 6u);
  EXPECT_EQ(tallies.copiedExpertBytes, 0u);
}

// Every kind of layer and the head at the release's widths, with a few of its experts.
TEST(RealWidths, PlanOnMetalWithNothingLeftToTheCpu) {
  KimiArchitecture a = kimiLayer(1);
  a.layers = 2;
  a.residualBlock = 1;
  a.moeLayers = {1};
  a.vocabulary = 163'840;
  expectToPlanWholeSteps(a);
}

TEST(RealWidths, OfKimi31PlanThereToo) {
  KimiArchitecture a = kimiLayer(1);
  a.kdaLayers = {};
  a.indexer = {.heads = 32, .width = 128, .kept = 2048};
  expectToPlanWholeSteps(a);
}

TEST(RealWidths, OfDeepSeekPlanThereToo) {
  DeepSeekArchitecture a = deepSeekLayers(1);
  a.vocabulary = 129'280;
  expectToPlanWholeSteps(a);
}

}  // namespace
}  // namespace tributary
