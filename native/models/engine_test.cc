#include <fstream>
#include <future>

#include "testing/checks.h"
#include "testing/engine_rig.h"

namespace tributary {
namespace {

// With no memory for weights, every step reads every layer.
class Transaction : public testing::TestWithParam<Architecture> {
 protected:
  static constexpr RigOptions kStreaming{.drives = 2, .budget = {}};

  static std::vector<StepEntry> entries() {
    return {{0, randomTokens(2, 2), 2}, {1, randomTokens(18, 3), 1}, {2, randomTokens(3, 4), 3}};
  }

  Transaction() {
    for (SequenceId sequence : {0, 1, 2}) rig.feed(sequence, randomTokens(2));
    expected = rig.step(StepRequest(entries()));
  }

  EngineRig rig{GetParam(), kStreaming};
  std::vector<Logits> expected;
};

TEST_P(Transaction, AReadFaultAtAnyLayerChangesNoSequence) {
  for (size_t layer = 0; layer <= commonPart(GetParam()).layers; ++layer) {
    rig.engine.setBudget({});  // drops what was read ahead
    rig.files.zeroReadsOf("drive1/" + layerFile(layer));
    EXPECT_TRUE(failsWith("drive1 is damaged: " + layerFile(layer),
                          [&] { rig.step(StepRequest(entries())); }));
    rig.files.zeroReadsOf("");
    EXPECT_EQ(rig.step(StepRequest(entries())), expected) << layer;
  }
}

TEST_P(Transaction, AStopAtAnyLayerDropsOnlyThatSequence) {
  for (size_t layer = 1; layer <= commonPart(GetParam()).layers; ++layer) {
    const SequenceId stopped = layer % 3;
    StepRequest request(entries());
    const auto logits = rig.step(request, [&](size_t done) {
      if (done == layer) request.stop(stopped);
    });
    for (size_t i = 0; i < 3; ++i)
      EXPECT_EQ(logits[i], i == stopped ? Logits() : expected[i]) << layer;
  }
}

TEST_P(Transaction, SurvivorsOfAStopCommitAsIfAlone) {
  EngineRig alone(GetParam());
  alone.feed(2, randomTokens(2));
  alone.feed(2, entries()[2].tokens);

  StepRequest request(entries());
  rig.step(request, [&](size_t) { request.stop(0); });
  rig.engine.commit(std::vector<size_t>{0, 18, 3});
  EXPECT_EQ(rig.feed(2, {5}), alone.feed(2, {5}));
  EXPECT_EQ(rig.feed(0, entries()[0].tokens), expected[0]);
}

TEST_P(Transaction, AVanishedDriveSuspendsTheStep) {
  auto logits = std::async(std::launch::async, [&] {
    return rig.step(StepRequest(entries()), [&](size_t done) {
      if (done == 2) rig.files.setPlugged(0, false);
    });
  });
  waitUntil([&] { return rig.engine.reader().suspended(); });
  rig.files.setPlugged(0, true);
  rig.engine.reader().setDrive(0, "drive0");
  EXPECT_EQ(logits.get(), expected);
}

TEST_P(Transaction, ASuspendedStepCanBeStopped) {
  rig.files.setPlugged(0, false);
  StepRequest request(entries());
  auto logits = std::async(std::launch::async, [&] { return rig.step(request); });
  waitUntil([&] { return rig.engine.reader().suspended(); });
  for (SequenceId sequence : {0, 1, 2}) request.stop(sequence);
  EXPECT_EQ(logits.get(), std::vector<Logits>(3));
}

TEST_P(Transaction, RefusesWhatItCannotDo) {
  EXPECT_TRUE(failsWith("3 of 18", [&] { rig.engine.commit(std::vector<size_t>{0, 3, 0}); }));
  EXPECT_TRUE(failsWith("Token id 101", [&] { rig.feed(0, {1, 101}); }));
  EXPECT_TRUE(failsWith("Token id -1", [&] { rig.feed(0, {-1}); }));
  EXPECT_TRUE(failsWith("no sequence 9", [&] { rig.feed(9, {1}); }));
  EXPECT_TRUE(failsWith("twice", [&] { rig.step(StepRequest({{0, {1}, 1}, {0, {1}, 1}})); }));
  EXPECT_EQ(rig.step(StepRequest(entries())), expected);
}

INSTANTIATE_TEST_SUITE_P(Families, Transaction,
                         testing::Values(smallKimi(), smallKimi31(), smallDeepSeek()),
                         [](const auto& info) { return familyName(info.param); });

TEST(Engine, ReadsTheExpertsThatATableListsBeforeTheirRouterRuns) {
  DeepSeekArchitecture model = smallDeepSeek();
  model.tableLayers = model.layers;
  EngineRig rig(model, {.budget = {0, 0, 0, 1 << 30}});
  rig.feed(0, {4, 7});
  const ReadTallies& reads = rig.engine.tallies().reads;
  EXPECT_GT(reads.expertReads, 0u);
  EXPECT_EQ(reads.guesses, reads.expertReads);
  EXPECT_EQ(reads.guessesUsed, reads.expertReads);
}

TEST(Engine, ReadsEachExpertOnceForAllRows) {
  EngineRig rig(smallKimi(), {.budget = {}, .engine = {.guessExperts = false}});
  std::mutex mutex;
  std::multiset<uint64_t> offsets;
  rig.files.beforeRead = [&](const std::string& path, uint64_t offset) {
    const std::lock_guard lock(mutex);
    if (path.ends_with(layerFile(2))) offsets.insert(offset);
  };
  rig.feed(0, randomTokens(60));
  EXPECT_GT(rig.engine.tallies().reads.expertReads, smallKimi().experts);
  for (uint64_t offset : offsets) EXPECT_EQ(offsets.count(offset), 1u);
}

TEST(Engine, ReadsNoWeightTwiceGivenTheMemory) {
  EngineRig rig(smallKimi());
  rig.feed(0, {4});
  const size_t before = rig.engine.tallies().reads.usefulBytes;
  rig.feed(1, {4});
  EXPECT_EQ(rig.engine.tallies().reads.usefulBytes - before, kAlignment);  // the embedding's row
}

TEST(Engine, StaysWithinItsBudgetAndGivesMemoryBack) {
  const WeightBudget budget{400'000, 70'000, 200'000, 100'000};
  EngineRig rig(smallKimi());
  rig.feed(0, randomTokens(20));
  rig.engine.setBudget(budget);
  const Tallies& tallies = rig.engine.tallies();
  rig.step(StepRequest({{0, randomTokens(20), 1}}), [&](size_t) {
    EXPECT_LE(tallies.reads.trunkMemory, rig.engine.weightSizes().fixedBytes +
                                             budget.residentTrunkBytes + budget.trunkBufferBytes);
    EXPECT_LE(tallies.reads.expertMemory, budget.expertCacheBytes + budget.expertBufferBytes);
  });
  EXPECT_GT(tallies.reads.expertHits, 0u);
  rig.engine.free(0);
  EXPECT_EQ(tallies.sequenceMemory, 0u);
}

TEST(Engine, WiresItsWeightsUntilThatIsRefused) {
  constexpr size_t kLimit = 300'000;
  EngineRig rig(smallKimi(), {.engine = {.wireLimitBytes = kLimit}});
  const Wiring& wiring = rig.engine.wiring();
  rig.feed(0, {4});
  EXPECT_TRUE(wiring.refused());
  EXPECT_GT(wiring.wiredBytes(), kLimit - 2 * kAlignment);
  EXPECT_LE(wiring.wiredBytes(), kLimit);

  rig.engine.setBudget({200'000, 0, 0, 0});
  rig.feed(0, {5});
  EXPECT_FALSE(wiring.refused());
  EXPECT_GT(wiring.wiredBytes(), 200'000 - 2 * kAlignment);
}

TEST(Engine, ReadsAChunkOfTheEmbeddingOnceForAllItsTokens) {
  EngineRig rig(smallKimi());
  rig.feed(0, Tokens(40, 4));
  const size_t before = rig.engine.tallies().reads.usefulBytes;
  rig.feed(1, Tokens(40, 4));
  EXPECT_EQ(rig.engine.tallies().reads.usefulBytes - before, kAlignment);
}

TEST(Engine, RefusesADamagedOrForeignState) {
  const TemporaryFile file;
  EngineRig rig(smallKimi());
  rig.feed(0, {1, 2});
  const size_t bytes = rig.engine.save(0, file.path);
  EXPECT_TRUE(
      failsWith("another model", [&] { EngineRig(smallDecoder()).engine.load(7, file.path); }));
  std::fstream(file.path).seekp(100).write("oops", 4);
  EXPECT_TRUE(failsWith("damaged", [&] { rig.engine.load(7, file.path); }));
  std::filesystem::resize_file(file.path, bytes - 1);
  EXPECT_TRUE(failsWith("cut short", [&] { rig.engine.load(7, file.path); }));
}

TEST(Engine, RefusesALayoutOfAnotherShape) {
  auto files = std::make_unique<MemoryDrives>();
  ModelLayout layout = writeRandomModel(smallKimi(), *files, {});
  std::get<KimiArchitecture>(layout.architecture).queryRank = 25;
  EXPECT_TRUE(failsWith("q_a_proj.weight is 24 × 128, not 25 × 128",
                        [&] { Engine(std::move(layout), std::move(files), {}); }));
}

}  // namespace
}  // namespace tributary
