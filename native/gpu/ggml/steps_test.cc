#include "gpu/check/comparison.h"
#include "gpu/testing/backends.h"
#include "testing/checks.h"

namespace tributary {
namespace {

// ggml's CPU back end, behind the test card, rounds rows to 8 bits beside quantized weights.
double toleranceOf(const std::string& backend) { return backend == kTestCard ? 4e-2 : 5e-3; }

class Steps : public testing::TestWithParam<std::tuple<std::string, Architecture>> {
 protected:
  void expectAgreement(const RigOptions& options) const {
    for (const auto& [step, error] : compareSteps(architecture, options, gpu)) {
      EXPECT_GT(error, 0) << step;
      EXPECT_LT(error, toleranceOf(backend)) << step;
    }
  }

  // The experts are forced, as a near tie would otherwise show as a large error.
  RigOptions forced(RigOptions options = {}) const {
    options.engine.forcedRoutes = randomRoutes(commonPart(architecture), 200);
    return options;
  }

  testing::AssertionResult close(const Logits& actual, const Logits& expected) const {
    const double error = relativeError({actual}, {expected});
    if (error < toleranceOf(backend)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the relative error is " << error;
  }

  const std::string backend = std::get<0>(GetParam());
  const Architecture architecture = std::get<1>(GetParam());
  GpuOptions gpu = testGpu(backend);
};

TEST_P(Steps, FollowTheCpuAtWidthsThatNoKernelHas) { expectAgreement({}); }

TEST_P(Steps, FollowItInTheSmallestBuffersWithEverythingStreamed) {
  gpu.bufferBytes = 1 << 20;
  expectAgreement({.drives = 3, .budget = {}});
}

TEST_P(Steps, FollowItWithPartOfTheTrunkKeptAndExpertsInTheCheckpointsOrder) {
  gpu.keptTrunkBytes = 300'000;
  expectAgreement({.mxfp4 = Encoding::mxfp4, .engine = {.threads = 2}});
}

TEST_P(Steps, ReadTheRoundedTrunkAlikeWhetherItStaysOrIsStreamed) {
  gpu.keptTrunkBytes = 1 << 30;
  EngineRig kept(architecture, forced({.engine = {.roundTrunk = true}}));
  EngineRig streamed(architecture, forced({.budget = {}, .engine = {.roundTrunk = true}}));
  for (EngineRig* rig : {&kept, &streamed}) rig->engine.setGpu(gpu);
  for (size_t rows : {20, 1}) {
    EXPECT_TRUE(close(kept.feed(0, randomTokens(rows)), streamed.feed(0, randomTokens(rows))));
  }
  requireGpu(kept.engine);
  requireGpu(streamed.engine);
}

TEST_P(Steps, FollowItWithOnlyTheExperts) {
  gpu.expertsOnly = true;
  EngineRig rig(architecture, forced()), cpu(architecture, forced());
  rig.engine.setGpu(gpu);
  for (size_t rows : {9, 1, 1}) {
    EXPECT_TRUE(close(rig.feed(0, randomTokens(rows)), cpu.feed(0, randomTokens(rows))));
  }
  EXPECT_EQ(rig.engine.tallies().gpu.splitSteps, rig.engine.placer().gpu()->sharesMemory() ? 3 : 0);
}

TEST_P(Steps, CopyNoExpertAndWaitTwiceALayer) {
  EngineRig rig(architecture, {.budget = {1 << 30, 0, 0, 1 << 30}});
  rig.engine.setGpu(gpu);
  const GpuTallies& tallies = rig.engine.tallies().gpu;
  for (size_t rows : {150, 8, 1}) {
    const size_t before = tallies.valueWaits;
    rig.feed(0, randomTokens(rows));
    EXPECT_LE(tallies.valueWaits - before, 2 * commonPart(architecture).moeLayers.size() + 3)
        << rows;
  }
  EXPECT_EQ(tallies.wholeSteps, 3u);
  EXPECT_GT(rig.engine.tallies().reads.expertReads, 0u);
  EXPECT_EQ(tallies.copiedExpertBytes, 0u);
}

TEST_P(Steps, GoOnAcrossDevicesAndSavedStates) {
  const TemporaryFile file;
  EngineRig rig(architecture, forced()), cpu(architecture, forced());
  const auto agrees = [&](SequenceId sequence, size_t rows) {
    return close(rig.feed(sequence, randomTokens(rows)), cpu.feed(0, randomTokens(rows)));
  };
  EXPECT_TRUE(agrees(0, 30));
  rig.engine.setGpu(gpu);
  EXPECT_TRUE(agrees(0, 140));
  rig.engine.save(0, file.path);
  EXPECT_EQ(rig.engine.load(7, file.path), 170u);
  EXPECT_TRUE(agrees(7, 3));
  rig.engine.setGpu(std::nullopt);
  EXPECT_TRUE(agrees(7, 2));
  EXPECT_EQ(rig.engine.tallies().gpu.wholeSteps, 2u);
  EXPECT_EQ(rig.engine.tallies().gpu.memory, 0u);
}

TEST_P(Steps, DropOnlyTheSequenceThatIsStopped) {
  EngineRig rig(architecture);
  rig.engine.setGpu(gpu);
  const std::vector<StepEntry> entries{{0, randomTokens(2, 2), 2}, {1, randomTokens(18, 3), 1}};
  // A first step takes the trunk panel by panel, which rounds otherwise and may tip a near tie.
  rig.step(StepRequest(entries));
  const Logits expected = rig.step(StepRequest(entries))[1];
  for (size_t layer = 1; layer <= commonPart(architecture).layers; ++layer) {
    StepRequest request(entries);
    const auto logits = rig.step(request, [&](size_t done) {
      if (done == layer) request.stop(0);
    });
    EXPECT_TRUE(logits[0].empty());
    EXPECT_TRUE(close(logits[1], expected)) << layer;
  }
  requireGpu(rig.engine);
}

TEST_P(Steps, ChangeNoSequenceIfADriveIsDamaged) {
  EngineRig rig(architecture, {.budget = {}});
  rig.engine.setGpu(gpu);
  rig.feed(0, randomTokens(20));
  const StepRequest request({{0, randomTokens(4, 2), 4}});
  const Logits expected = rig.step(request)[0];
  rig.files.zeroReadsOf(layerFile(2));
  EXPECT_TRUE(failsWith("is damaged", [&] { rig.step(request); }));
  rig.files.zeroReadsOf("");
  rig.engine.setBudget({});
  EXPECT_TRUE(close(rig.step(request)[0], expected));
  requireGpu(rig.engine);
}

TEST(Drafts, FollowTheCpuWithTheTrunkKeptOrStreamed) {
  for (const std::string& backend : testedBackends()) {
    GpuOptions gpu = testGpu(backend);
    for (const WeightBudget& budget : {WeightBudget{}, kAmpleBudget}) {
      gpu.keptTrunkBytes = budget.residentTrunkBytes;
      const RigOptions options{.budget = budget, .drafter = smallDrafter()};
      for (const auto& [step, error] : compareSteps(smallKimi(), options, gpu)) {
        EXPECT_LT(error, toleranceOf(backend)) << backend << ", " << step;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Families, Steps,
                         testing::Combine(testing::ValuesIn(testedBackends()),
                                          testing::Values(smallKimi(), smallKimi31(),
                                                          smallDecoder(),
                                                          withoutChoosing(smallDeepSeek()))),
                         [](const auto& info) {
                           const std::string& backend = std::get<0>(info.param);
                           return backend.substr(0, backend.find_first_of("-.")) +
                                  familyName(std::get<1>(info.param));
                         });

}  // namespace
}  // namespace tributary
