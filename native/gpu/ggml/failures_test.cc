#include "gpu/check/comparison.h"
#include "gpu/testing/backends.h"
#include "testing/checks.h"

namespace tributary {
namespace {

// Experts come in as many graphs as their reads happen to land in; without them the count is fixed.
KimiArchitecture denseKimi() {
  KimiArchitecture a = smallKimi();
  a.moeLayers = {};
  return a;
}

// Metal reports a failure with the next graph, and the stand-in leaves finite nonsense meanwhile.
TEST(GpuFailure, InAnyGraphOfAStepNeverYieldsItsLogits) {
  const StepRequest request({{0, randomTokens(5), 5}});
  const auto expected = EngineRig(smallKimi()).step(request);
  size_t graph = 0;
  for (;; ++graph) {
    EngineRig rig(smallKimi());
    rig.engine.setGpu(testGpu(kMetalStandIn, concatenate("error-once ", graph)));
    const auto logits = rig.step(request);
    if (rig.engine.placer().failure().empty()) {
      // Only a fault after the last graph may go unreported.
      EXPECT_LE(rig.engine.tallies().gpu.submissions, graph);
      break;
    }
    EXPECT_EQ(logits, expected) << graph;
  }
  EXPECT_GT(graph, smallKimi().layers);
}

TEST(GpuFailure, InAStepLeavesSequencesInSharedMemoryAsTheyWere) {
  const auto prompt = [](EngineRig& rig) { rig.feed(0, randomTokens(20)); };
  EngineRig sound(denseKimi()), failing(denseKimi());
  sound.engine.setGpu(testGpu(kMetalStandIn));
  prompt(sound);
  sound.engine.setGpu(std::nullopt);
  const size_t graphs = sound.engine.tallies().gpu.submissions;
  failing.engine.setGpu(testGpu(kMetalStandIn, concatenate("error ", graphs)));
  prompt(failing);
  EXPECT_EQ(failing.feed(0, {4}), sound.feed(0, {4}));
  EXPECT_NE(failing.engine.placer().failure(), "");
  EXPECT_EQ(failing.engine.tallies().gpu.lostSequences, 0u);
}

TEST(GpuFailure, InACommitLosesOnlyItsSequences) {
  const auto step = [](EngineRig& rig) { rig.step(StepRequest({{0, {4, 5}, 2}})); };
  EngineRig sound(denseKimi()), rig(denseKimi());
  sound.engine.setGpu(testGpu(kMetalStandIn));
  step(sound);
  const size_t graphs = sound.engine.tallies().gpu.submissions;
  rig.engine.setGpu(testGpu(kMetalStandIn, concatenate("error ", graphs)));
  step(rig);
  EXPECT_EQ(rig.engine.placer().failure(), "");
  rig.engine.commit(std::vector<size_t>{2});
  EXPECT_EQ(rig.engine.tallies().gpu.lostSequences, 1u);
  EXPECT_TRUE(failsWith("lost", [&] { rig.feed(0, {4}); }));
  rig.engine.free(0);
  EXPECT_EQ(rig.feed(1, {4}), EngineRig(denseKimi()).feed(0, {4}));
}

TEST(GpuFailure, OnACardLosesAllThatLayThere) {
  EngineRig rig(smallKimi());
  rig.engine.setGpu(testGpu(kTestCard, "error 100"));
  rig.feed(0, {3});
  rig.engine.fork(0, 5);
  EXPECT_TRUE(failsWith("Sequence 0 was lost", [&] {
    for (size_t step = 0; step < 100; ++step) rig.feed(0, {4});
  }));
  const TemporaryFile file;
  EXPECT_TRUE(failsWith("lost", [&] { rig.engine.save(5, file.path); }));
  EXPECT_EQ(rig.engine.tallies().gpu.lostSequences, 2u);
}

TEST(GpuFailure, IsNoticedInAPromptThatWantsNoLogits) {
  DecoderArchitecture dense = smallDecoder();
  dense.moeLayers = {};
  EngineRig rig(dense);
  rig.engine.setGpu(testGpu(kTestCard, "nan 0"));
  rig.step(StepRequest({{0, randomTokens(20), 0}}));
  EXPECT_EQ(rig.engine.placer().failure(), "The GPU gave a result that is not a finite number.");
}

// Its caller is about to give that memory back.
TEST(GpuFailure, WhileBuildingLeavesNoEarlierGraphRunning) {
  ThreadPool pool(1);
  GpuTallies tallies;
  ComputeTallies times;
  const auto gpu = openGpu(testGpu(kMetalStandIn, "compile 100"), {pool, tallies, times});
  const Region memory = gpu->allocate(kAlignment, nullptr);
  const Rows rows{memory.data<float>(), 1, 8, 8};
  rows[0][0] = 1;
  gpu->scale(rows, 2);
  gpu->dispatch();
  EXPECT_THROW(gpu->scale({rows.data, 1, kAlignment, kAlignment}, 2), std::exception);
  EXPECT_THROW(gpu->confirm(), std::exception);
  const float settled = rows[0][0];
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  EXPECT_EQ(rows[0][0], settled);
}

TEST(GpuRefusal, LeavesTheStepToTheCpuAndKeepsTheGpu) {
  KimiArchitecture wideHeads = smallKimi();
  wideHeads.kdaHeadWidth = 160;
  EngineRig rig(wideHeads);
  rig.engine.setGpu(testGpu(kMetalStandIn));
  EXPECT_EQ(rig.feed(0, {4, 5}), EngineRig(wideHeads).feed(0, {4, 5}));
  EXPECT_EQ(rig.engine.placer().refusal(), "The GPU has no KDA for heads of 160.");
  EXPECT_EQ(rig.engine.placer().failure(), "");
}

TEST(GpuCompiling, IsCountedApart) {
  EngineRig rig(smallDecoder());
  rig.engine.setGpu(testGpu(kMetalStandIn, "compile 20"));
  rig.step(StepRequest({{0, {4}, 1}}));
  EXPECT_GT(rig.engine.tallies().gpu.compile.seconds(), 0.1);
}

TEST(GpuExit, FreesTheBuffersThatMetalWouldAbortOn) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exitWithGpuOpen = [] {
    EngineRig rig(smallKimi());
    rig.engine.setGpu(testGpu(kMetalStandIn));
    rig.feed(0, {4});
    std::exit(rig.engine.tallies().gpu.wholeSteps == 1 ? 0 : 1);
  };
  EXPECT_EXIT(exitWithGpuOpen(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tributary
