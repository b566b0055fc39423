#include <gtest/gtest.h>

#include "gpu/check/comparison.h"
#include "gpu/testing/backends.h"

namespace tributary {
namespace {

// Every kind of layer and the head at the release's widths, with 32 of its 896 experts.
TEST(RealWidths, PlanOnMetalWithNothingLeftToTheCpu) {
  constexpr size_t kMostRows = 16'384;
  KimiArchitecture a = kimiLayer(1);
  a.layers = 2;
  a.residualBlock = 1;
  a.moeLayers = {1};
  a.vocabulary = 163'840;
  auto routes = randomRoutes(a, kMostRows);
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

}  // namespace
}  // namespace tributary
