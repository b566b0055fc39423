// The engine's transaction: a step, and its commit.

#include <bit>
#include <set>

#include "models/engine.h"

namespace tributary {
namespace {

// With this many rows for each expert, nearly all are chosen, and reading can start before any
// router has run. A GPU is quick enough that the drives would otherwise be waiting for it.
constexpr size_t kRowsPerExpertToReadAll = 8;

// Time that says nothing of where a step is best placed.
double excusedSeconds(const Tallies& tallies) {
  return tallies.reads.expertWait.seconds() + tallies.reads.trunkWait.seconds() +
         tallies.gpu.compile.seconds();
}

}  // namespace

StepResult Engine::step(const StepRequest& request, const std::function<void(size_t)>& onLayer) {
  const ScopedTimer timer(tallies_.other);
  endBatch();
  check(request);
  Placer::StepSize size;
  for (const StepEntry& entry : request.entries) {
    size.rows += entry.tokens.size();
    size.longestContext = std::max(size.longestContext, find(entry.sequence).length());
  }
  checkForcedRoutes(size.rows);
  placement_ = placer_.place(size);
  try {
    const auto start = Clock::now();
    const double excused = excusedSeconds(tallies_);
    StepResult result = attempt(request, onLayer);
    if (batch_.spans.size() == request.entries.size() && size.rows > 0) {
      placer_.record(size, placement_, secondsSince(start) - (excusedSeconds(tallies_) - excused));
    }
    dropFailedGpu();
    return result;
  } catch (...) {
    if (!dropFailedGpu()) {
      const std::string refusal = placer_.gpu() ? placer_.gpu()->takeRefusal() : "";
      if (refusal.empty()) throw;
      placer_.recordRefusal(size, placement_, refusal);
    }
  }
  // The attempt changed no sequence, so the CPU can start over with those that are not lost.
  placement_ = Placement::cpu;
  try {
    return attempt(request, onLayer);
  } catch (...) {
    dropFailedGpu();
    throw;
  }
}

StepResult Engine::attempt(const StepRequest& request, const std::function<void(size_t)>& onLayer) {
  request_ = &request;
  StepResult result{{}, std::vector<std::optional<ConstValues>>(request.entries.size())};
  const auto abandon = [&] {
    abandonBatch();
    result.memory = Region();
  };
  try {
    beginBatch(request);
    runLayers(onLayer);
    if (drafter_) drafter_->remember(batch_);
    computeLogits(result);
    if (placement_ == Placement::gpu) ++tallies_.gpu.wholeSteps;
    if (placement_ == Placement::split) ++tallies_.gpu.splitSteps;
  } catch (const Interrupted&) {
    abandon();
  } catch (...) {
    abandon();
    throw;
  }
  return result;
}

void Engine::commit(std::span<const size_t> accepted) {
  const ScopedTimer timer(tallies_.other);
  for (const Span& span : batch_.spans) {
    if (span.entry >= accepted.size()) fail("A commit needs a count for each entry of its step.");
    const size_t rows = accepted[span.entry];
    if (rows > span.rows ||
        (span.accepts == Sequence::Accepts::allOrNone && rows % span.rows != 0)) {
      fail("Can't accept ", rows, " of ", span.rows, " rows.");
    }
  }
  try {
    replayLogs(accepted);
  } catch (...) {
    // States change where they lie, so there is no telling what they now hold.
    settleGpu();
    for (const Span& span : batch_.spans) span.sequence->lose();
    if (!dropFailedGpu()) throw;
  }
  for (Span& span : batch_.spans) {
    if (accepted[span.entry] == 0) continue;
    if (span.nextState) span.sequence->replaceState(std::move(span.nextState));
    span.sequence->extend(accepted[span.entry]);
  }
  endBatch();
}

void Engine::replayLogs(std::span<const size_t> accepted) {
  std::vector<AcceptedLog> logs;
  for (Span& span : batch_.spans) {
    const size_t rows = accepted[span.entry];
    if (span.log.count == 0 || rows == 0 || (span.nextState && rows == span.rows)) continue;
    Sequence& sequence = *span.sequence;
    moveSequence(sequence, placement_);
    if (!span.nextState && !sequence.unsharedState()) {
      span.nextState = sequence.newState(*runtime_.device);
    }
    logs.push_back({span.log.slice(0, rows), sequence.state(),
                    span.nextState ? span.nextState.data<float>() : sequence.unsharedState(),
                    sequence.length()});
  }
  if (logs.empty()) return;
  model_->replay(logs);
  runtime_.device->confirm();
}

void Engine::check(const StepRequest& request) {
  std::set<const Sequence*> seen;
  for (const auto& [sequence, tokens, logitRows, drafted] : request.entries) {
    if (!seen.insert(&find(sequence)).second) fail("Sequence ", sequence, " is in a step twice.");
    if (tokens.empty() || logitRows > tokens.size()) {
      fail("A step can't give ", logitRows, " rows of logits for ", tokens.size(), " tokens.");
    }
    for (int32_t token : tokens) {
      if (static_cast<size_t>(token) < architecture_.vocabulary) continue;
      fail("Token id ", token, " is out of range: the vocabulary has ", architecture_.vocabulary,
           ".");
    }
  }
}

void Engine::checkForcedRoutes(size_t rows) const {
  if (options_.forcedRoutes.empty()) return;
  for (size_t layer : architecture_.moeLayers) {
    const std::vector<uint32_t>& experts = options_.forcedRoutes.at(layer);
    if (experts.size() < rows * architecture_.chosenExperts ||
        std::ranges::max(experts) >= architecture_.experts) {
      fail("The forced routes of layer ", layer, " don't fit this step.");
    }
  }
}

void Engine::prepareDevices(size_t workBytes) {
  Gpu* gpu = placer_.gpu();
  runtime_.device = placement_ == Placement::gpu ? static_cast<Device*>(gpu) : &cpu_;
  runtime_.expertDevice = placement_ == Placement::cpu ? static_cast<Device*>(&cpu_) : gpu;

  // The size follows each step's need, so a long prompt's memory goes back. A card takes 60 ms to
  // exchange a gigabyte, and so gets the same size for steps that are about alike.
  const bool onCard = placement_ == Placement::gpu && !gpu->sharesMemory();
  if (onCard) workBytes = roundUp(workBytes, std::bit_floor(workBytes) / 8);
  arena_.reset();
  if (workBytes != arena_.memory().size() || onCard != arena_.memory().onCard()) {
    arena_.clear();
    arena_.reset(runtime_.device->allocate(workBytes, &tallies_.workMemory));
  }
  if (placement_ != Placement::cpu) gpu->moveIn(arena_.memory());
}

void Engine::beginBatch(const StepRequest& request) {
  using enum Sequence::Accepts;
  const auto isLogged = [this](const Span& span) {
    return footprint_.stateBytes > 0 && span.accepts == anyLeading;
  };
  std::vector<int32_t> tokens;
  size_t loggedRows = 0;
  for (const StepEntry& entry : request.entries) {
    const size_t rows = entry.tokens.size();
    const bool inPart = entry.drafted || rows <= Footprint::kMaxLoggedRows;
    batch_.spans.push_back({batch_.spans.size(), &find(entry.sequence), tokens.size(), rows,
                            entry.logitRows, inPart ? anyLeading : allOrNone});
    batch_.spans.back().tokens = entry.tokens;
    tokens.insert(tokens.end(), entry.tokens.begin(), entry.tokens.end());
    if (isLogged(batch_.spans.back())) loggedRows += rows;
  }
  prepareDevices(footprint_.workBytes + tokens.size() * footprint_.rowBytes +
                 loggedRows * footprint_.loggedRowBytes);

  Rows logs = arena_.rows(loggedRows, footprint_.loggedRowBytes / sizeof(float));
  for (Span& span : batch_.spans) {
    moveSequence(*span.sequence, placement_);
    span.sequence->reserve(*runtime_.device, span.rows, span.accepts);
    if (drafter_) {
      span.firstInWindow = span.sequence->reserveWindow(*runtime_.device, span.rows, span.accepts);
    }
    if (isLogged(span)) {
      span.log = logs.slice(0, span.rows);
      logs = logs.slice(span.rows, logs.count - span.rows);
    }
    if (!isLogged(span) || span.rows > Footprint::kMaxLoggedRows) {
      span.nextState = span.sequence->newState(*runtime_.device);
    }
  }
  const size_t tapWidth = drafter_ ? Drafter::tapWidth(*layout_.drafter, architecture_.hidden) : 0;
  batch_.residual = arena_.rows(tokens.size(), model_->residualWidth() + tapWidth);
  trunk_.loadVectors();
  embed(tokens, batch_.residual.columns(0, model_->preparedWidth()),
        std::bind_front(&Model::prepareRow, model_.get()));
}

void Engine::embed(std::span<const int32_t> tokens, Rows target,
                   const std::function<void(Values row, size_t position)>& prepareRow) {
  const std::vector<size_t> positions = batch_.positions();
  const auto fill = [&](Rows rows, size_t first) {
    embedding_.lookUp(tokens.subspan(first, rows.count), rows.columns(0, architecture_.hidden),
                      pool_);
    pool_.forEach(rows.count, [&](size_t row) { prepareRow(rows[row], positions[first + row]); });
  };
  runtime_.device->write(target, fill);
}

void Engine::runLayers(const std::function<void(size_t)>& onLayer) {
  const CommonArchitecture& a = architecture_;
  const bool readsAll =
      options_.guessExperts && placement_ == Placement::gpu &&
      batch_.residual.count * a.chosenExperts >= kRowsPerExpertToReadAll * a.experts;
  runtime_.routersGuess = options_.guessExperts && !readsAll;
  for (size_t layer = 0; layer < a.layers; ++layer) {
    dropStopped();
    if (readsAll && (layer == 0 || a.isMoe(layer - 1))) {
      const auto next = std::ranges::lower_bound(a.moeLayers, layer);
      if (next != a.moeLayers.end()) experts_.guessAll(*next);
    }
    if (drafter_) drafter_->tap(layer, batch_.residual);
    model_->runLayer(layer, batch_);
    onLayer(layer + 1);
  }
  dropStopped();
  if (drafter_) drafter_->tap(a.layers, batch_.residual);
}

bool Engine::allStopped() const {
  return std::ranges::all_of(batch_.spans,
                             [this](const Span& span) { return isStopped(span.entry); });
}

void Engine::dropStopped() {
  for (size_t index = batch_.spans.size(); index-- > 0;) {
    if (!isStopped(batch_.spans[index].entry)) continue;
    // The span's memory goes with it.
    runtime_.device->confirm();
    batch_.spans[index].sequence->extend(0);
    batch_.remove(*runtime_.device, index);
  }
  if (batch_.spans.empty()) throw Interrupted();
}

// Nothing leaves here, as logits or to be committed, before the GPU has vouched for it.
void Engine::computeLogits(StepResult& result) {
  Device& device = *runtime_.device;
  const Rows residual = batch_.residual.columns(0, model_->residualWidth());
  if (&device != runtime_.expertDevice || !std::ranges::all_of(batch_.spans, &Span::logitRows)) {
    runtime_.expertDevice->confirm(residual.columns(0, architecture_.hidden));
  }
  // The rows that want logits move to the front, so the head runs once.
  size_t wanted = 0;
  for (const Span& span : batch_.spans) {
    const size_t first = span.firstRow + span.rows - span.logitRows;
    if (first != wanted) {
      device.copy(residual.slice(wanted, span.logitRows), residual.slice(first, span.logitRows));
    }
    wanted += span.logitRows;
  }
  const size_t vocabulary = architecture_.vocabulary;
  if (wanted > 0) {
    result.memory = device.allocate(wanted * footprint_.logitBytes, nullptr);
    const Rows logits{result.memory.data<float>(), wanted, vocabulary, vocabulary};
    model_->computeLogits(residual.slice(0, wanted), logits);
    device.confirm(logits);
    if (placement_ == Placement::gpu) placer_.gpu()->moveOut(result.memory);
  }
  const float* logits = result.memory.data<float>();
  for (const Span& span : batch_.spans) {
    result.logits[span.entry] = ConstValues(logits, span.logitRows * vocabulary);
    logits += span.logitRows * vocabulary;
  }
}

// Waits until the GPU uses no memory any more. If it has failed, `dropFailedGpu` finds that out.
void Engine::settleGpu() {
  Gpu* gpu = placer_.gpu();
  try {
    if (gpu) gpu->confirm();
  } catch (const std::exception&) {
    if (gpu->failure().empty()) throw;
  }
}

void Engine::abandonBatch() {
  settleGpu();
  experts_.dropReads();
  trunk_.dropReadAhead();
  endBatch();
}

void Engine::endBatch() {
  for (const Span& span : batch_.spans) span.sequence->extend(0);
  batch_.spans.clear();
}

}  // namespace tributary
