#include "models/engine.h"

#include "models/sequence_file.h"

namespace tributary {
namespace {

ModelLayout checked(ModelLayout layout) {
  const size_t layers = commonPart(layout.architecture).layers;
  if (layers == 0 || layout.layers.size() != layers + 1 + layout.drafter.has_value()) {
    fail("The store has ", layout.layers.size(), " parts for a model of ", layers, " layers.");
  }
  for (const LayerLayout& layer : layout.layers) {
    if (layer.blobs.drives() != layout.drives.size()) fail("A layer lacks a file for some drive.");
  }
  return layout;
}

}  // namespace

Engine::Engine(ModelLayout layout, std::unique_ptr<DriveFiles> files, EngineOptions options)
    : layout_(checked(std::move(layout))),
      architecture_(commonPart(layout_.architecture)),
      footprint_(footprintOf(layout_.architecture, layout_.drafter)),
      options_(std::move(options)),
      files_(std::move(files)),
      reader_(layout_.drives, *files_, [this] { return allStopped(); }),
      wiring_(options_.wireLimitBytes),
      trunk_(reader_, tallies_.reads, wiring_),
      experts_(reader_, tallies_.reads, wiring_, layout_.layers),
      embedding_(reader_, tallies_.reads, layout_.layers[architecture_.layers],
                 architecture_.vocabulary, architecture_.hidden),
      pool_(options_.threads),
      cpu_(pool_, arena_),
      placer_({pool_, tallies_.gpu, tallies_.compute}),
      runtime_{pool_, arena_, trunk_, experts_, tallies_.compute, options_.forcedRoutes},
      model_(makeModel(layout_.architecture, runtime_,
                       std::span(layout_.layers).first(architecture_.layers + 1))),
      modelWeights_(trunk_.weightCount()) {
  if (layout_.drafter) {
    const TrunkMatrix* head = model_->headForDrafter();
    if (!head) fail("This family of models takes no drafter.");
    drafter_.emplace(*layout_.drafter, architecture_, runtime_, layout_.layers.back(), *head);
  }
  if (options_.roundTrunk) trunk_.roundTo8Bits(pool_);
  size_t heapBytes = trunk_.vectorBytes();
  for (const LayerLayout& layer : layout_.layers) heapBytes += layer.blobs.memoryBytes();
  tallies_.reads.trunkMemory += heapBytes;
  weightSizes_ = {heapBytes + embedding_.bufferBytes() + trunk_.roundingBytes(),
                  trunk_.matrixBytes(), trunk_.largestPanelBytes(), experts_.expertBytes()};
  setBudget({});
}

// The GPU lets go of all memory first.
Engine::~Engine() { placer_.close(""); }

void Engine::setBudget(const WeightBudget& budget) {
  trunk_.setBudget(budget.residentTrunkBytes, budget.trunkBufferBytes);
  experts_.setBudget(budget.expertCacheBytes, budget.expertBufferBytes);
  wiring_.tryAgain();
  if (batch_.spans.empty() && !arena_.memory().onCard()) arena_.clear();
}

void Engine::setGpu(const std::optional<GpuOptions>& options) {
  endBatch();
  arena_.clear();
  try {
    for (const auto& [id, sequence] : sequences_) moveSequence(sequence, Placement::cpu);
  } catch (...) {
    if (!dropFailedGpu()) throw;
    return;
  }
  placer_.close("");
  tallies_.gpu.lostSequences = 0;
  if (options) placer_.open(*options, rowMultiplies());
}

Placer::RowMultiplies Engine::rowMultiplies() const {
  const double expertsPerRow = architecture_.moeLayers.size() * architecture_.chosenExperts;
  return {static_cast<double>(modelWeights_), expertsPerRow * experts_.weightsPerExpert()};
}

void Engine::create(SequenceId sequence) {
  add(sequence, Sequence(footprint_, tallies_.sequenceMemory));
}

void Engine::fork(SequenceId source, SequenceId sequence) {
  Sequence copy = find(source);
  copy.extend(0);
  add(sequence, std::move(copy));
}

void Engine::free(SequenceId sequence) {
  std::erase_if(batch_.spans,
                [gone = &held(sequence)](const Span& span) { return span.sequence == gone; });
  sequences_.erase(sequence);
}

size_t Engine::save(SequenceId sequence, const std::string& path) {
  try {
    moveSequence(find(sequence), Placement::cpu);
  } catch (...) {
    dropFailedGpu();
    throw;
  }
  return saveSequence(find(sequence), footprint_, path);
}

size_t Engine::load(SequenceId sequence, const std::string& path) {
  Sequence loaded(footprint_, tallies_.sequenceMemory);
  loadSequence(loaded, cpu_, footprint_, path);
  add(sequence, std::move(loaded));
  return find(sequence).length();
}

Sequence& Engine::held(SequenceId sequence) {
  const auto found = sequences_.find(sequence);
  if (found == sequences_.end()) fail("There is no sequence ", sequence, ".");
  return found->second;
}

Sequence& Engine::find(SequenceId id) {
  Sequence& sequence = held(id);
  if (sequence.lost()) fail("Sequence ", id, " was lost when the GPU failed.");
  return sequence;
}

void Engine::add(SequenceId id, Sequence sequence) {
  if (!sequences_.emplace(id, std::move(sequence)).second)
    fail("Sequence ", id, " already exists.");
}

void Engine::moveSequence(const Sequence& sequence, Placement placement) {
  Gpu* gpu = placer_.gpu();
  if (!gpu) return;
  for (Region* memory : sequence.regions()) {
    if (placement == Placement::gpu) {
      gpu->moveIn(*memory);
    } else if (memory->onCard()) {
      gpu->moveOut(*memory);
    }
  }
}

// Says whether the GPU has failed, and if so gives it up, with all that lay on it.
bool Engine::dropFailedGpu() {
  const std::string failure = placer_.gpu() ? placer_.gpu()->failure() : "";
  if (failure.empty()) return false;
  endBatch();
  arena_.clear();
  for (auto& [id, sequence] : sequences_) {
    if (std::ranges::any_of(sequence.regions(), &Region::onCard)) sequence.lose();
  }
  tallies_.gpu.lostSequences =
      std::ranges::count_if(sequences_, [](const auto& entry) { return entry.second.lost(); });
  placer_.close(failure);
  return true;
}

}  // namespace tributary
