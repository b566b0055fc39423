#include "kernels/crc32c.h"
#include "models/sequence_file.h"
#include "testing/checks.h"
#include "testing/engine_rig.h"

namespace tributary {
namespace {

// 70 tokens cross a page of the cache and a block of the matrix product.
class SameBits : public testing::TestWithParam<Architecture> {
 protected:
  Tokens part(size_t first, size_t end) const { return {&prompt[first], prompt.data() + end}; }
  Logits expectedRows(size_t first, size_t end) const {
    const size_t vocabulary = commonPart(GetParam()).vocabulary;
    return {&expected[first * vocabulary], expected.data() + end * vocabulary};
  }

  // Once for each model, since under qemu it takes seconds.
  const Logits& plainLogits() const {
    static std::map<std::string, Logits> byModel;
    Logits& logits = byModel[familyName(GetParam())];
    if (logits.empty()) logits = EngineRig(GetParam()).feed(0, prompt);
    return logits;
  }

  const Tokens prompt = randomTokens(70);
  const Logits& expected = plainLogits();
};

// The tests against reference outputs run on one processor; this carries their result to the
// other. If a change moves these on purpose, saved states are stale: raise kNumericsVersion.
TEST_P(SameBits, OnEveryProcessor) {
  static_assert(kNumericsVersion == 1);
  const std::map<std::string, uint32_t> checksums{{"Kimi", 399437205u},
                                                  {"Kimi31", 2611152090u},
                                                  {"Decoder", 3108385790u},
                                                  {"DeepSeek", 2396877601u}};
  EXPECT_TRUE(std::ranges::all_of(expected, [](float logit) { return std::isnormal(logit); }));
  EXPECT_EQ(crc32c(std::as_bytes(std::span(expected))), checksums.at(familyName(GetParam())));
}

TEST_P(SameBits, OnAnyDrivesThreadsAndBudget) {
  const RigOptions variants[] = {{.drives = 4},
                                 {.mxfp4 = Encoding::mxfp4},
                                 {.drives = 3, .copies = 2, .engine = {.threads = 3}},
                                 {.drives = 4, .budget = {}, .engine = {.threads = 2}},
                                 {.budget = {500'000, 100'000, 200'000, 70'000}},
                                 {.engine = {.guessExperts = false}}};
  for (const RigOptions& options : variants) {
    EngineRig rig(GetParam(), options);
    EXPECT_EQ(rig.feed(0, part(0, 67)), expectedRows(0, 67));
    for (size_t i = 67; i < 70; ++i) EXPECT_EQ(rig.feed(0, part(i, i + 1)), expectedRows(i, i + 1));
  }
}

TEST_P(SameBits, InAnyChunksAsTheBudgetChanges) {
  EngineRig rig(GetParam());
  size_t first = 0;
  for (size_t count : {1, 1, 2, 16, 17, 5, 21, 1, 6}) {
    rig.engine.setBudget({first * 77'777 % 900'000, 50'000, first * 33'333 % 400'000, 100'000});
    EXPECT_EQ(rig.feed(0, part(first, first + count)), expectedRows(first, first + count)) << first;
    first += count;
  }
}

TEST_P(SameBits, BesideOtherSequences) {
  EngineRig rig(GetParam());
  const auto logits = rig.step(
      StepRequest({{1, randomTokens(5, 2), 2}, {0, prompt, 3}, {2, randomTokens(19, 3), 0}}));
  EXPECT_EQ(logits[1], expectedRows(67, 70));
}

TEST_P(SameBits, AfterRejectedDrafts) {
  EngineRig rig(GetParam());
  rig.feed(0, part(0, 60));
  Tokens draft = part(60, 63);
  draft.insert(draft.end(), {9, 9, 9, 9});
  rig.step(StepRequest({{0, draft, 7}}));
  rig.engine.commit(std::vector<size_t>{3});
  rig.step(StepRequest({{0, randomTokens(30, 4), 0}}));  // never committed
  EXPECT_EQ(rig.feed(0, part(63, 70)), expectedRows(63, 70));
}

TEST_P(SameBits, AfterPartOfALongDraft) {
  for (size_t kept : {1, 30}) {
    EngineRig rig(GetParam());
    rig.feed(0, part(0, 21));
    Tokens draft = part(21, 21 + kept);
    draft.resize(256, 9);
    rig.step(StepRequest({{0, draft, 1, true}}));
    rig.engine.commit(std::vector{kept});
    EXPECT_EQ(rig.feed(0, part(21 + kept, 70)), expectedRows(21 + kept, 70)) << kept;
  }
}

TEST_P(SameBits, InAForkAndItsSource) {
  EngineRig rig(GetParam());
  rig.feed(0, part(0, 40));
  rig.engine.fork(0, 5);
  rig.engine.fork(0, 6);
  EXPECT_EQ(rig.feed(0, part(40, 45)), expectedRows(40, 45));
  rig.feed(5, randomTokens(9, 5));
  EXPECT_EQ(rig.feed(6, part(40, 70)), expectedRows(40, 70));
  EXPECT_EQ(rig.feed(0, part(45, 70)), expectedRows(45, 70));
}

TEST_P(SameBits, FromASavedState) {
  const TemporaryFile file;
  EngineRig saver(GetParam()), loader(GetParam(), {.drives = 2});
  saver.feed(0, part(0, 66));
  const size_t bytes = saver.engine.save(0, file.path);
  EXPECT_EQ(bytes, std::filesystem::file_size(file.path));
  EXPECT_EQ(loader.engine.load(7, file.path), 66u);
  EXPECT_EQ(loader.feed(7, part(66, 70)), expectedRows(66, 70));
}

INSTANTIATE_TEST_SUITE_P(Families, SameBits,
                         testing::Values(smallKimi(), smallKimi31(), smallDecoder(),
                                         smallDeepSeek()),
                         [](const auto& info) { return familyName(info.param); });

}  // namespace
}  // namespace tributary
