#pragma once

#include "testing/engine_rig.h"

namespace tributary {

// The length of the difference over the length of what was expected.
double relativeError(const std::vector<Logits>& actual, const std::vector<Logits>& expected);

struct StepError {
  std::string step;
  double relative;
};

// Takes a random model through prompts, draft checks, forks and single tokens, on the GPU and on
// the CPU, with the same experts on both. Throws if the GPU fails, or leaves any step to the CPU.
std::vector<StepError> compareSteps(const Architecture& architecture, RigOptions options,
                                    const GpuOptions& gpu);

// Throws what the engine has to say against its GPU, if anything.
void requireGpu(const Engine& engine);

// The relative error of one sparse attention, on inputs whose indexer has no near ties. In a whole
// model those would choose other keys now and then, and hide any real fault. It sets the scale.
double compareSparseAttention(SparseShape shape, size_t firstPosition, size_t rows, bool withSinks,
                              const GpuOptions& gpu);

}  // namespace tributary
