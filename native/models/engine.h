#pragma once

#include <unordered_map>

#include "compute/cpu_device.h"
#include "gpu/placer.h"
#include "models/drafter.h"
#include "storage/embedding.h"

// app/addon/index.ts states the contract of each of these.

namespace tributary {

struct ModelLayout {
  Architecture architecture;
  std::vector<DriveLocation> drives;
  std::vector<LayerLayout> layers;
  std::optional<DrafterArchitecture> drafter = {};
};

struct EngineOptions {
  size_t threads = 1;
  bool guessExperts = true;
  bool roundTrunk = false;
  size_t wireLimitBytes = 0;
  std::vector<std::vector<uint32_t>> forcedRoutes = {};
};

struct WeightSizes {
  size_t fixedBytes, trunkBytes, largestPanelBytes, expertBytes;
};

struct WeightBudget {
  size_t residentTrunkBytes, trunkBufferBytes, expertCacheBytes, expertBufferBytes;
};

using SequenceId = size_t;

struct StepEntry {
  SequenceId sequence;
  std::vector<int32_t> tokens;
  size_t logitRows;
  bool drafted = false;
};

// A step's entries, and which of them have been stopped. Any thread may stop one.
struct StepRequest {
  explicit StepRequest(std::vector<StepEntry> all)
      : entries(std::move(all)), stopped(entries.size()) {}

  void stop(SequenceId sequence) {
    for (size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].sequence == sequence) stopped[i] = true;
    }
  }

  const std::vector<StepEntry> entries;
  std::vector<std::atomic<bool>> stopped;
};

struct DraftRequest {
  DraftRequest(std::vector<DraftEntry> entries, size_t rows, bool withLogits = false);

  const std::vector<DraftEntry> entries;
  const size_t rows;
  const bool withLogits;
  // The pass ends early once all of these are stopped.
  StepRequest blocks;
};

struct StepResult {
  Region memory;
  // For each entry; nothing if it was stopped.
  std::vector<std::optional<ConstValues>> logits;
};

struct Tallies {
  ReadTallies reads;
  ComputeTallies compute;
  GpuTallies gpu;
  TimeTally other;
  MemoryTally sequenceMemory = 0, workMemory = 0;
};

// One model and its sequences. One thread at a time may call it, except where noted.
class Engine {
 public:
  Engine(ModelLayout layout, std::unique_ptr<DriveFiles> files, EngineOptions options);
  ~Engine();

  // For any thread.
  BlobReader& reader() { return reader_; }
  const Tallies& tallies() const { return tallies_; }
  const WeightSizes& weightSizes() const { return weightSizes_; }
  Placer::RowMultiplies rowMultiplies() const;
  const Placer& placer() const { return placer_; }
  const Wiring& wiring() const { return wiring_; }
  // Stops this step and all later ones.
  void abort() { aborted_ = true; }

  void setBudget(const WeightBudget& budget);
  void setThreads(size_t threads) { pool_.resize(threads); }
  void setGpu(const std::optional<GpuOptions>& options);

  void create(SequenceId sequence);
  void fork(SequenceId source, SequenceId sequence);
  void free(SequenceId sequence);
  size_t save(SequenceId sequence, const std::string& path);
  size_t load(SequenceId sequence, const std::string& path);

  // `onLayer` is told how many layers are done.
  StepResult step(const StepRequest& request, const std::function<void(size_t)>& onLayer);
  void commit(std::span<const size_t> accepted);
  std::vector<Draft> draft(const DraftRequest& request);
  std::vector<float> taps() const;

 private:
  // Only `held` gives one that is lost.
  Sequence& held(SequenceId sequence);
  Sequence& find(SequenceId sequence);
  void add(SequenceId id, Sequence sequence);
  void moveSequence(const Sequence& sequence, Placement placement);
  bool dropFailedGpu();

  // In engine_step.cc.
  void check(const StepRequest& request);
  void checkForcedRoutes(size_t rows) const;
  StepResult attempt(const StepRequest& request, const std::function<void(size_t)>& onLayer);
  void prepareDevices(size_t workBytes);
  void beginBatch(const StepRequest& request);
  void embed(std::span<const int32_t> tokens, Rows target,
             const std::function<void(Values row, size_t position)>& prepareRow);
  void runLayers(const std::function<void(size_t)>& onLayer);
  bool isStopped(size_t entry) const { return aborted_ || request_->stopped[entry]; }
  bool allStopped() const;
  void dropStopped();
  void computeLogits(StepResult& result);
  void replayLogs(std::span<const size_t> accepted);
  void settleGpu();
  void abandonBatch();
  void endBatch();

  // In engine_draft.cc.
  std::vector<Draft> runDrafter(const DraftRequest& request);

  const ModelLayout layout_;
  const CommonArchitecture& architecture_;
  const Footprint footprint_;
  const EngineOptions options_;
  Tallies tallies_;
  std::atomic<bool> aborted_ = false;

  std::unique_ptr<DriveFiles> files_;
  BlobReader reader_;
  Wiring wiring_;
  Trunk trunk_;
  ExpertCache experts_;
  Embedding embedding_;
  ThreadPool pool_;
  Arena arena_;
  CpuDevice cpu_;
  Placer placer_;
  Runtime runtime_;
  std::unique_ptr<Model> model_;
  // The trunk's, before the drafter's join it.
  const size_t modelWeights_;
  std::optional<Drafter> drafter_;
  WeightSizes weightSizes_;

  std::unordered_map<SequenceId, Sequence> sequences_;
  const StepRequest* request_ = nullptr;
  // The last step's rows, until they are committed or the next step begins.
  Batch batch_;
  Placement placement_ = Placement::cpu;
};

}  // namespace tributary
