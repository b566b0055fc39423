#pragma once

#include "testing/random_model.h"
#include "testing/random_weights.h"

namespace tributary {

using Tokens = std::vector<int32_t>;
using Logits = std::vector<float>;

inline constexpr WeightBudget kAmpleBudget{size_t{1} << 40, 1 << 30, size_t{1} << 40, 1 << 30};

struct RigOptions {
  size_t drives = 1, copies = 1;
  Encoding mxfp4 = Encoding::mxfp4Blocks;
  bool repeatsRows = false;
  WeightBudget budget = kAmpleBudget;
  EngineOptions engine = {};
  std::optional<DrafterArchitecture> drafter = {};
};

// An engine on a random model in memory, with sequences 0 to 2. Whoever forces its routes wants no
// near ties, and so gets none in an indexer either.
struct EngineRig {
  explicit EngineRig(const Architecture& architecture, RigOptions options = {})
      : files(*new MemoryDrives()),
        engine(writeRandomModel(architecture, files,
                                {options.drives, options.copies, options.mxfp4, options.repeatsRows,
                                 options.drafter, !options.engine.forcedRoutes.empty()}),
               std::unique_ptr<DriveFiles>(&files), options.engine) {
    engine.setBudget(options.budget);
    for (SequenceId sequence : {0, 1, 2}) engine.create(sequence);
  }

  // A stopped entry's logits are empty.
  std::vector<Logits> step(
      const StepRequest& request, std::function<void(size_t)> onLayer = [](size_t) {}) {
    const StepResult result = engine.step(request, onLayer);
    std::vector<Logits> all;
    for (const auto& logits : result.logits)
      all.push_back(logits ? Logits(logits->begin(), logits->end()) : Logits());
    return all;
  }

  // Steps and commits, and returns every row's logits.
  Logits feed(SequenceId sequence, const Tokens& tokens) {
    Logits logits = step(StepRequest({{sequence, tokens, tokens.size()}}))[0];
    engine.commit(std::vector{tokens.size()});
    return logits;
  }

  // The logits of a whole block after each sequence. Known tokens fill it, so that a near tie
  // between two drafts can't change the rows after it: the last row alone is drawn.
  std::vector<Logits> draftLogits(std::vector<SequenceId> sequences, const Tokens& known) {
    std::vector<DraftEntry> entries;
    for (SequenceId sequence : sequences) entries.push_back({sequence, known});
    std::vector<Logits> all;
    for (const Draft& draft : engine.draft(DraftRequest(entries, known.size(), true))) {
      all.push_back(draft.logits);
    }
    return all;
  }

  MemoryDrives& files;
  Engine engine;
};

inline Tokens randomTokens(size_t count, unsigned seed = 1) {
  Random random(seed);
  Tokens tokens(count);
  for (int32_t& token : tokens) token = random.below(smallKimi().vocabulary);
  return tokens;
}

}  // namespace tributary
