#include <fstream>

#include "testing/checks.h"
#include "testing/engine_rig.h"

namespace tributary {
namespace {

// Longer than the drafter's window and a page together.
const Tokens kText = randomTokens(150);
const Tokens kKnown = randomTokens(3, 2);

Tokens part(size_t from, size_t to) { return {kText.begin() + from, kText.begin() + to}; }

class Drafting : public testing::Test {
 protected:
  static Logits draftOf(EngineRig& rig, SequenceId sequence) {
    return rig.draftLogits({sequence}, kKnown)[0];
  }

  static Logits expectedAfter(size_t tokens) {
    EngineRig fresh(smallKimi(), {.drafter = smallDrafter()});
    fresh.feed(0, part(0, tokens));
    return draftOf(fresh, 0);
  }

  EngineRig rig{smallKimi(), {.drafter = smallDrafter()}};
};

TEST_F(Drafting, LeavesTheModelsBitsAlone) {
  EngineRig plain(smallKimi());
  for (const Tokens& tokens : {part(0, 20), part(20, 21), part(21, 25)}) {
    EXPECT_EQ(rig.feed(0, tokens), plain.feed(0, tokens));
    EXPECT_EQ(draftOf(rig, 0).size(), smallKimi().vocabulary);
  }
}

TEST_F(Drafting, IsTheSameInAnyChunksAfterRejectedRowsAndWithNoMemoryForWeights) {
  EngineRig streamed(smallKimi(), {.drives = 2, .budget = {}, .drafter = smallDrafter()});
  streamed.feed(0, part(0, 60));
  draftOf(streamed, 0);
  Tokens partlyWrong = part(60, 62);
  partlyWrong.resize(80, 7);
  streamed.step(StepRequest({{0, partlyWrong, 1, true}}));
  streamed.engine.commit(std::vector<size_t>{2});
  EXPECT_EQ(draftOf(streamed, 0), expectedAfter(62));
  streamed.feed(0, part(62, 149));
  streamed.feed(0, part(149, 150));
  EXPECT_EQ(draftOf(streamed, 0), expectedAfter(150));
}

TEST_F(Drafting, ServesAForkAndItsSourceInOnePass) {
  rig.feed(0, part(0, 70));
  rig.engine.fork(0, 7);
  rig.feed(7, part(70, 140));
  const std::vector<Logits> expected{expectedAfter(140), expectedAfter(70)};
  EXPECT_NE(expected[0], expected[1]);
  EXPECT_EQ(rig.draftLogits({7, 0}, kKnown), expected);
}

TEST_F(Drafting, GoesOnFromASavedState) {
  const TemporaryFile file;
  rig.feed(0, part(0, 140));
  rig.engine.save(0, file.path);
  EXPECT_EQ(rig.engine.load(7, file.path), 140u);
  EXPECT_EQ(draftOf(rig, 7), expectedAfter(140));
}

TEST_F(Drafting, StatesOutliveTheDraftersComingAndGoing) {
  const TemporaryFile with, without;
  EngineRig plain(smallKimi());
  for (EngineRig* each : {&rig, &plain}) each->feed(0, part(0, 30));
  rig.engine.save(0, with.path);
  plain.engine.save(0, without.path);
  rig.engine.load(7, without.path);
  plain.engine.load(7, with.path);
  EXPECT_EQ(draftOf(rig, 7).size(), smallKimi().vocabulary);
  const Logits expected = plain.feed(0, part(30, 100));
  EXPECT_EQ(plain.feed(7, part(30, 100)), expected);
  EXPECT_EQ(rig.feed(7, part(30, 100)), expected);
  // The window has filled since.
  EXPECT_EQ(draftOf(rig, 7), expectedAfter(100));
}

TEST_F(Drafting, RefusesAStateWhoseWindowStartsAtItsEnd) {
  const TemporaryFile file;
  rig.feed(0, part(0, 32));
  rig.engine.save(0, file.path);
  // The start follows the first header and the size of a page. The file's size still fits.
  std::fstream(file.path).seekp(40).put(32);
  EXPECT_TRUE(failsWith("cut short", [&] { rig.engine.load(7, file.path); }));
}

TEST_F(Drafting, RefusesWhatItCannotDo) {
  EXPECT_TRUE(failsWith("5 rows, not 6", [&] { rig.draftLogits({0}, part(0, 6)); }));
  EXPECT_TRUE(failsWith("no drafter", [] { EngineRig(smallKimi()).draftLogits({0}, kKnown); }));
}

TEST(DrawToken, TakesTheTokenThatTheFractionFallsIn) {
  const auto draw = [](float temperature, float topP, double fraction) {
    Logits logits{std::log(0.1f), std::log(0.6f), std::log(0.3f)};
    return drawToken(logits, temperature, topP, fraction);
  };
  EXPECT_EQ(draw(0, 1, 0.99), 1);
  EXPECT_EQ(draw(1, 1, 0.09), 0);
  EXPECT_EQ(draw(1, 1, 0.69), 1);
  EXPECT_EQ(draw(1, 1, 0.71), 2);
  EXPECT_EQ(draw(1, 0.8f, 0.01), 1);
  EXPECT_EQ(draw(1, 0.8f, 0.68), 2);
}

}  // namespace
}  // namespace tributary
