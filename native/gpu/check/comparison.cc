#include "gpu/check/comparison.h"

#include <cmath>

namespace tributary {
namespace {

struct Trial {
  const char* name;
  // For sequences 0, 1 and so on: their rows, and how many of those are kept.
  std::vector<size_t> rows, kept;
};

// The row counts reach ggml's different kernels, and the prompt crosses a page of the cache.
const Trial kTrials[] = {{"70 rows", {70}, {70}},
                         {"a mixed step", {21, 5, 1}, {21, 3, 1}},
                         {"a long draft", {40}, {25}},
                         {"1 row", {1}, {1}},
                         {"3 sequences", {2, 1, 8}, {0, 1, 8}}};
constexpr size_t kLongestTrial = 70;

std::vector<Logits> run(EngineRig& rig, const Trial& trial, bool drafts) {
  std::vector<StepEntry> entries;
  for (size_t rows : trial.rows) {
    entries.push_back({entries.size(), randomTokens(rows, rows), rows, true});
  }
  std::vector<Logits> logits = rig.step(StepRequest(entries));
  rig.engine.commit(trial.kept);
  if (&trial == kTrials) {
    rig.engine.free(1);
    rig.engine.fork(0, 1);
  }
  if (drafts) std::ranges::move(rig.draftLogits({0, 1}, randomTokens(3)), back_inserter(logits));
  return logits;
}

}  // namespace

double relativeError(const std::vector<Logits>& actual, const std::vector<Logits>& expected) {
  double error = 0, size = 0;
  for (size_t entry = 0; entry < expected.size(); ++entry) {
    for (size_t i = 0; i < expected[entry].size(); ++i) {
      error += std::pow(actual[entry].at(i) - expected[entry][i], 2);
      size += std::pow(expected[entry][i], 2);
    }
  }
  return std::sqrt(error / size);
}

std::vector<StepError> compareSteps(const Architecture& architecture, RigOptions options,
                                    const GpuOptions& gpu) {
  options.engine.forcedRoutes = randomRoutes(commonPart(architecture), kLongestTrial);
  EngineRig onGpu(architecture, options), onCpu(architecture, options);
  onGpu.engine.setGpu(gpu);
  const bool drafts = options.drafter.has_value();
  std::vector<StepError> errors;
  for (const Trial& trial : kTrials) {
    std::vector<Logits> logits;
    try {
      logits = run(onGpu, trial, drafts);
    } catch (const std::exception&) {
      requireGpu(onGpu.engine);
      throw;
    }
    requireGpu(onGpu.engine);
    errors.push_back({trial.name, relativeError(logits, run(onCpu, trial, drafts))});
  }
  return errors;
}

void requireGpu(const Engine& engine) {
  const std::string reason = engine.placer().failure() + engine.placer().refusal();
  if (!reason.empty()) fail(reason);
}

}  // namespace tributary
